"""Where the bundled models are."""

import hashlib
import os
from pathlib import Path

DETECTOR = "detector"
CONTOURS = "contours"
NAMES = (DETECTOR, "call-types")  # those with torch weights too
ALL_NAMES = (*NAMES, CONTOURS)

_IN_WHEEL = Path(__file__).parents[1] / "pretrained"
FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "models" / "pretrained"


def model_path(model: str | os.PathLike[str], suffix: str) -> Path:
    """The file with that suffix for a bundled model's name, or else the path itself."""
    return FOLDER / f"{model}{suffix}" if model in ALL_NAMES else Path(model)


def sha256(name: str) -> str:
    return hashlib.sha256(model_path(name, ".onnx").read_bytes()).hexdigest()
