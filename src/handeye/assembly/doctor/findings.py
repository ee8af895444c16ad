"""What a check of one part comes to."""

from collections.abc import Awaitable
from typing import Literal

from handeye.core.base import Frozen
from handeye.core.errors import HandeyeError


class Finding(Frozen):
    part: str
    status: Literal["ok", "failed", "note"]  # a note is of something that was not asked for
    detail: str  # what was done; or what is wrong, and how to mend it


class Fault(HandeyeError):
    """A part reported no error, and yet did not do its job."""


async def finding(part: str, proof: Awaitable[str], *, needed: bool = True) -> Finding:
    try:
        return Finding(part=part, status="ok", detail=await proof)
    except (HandeyeError, OSError) as error:
        return Finding(part=part, status="failed" if needed else "note", detail=str(error))
