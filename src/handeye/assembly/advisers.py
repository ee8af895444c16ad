"""The models beside the one that acts: the roles and the checker."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from handeye.agent import checks
from handeye.agent.asking import Adviser
from handeye.agent.citing import cites_only_what_was_read
from handeye.agent.claims import Check, Claim
from handeye.agent.roles.policy import Roles
from handeye.agent.secrets import Vault
from handeye.assembly.settings import Settings
from handeye.core.errors import SetupError
from handeye.core.messages import ContextBudget
from handeye.core.protocols import Model, Policy
from handeye.core.reading import read_json
from handeye.models.choose import open_beside, runs_here

ROLES = ("manager", "reflector", "notetaker")
ADVISERS = (*ROLES, "checker")


class Advisers:
    """`given` holds those that came as objects. A role without a model of its own has the worker's."""

    def __init__(
        self, settings: Settings, worker: Model | None, grounder: Model | None, given: Mapping[str, Model]
    ) -> None:
        self._settings = settings
        self._opened: dict[tuple[str, str | None], Model] = {}
        self._advisers: dict[str, Adviser] = {}
        for role, model in {"model that acts": worker, "grounder": grounder}.items():
            if settings.local_screens and model and not runs_here(model):
                raise SetupError(f"With local_screens, the {role} must run on this machine, and {model.name} does not.")
        budget = ContextBudget(tokens=settings.context_tokens, images=settings.max_images)
        for role in ADVISERS:
            own = given.get(role) or self._open(role, worker)
            if model := own or (worker if role in ROLES else None):
                self._advisers[role] = Adviser(role, model, budget, not settings.local_screens or runs_here(model))
        self._knowledge = None
        if settings.roles:
            if worker is None:
                raise SetupError(f"Roles need a model, and {settings.model} is none.")
            from handeye.agent.roles.knowledge import Knowledge

            self._knowledge = Knowledge(settings.app_notes, settings.recall, budget.tokens // 10)

    @property
    def models(self) -> dict[str, Model]:
        """Of the roles that have one of their own."""
        return {role: each.model for role, each in self._advisers.items() if getattr(self._settings, role)}

    def lead(self, worker: Policy, vault: Vault) -> Policy:
        """The worker among its roles, if the run has them."""
        if not (knowledge := self._knowledge):
            return worker
        manager, reflector, notetaker = (self._advisers[role] for role in ROLES)
        return Roles(worker, manager, reflector, notetaker, lambda situation: vault.scrub(knowledge(situation)))

    def checks(self, functions: Sequence[Callable[[Claim], Any]], schema: dict[str, JsonValue] | None) -> list[Check]:
        """The cheapest first."""
        return [
            *([] if schema is None else [checks.by_schema(schema)]),
            *([cites_only_what_was_read] if self._settings.search else []),
            *map(checks.by_function, functions),
            *map(checks.by_command, self._settings.check),
            *([checks.by_model(self._advisers["checker"])] if self._settings.checker else []),
        ]

    async def close(self) -> None:
        for model in self._opened.values():
            await model.close()

    def _open(self, role: str, worker: Model | None) -> Model | None:
        settings = self._settings
        name, url = getattr(settings, role), getattr(settings, f"{role}_base_url")
        if name is None:
            if url:
                raise SetupError(f"{role}_base_url needs a {role}: the name of the model that it serves.")
            return None
        if worker and name == settings.model and url in (None, settings.base_url):
            return worker
        if url or (name, url) not in self._opened:  # weights are loaded once; a server has each role's own key
            self._opened[role if url else name, url] = open_beside(role, name, url, settings.relay_dir)
        return self._opened[role if url else name, url]


def read_schema(schema: Path | dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
    if not isinstance(schema, Path):
        return schema
    if not isinstance(found := read_json(schema), dict):
        raise SetupError(f"{schema} must hold a JSON schema, which is an object.")
    return found
