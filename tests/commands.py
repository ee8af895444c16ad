"""The command line as a real process, with all that it starts."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import psutil

from playing import is_running, until


class Command:
    def __init__(self, folder, *arguments):
        self.folder = folder
        self.process = subprocess.Popen(
            [sys.executable, "-m", "handeye", *map(str, arguments)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
        )
        self.descendants = set()

    def until(self, condition):
        def watch():
            self._note_descendants()
            assert self.process.poll() is None, self.process.communicate()
            return condition()

        until(watch)

    def send(self, number, *, group=False):
        """A terminal sends Ctrl-C to the whole group."""
        self._note_descendants()
        (os.killpg if group else os.kill)(self.process.pid, number)

    def finish(self):
        """Waits for the command, and for all that it started."""
        try:
            self.out, self.err = self.process.communicate(timeout=30)
            until(lambda: not any(map(is_running, self.descendants)), 30)
        finally:
            self.process.kill()
            for process in filter(is_running, self.descendants):
                process.kill()
        self.status = self.process.returncode
        return self

    @property
    def json(self):
        return json.loads(self.out)

    def events(self, name):
        """How many of this event the runs in `runs` hold."""
        return sum(
            log.read_bytes().count(f'{{"event":"{name}"'.encode()) for log in self.folder.glob("runs/2*/events.jsonl")
        )

    def _note_descendants(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            self.descendants.update(psutil.Process(self.process.pid).children(recursive=True))


def script(folder, *replies):
    (folder / "script.json").write_text(json.dumps(replies))
    return "--model", f"scripted:{folder / 'script.json'}"
