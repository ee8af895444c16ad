"""One step of the four roles: review the last step, take notes, plan again if that is due, and act."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from handeye.agent.asking import Adviser, Exhibit
from handeye.agent.roles import prompts
from handeye.agent.roles.board import MAX_LINE, Board, Entry
from handeye.agent.roles.prompts import Direction, Notes, Review
from handeye.core.actions import Finish, Note
from handeye.core.errors import ModelError
from handeye.core.protocols import Policy
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.core.wording import describe, shortened
from handeye.dialects.decisions import MAX_CONCLUSION
from handeye.dialects.quoting import quote
from handeye.dialects.recap import paragraphs, result_line
from handeye.models.asking import Record

MAX_FAILURES = 2  # in a row, before the manager is asked
MAX_PLAN_AGE = 8  # steps
MAX_HANDBACKS = 3  # within one step


@dataclass(frozen=True)
class Roles:
    worker: Policy
    manager: Adviser
    reflector: Adviser
    notetaker: Adviser
    knowledge: Callable[[Situation], str] = lambda _: ""

    async def decide(self, situation: Situation, record: Record) -> Decision:
        board, entry = Board.of(situation), Entry()
        if situation.steps and board.plan:
            entry.review = await self._review(situation, board, record)
            if entry.review.outcome != "failed":
                entry.notes = await self._notes(situation, board, record)
            board.add(entry)
        decision = await self._act(situation, board, entry, record)
        return decision.model_copy(update={"memo": entry.model_dump(mode="json", exclude_defaults=True)})

    async def _act(self, situation: Situation, board: Board, entry: Entry, record: Record) -> Decision:
        """Only the manager ends the task. A worker's `finish` hands the subgoal back to it."""
        report = ""
        for _ in range(MAX_HANDBACKS):
            if report or _needs_manager(situation, board):
                direction = await self._direction(situation, board, report, record)
                if direction.finish:
                    finish = Finish(status=direction.finish, answer=direction.answer)
                    why = shortened(direction.why, MAX_CONCLUSION) or "The manager ended the task."
                    return Decision(actions=(finish,), conclusion=why)
                entry.plan = direction.plan
                board.add(Entry(plan=direction.plan))
            decision = await self._work(situation, board, record)
            end = next((i for i, action in enumerate(decision.actions) if isinstance(action, Finish)), None)
            if end is None:
                return decision
            if not all(isinstance(action, Note) for action in decision.actions[:end]):
                return decision.model_copy(update={"actions": decision.actions[:end], "reply": ""})
            notes = [action.text for action in decision.actions if isinstance(action, Note)]
            entry.notes = [*entry.notes, *notes]
            board.add(Entry(notes=notes))
            said = f"{decision.conclusion} ({describe(decision.actions[end])})"
            report = f"The worker handed the subgoal back without acting, and said: {quote(said, MAX_LINE)}\n"
        raise ModelError(f"The worker handed back {MAX_HANDBACKS} subgoals in a row without acting.")

    async def _review(self, situation: Situation, board: Board, record: Record) -> Review:
        last = situation.steps[-1]
        for result in last.results:
            if result.status in ("failed", "refused", "unknown"):  # no model is needed to see that
                return Review(outcome="failed", why=result_line(result, MAX_LINE // 2))
        exhibits: list[Exhibit] = [board.subgoals(), self._noted(board)]
        exhibits += ["The screen before:", last.observation, last, "The screen after:", situation.observation]
        return await self.reflector.ask(prompts.REFLECTOR, situation, exhibits, Review, record)

    async def _notes(self, situation: Situation, board: Board, record: Record) -> list[str]:
        exhibits = [board.subgoals(), self._noted(board), *_latest(situation)]
        return (await self.notetaker.ask(prompts.NOTETAKER, situation, exhibits, Notes, record)).notes

    async def _direction(self, situation: Situation, board: Board, report: str, record: Record) -> Direction:
        tools = ", ".join(tool.name for tool in situation.offer.tools)
        means = f"The worker has a device of the kind {situation.device.kind}{tools and f', and the tools {tools}'}."
        exhibits = [f"{means} Steps left: {situation.steps_left}.\n", self.knowledge(situation), board.subgoals()]
        exhibits += [self._noted(board), board.feedback(), report]
        return await self.manager.ask(prompts.MANAGER, situation, [*exhibits, *_latest(situation)], Direction, record)

    async def _work(self, situation: Situation, board: Board, record: Record) -> Decision:
        """The subgoal goes into the task, which every dialect shows."""
        state = (board.subgoals() + self._noted(board) + board.feedback()).rstrip()
        instruction = paragraphs([situation.task.instruction], [prompts.WORKER, state])
        briefed = replace(situation, task=situation.task.model_copy(update={"instruction": instruction}))
        return await self.worker.decide(
            briefed, lambda call: record(call.model_copy(update={"role": "worker"}) if call.role == "agent" else call)
        )

    def _noted(self, board: Board) -> str:
        return board.noted(self.manager.budget.tokens // 4)


def _needs_manager(situation: Situation, board: Board) -> bool:
    if not board.plan or situation.steps_left == 1:
        return True
    last = situation.steps[-1]
    is_reached = board.review is not None and board.review.outcome == "reached"
    was_sent_back = any(isinstance(action, Finish) for action in last.decision.actions)
    is_lost = len(board.failures) >= MAX_FAILURES or board.age >= MAX_PLAN_AGE or bool(last.warning)
    return is_reached or was_sent_back or is_lost


def _latest(situation: Situation) -> list[Exhibit]:
    return [*situation.steps[-1:], "The screen now:", situation.observation]
