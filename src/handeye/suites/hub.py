"""A data set of many files on the Hugging Face hub, at a given revision."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from handeye.core.errors import SetupError, missing_extra
from handeye.suites.downloads import Pinned


@dataclass(frozen=True, kw_only=True)
class HubSet(Pinned):
    repository: str
    revision: str

    @classmethod
    def of(cls, suite: str, repository: str, revision: str) -> Self:
        url = f"https://huggingface.co/datasets/{repository}/tree/{revision}"
        return cls(suite, url, "", repository=repository, revision=revision)

    async def fetch(self, copy: str | Path = "") -> str:
        if not copy and not self._path.exists():
            try:
                from huggingface_hub import snapshot_download
            except ImportError:
                raise missing_extra(f"Fetching {self.suite}", "suites") from None
            draft = self._path.with_name("unfinished")  # kept, so that gigabytes need not come twice
            try:
                await asyncio.to_thread(
                    snapshot_download, self.repository, repo_type="dataset", revision=self.revision, local_dir=draft
                )
            except Exception as error:  # the hub's client has no root of its errors
                raise SetupError(f"Cannot download {self.url}: {error}") from None
            draft.rename(self._path)
        return await super().fetch(copy)
