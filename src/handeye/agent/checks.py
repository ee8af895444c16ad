"""The checks that a caller can add: a schema for the answer, a function, a command and a second model."""

import asyncio
import contextlib
import inspect
import json
import os
import tempfile
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, JsonValue

from handeye.agent.asking import Adviser, Exhibit
from handeye.agent.claims import Check, Claim
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.wording import quoted, shortened
from handeye.devices import reaper
from handeye.devices.environment import child_environment

COMMAND_SECONDS = 300
MAX_REASON = 2000
_NOT_RUNNABLE = (126, 127)  # a shell's statuses
_CHECKER = """\
An agent says that it has done the user's task. Decide whether it has. Go through each thing that the task asks for, \
and look for evidence in the results and on the screen: the agent's own words are none. If there is an answer, it \
must agree with that evidence. Reason briefly, then end with one JSON object:
{"done": false, "why": "what is missing or wrong, so that the agent can put it right"}"""


def by_schema(schema: dict[str, JsonValue]) -> Check:
    from jsonschema import Draft202012Validator, SchemaError, exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind = validators.validator_for(schema, Draft202012Validator)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        raise SetupError(f"answer_schema is not a JSON schema: {error.message}") from None
    validator = kind(schema, registry=Registry())  # which fetches no reference

    async def check(claim: Claim) -> bool:
        try:
            if isinstance(claim.answer, str) and not validator.is_valid(claim.answer):
                with contextlib.suppress(ValueError, RecursionError):  # most dialects can answer only in text
                    claim.answer = json.loads(claim.answer, parse_constant=str)
            error = exceptions.best_match(validator.iter_errors(claim.answer))
        except Unresolvable as unknown:
            raise SetupError(f"answer_schema refers to {unknown.ref}, which is not in it.") from None
        if error:
            raise _failure(f"The answer does not fit its schema, at {error.json_path}: {error.message}")
        return False

    return check


def by_function(function: Callable[[Claim], Any]) -> Check:
    async def check(claim: Claim) -> bool:
        try:
            result = await asyncio.to_thread(function, claim)
            result = await result if inspect.isawaitable(result) else result
        except Exception as error:  # such as on a file that the agent did not write
            raise _failure(f"{type(error).__name__}: {error}") from None
        if result is None:
            raise SetupError("A check returned None. It must return True, False, or what is wrong in words.")
        if isinstance(result, str) or not result:
            raise _failure(result or "It gave no reason.")
        return True

    return check


def by_command(command: str) -> Check:
    """It runs in the user's folder: in the workspace, the model could replace what it calls."""

    async def check(claim: Claim) -> bool:
        with (
            tempfile.TemporaryFile() as answer,
            tempfile.TemporaryFile() as output,
            reaper.watching(child_environment()) as mark,
        ):
            answer.write(json.dumps(claim.answer).encode())
            answer.seek(0)
            variables = os.environ | {"HANDEYE_WORKSPACE": str(claim.workspace), reaper.MARK: mark}
            process = await asyncio.create_subprocess_shell(
                command, stdin=answer, stdout=output, stderr=output, env=variables
            )
            try:
                status = await asyncio.wait_for(process.wait(), COMMAND_SECONDS)
            except TimeoutError:
                raise _failure(f"It did not end within {COMMAND_SECONDS} seconds.") from None
            output.seek(max(output.seek(0, os.SEEK_END) - MAX_REASON, 0))
            said = output.read().decode(errors="replace").strip()
        if status in _NOT_RUNNABLE:
            raise SetupError(f"The check {quoted(command)} cannot be run: {said}")
        if status:
            raise _failure(said or f"Its exit status was {status}.")
        return True

    return check


class _Finding(BaseModel):
    done: bool
    why: str = ""


def by_model(checker: Adviser) -> Check:
    async def check(claim: Claim) -> bool:
        situation = claim.situation
        exhibits: list[Exhibit] = [*situation.steps[-1:], "The screen now:", situation.observation]
        exhibits += [] if claim.answer is None else [f"The agent's answer: {quoted(claim.answer)}"]
        finding = await checker.ask(_CHECKER, situation, exhibits, _Finding, claim.record)
        if not finding.done:
            raise _failure(finding.why)
        return True

    return check


def _failure(reason: object) -> ActionFailed:
    return ActionFailed(f"A check found the task not done. {shortened(str(reason), 2 * MAX_REASON)}")
