"""The web application, put together."""

import contextlib
import mimetypes
import os
import re
import threading
from collections.abc import AsyncIterator, Mapping
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from handeye.console import api
from handeye.console.context import BY_NO_AGENT, Console
from handeye.console.pages import assistant, jobs, layout, runs, tasks
from handeye.console.stored_runs import StoredRuns
from handeye.core.base import explain_problems
from handeye.core.errors import HandeyeError, SetupError
from handeye.core.listening import listening
from handeye.live.launcher import Launcher

TOKEN_VARIABLE = "HANDEYE_CONSOLE_TOKEN"


def application(console: Console) -> FastAPI:
    """To be served by `core.listening`, which lets only this user in."""
    app = FastAPI(title="handeye", version=version("handeye"), docs_url=None, redoc_url=None)
    app.state.console = console
    app.include_router(api.router)
    for pages in (layout, tasks, runs, assistant, jobs):
        app.include_router(pages.router, dependencies=BY_NO_AGENT, include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it text, which no browser would run
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for kind in (HandeyeError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    return app


@contextlib.asynccontextmanager
async def serving(
    options: Mapping[str, Any], port: int = 0, parallel: int = 4, **parts: Any
) -> AsyncIterator[tuple[Console, str]]:
    """Yields the console and the address to open. `options` are the keywords of `Agent`, `parts` of `Console`."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and not re.fullmatch(r"[\w-]{16,}", token, re.ASCII):
        raise SetupError(f"{TOKEN_VARIABLE} needs at least 16 letters, digits, - or _, and nothing else.")
    if not 0 <= port < 2**16:
        raise SetupError("A port is a number up to 65535.")
    for missing in (folder for folder in parts.get("folders", ()) if not folder.is_dir()):
        raise SetupError(f"{missing} is not a folder.")
    # What is done in a browser's own window would be in no record, and the live screen shows it anyway.
    launcher = Launcher({"headless": True, **options}, parallel=parallel)
    console = Console(launcher, StoredRuns(launcher.settings.runs_dir), **parts)
    threading.Thread(target=console.runs.index, daemon=True).start()
    async with listening(application(console), port, token) as url, launcher:  # so that open pages see their runs end
        yield console, url


async def _refusal(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 422, explain_problems(error.errors())
    if request.method == "GET" and not request.url.path.startswith("/api/"):
        return layout.page(request, "error.html", status=status, message=message)
    return api.AsciiJson({"detail": message}, status)
