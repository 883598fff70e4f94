"""Exporting any model that can be opened, for `detect` or for PAMGuard."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from orca_exporters import checkpoints, pamguard, pamguard_dialog
from orca_exporters.orca_spot import ImportOptions
from orca_integrations.errors import InputError, UsageError
from orca_models.onnx import describe, export_onnx
from orca_plugin.inference import bundled
from orca_plugin.inference.metadata import Metadata

_SUFFIXES = {"onnx": ".onnx", "pamguard": ".pk"}


@dataclass(frozen=True)
class Exported:
    """`notes` say which settings were assumed. `instructions` say what to set in PAMGuard."""

    metadata: Metadata
    notes: list[str]
    instructions: str = ""


def export(
    model: str | os.PathLike[str],
    out: Path,
    to: Literal["onnx", "pamguard"],
    options: ImportOptions | None = None,
    *,
    sample_rate: int | None = None,
    force: bool = False,
) -> Exported:
    """`options` are for an imported model. `sample_rate` is that of the audio in PAMGuard."""
    source = bundled.model_path(model, ".pt")
    if out.suffix != _SUFFIXES[to]:
        raise UsageError(f"With --to {to}, the name {out} must end in {_SUFFIXES[to]}.")
    if out.exists() and source.exists() and out.samefile(source):
        raise UsageError(f"{out} is the model that is being exported. Give OUT another name.")
    if out.exists() and not force:
        raise InputError(f"{out} exists, so nothing was written. Give --force to replace it.")
    if sample_rate and to != "pamguard":
        raise UsageError("--sample-rate is for --to pamguard. An ONNX model takes any rate.")
    network, notes = checkpoints.load(model, options or ImportOptions())
    if to == "onnx":
        export_onnx(network, out)
        return Exported(describe(network), notes)
    instructions = pamguard_dialog.instructions(pamguard.settings_for(network), sample_rate)
    pamguard.export_pamguard(network, out)
    return Exported(describe(network), notes, instructions)
