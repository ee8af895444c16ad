"""`handeye.Agent` and `handeye.run`."""

import asyncio
import contextlib
import functools
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from handeye.agent.claims import Claim
from handeye.agent.episode import Conditions, Episode, Listener
from handeye.agent.gate.rules import Rules
from handeye.agent.grounding import GroundedPolicy, Grounder
from handeye.agent.loop import play
from handeye.agent.policy import Idle, ModelPolicy
from handeye.agent.secrets import Vault
from handeye.agent.unaided import UnaidedPolicy
from handeye.agent.users import Terminal
from handeye.assembly.advisers import ADVISERS, Advisers, read_schema
from handeye.assembly.devices import build_devices, specs_of, with_shell
from handeye.assembly.grounding import open_grounder, pointing_policy
from handeye.assembly.prompts import read_prompt
from handeye.assembly.settings import Settings, user_path
from handeye.assembly.tools import TOOL_KEY_VARIABLES, Toolbox
from handeye.core import registry
from handeye.core.base import listed
from handeye.core.errors import SetupError
from handeye.core.messages import ContextBudget
from handeye.core.protocols import Device, Gate, Lease, Model, Policy, User
from handeye.core.trajectory import Task, Trajectory
from handeye.dialects.choose import dialect_name, preferred_viewport
from handeye.dialects.handeye import Handeye, HandeyeNative
from handeye.models.choose import open_model
from handeye.models.providers import KEY_VARIABLES
from handeye.runs.reader import load_run
from handeye.runs.report import write_report
from handeye.runs.resuming import check_resumable
from handeye.tools.functions import Tool, load_tools

MIN_KEY_LENGTH = 12  # shorter values are stand-ins such as EMPTY, for servers that want no key
WITHOUT_MODEL = ("reference", "idle")

Devices = str | Device | Sequence[str | Device]
# Gives the policy for a run. The function that it gets makes the agent's own, to wrap or to fall back on.
Steer = Callable[[Lease, Callable[[], Policy]], Policy]


class Agent:
    """A model with its tools and safeguards, which can carry out many tasks. Keywords are the fields of `Settings`."""

    def __init__(
        self,
        model: str | Model | None = None,
        *,
        tools: Sequence[Callable[..., Any] | str | Path] | None = None,
        grounder: str | Model | None = None,
        check: str | Callable[[Claim], Any] | Sequence[str | Callable[[Claim], Any]] | None = None,
        user: User | None = None,
        gate: Gate | None = None,
        on_event: Listener | None = None,
        steer: Steer = lambda _, own: own(),
        models_of: "Agent | None" = None,  # one with the same model settings, whose open models this one borrows
        config: str | Path | None = None,
        **settings: Any,
    ) -> None:
        tools = listed(tools or ())
        files = [entry for entry in tools if not callable(entry)]
        name = model if model is None or isinstance(model, str) else model.name
        pointer = None if isinstance(grounder, str) else grounder
        settings["grounder"] = pointer.name if pointer else grounder
        advisers = {role: settings[role] for role in ADVISERS if not isinstance(settings.get(role), str | None)}
        settings |= {role: adviser.name for role, adviser in advisers.items()}
        checks = [each for each in listed(check or ()) if callable(each)]
        settings["check"] = [each for each in listed(check or ()) if not callable(each)] or None
        # What a record cannot hold, and a resumed run must be given again.
        given = {"model": name != model, "grounder": pointer, "tools": files != tools, "check": checks, "gate": gate}
        objects = [option for option, value in (given | advisers).items() if value]
        chosen = Settings.resolve(settings | {"model": name, "tools": files or None}, config)
        dialect = chosen.dialect or dialect_name(chosen.model, plans_only=chosen.grounder is not None)
        viewport = chosen.viewport or preferred_viewport(dialect)
        self.settings = chosen = chosen.model_copy(
            update={"dialect": dialect, "viewport": viewport and tuple(viewport)}
        )
        if gate and chosen.read_only:
            raise SetupError("read_only is a mode of the default gate, so it cannot go with a gate of your own.")

        prompt = read_prompt(chosen.system_prompt) if chosen.system_prompt else None
        self._dialect = registry.load("dialect", dialect)(system_prompt=prompt)
        self._steer, self._lender = steer, models_of
        self._grounder: Grounder | None = models_of._grounder if models_of else open_grounder(chosen, pointer)
        self._owns_grounder = pointer is None
        if self._grounder and not isinstance(self._dialect, Handeye):
            raise SetupError(f"The dialect {dialect} points by itself. With a grounder, use the dialect handeye.")
        offered = [each if isinstance(each, Tool) else Tool(each) for each in tools if callable(each)]
        offered += [tool for path in chosen.tools for tool in load_tools(path)]
        self._toolbox = Toolbox(chosen)
        keys = [os.environ.get(variable, "").strip() for variable in (*KEY_VARIABLES, *TOOL_KEY_VARIABLES)]
        keys += self._toolbox.keys
        self.conditions = Conditions(
            runs_dir=chosen.runs_dir,
            limits=chosen,
            tools=offered,
            answer_schema=read_schema(chosen.answer_schema),
            user=user or Terminal(),
            gate=gate,
            approve=chosen.approve,
            grants=chosen.grant,
            vault=Vault(chosen.secret, hidden=[key for key in keys if len(key) >= MIN_KEY_LENGTH]),
            settings=chosen.model_dump(mode="json") | {"handeye": version("handeye"), "objects": [*objects]},
            listener=on_event,
            stops_repetition=chosen.aids,
        )
        self._owns_model = model is None or isinstance(model, str)
        if models_of:
            model = models_of.model
        elif isinstance(model, str | None) and chosen.model in WITHOUT_MODEL:
            model = None
        elif model is None or isinstance(model, str):
            model = open_model(
                chosen.model,
                base_url=chosen.base_url,
                relay_dir=chosen.relay_dir,
                constrain=chosen.constrain,
                longest_reply=chosen.reply_tokens,
            )
        self.model: Model | None = model
        pointing = self._grounder.model if self._grounder else None
        self._advisers: Advisers = models_of._advisers if models_of else Advisers(chosen, model, pointing, advisers)
        self.conditions = replace(self.conditions, checks=self._advisers.checks(checks, self.conditions.answer_schema))
        if self._owns_model and isinstance(self._dialect, HandeyeNative) and not hasattr(model, "provider"):
            raise SetupError(f"The dialect {dialect} needs a model behind a chat API. Use the dialect handeye.")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def models(self) -> dict[str, Model]:
        """By the settings that name them."""
        own = {"model": self.model, "grounder": self._grounder.model if self._grounder else None}
        return {role: model for role, model in own.items() if model} | self._advisers.models

    async def run(self, task: str | Task, device: Devices | None = None) -> Trajectory:
        """Carry out a task. Devices given by name are closed afterwards; objects stay open for the next task."""
        if isinstance(task, str):
            task = Task(instruction=task)
        # Not `resolve`: a link is attached under its own name.
        files = (Path(os.path.abspath(path)) for path in (*task.attachments, *self.settings.file))  # noqa: PTH100
        task = task.model_copy(update={"attachments": tuple(files)})
        return await self._carry_out(task, device)

    async def resume(self, run: str | Path | Trajectory, device: Devices | None = None) -> Trajectory:
        """Go on with a run that was cut short, under this agent's settings. The devices are by default the run's."""
        past = load_run(run.path if isinstance(run, Trajectory) else user_path(run))
        check_resumable(past)
        if device is None:
            is_chosen = "device" in self.settings.model_fields_set
            device = self.settings.device if is_chosen else specs_of(listed(past.settings["device"]))
        return await self._carry_out(past.task, device, past)

    async def _carry_out(self, task: Task, device: Devices | None, past: Trajectory | None = None) -> Trajectory:
        wanted = listed(self.settings.device if device is None else device)
        if self.settings.allow_host and any(
            not isinstance(each, str) and each.info.kind == "browser" for each in wanted
        ):
            raise SetupError("allow_host cannot hold a browser that was made elsewhere. Use Browser(allow_hosts=...).")
        own = build_devices([each for each in wanted if isinstance(each, str)], self.settings)
        async with contextlib.AsyncExitStack() as cleanup:
            reporting = cleanup.enter_context(contextlib.ExitStack())  # last, when all that could still act has ended
            for each in own:
                cleanup.push_async_callback(each.close)
            devices = [own.pop(0) if isinstance(each, str) else each for each in wanted]
            policy = self._policy(lease := Lease(task, devices))
            episode = await cleanup.enter_async_context(self._episode(lease, past))
            trajectory = functools.cache(episode.trajectory)
            reporting.callback(lambda: write_report(trajectory()))
            await play(episode, policy)
        return trajectory()

    async def play(
        self,
        lease: Lease,
        is_over: Callable[[], Awaitable[bool]] | None = None,
        max_steps: int | None = None,
        on_begin: Callable[[Episode], None] | None = None,
    ) -> Episode:
        """One episode on devices that someone else opens and closes."""
        policy = self._policy(lease)
        async with self._episode(lease, max_steps=max_steps) as episode:
            if on_begin:
                on_begin(episode)
            await play(episode, policy, is_over)
        return episode

    async def close(self) -> None:
        if self._lender:
            return
        await self._advisers.close()
        if self.model and self._owns_model:
            await self.model.close()
        if self._grounder and self._owns_grounder:
            await self._grounder.model.close()

    @contextlib.asynccontextmanager
    async def _episode(
        self, lease: Lease, past: Trajectory | None = None, max_steps: int | None = None
    ) -> AsyncIterator[Episode]:
        devices, tools = lease.devices, [*self.conditions.tools, *lease.tools]
        tools += [tool for device in devices for tool in getattr(device, "tools", ())]
        equipped = [with_shell(device, self.settings) for device in devices]
        recorded: dict[str, Any] = self.conditions.settings | {"device": [device.info.name for device in devices]}
        recorded["max_steps"] = max_steps = max_steps or self.settings.max_steps
        limits = self.conditions.limits.model_copy(update={"max_steps": max_steps})
        opened = contextlib.AsyncExitStack()
        tools = await opened.enter_async_context(self._toolbox.open(lease, tools, self.conditions.vault))
        gate = self.conditions.gate or Rules((tool.spec for tool in tools), read_only=self.settings.read_only)
        user = lease.user or self.conditions.user
        try:
            conditions = replace(self.conditions, settings=recorded, limits=limits, tools=tools, gate=gate, user=user)
            yield Episode(lease.task, equipped, conditions, past)
        finally:
            for shell in (shell for shell, device in zip(equipped, devices, strict=True) if shell is not device):
                opened.push_async_callback(shell.close)
            await opened.aclose()

    def _policy(self, lease: Lease) -> Policy:
        return self._steer(lease, lambda: self._own_policy(lease))

    def _own_policy(self, lease: Lease) -> Policy:
        settings = self.settings
        if self.model is None:
            if not (built_in := Idle() if settings.model == "idle" else lease.reference):
                raise SetupError("This task has no reference solution. Those of `handeye eval sandbox` do.")
            return built_in
        sampling = {"temperature": settings.temperature, "max_tokens": settings.reply_tokens}
        sampling |= {"top_p": settings.top_p, "top_k": settings.top_k}
        sampling = {name: value for name, value in sampling.items() if value is not None}
        if lease.pointing:
            return pointing_policy(settings, self.model, self._grounder, sampling)
        if settings.zoom and not self._grounder:
            raise SetupError("To zoom, you need a grounder, or a grounding suite.")
        budget = ContextBudget(tokens=settings.context_tokens, images=settings.max_images, pixels=settings.max_pixels)
        if lease.dialect:
            return ModelPolicy(self.model, lease.dialect, budget, sampling)
        policy: Callable[..., ModelPolicy] = ModelPolicy if settings.aids else UnaidedPolicy
        policy = functools.partial(GroundedPolicy, grounder=self._grounder) if self._grounder else policy
        acting = policy(self.model, self._dialect, budget, sampling, constrain=settings.constrain)
        acting.show(lease.pictures)
        return self._advisers.lead(acting, self.conditions.vault)


def run(task: str | Task, *, device: Devices | None = None, **options: Any) -> Trajectory:
    """Carry out one task, and close its devices. Takes what `Agent` takes."""
    return run_once("run", lambda agent: agent.run(task, device), device, options)


def run_once(
    name: str, work: Callable[[Agent], Awaitable[Trajectory]], device: Devices | None, options: dict[str, Any]
) -> Trajectory:
    with contextlib.suppress(RuntimeError):
        asyncio.get_running_loop()
        raise SetupError(f"handeye.{name} blocks, and an event loop is running. Use `await Agent(...).{name}(...)`.")

    async def once() -> Trajectory:
        async with contextlib.AsyncExitStack() as cleanup:
            # A device belongs to the event loop that opened it, which ends here.
            for each in listed(device or ()):
                if not isinstance(each, str):
                    cleanup.push_async_callback(each.close)
            agent = await cleanup.enter_async_context(Agent(**options))
            return await work(agent)

    return asyncio.run(once())
