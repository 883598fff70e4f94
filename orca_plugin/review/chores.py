"""The long tasks that the served page can start: learning, and writing tables and figures.

Each runs as the command would, in a process of its own, so that the server stays small and quick.
"""

import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_plugin.results import paths


class Chores:
    """`options` are the words that give `presence` the review's own options."""

    def __init__(self, folder: Path, options: Sequence[str], audio: Sequence[Path]) -> None:
        self._folder, self._options, self._lock = folder, options, threading.Lock()
        self._audio = [f"--audio={path}" for path in audio]
        self._lessons: list[bytes | None] = []  # as they were before each learning
        self.lessons_changed = 0

    def write_tables(self) -> str:
        return self._run("presence", *self._options)

    def learn(self) -> str:
        path = self._folder / paths.LESSON
        before = path.read_bytes() if path.exists() else None
        *said, _ = self._run("learn", *self._audio).splitlines()  # the last is on commands
        self._lessons.append(before)
        self.lessons_changed += 1
        return "\n".join(line for line in said if "disagreements.csv" not in line)

    def unlearn(self) -> str:
        if not self._lessons:
            raise UsageError(
                "The server has been started again since then. To take back all that was learnt, "
                f"run: orca-plugin learn {self._folder} --undo"
            )
        if self._lessons[-1] is None:
            self._run("learn", "--undo")
        else:
            write_whole(self._folder / paths.LESSON, self._lessons[-1])
        self._lessons.pop()
        self.lessons_changed += 1
        return "Took back what was learnt."

    def _run(self, command: str, *options: str) -> str:
        words = [
            sys.executable,
            "-P",
            "-m",
            "orca_plugin",
            command,
            *options,
            "--",
            str(self._folder),
        ]
        with self._lock:
            done = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise InputError(done.stderr.strip().removeprefix("Error: "))
        return done.stderr.rstrip()
