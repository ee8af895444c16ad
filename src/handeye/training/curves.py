"""A training run's numbers as curves. Nothing here needs torch."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import jinja2
from markupsafe import Markup

from handeye.core.files import write_whole
from handeye.evaluation.folder import MANIFEST_FILE

METRICS_FILE = "metrics.jsonl"
SUMMARY_FILE = "summary.html"
MODEL_FOLDER = "model"
MAX_POINTS = 200
_FIRST = ("success", "reward", "loss", "held_out_loss")
_PLOT = (56, 10, 350, 136)  # left, top, right, bottom

Point = tuple[float, float]

_pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined)
_pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False}


def read_curves(folder: Path) -> dict[str, list[Point]]:
    """Each number by update, the main ones first. A line that is still being written is left out."""
    curves: dict[str, list[Point]] = defaultdict(list)
    file = folder / METRICS_FILE
    for line in file.read_bytes().split(b"\n")[:-1] if file.exists() else ():
        numbers = json.loads(line)
        step = numbers.pop("step")
        for name, number in numbers.items():
            if math.isfinite(number):
                curves[name].append((step, number))
    return {name: curves[name] for name in (*_FIRST, *curves) if name in curves}


def chart(points: Sequence[Point]) -> Markup:
    """An SVG line in the colour of the text around it. Many points are averaged."""
    size = math.ceil(len(points) / MAX_POINTS)
    parts = [points[first : first + size] for first in range(0, len(points), size)]
    xs, ys = ([fmean(point[axis] for point in part) for part in parts] for axis in (0, 1))
    left, top, right, bottom = _PLOT

    def placed(values: list[float], start: int, end: int) -> list[float]:
        low, span = min(values), max(values) - min(values)
        return [round(start + (end - start) * ((value - low) / span if span else 0.5), 1) for value in values]

    line = list(zip(placed(xs, left, right), placed(ys, bottom, top), strict=True))
    ends = {"low": min(ys), "high": max(ys), "first": points[0], "last": points[-1]}
    return Markup(_pages.get_template("chart.html").render(line=line, plot=_PLOT, **ends))


def write_summary(folder: Path) -> Path:
    recipe, curves = json.loads((folder / MANIFEST_FILE).read_bytes()), read_curves(folder)
    for _, loss in curves.pop("held_out_loss_before", ()):
        curves["held_out_loss"] = [(0, loss), *curves.get("held_out_loss", ())]
    page = _pages.get_template("summary.html").render(
        name=folder.name, recipe=recipe, curves=curves, chart=chart, is_finished=(folder / MODEL_FOLDER).exists()
    )
    write_whole(folder / SUMMARY_FILE, page)
    return folder / SUMMARY_FILE
