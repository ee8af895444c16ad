"""Where notifications come from. Each source is a function that passes them to `receive` until it is cancelled."""

import asyncio
import contextlib
import functools
import logging
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from handeye.assistant import triage
from handeye.assistant.displays import Displays
from handeye.assistant.inbox import Inbox
from handeye.assistant.records import Notice
from handeye.assistant.signals import polled, webhook
from handeye.core.errors import HandeyeError, SetupError

RETRY_SECONDS = 15
STEADY_SECONDS = 60  # a source that lasted this long was well again

Source = Callable[[], Awaitable[None]]

logger = logging.getLogger(__name__)


def of_devices(devices: Sequence[str]) -> list[str]:
    found = [name.replace(":virtual", "") for name in devices if name.startswith("android")]
    found += ["sandbox" for name in devices if name.startswith("sandbox")]
    return found + ["desktop"] * ("desktop" in devices and sys.platform == "linux")


@contextlib.asynccontextmanager
async def listen(names: Sequence[str], inbox: Inbox, displays: Displays) -> AsyncIterator[None]:
    """A name is `android[:SERIAL]`, `desktop`, `sandbox` or `webhook[:PORT]`."""
    sources = {name: _source(name, inbox, displays) for name in names}
    logger.info("Listening to %s.", ", ".join(sources) or "no notifications; choose some with --signal")
    if sources and not inbox.preferences().apps:
        logger.warning("No app is allowed yet, so nothing is read. Allow some with: handeye inbox apps --allow NAME")
    tasks = [asyncio.create_task(_keep_up(name, source, inbox)) for name, source in sources.items()]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _source(name: str, inbox: Inbox, displays: Displays) -> Source:
    kind, _, detail = name.partition(":")
    receive = functools.partial(triage.receive, inbox, name)
    if kind == "android":
        return lambda: polled.android(detail or None, lambda: inbox.preferences().apps, receive)
    if name == "sandbox" and (kept := displays.sandbox):
        return lambda: polled.sandbox(kept.world, receive)
    if name == "desktop":
        from handeye.assistant.signals import bus

        return lambda: bus.monitor(receive)
    if kind == "webhook" and (not detail or (detail.isdecimal() and int(detail) < 2**16)):
        return lambda: webhook.serve(int(detail or webhook.PORT), inbox.home, receive)
    raise SetupError(
        f"Unknown signal {name!r}. Choose from: android[:SERIAL], desktop, webhook[:PORT], and sandbox with its device."
    )


async def _keep_up(name: str, source: Source, inbox: Inbox) -> None:
    """The user is told once of each time that a source is lost, such as when the phone leaves."""
    clock, is_told = asyncio.get_running_loop().time, False
    while True:
        started = clock()
        try:
            await source()
        except Exception as error:
            if not is_told or clock() - started > STEADY_SECONDS:
                why = str(error) if isinstance(error, HandeyeError | OSError) else repr(error)
                logger.warning("%s", text := f"No notifications come from {name}, which will be tried again. {why}")
                with contextlib.suppress(OSError):  # a full disk must not end the trying
                    inbox.store.add(Notice(text=text, at=inbox.now()))
            is_told = True
        await asyncio.sleep(RETRY_SECONDS)
