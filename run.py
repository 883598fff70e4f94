"""Sets the project up in .venv, then runs it. It needs only Python 3.14.

python run.py demo           any orca-plugin command, with its arguments
python run.py test           the tests, with any of pytest's arguments
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
VERSION = (ROOT / ".python-version").read_text().strip()
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def extras_for(command: str = "", *arguments: str) -> list[str]:
    """The optional groups of libraries that a command needs with these arguments."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    if command == "test":
        return ["dev"]
    if {"-h", "--help"} & set(words):
        return []
    with_torch = command in ("train", "export", "explain")
    needed = {
        "train": with_torch,
        "listen": command == "listen" and "-" not in words,
        "cluster": "--scheduler" in words,
        "cuda": "--device cuda" in " ".join(words).lower() and not with_torch,
    }
    return [extra for extra in needed if needed[extra]]


def create_environment() -> None:
    """Makes .venv, unless one that has been used before still has the right Python."""
    settings = ENVIRONMENT / "pyvenv.cfg"
    fits = PYTHON.exists() and settings.exists() and f" = {VERSION}." in settings.read_text("utf-8")
    if fits and any(ENVIRONMENT.glob("installed-*")):
        return
    this = ".".join(map(str, sys.version_info[:2]))
    if this != VERSION:
        python = f"py -{VERSION}" if sys.platform == "win32" else f"python{VERSION}"
        sys.exit(
            f"This is Python {this}, and the libraries need {VERSION}. "
            f"Install {VERSION} from python.org, then run: {python} run.py"
        )
    venv.create(ENVIRONMENT, clear=not fits, symlinks=sys.platform != "win32", with_pip=True)


def install(extra: str) -> None:
    """Installs the project with an extra, again only if its folder or settings have changed."""
    create_environment()
    state = bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    marker = ENVIRONMENT / f"installed-{extra}"
    if marker.exists() and marker.read_bytes() == state:
        return
    project = f".[{extra}]" if extra else "."
    what = f"the {extra} extra" if extra else "the libraries"
    print(f"Installing {what} into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    # An older release that is ready to use is better than a newer one that needs a compiler.
    command = [PYTHON, "-m", "pip", "install", "--quiet", "--prefer-binary", "--editable", project]
    if subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(
            "The installation failed. pip gave the reason above. "
            "docs/installing.md lists the Pythons and computers that work."
        )
    for done in (marker, ENVIRONMENT / "installed-"):  # every extra brings the basic libraries
        done.write_bytes(state)


def hand_over(*arguments: str) -> NoReturn:
    """Runs the environment's Python in our place, so that it alone answers Ctrl-C."""
    command = [str(PYTHON), *arguments]
    if sys.platform != "win32":
        os.execv(PYTHON, command)
    # Windows cannot replace a process, but its console sends Ctrl-C to the child as well.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def main(arguments: list[str]) -> None:
    try:
        for extra in extras_for(*arguments) or [""]:
            install(extra)
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command carries on with the installation.")
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
        parallel = "--numprocesses=auto", "--maxprocesses=8", "--dist=loadgroup"
        hand_over("-m", "pytest", *parallel, *arguments[1:])
    hand_over("-m", "orca_plugin", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
