"""`run.py`, what a user is told when a library is missing, and the encoding of output."""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

from orca_plugin import InputError
from orca_plugin.extras import needs_extra, pip_command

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
        ("evaluate tables --out=figures", []),
        ("listen", ["listen"]),
        ("listen --list", ["listen"]),
        ("listen - --clips", []),
        ("explain a.wav --out a.png", ["train"]),
        ("train calls --out model --device cuda", ["train"]),
        ("train --help", []),
        ("test -k cuda", ["dev"]),
    ],
)
def test_run_installs_what_a_command_needs(command, extras):
    assert run.extras_for(*command.split()) == extras
    assert set(extras) <= SETTINGS["project"]["optional-dependencies"].keys()


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """Gives `run.py` an empty project, and lists the environments and installations it asks for."""
    done = []

    def create(folder, clear, **_):
        done.append("venv")
        if clear:
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        (folder / "pyvenv.cfg").write_text(f"version = {platform.python_version()}\n")
        run.PYTHON.touch()

    (tmp_path / "pyproject.toml").touch()
    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "ENVIRONMENT", tmp_path / ".venv")
    monkeypatch.setattr(run, "PYTHON", tmp_path / ".venv/python")
    monkeypatch.setattr(run.venv, "create", create)
    monkeypatch.setattr(run.subprocess, "call", lambda command, **_: done.append(command[-1]))
    monkeypatch.setattr(run, "hand_over", lambda *_: None)
    return done


def test_run_installs_once_and_again_when_the_project_changes(clone, tmp_path):
    for command in ("listen", "listen", "demo", "train"):
        run.main([command])
    assert clone == ["venv", ".[listen]", ".[train]"]
    (tmp_path / "pyproject.toml").write_text("# newer")
    run.main(["demo"])
    assert clone[3:] == ["."]


def test_run_replaces_the_environment_of_an_older_python(clone):
    run.main(["demo"])
    (run.ENVIRONMENT / "pyvenv.cfg").write_text("version = 3.11.7\n")
    run.main(["demo"])
    assert clone == ["venv", "."] * 2


@pytest.mark.parametrize("version", [(3, 13, 9), (3, 15, 0)])
def test_run_names_the_python_that_works(clone, monkeypatch, version):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"need 3\.14"):
        patch.setattr(sys, "version_info", version)
        run.main(["demo"])
    assert not clone


def test_run_and_the_metadata_and_the_manual_agree_on_the_python():
    assert SETTINGS["project"]["requires-python"].startswith(f">={run.VERSION},<")
    assert f"Python {run.VERSION}," in (ROOT / "docs/installing.md").read_text("utf-8")


def test_run_lets_a_command_take_its_time_after_ctrl_c(tmp_path):
    """The command presses Ctrl-C itself, in a console that it shares only with `run.py`."""
    (tmp_path / "slow.py").write_text("""
import os, signal, time
signal.signal(signal.SIGINT, lambda *_: (time.sleep(0.5), exit(7)))
os.kill(0, getattr(signal, "CTRL_C_EVENT", signal.SIGINT))
time.sleep(20)
""")
    program = "import run, sys; run.PYTHON = sys.executable; run.hand_over(sys.argv[1])"
    command = [sys.executable, "-c", program, tmp_path / "slow.py"]
    apart = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
    result = subprocess.run(command, cwd=ROOT, capture_output=True, **apart)
    assert (result.returncode, result.stderr) == (7, b"")


@pytest.mark.parametrize(("extra", "library"), [("train", "torch"), ("listen", "sounddevice")])
def test_a_missing_extra_names_its_libraries(extra, library):
    with pytest.raises(InputError, match=f"the {extra} extra") as caught, needs_extra(extra):
        importlib.import_module("absent")
    command = str(caught.value).partition("Run: ")[2]
    assert command.startswith(pip_command("install"))
    assert f'"{library}' in command
    assert "numpy" not in command
    assert "pytest" not in command


@pytest.mark.parametrize("where", ["Ann Lee (2)", "elsewhere"])
def test_a_shell_gives_the_advice_to_the_python_that_runs(tmp_path, monkeypatch, where):
    venv.create(folder := tmp_path / "Ann Lee (2)/.venv", symlinks=sys.platform != "win32")
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    monkeypatch.setattr(sys, "executable", str(python))
    (tmp_path / where).mkdir(exist_ok=True)
    monkeypatch.chdir(tmp_path / where)
    Path("pip.py").write_text("import sys; print(sys.prefix, *sys.argv[1:], sep='\\n')")
    words = ["install", "torch<2.14,>=2.6", "onnxruntime-gpu[cuda,cudnn]"]
    said = subprocess.check_output(pip_command(*words), shell=True, text=True)
    assert said.splitlines() == [str(folder), *words]


def test_output_to_a_file_holds_names_in_any_script(record, tmp_path):
    record("鯨 косатка.wav")
    (tmp_path / "ᐋᕐᓗᒃ.wav").touch()
    command = [sys.executable, "-m", "orca_plugin", "detect", tmp_path, "--dry-run"]
    as_on_windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run(command, capture_output=True, env=as_on_windows)
    assert not result.stderr
    assert "鯨 косатка.wav" in result.stdout.decode()
    assert "ᐋᕐᓗᒃ.wav" in result.stdout.decode()
