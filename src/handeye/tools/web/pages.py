"""What was fetched, as a document."""

import re

import trafilatura

from handeye.core.errors import ActionFailed
from handeye.tools.documents import Document
from handeye.tools.formats import open_document, read_text
from handeye.tools.web.fetch import Fetched

MAX_HTML_BYTES = 10_000_000
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)
_META_CHARSET = re.compile(rb"<meta[^>]+charset=[\"']?([\w-]+)", re.IGNORECASE)


def open_page(page: Fetched) -> Document:
    if page.data.startswith(b"%PDF-"):
        return open_document(page.data)
    if "html" in page.kind or _MARKUP.match(page.data):
        return _from_html(page)
    return read_text(page.data, page.charset) if page.kind.startswith("text/") else open_document(page.data)


def _from_html(page: Fetched) -> Document:
    if len(page.data) > MAX_HTML_BYTES:
        raise ActionFailed(f"It is over the limit of {MAX_HTML_BYTES // 10**6} MB for a web page.")
    html = read_text(page.data, page.charset or _stated_charset(page.data)).text
    tree = trafilatura.load_html(html)
    title = " ".join((tree.findtext(".//title") or "").split()) if tree is not None else ""
    text = trafilatura.extract(html, url=page.url, output_format="markdown", include_links=True, favor_recall=True)
    if not text:
        raise ActionFailed("It has no text without its scripts. A browser may be able to show it.")
    return Document(text, title)


def _stated_charset(data: bytes) -> str | None:
    try:
        name = found[1].decode() if (found := _META_CHARSET.search(data, 0, 2048)) else ""
        b"a".decode(name, "replace")
    except LookupError:
        return None
    return name
