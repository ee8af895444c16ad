"""The words of a file that a person wrote, in whichever editor."""

import zipfile
from html.parser import HTMLParser
from pathlib import Path

from striprtf.striprtf import rtf_to_text

from handeye.core.errors import ActionFailed
from handeye.core.reading import MAX_BYTES
from handeye.tools.formats import open_document, stated_charset, text_of

_TEXT_MEMBERS = {".docx": "word/document.xml", ".odt": "content.xml"}
_BREAKS = {"p", "br", "div", "li", "tr", "td", "tab", "h", "h1", "h2", "h3", "h4", "title", "line-break"}


def read_prose(path: Path) -> str:
    """Raises `ActionFailed` for a file without words."""
    if path.stat().st_size > MAX_BYTES:
        raise ActionFailed(f"It is over the limit of {MAX_BYTES // 10**6} MB.")
    suffix = path.suffix.lower()
    if suffix in _TEXT_MEMBERS:
        try:
            with zipfile.ZipFile(path) as archive, archive.open(_TEXT_MEMBERS[suffix]) as member:
                return _Words.of(member.read(MAX_BYTES).decode(errors="replace"))
        except (zipfile.BadZipFile, KeyError, RuntimeError):
            raise ActionFailed("It is damaged, or locked with a password.") from None
    data = path.read_bytes()
    if data.startswith(b"{\\rtf"):  # which escapes all but ASCII, and which WordPad ends with a null
        return str(rtf_to_text(data.rstrip(b"\0").decode("cp1252", "replace"), errors="replace"))  # type: ignore[no-untyped-call]
    if suffix in (".html", ".htm", ".enex"):
        return _Words.of(text_of(data, stated_charset(data)))
    document = open_document(data, path.name)
    if document.pictures and suffix != ".pdf":
        raise ActionFailed("It is a picture.")
    return document.text


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._is_code = False

    @classmethod
    def of(cls, markup: str) -> str:
        parser = cls()
        parser.feed(markup.replace("<![CDATA[", ""))
        parser.close()
        return "".join(parser._parts).strip()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_code = tag in ("script", "style")
        self._parts += ["\n"] if tag.rpartition(":")[2] in _BREAKS else []

    def handle_endtag(self, tag: str) -> None:
        self._is_code = False

    def handle_data(self, data: str) -> None:
        self._parts += [] if self._is_code else [data]
