"""Commands to a running Audacity, through the pipes of its module mod-script-pipe."""

import os
import queue
import sys
import threading
from typing import Self

from orca_integrations.errors import InputError

if sys.platform == "win32":
    PIPES, LINE_END = (r"\\.\pipe\ToSrvPipe", r"\\.\pipe\FromSrvPipe"), "\r\n\0"
else:
    PIPES = tuple(f"/tmp/audacity_script_pipe.{way}.{os.getuid()}" for way in ("to", "from"))
    LINE_END = "\n"

PATIENCE_S = 5.0
LONGEST_COMMAND = 1020  # bytes; Audacity would run the rest of a longer line as another command

_FINISHED = "BatchCommand finished: "
_NOT_LISTENING = (
    "Audacity is not running, or its scripting module is off. In Audacity, set Edit > "
    "Preferences > Modules > mod-script-pipe to Enabled, and start Audacity again. Audacity 4 "
    "has no such module: there, import a file from `orca-plugin convert --to audacity`."
)
_BLOCKED = "Audacity does not answer. Close any dialog that it shows, and send again."


class RefusedError(InputError):
    """Audacity answered that a command failed."""


def quoted(text: str) -> str:
    """Text as one parameter's value. A backslash before `n` would arrive as a line break."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def fits(command: str) -> bool:
    short = len(command.encode(errors="replace")) <= LONGEST_COMMAND
    return short and set(command).isdisjoint("\r\n\0")


class Pipe:
    """A connection. A thread does the waiting, because a Windows pipe has no time limit."""

    def __init__(self) -> None:
        self._commands: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[list[str] | OSError] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        threading.Thread(target=self._converse, daemon=True).start()
        try:
            self._reply(PATIENCE_S, _NOT_LISTENING)
            # An earlier program may have left before its reply came.
            greeting = os.urandom(8).hex()
            self._commands.put(f"Message: Text={greeting}")
            while not any(greeting in line for line in self._reply(PATIENCE_S, _BLOCKED)):
                self._commands.put("")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._commands.put(None)

    def run(self, command: str, extra_s: float = 0.0) -> list[str]:
        """The lines of Audacity's reply."""
        if not fits(command):
            raise ValueError(f"{command!r} is not one short line")
        self._commands.put(command)
        *lines, status = self._reply(PATIENCE_S + extra_s, _BLOCKED)
        if status != f"{_FINISHED}OK":
            raise RefusedError(
                f"Audacity refused {command.partition(':')[0]} ({' '.join(lines).strip()}). "
                "Stop any playing or recording, close any dialog, and send again."
            )
        return lines

    def _reply(self, seconds: float, if_late: str) -> list[str]:
        try:
            reply = self._replies.get(timeout=seconds)
        except queue.Empty:
            raise InputError(if_late) from None
        if isinstance(reply, OSError):
            raise InputError(_NOT_LISTENING) from reply
        return reply

    def _converse(self) -> None:
        """Replies once on connecting, and then to each command. An empty one only reads."""
        try:
            with (
                os.fdopen(os.open(PIPES[0], os.O_WRONLY), "wb", buffering=0) as commands,
                os.fdopen(os.open(PIPES[1], os.O_RDONLY), "rb") as replies,
            ):
                self._replies.put([])
                for command in iter(self._commands.get, None):
                    if command:
                        commands.write((command + LINE_END).encode(errors="replace"))
                    lines: list[str] = []
                    while not lines or not lines[-1].startswith(_FINISHED):
                        if not (line := replies.readline()):
                            raise BrokenPipeError
                        lines.append(line.decode(errors="replace").rstrip("\r\n"))
                    self._replies.put(lines)
        except OSError as error:
            self._replies.put(error)
