"""Fills the templates a piece at a time, so that only one image is in memory at once."""

import base64
import hashlib
from collections.abc import Iterable, Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined

from handeye.core.frames import Frame
from handeye.core.trajectory import Trajectory
from handeye.runs.report import words
from handeye.runs.report.entries import entries_of
from handeye.runs.report.marks import overlay_of
from handeye.runs.report.prompts import Prompts


def render(run: Trajectory) -> Iterator[str]:
    entries = entries_of(run)
    sizes = {frame.size for entry in entries for frame in entry.frames}
    last_frame = run.last_observation.frame if run.last_observation else None
    if last_frame:
        sizes.add(last_frame.size)
    embedded: set[Frame] = set()

    def not_yet_embedded(frames: Iterable[Frame]) -> list[Frame]:
        new = [frame for frame in dict.fromkeys(frames) if frame not in embedded]
        embedded.update(new)
        return new

    return _TEMPLATES.get_template("page.html").generate(
        run=run,
        entries=entries,
        style=_TEMPLATES.get_template("style.css").render(sizes=sorted(sizes)),
        script=_TEMPLATES.get_template("script.js").render(),
        prompts=Prompts(),
        not_yet_embedded=not_yet_embedded,
    )


def _data_url(frame: Frame) -> str | None:
    """None for an image that was deleted from the run's folder: the rest of the run is still worth reading."""
    try:
        return f"data:image/{frame.format};base64,{base64.b64encode(frame.read()).decode()}"
    except FileNotFoundError:
        return None


def _csp_hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(words=words, overlay_of=overlay_of)
_TEMPLATES.filters.update(
    data_url=_data_url,
    csp_hash=_csp_hash,
    duration=words.duration,
    counted=words.counted,
    clipped=words.clipped,
    plain=words.plain,
    thousands="{:,}".format,
    percent="{:.4%}".format,
)
