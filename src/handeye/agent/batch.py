"""Carries out a decision's actions in order, each through the gate, until one fails or the screen surprises."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from handeye.agent.gate.consent import Consent, binding
from handeye.agent.secrets import Vault
from handeye.core import actions
from handeye.core.actions import Action
from handeye.core.errors import ActionFailed
from handeye.core.protocols import Device, Effect, Proposal, Tool, User
from handeye.core.trajectory import ActionResult, Ruling
from handeye.core.wording import quoted, shortened
from handeye.runs.events import Event, Intended, Resulted

MAX_OUTPUT = 8000  # characters
MAX_IMAGES = 10  # of one action
_NEEDS_NO_SCREEN = (actions.Note, actions.Wait)
_UNSEEN = "a claim of success must come alone, once you have seen what the other actions did. Look, then finish"
_DOUBTFUL = (
    "Not run: this is the action that was interrupted, and it may have happened already. "
    "Find out whether it did, and send it again only if it did not."
)


class Batches:
    def __init__(
        self,
        devices: Sequence[Device],
        tools: Sequence[Tool],
        consent: Consent,
        user: User,
        vault: Vault,
        record: Callable[[Event], None],
        workspace: Path,
        check: Callable[[actions.Finish], Awaitable[None]],
        censor: Callable[[str], str],
    ) -> None:
        self.device = devices[0]
        self._devices = {device.info.name: device for device in devices}
        self._tools = {tool.spec.name: tool for tool in tools}
        self._consent = consent
        self._user = user
        self._vault = vault
        self._record = record
        self._workspace = workspace
        self._check = check
        self._censor = censor
        self._doubtful: list[ActionResult] = []

    async def run(self, batch: Sequence[Action], before: Sequence[ActionResult] = ()) -> tuple[ActionResult, ...]:
        """`before` are the results of the last batch."""
        self._consent.new_batch()
        self._doubtful = [result for result in before if result.status == "unknown" and self._changes(result.action)]
        results = []
        stopped = surprise = ""
        for index, action in enumerate(batch):
            if isinstance(action, actions.Finish) and action.status == "success" and any(map(self._changes, batch)):
                stopped = stopped or surprise or _UNSEEN
            if why := stopped or ("" if isinstance(action, _NEEDS_NO_SCREEN) else surprise):
                result = ActionResult(action=action, status="skipped", output=f"Because {why}.")
            else:
                result, change = await self._attempt(action, batch[index + 1 :])
                surprise = surprise or change
                if result.status != "ok":
                    stopped = "an earlier action " + ("was refused" if result.status == "refused" else "failed")
                elif isinstance(action, actions.Finish):
                    stopped = "the task had been ended"
            self._record(Resulted(result=result))
            results.append(result)
        return tuple(results)

    def _changes(self, action: Action) -> bool:
        if isinstance(action, actions.ToolCall):
            return not (action.tool in self._tools and self._tools[action.tool].spec.read_only)
        return not isinstance(action, actions.ControlAction)

    async def _attempt(self, action: Action, later: Sequence[Action]) -> tuple[ActionResult, str]:
        started = time.monotonic()
        target, ruling, status = None, Ruling(), "ok"
        try:
            if not isinstance(action, actions.ControlAction):
                proposal = await self._propose(action)
                target = proposal.target
                if any(_repeats(proposal, earlier) for earlier in self._doubtful):
                    raise ActionFailed(_DOUBTFUL)
                ruling = self._vault.scrub(await self._consent.decide(proposal, lambda: self._foreseeable(later)))
                # The person may have taken minutes, and pages do not stand still.
                if (ruling.kind, ruling.by) == ("allow", "user") and binding(await self._propose(action)) != binding(
                    proposal
                ):
                    raise ActionFailed("The screen changed after the user approved this, so it was not done.")
            if ruling.kind == "allow":
                await asyncio.sleep(0)  # a Stop that came while other code held the event loop lands here
                self._record(Intended(target=target, ruling=ruling))
                effect = await self._perform(action)
            else:
                status, effect = "refused", Effect(f"Refused: {ruling.reason}.")
        except ActionFailed as failure:
            status, effect = "failed", Effect(str(failure))
        output = self._vault.scrub(effect.output)
        if isinstance(action, actions.Shell | actions.ToolCall):
            output = self._censor(output)
        result = ActionResult.model_validate(
            {
                "action": action,
                "status": status,
                "output": shortened(output, MAX_OUTPUT).encode(errors="replace").decode(),
                "images": effect.images[:MAX_IMAGES],
                "sources": self._vault.scrub(effect.sources),
                "target": target,
                "ruling": ruling,
                "seconds": time.monotonic() - started,
            }
        )
        return result, effect.surprise

    async def _propose(self, action: Action) -> Proposal:
        if isinstance(action, actions.ToolCall):
            if action.tool not in self._tools:
                raise ActionFailed(f"There is no tool {quoted(action.tool)}.")
            return Proposal(action, None, self.device.info)
        if action.name not in self.device.info.actions:
            raise ActionFailed(f"The device {quoted(self.device.info.name)} cannot {action.name}.")
        return Proposal(action, self._vault.scrub(await self.device.locate(action)), self.device.info)

    async def _foreseeable(self, later: Sequence[Action]) -> list[Proposal]:
        """The later actions whose targets can be known now, which those that follow the focus cannot."""
        proposals = []
        for action in later:
            if isinstance(action, actions.Switch | actions.Finish):
                break
            if actions.aims(action) or isinstance(action, actions.Shell | actions.ToolCall):
                with contextlib.suppress(ActionFailed):
                    proposals.append(await self._propose(action))
        return proposals

    async def _perform(self, action: Action) -> Effect:
        match action:
            case actions.Finish(status="success"):
                await self._check(action)
                return Effect()
            case actions.Note() | actions.Finish():
                return Effect()
            case actions.Wait() if "wait" not in self.device.info.actions:  # else its time is its own
                await asyncio.sleep(action.seconds)
                return Effect()
            case actions.Switch():
                if action.device not in self._devices:
                    raise ActionFailed(f"There is no device {quoted(action.device)}.")
                self.device = self._devices[action.device]
                return Effect(surprise="the device was switched")
            case actions.AskUser():
                if (answer := await self._user.answer(action.text)) is None:
                    raise ActionFailed("Nobody answered.")
                return Effect(answer, surprise="the user answered")
            case actions.TakeOver():
                if not await self._user.take_over(action.text):
                    self._consent.declined.append(f"take over: {quoted(action.text)}")
                    raise ActionFailed("Nobody took over.")
                return Effect("The user has handed the device back.", surprise="the user had the device")
            case actions.ToolCall():
                return await self._tools[action.tool].run(action.arguments, self._workspace)
            case actions.Type():
                return await self.device.perform(self._vault.fill(action))
        return await self.device.perform(action)


def _repeats(proposal: Proposal, earlier: ActionResult) -> bool:
    """The same control may have another number and place by now."""
    now, then = proposal.target, earlier.target
    if now and then and then.label and proposal.action.name == earlier.action.name:
        return (now.role, now.label) == (then.role, then.label)
    return proposal.action == earlier.action
