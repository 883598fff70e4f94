"""Sets the project up in .venv, then runs it. It needs only Python 3.11 or later.

python run.py demo           any orca-plugin command, with its arguments
python run.py test           the tests, with any of pytest's arguments
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def extras_for(command: str = "", *arguments: str) -> list[str]:
    """The optional groups of libraries that a command needs with these arguments."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    needed = {
        "dev": command == "test",
        "train": command in ("train", "export", "explain"),
        "plots": command == "evaluate" and "--out" in words,
        "listen": command == "listen" and "-" not in words,
        "cluster": "--scheduler" in words,
        "cuda": "--device cuda" in " ".join(words).lower(),
    }
    return [extra for extra in needed if needed[extra]]


def install(extra: str) -> None:
    """Installs the project with an extra, unless that was done since its settings changed."""
    settings = (ROOT / "pyproject.toml").read_bytes()
    marker = ENVIRONMENT / f"installed-{extra}"
    if marker.exists() and marker.read_bytes() == settings:
        return
    project = f"{ROOT}[{extra}]" if extra else str(ROOT)
    print(f"Installing {project} into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    if not any(ENVIRONMENT.glob("installed-*")):
        venv.create(ENVIRONMENT, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", project]):
        sys.exit(
            "The installation failed. pip gave the reason above. "
            "docs/detecting.md lists the Pythons and computers that work."
        )
    marker.write_bytes(settings)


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
        hand_over("-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", *arguments[1:])
    hand_over("-m", "orca_plugin", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
