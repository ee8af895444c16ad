"""The loop: ask a policy, take the step, and end with the right outcome whatever happens."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from handeye.agent.episode import Episode
from handeye.core.errors import DeviceError, ModelError, ModelRefused, SetupError
from handeye.core.files import is_disk_full
from handeye.core.protocols import Policy

logger = logging.getLogger(__name__)


async def play(episode: Episode, policy: Policy, is_over: Callable[[], Awaitable[bool]] | None = None) -> None:
    """Run an episode to its end. Cancellation and a wrong set-up are recorded, then raised; a full disk is
    only raised.
    """
    limits = episode.conditions.limits
    clock = asyncio.timeout(limits.max_seconds and limits.max_seconds - episode.seconds)
    try:
        async with clock:
            await episode.begin()
            while not episode.ending:
                if is_over and await is_over():
                    episode.end("done", "The environment ended the episode.")
                elif limit := limits.reached(len(episode.steps), episode.usage):
                    episode.end(*limit)
                else:
                    await episode.step(await policy.decide(episode.situation, episode.record_call))
    except (asyncio.CancelledError, KeyboardInterrupt):
        episode.end("cancelled", "The run was stopped.")
        raise
    except SetupError as error:
        episode.end("model_error" if episode.has_begun else "device_error", str(error))
        raise
    except Exception as error:
        if isinstance(error, OSError) and is_disk_full(error):
            raise  # the record may end in half a line, which only a resume mends
        episode.error = error
        if clock.expired():
            episode.end("budget", f"The limit of {limits.max_seconds:g} seconds was reached.")
        elif isinstance(error, ModelError):
            episode.end("model_refused" if isinstance(error, ModelRefused) else "model_error", str(error))
        elif isinstance(error, DeviceError):
            episode.end("device_error", str(error))
        else:
            logger.exception("An unexpected error ended the run in %s", episode.path)
            episode.end("internal_error", f"{type(error).__name__}: {error}")
