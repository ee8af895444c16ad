"""A Linux desktop's notifications, on its session bus."""

import contextlib
import html
import re
import sys
from collections.abc import AsyncIterator
from typing import Any

from handeye.assistant.signals.polled import Receive
from handeye.core.errors import DeviceError, SetupError, missing_extra

if sys.platform != "linux":
    raise SetupError("Desktop notifications can be read only on Linux. Elsewhere, use the webhook.")
try:
    from dbus_fast import Message, MessageType
    from dbus_fast.aio import MessageBus
    from dbus_fast.errors import AuthError, InvalidAddressError
except ModuleNotFoundError as error:
    raise missing_extra("Desktop notifications", "desktop") from error

OWN_NAME = "handeye"
_SERVICE = "org.freedesktop.Notifications"
_NOTIFY = "susssasa{sv}i"
_MARKUP = re.compile(r"</?(?:b|i|u|a|img|br)\b[^<>]*>")


async def monitor(receive: Receive) -> None:
    """It only overhears what apps send, so the desktop shows them as before."""

    def overhear(message: Message) -> bool:
        if (message.member, message.signature) == ("Notify", _NOTIFY) and message.body[0] != OWN_NAME:
            app, _, _, title, text, *_ = message.body
            receive(app, title, html.unescape(_MARKUP.sub("", text)))
        return message.message_type == MessageType.METHOD_CALL  # a monitor that answers one is thrown off the bus

    async with _session() as bus:
        bus.add_message_handler(overhear)
        rule = f"type='method_call',interface='{_SERVICE}',member='Notify'"
        await _call(bus, "org.freedesktop.DBus", ".Monitoring", "BecomeMonitor", "asu", [[rule], 0])
        with contextlib.suppress(EOFError):
            await bus.wait_for_disconnect()  # type: ignore[no-untyped-call, unused-ignore]
    raise DeviceError("The session bus has closed.")


async def show(text: str) -> None:
    async with _session() as bus:
        body = [OWN_NAME, 0, "", OWN_NAME, html.escape(text.replace("\0", ""), quote=False), [], {}, -1]
        await _call(bus, _SERVICE, "", "Notify", _NOTIFY, body)


@contextlib.asynccontextmanager
async def _session() -> AsyncIterator[MessageBus]:
    try:
        bus = await MessageBus().connect()
    except (OSError, AuthError, InvalidAddressError) as error:
        raise DeviceError(f"There is no session bus: {error}") from None
    try:
        yield bus
    finally:
        bus.disconnect()


async def _call(bus: MessageBus, service: str, part: str, member: str, signature: str, body: list[Any]) -> None:
    path = "/" + service.replace(".", "/")
    reply = await bus.call(Message(service, path, service + part, member, signature=signature, body=body))
    if reply.message_type == MessageType.ERROR:
        raise DeviceError(f"{service} refused: {' '.join(map(str, reply.body))}")
