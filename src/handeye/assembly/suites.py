"""Suites by name."""

import contextlib
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from handeye.assembly.devices import build_devices, episode_browser, load_apps
from handeye.assembly.settings import Settings
from handeye.core import registry
from handeye.core.errors import SetupError
from handeye.core.protocols import Device, Model
from handeye.core.suites import Provisions, Suite
from handeye.models.choose import open_beside

if TYPE_CHECKING:
    from handeye.devices.browser.sharing import Processes

_FILE = re.compile(r".+\.[a-z]{3,5}(:[^:/\\]*)?", re.IGNORECASE)  # of any type, so that a wrong one is named as such
_NAME_A_JUDGE = "Name a model with --judge, and its server with --judge-base-url."


def open_suite(
    name: str, settings: Settings, judge: Model | None = None, *, owner: contextlib.AsyncExitStack | None = None
) -> Suite:
    """`name` is `SUITE[:DETAIL]` or `FILE[:SPLIT]`. A `judge` object stays open.

    The `owner` closes the suite and what is lent to it. Without one it gets no devices, nor the settings' judge.
    """
    load_apps(settings)
    provisions = Provisions(settings.browser_path, aids=settings.aids, shell=settings.shell, zoom=settings.zoom)
    provisions = _lending(provisions, settings, owner) if owner else provisions
    provisions = replace(provisions, judge=lambda: judge) if judge else provisions
    kind, detail = kind_and_detail(name)
    suite: Suite = registry.load("suite", kind)(detail, provisions)
    if owner:
        owner.push_async_callback(suite.close)
    return suite


def _lending(provisions: Provisions, settings: Settings, owner: contextlib.AsyncExitStack) -> Provisions:
    owner.push_async_callback((opened := contextlib.AsyncExitStack()).aclose)  # after the suite, whenever they open

    @functools.cache
    def processes() -> "Processes":
        from handeye.devices.browser.sharing import Processes

        opened.push_async_callback((shared := Processes()).close)
        return shared

    def devices(specs: Sequence[str], differences: Mapping[str, Any], disposable: bool) -> list[Device]:
        chosen = Settings.resolve(settings.given | dict(differences))
        return build_devices(specs, chosen, browser=lambda *given: episode_browser(processes(), disposable, *given))

    @functools.cache
    def own_judge() -> Model:
        opened.push_async_callback((model := open_judge(settings)).close)
        return model

    return replace(provisions, devices=devices, judge=own_judge)


def check_provided(suite: Suite, task_ids: Iterable[str], settings: Settings, tools: Sequence[object] = ()) -> None:
    """At the start of a job, rather than hours into it."""
    if not settings.judge and (judged := next(filter(suite.needs_judge, task_ids), None)):
        raise SetupError(f"The task {judged} needs a judge. {_NAME_A_JUDGE}")
    if suite.needs_search and not (settings.search or settings.mcp or settings.tools or tools):
        raise SetupError("These tasks need the web. Give --search, or tools of your own.")


def training_name(name: str, settings: Settings) -> str:
    """The name with its training split, if it has one and names none."""
    detail = kind_and_detail(name)[1]
    chosen = open_suite(name, settings).training_detail(detail)
    if chosen == detail:
        return name
    return name.removesuffix(detail) + chosen if detail else f"{name.rstrip(':')}:{chosen}"


def kind_and_detail(name: str) -> tuple[str, str]:
    """The entry point that opens a suite, and what it is given. A file may also be the detail of a named suite."""
    kind, _, detail = name.partition(":")
    is_named = bool(detail) and re.fullmatch(r"[\w-]{2,}", kind)  # one letter is a drive
    return ("file", name) if _FILE.fullmatch(name) and not is_named else (kind, detail)


def open_judge(settings: Settings) -> Model:
    if settings.judge is None:
        raise SetupError(f"This needs a judge. {_NAME_A_JUDGE}")
    return open_beside("judge", settings.judge, settings.judge_base_url, settings.relay_dir)
