"""`handeye.ground`, and the grounder of a run."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PIL import Image

from handeye.agent.grounding import Grounder, PointingPolicy, Sighting
from handeye.assembly.images import annotated
from handeye.assembly.prompts import read_prompt
from handeye.assembly.settings import Settings
from handeye.core import registry
from handeye.core.errors import SetupError
from handeye.core.images import ImageSource, as_seen
from handeye.core.messages import ModelCall
from handeye.core.protocols import Model
from handeye.dialects.choose import dialect_name
from handeye.dialects.pointing import MAX_DESCRIPTION, Pointing
from handeye.models.choose import open_beside, open_model


@dataclass(frozen=True)
class Grounding(Sighting):
    """Pixels count from the top left of `image`, which is upright."""

    image: Image.Image = field(kw_only=True, repr=False)
    calls: Sequence[ModelCall] = field(kw_only=True, repr=False)

    def __bool__(self) -> bool:
        return self.pixel is not None

    def annotated(self) -> Image.Image:
        return annotated(self.image, self)


def ground(image: ImageSource, description: str, **options: Any) -> Grounding:
    """Find what the words describe. Takes what `ground_async` takes."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        raise SetupError("handeye.ground blocks, and an event loop is running. Use `await handeye.ground_async(...)`.")
    return asyncio.run(ground_async(image, description, **options))


async def ground_async(
    image: ImageSource,
    description: str,
    *,
    model: str | Model | None = None,
    zoom: bool | None = None,
    base_url: str | None = None,
    dialect: str | None = None,
    context_tokens: int | None = None,
    relay_dir: str | Path | None = None,
    config: str | Path | None = None,
) -> Grounding:
    """A model that is given by name is closed afterwards; an object stays open for the next image."""
    if not 0 < len(description.strip()) <= MAX_DESCRIPTION:
        raise SetupError(f"The target must be said in words: 1 to {MAX_DESCRIPTION:,} characters.")
    name = model if model is None or isinstance(model, str) else model.name
    given = {"model": name, "base_url": base_url, "dialect": dialect, "context_tokens": context_tokens}
    settings = Settings.resolve(given | {"zoom": zoom, "relay_dir": relay_dir}, config)
    pointing, upright = _pointing(settings.dialect or dialect_name(settings.model)), as_seen(image)
    asked = model
    if asked is None or isinstance(asked, str):
        asked = open_model(settings.model, base_url=settings.base_url, relay_dir=settings.relay_dir)
    calls: list[ModelCall] = []
    try:
        grounder = Grounder(asked, pointing, settings.zoom, settings.context_tokens)
        sighting = await grounder.find(upright, description, calls.append)
    finally:
        if asked is not model:
            await asked.close()
    return Grounding(sighting.pixel, sighting.window, sighting.point, image=upright, calls=calls)


def open_grounder(settings: Settings, given: Model | None) -> Grounder | None:
    """The grounder of a run, if it has one."""
    if settings.grounder is None:
        if settings.grounder_base_url or settings.grounder_dialect:
            raise SetupError("grounder_base_url and grounder_dialect need a grounder.")
        return None
    pointing = _pointing(settings.grounder_dialect or dialect_name(settings.grounder))
    model = given or open_beside(
        "grounder", settings.grounder, settings.grounder_base_url, settings.relay_dir, settings.reply_tokens
    )
    return Grounder(model, pointing, settings.zoom)


def pointing_policy(
    settings: Settings, model: Model, grounder: Grounder | None, sampling: Mapping[str, Any]
) -> PointingPolicy:
    """The grounder points, or else the model. As in the benchmarks, an unusable reply gets no second try."""
    grounder = grounder or Grounder(model, _pointing(settings.dialect or ""), settings.zoom, settings.context_tokens)
    pointing = replace(grounder.pointing, sampling=grounder.pointing.sampling.model_copy(update=sampling))
    if settings.max_pixels:
        pointing = replace(pointing, optics=replace(pointing.optics, max_pixels=settings.max_pixels))
    if settings.system_prompt:
        prompt = read_prompt(settings.system_prompt)
        pointing = replace(pointing, system=lambda axes: prompt)
    return PointingPolicy(replace(grounder, pointing=pointing, attempts=1))


def _pointing(dialect: str) -> Pointing:
    pointing: Pointing | None = getattr(registry.load("dialect", dialect), "pointing", None)
    if pointing is None:
        raise SetupError(f"Models of the dialect {dialect} cannot be asked where something is. Choose another model.")
    return pointing
