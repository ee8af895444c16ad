import errno
from unittest import mock

import pytest

import handeye
from handeye.agent.replay.ledger import open_ledger
from handeye.assembly.settings import Settings
from handeye.assistant.inbox import Inbox
from handeye.assistant.worlds import KeptWorld
from handeye.devices.android.locks import Locks
from handeye.devices.desktop.claiming import claim_desktop
from handeye.evaluation.folder import claim
from handeye.runs.writer import RunWriter
from handeye.suites.isolated import Isolated


def is_watched(folder):
    with Inbox(folder) as inbox:
        return inbox.is_watched()


USERS = {
    "ledger": lambda folder: open_ledger(folder / "rows.ledger").__enter__(),
    "job": lambda folder: claim(folder / "job", {}).__enter__(),
    "resumed run": lambda folder: RunWriter.reopen(folder, {}, ""),
    "inbox": is_watched,
    "kept world": lambda folder: KeptWorld(folder, Settings(), draw=False),
    "desktop": lambda _: claim_desktop(lambda: None).__enter__(),
    "phone": lambda _: Locks("serial").take("screen"),
}


@pytest.fixture(autouse=True)
def flock(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with mock.patch("fcntl.flock", side_effect=OSError(errno.ENOLCK, "No locks")) as flock:
        yield flock


@pytest.mark.parametrize("user", USERS)
def test_a_drive_without_locks_is_named_with_the_way_out(tmp_path, user):
    with pytest.raises(handeye.SetupError, match=rf"{tmp_path}.* without file locks.* local disk") as raised:
        USERS[user](tmp_path)
    assert ("XDG_DATA_HOME" in str(raised.value)) == (user in ("desktop", "phone"))


async def test_so_it_is_for_a_lock_that_is_awaited(tmp_path):
    with pytest.raises(handeye.SetupError, match=r"without file locks.*XDG_CACHE_HOME"):
        await Isolated("suite", tmp_path, "side", ()).prepare()


def test_another_fault_is_not_taken_for_it(tmp_path, flock):
    flock.side_effect = OSError(errno.EIO, "Input/output error")
    with pytest.raises(handeye.SetupError, match="Input/output error"):
        USERS["job"](tmp_path)
