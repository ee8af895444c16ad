"""Pages that react at once. Each has the same buttons, and a banner whose text and colour say which was pressed."""

import io
import itertools
import json
from collections.abc import Iterator

from PIL import Image

VIEWPORT = (1280, 720)
# More buttons than the longest cycle that handeye takes for being stuck.
BUTTONS = {
    "Amber": (255, 190, 0),
    "Azure": (0, 130, 255),
    "Coral": (255, 110, 90),
    "Lime": (130, 230, 0),
    "Orchid": (220, 110, 220),
    "Teal": (0, 170, 160),
    "Slate": (120, 130, 150),
    "Mint": (170, 255, 210),
}
_IN_BANNER = (1000, 20)
_JPEG_ERROR = 12

_TOP = """<!doctype html><html lang="en"><title>Paint shop</title>
<style>
  body { margin: 0; font: 14px sans-serif }
  #banner { height: 40px; padding: 0 16px; line-height: 40px; background: #eee }
  main { margin: 16px }
  label, li { display: block; margin: 10px 0 }
  table { width: 100%; border-collapse: collapse }
  td, th { padding: 2px 8px; border-bottom: 1px solid #ddd; text-align: left }
</style>
<div id="banner">Nothing is picked</div>
"""
_SCRIPT = """<script>
  const colours = COLOURS;
  addEventListener("click", ({ target }) => {
    const name = target.textContent;
    if (!colours[name]) return;
    banner.textContent = `You picked ${name}`;
    banner.style.background = `rgb(${colours[name]})`;
  });
</script>""".replace("COLOURS", json.dumps(BUTTONS))


def presses() -> Iterator[str]:
    return itertools.cycle(BUTTONS)


def has_colour(frame: Image.Image, point: tuple[int, int], colour: tuple[int, int, int]) -> bool:
    return all(abs(seen - due) <= _JPEG_ERROR for seen, due in zip(frame.getpixel(point), colour, strict=True))


def shows_press(button: str, screenshot: bytes, elements: str) -> bool:
    frame = Image.open(io.BytesIO(screenshot)).convert("RGB")
    is_drawn = frame.size == VIEWPORT and has_colour(frame, _IN_BANNER, BUTTONS[button])
    return is_drawn and f"You picked {button}" in elements


def _page(content: str) -> str:
    return f"{_TOP}<main>{content}</main>{_SCRIPT}"


def _button(name: str) -> str:
    return f'<button type="button">{name}</button>'


def _form() -> str:
    fields = "".join(f"<label>{name} <input></label>" for name in ("Name", "Street", "Town", "Telephone"))
    return _page(
        f"<h1>Your room</h1><form>{fields}"
        "<label>Finish <select><option>Matt<option>Satin<option>Gloss</select></label>"
        '<label><input type="checkbox"> Primer too</label>'
        f"<p>{' '.join(map(_button, BUTTONS))}</p><label>Remarks <textarea></textarea></label></form>"
    )


def _list() -> str:
    items = (f'<li><a href="#{n}">Shade {n}</a> covers {n + 9} m² {_button(name)}' for n, name in enumerate(BUTTONS))
    return _page(f"<h1>Shades</h1><ul>{''.join(items)}</ul>")


def _table(elements: int) -> str:
    names = itertools.chain(BUTTONS, itertools.repeat("Details"))
    head = "".join(f"<th>{title}" for title in ("Batch", "Product", "Depot", "Mixed", "Litres", "State", ""))
    rows = [
        f'<tr><td>{1000 + n}<td><a href="#{n}">Wall paint {n}</a><td>Depot {n % 17}<td>2026-03-{n % 28 + 1:02}'
        f"<td>{n * 37 % 900}<td>{('Ready', 'Drying', 'Held')[n % 3]}<td>{_button(next(names))}"
        for n in range(elements // 10)  # a row, its seven cells, a link and a button
    ]
    return _page(f"<table><thead><tr>{head}<tbody>{''.join(rows)}</table>")


PAGES = {"form": _form(), "list": _list(), "table": _table(5000)}
