"""One site that stands in for all. It shows whatever the present case says that its pages show."""

import io
import json
import random
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from html import escape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from PIL import Image

from server import Responder, listening
from web_scorers.cases import Case

WRONG_SIDE = 48  # by which the stand-in judges tell the wrong picture

# The helpers meet real markup. For the tasks' hundreds of own selectors, one object answers to any chain of properties.
_GHOSTS = """
const ghost = (text) => {
  const self = new Proxy(() => {}, {
    apply: () => self,
    get: (_, name) =>
      /^(outerText|innerText|textContent|value|innerHTML|outerHTML|checked|selectedIndex|length)$/.test(String(name))
        ? text
        : { getAttribute: () => text, [Symbol.iterator]: () => [self].values() }[name] ??
          (name === "then" ? undefined : self),
  });
  return self;
};
for (const name of ["querySelector", "querySelectorAll", "getElementById", "getElementsByClassName"]) {
  const real = document[name].bind(document);
  document[name] = (selector) => (selector in TEXTS ? ghost(TEXTS[selector]) : real(selector));
}"""


def _comment(level: int, user: str, day: int, text: str, replies: str = "") -> str:
    return f"""<div class="comment" data-level="{level}"><div class="comment__main"><header><h1>
        <a class="fg-inherit">{user}</a><span><time datetime="2023-05-0{day}T10:00:00Z"></time></span></h1></header>
        <div class="comment__content">{text}</div><span class="vote__net-score">1</span></div>{replies}</div>"""


def _markup(name: str, arguments: list[str], text: str) -> str:
    if "gitlab" in name:
        row = """<tr><td data-label="Account"><span class="gl-avatar-labeled-sublabel">@{}</span>
            <td class="col-max-role"><span>{}</span>"""
        return f"<table>{row.format('other', 'Owner')}{row.format(arguments[0], text)}</table>"
    if "comment" in name:
        parent, said = (text, "a reply") if "parent" in name else ("someone", text)
        older = _comment(1, "first", 1, "hello", _comment(2, arguments[0], 2, "an older remark"))
        return f'<div id="main">{older}{_comment(1, parent, 3, "hi", _comment(2, arguments[0], 4, said))}</div>'
    if "order_product" in name:
        sku, option = [*arguments, "SKU", "Size"][0].split(" |OR| ")[-1], [*arguments, "Size", "Size"][1]
        return f"""<tbody><tr><td class="col name">{text}<dl><dt>{option}</dt><dd>{text}</dd></dl>
            <td class="col sku">{sku}<td class="col qty">Ordered{text}</tbody>"""
    if "attributes" in name:
        heading = arguments[0].split(" |OR| ")[-1].title()
        return f'<table id="productDetails_detailBullets_sections1"><tr><th>X<td>y<tr><th>{heading}<td>{text}</table>'
    if "price" in name:
        return f"""<div id="maincontent"><div class="columns"><div><div class="product-info-main">
            <div class="product-info-price"><div class="price-box price-final_price"><span><span>${text}</span></span>
            {"</div>" * 6}"""
    return f'<a id="tab-label-reviews-title">Reviews {text}</a>' if "num_reviews" in name else ""


def page_of(case: Case, path: str) -> str:
    ghosts: dict[str, str] = {}
    body, orders = [], []
    for check, text in case.texts:
        if check["url"].startswith("http") and unquote(urlsplit(check["url"]).path or "/") != unquote(path):
            continue
        locator = check["locator"]
        arguments = [match[2] for match in re.finditer(r"""(["'])(.*?)(?<!\\)\1""", locator)]
        if locator.startswith("func:") and "get_query_text" not in locator:
            (orders if "order_product" in locator else body).append(
                _markup(locator.split("(")[0], arguments, escape(text))
            )
        elif arguments:
            key = re.sub(r"\\(.)", r"\1", arguments[0])
            ghosts[key] = f"{ghosts[key]} {text}" if ghosts.get(key, text) != text else text
        else:
            body.append(f"<p> {escape(text)} </p>")
    for query in (case.picture and case.task["eval"].get("page_image_query")) or ():
        classes = query["eval_image_class"].replace(".", "").split()
        body.append("".join(f'<div class="{name}">' for name in classes) + f'<img src="/shown/{case.picture}.png">')
        body.append("</div>" * len(classes))
    script = f"const TEXTS = {json.dumps(ghosts)};".replace("</", "<\\/") + _GHOSTS
    table = f'<table id="my-orders-table">{"".join(orders)}</table>'
    # The script removes itself, or a search of the whole page would find its texts.
    return f"<!doctype html><script>{script};document.currentScript.remove()</script>{''.join(body)}{table}"


def api_of(case: Case, path: str) -> object:
    if path.endswith("/token"):
        return "token"
    if path.endswith("/orders"):
        return {"items": [{"increment_id": "000000190"}]}
    sku = path.split("/")[-2]
    said = {
        re.search(r"review_(\w+)", check["locator"])[1]: text for check, text in case.texts if sku in check["locator"]
    }
    reviews = [{"author": "older", "rating": "20", "text": "older"}, said] if said else []
    return [
        {
            "nickname": review.get("author", ""),
            "detail": review.get("text", ""),
            "ratings": [{"rating_name": "Rating", "percent": review.get("rating", "")}],
        }
        for review in reviews
    ]


def picture_of(case: Case, path: str, folder: Path) -> bytes:
    named = case.task["eval"].get("page_image_query", [{}])[-1].get("eval_fuzzy_image_match", "")
    if path == "/shown/wrong.png":
        image = Image.frombytes("L", (WRONG_SIDE, WRONG_SIDE), random.Random(0).randbytes(WRONG_SIDE**2))
    elif named and not named.startswith("http"):
        image = Image.open(folder / named.split(" |OR| ")[0]).reduce(2)
    else:
        image = Image.radial_gradient("L").reduce(2 if path.startswith("/shown") else 1)
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def serve(cases: Sequence[Case], folder: Path) -> AbstractContextManager[str]:
    """Yields its origin. /case/N makes that case the present one."""

    class Handler(Responder):
        present = 0

        def do_GET(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = urlsplit(self.path).path
            if path.startswith("/case/"):
                Handler.present = int(path.removeprefix("/case/"))
            case = cases[Handler.present]
            if path.startswith("/rest/"):
                kind, body = "application/json", json.dumps(api_of(case, path)).encode()
            elif re.search(r"\.(png|jpe?g|gif)$", path) and case.task["eval"].get("page_image_query"):
                kind, body = "image/png", picture_of(case, path, folder)
            else:
                kind, body = "text/html; charset=utf-8", page_of(case, path).encode()
            self.respond(kind, [body])

        do_POST = do_GET

    return listening(Handler)
