"""Running the user's shell commands. One that hangs or fails stops nothing."""

import json
import logging
import os
import subprocess
import threading
import time

from orca_plugin.live.notices import Notice

LONGEST_S = 600
_PARTING_S = 2  # that listening waits for its hooks when it ends

log = logging.getLogger(__name__)


class Hook:
    """The message and the facts go in its environment, where they stay text.

    The facts are on its standard input too.
    """

    def __init__(self, command: str | None, variable: str) -> None:
        self._command, self._variable, self._watchers = command, variable, list[threading.Thread]()

    def __call__(self, notice: Notice) -> None:
        if not self._command:
            return
        facts = json.dumps(notice.facts)
        environment = {**os.environ, self._variable: notice.message, "ORCA_FACTS": facts}
        try:
            process = subprocess.Popen(
                self._command,
                shell=True,
                stdin=subprocess.PIPE,
                env=environment,
                start_new_session=True,  # so that Ctrl-C does not end it
            )
        except (OSError, ValueError) as error:
            log.warning(f"The hook could not be started ({error}).")
            return
        watcher = threading.Thread(target=_watch, args=(process, facts), daemon=True)
        self._watchers = [*filter(threading.Thread.is_alive, self._watchers), watcher]
        watcher.start()

    def close(self) -> None:
        until = time.monotonic() + _PARTING_S
        for watcher in self._watchers:
            watcher.join(max(0, until - time.monotonic()))


def _watch(process: subprocess.Popen[bytes], facts: str) -> None:
    try:
        process.communicate(f"{facts}\n".encode(), LONGEST_S)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        log.warning(f"The hook was ended after {LONGEST_S // 60} minutes.")
    else:
        if process.returncode:
            log.warning(f"The hook failed, with status {process.returncode}.")
