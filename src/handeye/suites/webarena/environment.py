"""One episode: a signed-in browser that reaches only the sites."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.async_api import Error

from handeye.core import actions
from handeye.core.errors import ActionFailed, DeviceError, VerifierError
from handeye.core.hosts import site_of
from handeye.core.images import as_shown
from handeye.core.protocols import Lease
from handeye.core.suites import Provisions
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.devices.browser import Browser
from handeye.devices.browser.process import reason
from handeye.suites.answers import as_text
from handeye.suites.webarena.deployment import Deployment
from handeye.suites.webarena.matching import Matching
from handeye.suites.webarena.scoring import IMPOSSIBLE, Scoring
from handeye.suites.webarena.tasks import WebTask, file_in

HOW_TO_ANSWER = f"If an answer is asked for, give it alone. If the task cannot be done, answer just {IMPOSSIBLE}."


class WebEnvironment:
    def __init__(
        self,
        task: Task,
        entry: WebTask,
        deployment: Deployment,
        *,
        matching: Matching,
        folder: Path,
        viewport: dict[str, int],
        provisions: Provisions,
    ) -> None:
        self._task, self._entry, self._deployment = task, entry, deployment
        self._matching, self._folder, self._provisions = matching, folder, provisions
        settings: dict[str, Any] = {"allow_host": deployment.hosts, "headless": True, "start": ""}
        if size := viewport | entry.viewport_size:
            settings["viewport"] = size["width"], size["height"]
        (browser,) = provisions.open_devices(["browser"], settings, disposable=True)
        assert isinstance(browser, Browser)
        self._browser = browser

    async def reset(self) -> Lease:
        deployment, browser = self._deployment, self._browser
        deployment.require(self._entry.all_sites)
        entry = self._entry.at(deployment.addresses)
        if entry.eval.needs_judge:
            self._provisions.open_judge()  # to miss it now, and not once the agent has acted
        files = tuple(file_in(self._folder, name) for name in entry.images)
        if entry.require_reset and "classifieds" in entry.sites:
            await deployment.reset_classifieds()
        await browser.begin(Path(tempfile.gettempdir()))
        with _site_faults():
            first = browser.page
            for site in entry.signed_in:
                async with await first.context.new_page() as page:
                    await deployment.sign_in(page, site)
            for index, url in enumerate(entry.start_url.split(" |AND| ")):
                response = await (await first.context.new_page() if index else first).goto(url)
                if response and response.status >= 500:
                    raise DeviceError(f"{site_of(url)} answered {response.status}.")
            await browser.perform(actions.Tab(index=0))
        # The harnesses' agents find the other sites through a home page that their prompt names.
        others = [f"The {site} site is at {deployment.addresses[site]}." for site in entry.sites if entry.sites[1:]]
        instruction = f"{entry.intent}\n\n{' '.join([*others, HOW_TO_ANSWER])}"
        task = self._task.model_copy(update={"instruction": instruction, "attachments": files})
        return Lease(task, [browser], pictures=[as_shown(path) for path in files])

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        answer = as_text(trajectory.answer) or (IMPOSSIBLE if trajectory.outcome == "gave_up" else "")
        entry, browser = self._entry.at(self._deployment.addresses), self._browser
        with _site_faults():
            is_blocked, page = (await browser.observe()).dialog, browser.page
            page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss())
            if is_blocked:
                await browser.perform(actions.AnswerDialog(accept=False))
            scoring = Scoring(entry, page, self._deployment, self._matching, self._folder, self._provisions.open_judge)
            try:
                verdict = await scoring.verdict(answer)
            except VerifierError as error:  # it cannot be tried again: the scoring may have left the agent's last page
                return Verdict(status="env_error", score=0, reason=str(error), unchecked=True)
        if verdict.status == "failed":
            await self._deployment.check(entry.sites)  # a site that went down is not the agent's failure
        return verdict

    async def release(self) -> None:
        await self._browser.close()


@contextlib.contextmanager
def _site_faults() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise DeviceError(f"A site or the browser failed: {reason(error)}") from None
    except (ActionFailed, TimeoutError) as error:
        raise DeviceError(f"A page does not answer. {error}".strip()) from None
