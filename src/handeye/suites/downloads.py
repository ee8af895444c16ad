"""Outside suites' files: pinned, checked, and kept in the user's cache."""

import asyncio
import hashlib
import shutil
import tarfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import httpx2
import platformdirs

from handeye.core.errors import SetupError
from handeye.core.files import drafts_in

STALL_SECONDS = 60


@dataclass(frozen=True)
class Pinned:
    """One file, or with `keep` some files of a .tar.gz archive, such as those of a repository's commit."""

    suite: str  # as `handeye eval` knows it
    url: str  # names a commit or a revision
    checksum: str  # a file's SHA-256, or `tree_checksum` of what is kept; empty if the revision alone pins it
    keep: tuple[str, ...] = ()  # patterns of paths below the archive's top folder; * also matches /

    @classmethod
    def of_github(cls, suite: str, repository: str, commit: str, checksum: str, *keep: str) -> "Pinned":
        return cls(suite, f"https://codeload.github.com/{repository}/tar.gz/{commit}", checksum, keep)

    def find(self, copy: str | Path = "") -> Path:
        """The file or folder: the user's own copy if they name one, or else the one that was fetched."""
        if copy:
            if not (path := Path(copy).expanduser()).exists():
                raise SetupError(f"There is no {path}, which should be your copy of the files of {self.suite}.")
            return path.resolve()
        if not self._path.exists():
            raise SetupError(f"The files of {self.suite} are not here yet. Run: handeye eval {self.suite} --prepare")
        return self._path

    async def fetch(self, copy: str | Path = "") -> str:
        """Download it unless it is here, and say where it is. Nothing is kept of a download that fails."""
        if copy:
            return f"Your own copy: {self.find(copy)}"
        if not self._path.exists():
            with drafts_in(self._path.parent) as drafts:
                draft = drafts / "download"
                found = await _download(self.url, draft)
                if self.keep:
                    draft, found = await asyncio.to_thread(self._unpack, draft)
                if self.checksum and found != self.checksum:
                    raise SetupError(
                        f"{self.url} is not what was pinned: its checksum is {found}, not {self.checksum}."
                    )
                if not self._path.exists():  # another job may have been quicker
                    draft.rename(self._path)
        return f"{self.url} is at {self._path}"

    @property
    def _path(self) -> Path:
        pin = hashlib.sha256(repr((self.url, self.checksum, self.keep)).encode()).hexdigest()[:12]
        name = "files" if self.keep else PurePosixPath(urlsplit(self.url).path).name
        return platformdirs.user_cache_path("handeye", appauthor=False) / "suites" / f"{self.suite}-{pin}" / name

    def _unpack(self, archive: Path) -> tuple[Path, str]:
        folder, blobs = archive.with_name("files"), {}
        folder.mkdir()
        try:
            with tarfile.open(archive, "r|*") as members:
                for member in members:
                    name = member.name.partition("/")[2]
                    wanted = member.isfile() and any(fnmatchcase(name, pattern) for pattern in self.keep)
                    if wanted and (content := members.extractfile(member)):
                        if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
                            raise tarfile.TarError(f"{member.name} lies outside it")
                        path.parent.mkdir(parents=True, exist_ok=True)
                        with path.open("wb") as file:
                            shutil.copyfileobj(content, file)
                        blobs[name] = blob_id(path.read_bytes())
        except tarfile.TarError as error:
            raise SetupError(f"{self.url} is not a usable archive: {error}.") from None
        return folder, tree_checksum(blobs)


def blob_id(content: bytes) -> str:
    """What git calls a file with this content."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def tree_checksum(blobs: Mapping[str, str]) -> str:
    """Of paths and their `blob_id`, as `git ls-tree -r` lists them. An archive's own bytes can change over time."""
    return hashlib.sha256("".join(f"{path}\0{blobs[path]}\n" for path in sorted(blobs)).encode()).hexdigest()


def fingerprint(files: Iterable[Path]) -> str:
    """A short name for what these files hold, for a suite's version: a user's own copy may differ from the pin."""
    return hashlib.sha256("".join(blob_id(path.read_bytes()) for path in files).encode()).hexdigest()[:12]


async def _download(url: str, path: Path) -> str:
    """Returns the SHA-256."""
    digest = hashlib.sha256()
    try:
        async with (
            httpx2.AsyncClient(follow_redirects=True, timeout=STALL_SECONDS) as client,
            client.stream("GET", url) as response,
        ):
            if not response.is_success:
                raise SetupError(f"Cannot download {url}: it answered {response.status_code} {response.reason_phrase}.")
            with path.open("wb") as file:
                async for chunk in response.aiter_bytes():
                    digest.update(chunk)
                    file.write(chunk)
    except httpx2.HTTPError as error:
        raise SetupError(f"Cannot download {url}: {str(error) or type(error).__name__}") from None
    return digest.hexdigest()
