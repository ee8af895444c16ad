"""Workers as actors of a Ray cluster."""

import asyncio
import contextlib
import importlib
import logging
import socket
import threading
from collections.abc import AsyncIterator
from importlib.util import find_spec
from typing import Any, ClassVar
from urllib.parse import urlsplit

from handeye.core.errors import SetupError, missing_extra
from handeye.fleet.mailbox import Link, Mailbox

CONNECT_SECONDS = 10
POLL_SECONDS = 1


class Cluster:
    """Leaves a connection that the caller has made as it is. `one_of` jobs can each have a worker on a core."""

    # A process has one connection, which the last of its jobs to need it closes.
    _sharing: ClassVar[set["Cluster"]] = set()
    _turn = threading.Lock()

    def __init__(self, address: str, one_of: int = 1) -> None:
        if not find_spec("ray"):
            raise missing_extra("--ray", "ray")
        self._address = address
        self._ray: Any = None
        self._core_share = 1000 // one_of / 1000

    async def connect(self) -> None:
        await asyncio.to_thread(self._connect)

    async def close(self) -> None:
        await asyncio.to_thread(self._leave)

    def cores(self) -> int:
        return int(self._ray.cluster_resources().get("CPU", 0))

    @contextlib.asynccontextmanager
    async def launch(self, resource: str = "") -> AsyncIterator[Link]:
        """A worker with a core, or else one that holds the resource, which Ray then gives to no other job."""
        needs = {"num_cpus": 0, "resources": {resource: 1}} if resource else {"num_cpus": self._core_share}
        # A record of every message would only keep the cluster's head busy.
        options = {"scheduling_strategy": "SPREAD", "enable_task_events": False}
        actor = self._ray.remote(Mailbox).options(**options, **needs).remote()
        try:
            while resource and not await asyncio.to_thread(self._has_started, actor):
                if resource not in self._ray.cluster_resources():
                    raise SetupError(f"No living node of the cluster has the resource {resource}.")
            actor.serve.remote()
            yield Link(actor, self._ray.exceptions.RayError)
        finally:
            self._ray.kill(actor)

    def _has_started(self, actor: Any) -> bool:
        return bool(self._ray.wait([actor.__ray_ready__.remote()], timeout=POLL_SECONDS)[0])

    def _connect(self) -> None:
        try:
            if self._address != "auto":  # Ray itself would keep trying for many minutes
                where = urlsplit(self._address if "://" in self._address else f"//{self._address}")
                if not (where.hostname and where.port):
                    raise ValueError("Write HOST:PORT, or auto.")
                socket.create_connection((where.hostname, where.port), CONNECT_SECONDS).close()
            self._ray = importlib.import_module("ray")
            with self._turn:
                if is_new := not self._ray.is_initialized():
                    self._ray.init(self._address, logging_level=logging.ERROR)
                if is_new or self._sharing:
                    self._sharing.add(self)
        except (OSError, ValueError, RuntimeError) as error:
            raise SetupError(f"Cannot join the Ray cluster at {self._address}: {error}") from None

    def _leave(self) -> None:
        with self._turn:
            if self._sharing == {self}:
                self._ray.shutdown()
            self._sharing.discard(self)
