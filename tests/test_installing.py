"""`run.py`, and what a user is told when a library is missing."""

import importlib.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from orca_plugin import InputError
from orca_plugin.extras import needs_extra

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
spec = importlib.util.spec_from_file_location("run", ROOT / "run.py")
spec.loader.exec_module(run := importlib.util.module_from_spec(spec))


@pytest.mark.parametrize(
    ("command", "extras"),
    [
        ("", []),
        ("detect train --out results --device auto", []),
        ("detect a.wav --out results --device=CUDA", ["cuda"]),
        ("detect a.wav --out results --scheduler ADDRESS --device cuda", ["cluster", "cuda"]),
        ("evaluate tables", []),
        ("evaluate tables --out=figures", ["plots"]),
        ("listen", ["listen"]),
        ("listen --list", ["listen"]),
        ("listen - --clips", []),
        ("explain a.wav --out a.png", ["train"]),
        ("test -k cuda", ["dev"]),
    ],
)
def test_run_installs_what_a_command_needs(command, extras):
    assert run.extras_for(*command.split()) == extras
    assert set(extras) <= SETTINGS["project"]["optional-dependencies"].keys()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_run_lets_a_command_take_its_time_after_ctrl_c(tmp_path, send):
    shutil.copy(ROOT / "run.py", tmp_path)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/python").symlink_to(sys.executable)
    for name in ("pyproject.toml", ".venv/installed-"):
        (tmp_path / name).touch()
    (tmp_path / "orca_plugin.py").write_text("""
import signal, time
signal.signal(signal.SIGINT, lambda *_: (time.sleep(0.5), exit(7)))
print("ready", flush=True)
time.sleep(20)
""")
    where = {"cwd": tmp_path, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "run.py", "demo"], **where) as process:
        process.stdout.readline()
        getattr(os, send)(process.pid, signal.SIGINT)
    assert process.returncode == 7


@pytest.mark.skipif(sys.platform == "win32", reason="splits the command as a POSIX shell does")
@pytest.mark.parametrize(("extra", "library"), [("train", "torch"), ("listen", "sounddevice")])
def test_a_missing_extra_is_installed_into_the_python_that_runs(extra, library):
    with pytest.raises(InputError, match=f"the {extra} extra") as caught, needs_extra(extra):
        importlib.import_module("absent")
    words = shlex.split(str(caught.value).partition("Run: ")[2])
    assert words[:4] == [sys.executable, "-m", "pip", "install"]
    assert any(word.startswith(library) for word in words)
    assert not any(word.startswith(("numpy", "pytest")) for word in words)
