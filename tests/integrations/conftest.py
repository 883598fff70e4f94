import os
import re
import select
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from orca_plugin.cli import main

PIPE_MODULE = Path("/usr/lib/audacity/modules/mod-script-pipe.so")
PATIENCE_S = 40


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `orca-plugin convert` in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, stdin=None):
        words = ["convert", *map(str, arguments)]
        result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture
def put(tmp_path):
    """Writes a text file, in which `|` stands for a tab."""

    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.replace("|", "\t").encode(encoding))
        return path

    return write


@pytest.fixture
def wav(tmp_path):
    """Writes a silent recording."""

    def write(name, seconds=10.0, rate=2000):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.zeros(round(seconds * rate), np.int16), rate)
        return path

    return write


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


@contextmanager
def running(command, **options):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()


class Audacity:
    """A running Audacity, driven through its scripting pipes and, for dialogs, by xdotool."""

    def __init__(self, environment, to_pipe, from_pipe):
        self.environment, self._to, self._from = environment, to_pipe, from_pipe
        self._received = ""

    def has_project_window(self):
        sizes = (self._xdotool("getwindowgeometry", w) for w in self._windows("--name", "Audacity"))
        return any(int(width) > 800 for size in sizes for width in re.findall(r"(\d+)x", size))

    def command(self, text):
        self.send(text)
        return wait_for(self.reply, f"a reply to {text}")

    def send(self, text):
        os.write(self._to, f"{text}\n".encode())

    def reply(self):
        """The next whole reply, or None if it has not come yet."""
        while select.select([self._from], [], [], 0)[0] and (data := os.read(self._from, 65536)):
            self._received += data.decode()
        body, found, rest = self._received.partition("BatchCommand finished: ")
        if not found or "\n" not in rest:
            return None
        status, _, self._received = rest.partition("\n")
        assert status == "OK", body
        return body.strip() or status

    def import_labels(self, path):
        """Replace all tracks by a file's labels. Returns whether Audacity showed a warning."""
        self.command("SelectAll:")
        self.command("RemoveTracks:")
        self.send("ImportLabels:")
        self._choose_file("containing labels", "ctrl+l", path)
        warned = False

        def finished():
            nonlocal warned
            for window in self._windows("--class", "audacity"):
                if self._xdotool("getwindowname", window) == "\n":  # the warning has no title
                    warned = True
                    self._xdotool("windowfocus", window, "key", "Return")
            return self.reply()

        wait_for(finished, "the import")
        return warned

    def export_labels(self, path):
        self.send("ExportLabels:")
        self._choose_file("Export Labels As", "ctrl+a", path)
        wait_for(self.reply, "the export")
        return path.read_text(encoding="utf-8")

    def _choose_file(self, title, keys, path):
        def answered():  # a dialog that has only just appeared may miss the keys
            for window in self._windows("--name", title):
                self._xdotool("windowfocus", "--sync", window, "sleep", "0.5")
                self._xdotool("key", keys, "ctrl+a")
                self._xdotool("type", str(path))
                self._xdotool("sleep", "0.5", "key", "Return", "sleep", "1")
            return not self._windows("--name", title)

        wait_for(lambda: self._windows("--name", title), f"the dialog {title!r}")
        wait_for(answered, f"the dialog {title!r} to close")

    def _windows(self, *query):
        return self._xdotool("search", "--onlyvisible", *query).split()

    def _xdotool(self, *arguments):
        command = ["xdotool", *arguments]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=PATIENCE_S
        ).stdout


def audacity_profile(home):
    """Preferences that enable scripting and frequency lines, and show no first-run dialogs."""
    (home / "temp").mkdir(mode=0o700)
    (home / ".audacity-data").mkdir()
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(PIPE_MODULE.stat().st_mtime))
    sections = {
        "Version": "Major=3\nMinor=2\nMicro=4",
        "Update": "DefaultUpdatesChecking=0\nUpdateNoticeShown=1",
        "GUI": "ShowSplashScreen=0",
        "Directories": f"TempDir={home / 'temp'}",
        "FileFormats": "LabelStyleChoice=Extended",
        "Module": "mod-script-pipe=1",
        "ModulePath": f"mod-script-pipe={PIPE_MODULE}",
        "ModuleDateTime": f"mod-script-pipe={stamp}",
    }
    text = "".join(f"[{name}]\n{body}\n" for name, body in sections.items())
    (home / ".audacity-data" / "audacity.cfg").write_text(f"PrefsVersion=1.1.1r1\n{text}")


def open_if_read(pipe):
    """A descriptor for writing to a pipe, or None if no program is reading it."""
    try:
        return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return None


@pytest.fixture(scope="session")
def audacity(tmp_path_factory):
    """Debian's Audacity on a virtual screen, with a profile of its own."""
    programs = map(shutil.which, ("audacity", "Xvfb", "xdotool"))
    if sys.platform != "linux" or not all(programs) or not PIPE_MODULE.exists():
        pytest.skip("needs audacity, xvfb and xdotool")
    to_path, from_path = (
        Path(f"/tmp/audacity_script_pipe.{way}.{os.getuid()}") for way in ("to", "from")
    )
    if other := open_if_read(to_path):
        os.close(other)
        pytest.skip("another Audacity of this user holds the scripting pipes")
    home = tmp_path_factory.mktemp("audacity")
    audacity_profile(home)

    def forget_session():
        for path in (to_path, from_path, *(home / "temp").iterdir()):
            path.unlink(missing_ok=True)

    with ExitStack() as stack:
        stack.callback(forget_session)
        xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
        screen = stack.enter_context(running([*xvfb, "-noreset"], stdout=subprocess.PIPE))
        environment = {
            **{name: os.environ[name] for name in ("PATH", "TZ") if name in os.environ},
            "HOME": str(home),
            "DISPLAY": f":{int(screen.stdout.readline())}",
            "LANG": "C.UTF-8",
            "NO_AT_BRIDGE": "1",
        }
        launch = {"env": environment, "stdout": subprocess.DEVNULL}
        # On a profile's first launch the pipes never answer.
        with running(["audacity"], **launch):
            registry = home / ".audacity-data" / "pluginregistry.cfg"
            wait_for(lambda: registry.exists() and registry.stat().st_size, "the plug-in scan")
            wait_for(Audacity(environment, None, None).has_project_window, "the first launch")
        forget_session()

        stack.enter_context(running(["audacity"], **launch))
        wait_for(from_path.exists, "the scripting pipes")
        from_pipe = os.open(from_path, os.O_RDONLY | os.O_NONBLOCK)
        stack.callback(os.close, from_pipe)
        to_pipe = wait_for(lambda: open_if_read(to_path), "Audacity to listen")
        stack.callback(os.close, to_pipe)
        program = Audacity(environment, to_pipe, from_pipe)
        wait_for(program.has_project_window, "the second launch")
        yield program
