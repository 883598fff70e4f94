"""Opening any model that `export` takes. Only tensors and settings are read from its file."""

import os
import zipfile
from pathlib import Path
from typing import Any

from orca_exporters import orca_spot, torchscript
from orca_exporters.orca_spot import ImportOptions
from orca_integrations.errors import InputError, UsageError
from orca_models import weights
from orca_models.network import Network
from orca_plugin.inference import bundled
from orca_plugin.inference.model import MAX_BYTES

_REMEDY = (
    f"Give {', '.join(bundled.NAMES)}, the .pt file that `train` wrote, or an ORCA-SPOT or "
    "ANIMAL-SPOT .pk file."
)


def load(model: str | os.PathLike[str], options: ImportOptions) -> tuple[Network, list[str]]:
    """The network, and notes on any settings that its file does not record."""
    path = bundled.model_path(model, ".pt")
    if not path.is_file():
        raise InputError(f"{path}: no such model. {_REMEDY}")
    if path.suffix.lower() == ".onnx":
        raise InputError(f"{path}: an ONNX file cannot be exported again. {_REMEDY}")
    stored = _read(path)
    if "encoderState" in stored:
        return orca_spot.network_from(stored, path, options)
    if "modelState" in stored:
        raise InputError(
            f"{path}: a checkpoint from the middle of training, which records no settings. "
            "Give the .pk file that was written when training ended."
        )
    if stored.get("format") != weights.FORMAT:
        raise InputError(f"{path}: not a kind of model that can be exported. {_REMEDY}")
    if options != ImportOptions():
        raise UsageError(
            f"{model} records its own settings. Leave out the options for imported models."
        )
    return weights.network_from(stored, path), []


def _read(path: Path) -> dict[str, Any]:
    _check_size(path, path.stat().st_size)
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
            if torchscript.recognises(archive):
                return orca_spot.plain_layout(*torchscript.read(archive, path))
    except zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError:
        pass  # torch before 1.6 wrote no zip archive
    return weights.read_plain(path)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path}: over the limit of 1 GB for a model. {_REMEDY}")
