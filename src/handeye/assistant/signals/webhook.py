"""Notifications that other programs post."""

import asyncio
import logging
import secrets
from pathlib import Path

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from handeye.assistant.signals.polled import Receive
from handeye.core.base import explain
from handeye.core.errors import SetupError
from handeye.core.files import write_whole
from handeye.core.listening import listening
from handeye.core.reading import decoded, read_text

PORT = 8764
TOKEN_FILE = "webhook-token"

logger = logging.getLogger(__name__)


class Posted(BaseModel):
    app: str
    title: str = ""
    text: str = ""


async def serve(port: int, home: Path, receive: Receive) -> None:
    """The token is kept, so that senders need not be set up again after a restart."""

    async def take(request: Request) -> JSONResponse:
        try:
            posted = Posted.model_validate_json(decoded(await request.body(), "The body"))
        except SetupError as error:
            return JSONResponse({"error": str(error)}, 400)
        except ValidationError as error:
            return JSONResponse({"error": explain(error)}, 400)
        try:
            return JSONResponse({"stored": bool(receive(posted.app, posted.title, posted.text))})
        except OSError as error:
            logger.warning("A notification was turned away. %s", error)
            return JSONResponse({"error": str(error)}, 507)

    if not ((file := home / TOKEN_FILE).exists() and read_text(file).strip()):
        write_whole(file, secrets.token_urlsafe(24))
    app = Starlette(routes=[Route("/", take, methods=["POST"])])
    async with listening(app, port, token=read_text(file).strip()) as address:
        logger.info("The webhook is %s, and its bearer token is in %s", address.partition("?")[0], file)
        await asyncio.Future()
