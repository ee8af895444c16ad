"""Serves a benchmark's pages on loopback."""

import contextlib
import mimetypes
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

Page = str | Callable[[], Iterable[str]]  # a function gives server-sent events


class Responder(BaseHTTPRequestHandler):
    def respond(self, kind: str, parts: Iterable[bytes]) -> None:
        with contextlib.suppress(ConnectionError):  # browsers leave when they like
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.writelines(parts)

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def listening(handler: type[Responder]) -> Iterator[str]:
    """Yields the site's origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def serve(pages: Mapping[str, Page]) -> contextlib.AbstractContextManager[str]:
    """Pages are looked up by path, and `?delay=SECONDS` slows any of them."""

    class Handler(Responder):
        def do_GET(self) -> None:
            address = urlsplit(self.path)
            time.sleep(float(parse_qs(address.query).get("delay", [0])[0]))
            page = pages.get(address.path)
            if page is None:
                return self.send_error(404)
            kind = "text/event-stream" if callable(page) else mimetypes.guess_type(address.path)[0] or "text/html"
            return self.respond(f"{kind}; charset=utf-8", map(str.encode, page() if callable(page) else [page]))

    return listening(Handler)
