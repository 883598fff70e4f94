"""Sets the project up in .venv, then runs it. It needs only Python 3.11 or later.

python run.py demo           any orca-plugin command, with its arguments
python run.py test           the tests, with any of pytest's arguments
"""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
EXTRAS = {"test": "dev", "train": "train", "export": "train", "explain": "train"}


def install(extra: str) -> None:
    """Installs the project with an extra, unless that was done since its settings changed."""
    settings = (ROOT / "pyproject.toml").read_bytes()
    marker = ENVIRONMENT / f"installed-{extra}"
    if marker.exists() and marker.read_bytes() == settings:
        return
    print(f"Installing into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    if not any(ENVIRONMENT.glob("installed-*")):
        venv.create(ENVIRONMENT, with_pip=True)
    project = f"{ROOT}[{extra}]" if extra else ROOT
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", project]):
        sys.exit("The installation failed. pip gave the reason above.")
    marker.write_bytes(settings)


def main(arguments: list[str]) -> int:
    command = arguments[0] if arguments else ""
    install(EXTRAS.get(command, ""))
    if command == "test":
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "orca_plugin", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
