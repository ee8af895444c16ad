"""The web application: a page for each visitor, which is sent again after each thing that they do."""

from collections import defaultdict
from functools import partial
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from handeye.core.base import explain
from handeye.core.errors import ActionFailed
from handeye.sandbox.renderer import style_sheet
from handeye.sandbox.site.events import Event
from handeye.sandbox.site.visit import Site, Visit


def application(site: Site) -> Starlette:
    """To be served by `core.listening`, which tells visitors apart."""
    visits: dict[str, Visit] = defaultdict(partial(Visit, site))
    loader = PackageLoader(__package__, "static")
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template("page.html")

    async def page(request: Request) -> Response:
        visit = visits[request.scope["visitor"]]
        try:
            visit.go(request.path_params["path"].partition("/")[0])
        except ActionFailed as failure:
            return PlainTextResponse(str(failure), 404)
        return HTMLResponse(template.render(visit.shown()))

    async def event(request: Request) -> Response:
        visit = visits[request.scope["visitor"]]
        try:
            await visit.handle(Event.model_validate_json(await request.body()))
        except ValidationError as error:
            return PlainTextResponse(explain(error), 400)
        return HTMLResponse(template.render(visit.shown()))

    return Starlette(
        routes=[
            Route("/site.css", lambda _: Response(style_sheet() + _static("site.css"), media_type="text/css")),
            Route("/site.js", lambda _: Response(_static("site.js"), media_type="text/javascript")),
            Route("/", event, methods=["POST"]),
            Route("/{path:path}", page),
        ]
    )


def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
