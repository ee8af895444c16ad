"""A web site on this machine, for tests to fill with pages."""

import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Response:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Hit:
    method: str
    host: str
    path: str
    query: str
    headers: dict
    body: bytes


class Site:
    """Any request can be slowed with `?delay=SECONDS`. Paths with no page answer "ok"."""

    def __init__(self):
        self.pages = {}
        self.hits = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.handle_error = lambda *_: None  # browsers drop connections
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, path="/", host="127.0.0.1"):
        """`localhost` and names under it reach the same server as another site."""
        return f"http://{host}:{self.port}{path}"

    def add(self, page, path="/", host="127.0.0.1"):
        """`page` is HTML, a Response, or a function from the Hit to either. Returns its URL."""
        self.pages[path] = page
        return self.url(path, host)

    def secure(self, context):
        """Speak TLS from now on."""
        serve = self._server.finish_request

        def serve_securely(plain, address):
            with context.wrap_socket(plain, server_side=True) as secured:
                serve(secured, address)

        self._server.finish_request = serve_securely

    def hits_of(self, path):
        return [hit for hit in self.hits if hit.path == path]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _handler(site):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                host = self.headers["Host"].rpartition(":")[0]
                hit = Hit(self.command, host, address.path, address.query, dict(self.headers), body)
                site.hits.append(hit)
                time.sleep(float(parse_qs(address.query).get("delay", [0])[0]))
                page = site.pages.get(address.path, Response("ok"))
                page = page(hit) if callable(page) else page
                page = page if isinstance(page, Response) else Response("<!doctype html>" + page)
                data = page.body if isinstance(page.body, bytes) else page.body.encode()
                self.send_response(page.status)
                standard = {"Content-Type": "text/html; charset=utf-8", "Content-Length": str(len(data))}
                for name, value in (standard | page.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        return Handler
