"""Gets one address, checking each hop of its redirects."""

import asyncio
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from urllib.parse import urljoin, urlsplit

import httpx2

from handeye.core.errors import ActionFailed
from handeye.core.hosts import endpoint
from handeye.core.reading import MAX_BYTES
from handeye.tools.web.reach import Reach

MAX_HOPS = 10
SECONDS = 45  # for all hops and the whole body
CONNECT_SECONDS = 8
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; handeye)", "Accept": "text/html,application/pdf,*/*;q=0.8"}


@dataclass(frozen=True)
class Fetched:
    url: str  # after redirects
    data: bytes
    kind: str  # the media type that the server states
    charset: str | None


async def fetch(url: str, reach: Reach) -> Fetched:
    hop = url
    try:
        async with asyncio.timeout(SECONDS):
            for _ in range(MAX_HOPS):
                got = await _get(hop, await reach.addresses(hop))
                if isinstance(got, Fetched):
                    return got
                hop = urljoin(hop, got)
    except TimeoutError:
        cause = f"It did not arrive within {SECONDS} s."
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = f"It could not be loaded: {str(error) or type(error).__name__}"
    except ActionFailed as failure:
        cause = str(failure)
    else:
        cause = "It redirects without end."
    raise ActionFailed(cause if hop == url else f"After a redirect: {cause}")


async def _get(url: str, addresses: Sequence[str]) -> Fetched | str:
    """The content, or where it redirects to. The request is made of the very parts that were checked."""
    host, port = endpoint(url) or ("", 0)
    parts = urlsplit(url.replace("\\", "/"))
    named = httpx2.URL(parts._replace(netloc=f"[{host}]:{port}" if ":" in host else f"{host}:{port}").geturl())
    # A client for each hop, or a connection could be reused for another name. A proxy would look the name up again.
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    async with httpx2.AsyncClient(verify=_trust(), trust_env=False, timeout=timeout) as client:
        try:
            async with client.stream(
                "GET",
                named.copy_with(host=addresses[0]),
                headers=HEADERS | {"Host": named.netloc.decode()},
                extensions={"sni_hostname": host},
            ) as response:
                return response.headers["location"] if response.has_redirect_location else await _body(url, response)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            if len(addresses) == 1:
                raise
    return await _get(url, addresses[1:])


async def _body(url: str, response: httpx2.Response) -> Fetched:
    if not response.is_success:
        raise ActionFailed(f"The site answered {response.status_code} {response.reason_phrase}.")
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > MAX_BYTES:
            raise ActionFailed(f"It is over the limit of {MAX_BYTES // 10**6} MB.")
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Fetched(url, bytes(data), kind, response.encoding if response.charset_encoding else None)


@cache
def _trust() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
