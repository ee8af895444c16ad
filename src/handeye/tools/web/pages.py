"""What was fetched, as a document."""

import contextlib
import re
from urllib.parse import urljoin

from bs4 import BeautifulSoup, UnicodeDammit
from markdownify import MarkdownConverter

from handeye.core.errors import ActionFailed
from handeye.tools.documents import Document
from handeye.tools.formats import open_document, stated_charset, text_of
from handeye.tools.web.fetch import Fetched

MAX_HTML_BYTES = 10_000_000
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)
_NOT_LATIN = re.compile(rb"[\x80-\xff]{4}")
_NOT_TEXT = ["title", "script", "style", "template", "noscript", "svg"]
_MARKDOWN = MarkdownConverter(
    heading_style="atx",
    strip=["b", "strong", "i", "em", "video"],
    escape_asterisks=False,
    escape_underscores=False,
    sub_symbol="<sub>",
    sup_symbol="<sup>",  # or 10<sup>3</sup> would read as 103
    table_infer_header=True,
)


def open_page(page: Fetched) -> Document:
    if page.data.startswith(b"%PDF-"):
        return open_document(page.data)
    if "html" in page.kind or _MARKUP.match(page.data):
        return _from_html(page)
    if page.kind.startswith("text/"):
        return Document(_text(page.data, page.charset))
    return open_document(page.data)


def _text(data: bytes, charset: str | None) -> str:
    """Nobody can be asked to save a page again, so an encoding that is neither stated nor UTF-8 is guessed."""
    if not (charset or data.isascii()):
        # A few accents are too little to guess by. Browsers take them as Western.
        likely = ["utf-8"] if _NOT_LATIN.search(data) else ["utf-8", "cp1252"]
        charset = UnicodeDammit(data, user_encodings=likely).original_encoding
    return text_of(data, charset, "replace")


def _from_html(page: Fetched) -> Document:
    """All of its text, menus last. Guessing at the main text would lose what stands in a list, table or footer."""
    if len(page.data) > MAX_HTML_BYTES:
        raise ActionFailed(f"It is over the limit of {MAX_HTML_BYTES // 10**6} MB for a web page.")
    soup = BeautifulSoup(_text(page.data, page.charset or stated_charset(page.data)), "lxml")
    title = soup.title.get_text() if soup.title else ""
    for tag in soup.find_all(_NOT_TEXT):
        tag.extract()
    for image in soup.find_all("img"):
        image.replace_with(f"[image: {image['alt']}]" if image.get("alt") else "")
    soup.extend(soup.select("nav, [role=navigation]"))
    base = page.url
    for link in soup.select("base[href], a[href]"):
        with contextlib.suppress(ValueError):
            address = urljoin(base, str(link["href"]))
            link.attrs = {"href": address} if address.startswith("http") and link["href"][:1] != "#" else {}
            base = address if link.name == "base" else base
    try:
        text = _MARKDOWN.convert_soup(soup)
    except RecursionError:  # hundreds of tags that were never closed
        text = soup.get_text("\n")
    if not (text := re.sub(r"\n\s*\n", "\n\n", text).strip()):
        raise ActionFailed("It has no text without its scripts. A browser may be able to show it.")
    return Document(text, title)
