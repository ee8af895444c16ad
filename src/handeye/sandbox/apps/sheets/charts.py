"""Charts, drawn from a sheet's numbers."""

from decimal import Decimal
from itertools import accumulate

from handeye.sandbox.apps.sheets.formulas import shown
from handeye.sandbox.ui.kit import box, line, text
from handeye.sandbox.ui.node import Node

Series = list[tuple[str, Decimal]]


def plot(kind: str, series: Series) -> Node:
    node = _pie(series) if kind == "pie" else _axes(series, kind)
    node.role = "image"
    return node


def _axes(series: Series, kind: str) -> Node:
    numbers = [value for _, value in series]
    low, high = min(Decimal(), *numbers), max(Decimal(), *numbers)
    zero, *heights = (float((high - value) / (high - low or 1)) * 100 for value in (Decimal(), *numbers))
    if kind == "bar":
        shapes = "".join(f'<path d="M{x}.15 {zero:.1f}V{y:.1f}h.7V{zero:.1f}z"/>' for x, y in enumerate(heights))
    else:
        shapes = '<polyline points="{}"/>'.format(" ".join(f"{x}.5,{y:.1f}" for x, y in enumerate(heights)))
    drawing = f'<svg viewBox="0 -2 {len(series)} 104" preserveAspectRatio="none">{shapes}</svg>'
    return box(
        line([text(shown(value), "grow centre clip") for value in numbers], css="ticks"),
        Node("plot", markup=drawing),
        line([text(label, "grow centre clip") for label, _ in series], css="ticks"),
    )


def _pie(series: Series) -> Node:
    sizes = [abs(value) for _, value in series]
    total = sum(sizes) or 1
    colours = [f"hsl({(205 + index * 137) % 360} 62% 52%)" for index in range(len(series))]
    slices = ", ".join(f"{colour} 0 {end / total:.1%}" for colour, end in zip(colours, accumulate(sizes), strict=True))
    legend = [
        line(Node("swatch", style=f"background: {colour}"), text(f"{label} {size / total:.0%}", "small clip"))
        for (label, _), size, colour in zip(series, sizes, colours, strict=True)
    ]
    return line(Node("pie", style=f"background: conic-gradient({slices})"), box(legend, css="grow"))
