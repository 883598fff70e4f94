"""Exporting any model that can be opened, for `detect`, PAMGuard or Raven."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from orca_exporters import checkpoints, pamguard, pamguard_dialog, raven
from orca_exporters.orca_spot import ImportOptions
from orca_integrations.errors import InputError, UsageError
from orca_models.onnx import describe, export_onnx
from orca_plugin.inference import bundled
from orca_plugin.inference.metadata import Metadata

_SUFFIXES = {"onnx": ".onnx", "pamguard": ".pk", "raven": ".ravenmodel"}


@dataclass(frozen=True)
class Exported:
    """`notes` say which settings were assumed. `instructions` say what to do in the host."""

    metadata: Metadata
    notes: list[str]
    instructions: str = ""


def export(
    model: str | os.PathLike[str],
    out: Path,
    to: Literal["onnx", "pamguard", "raven"],
    options: ImportOptions | None = None,
    *,
    sample_rate: int | None = None,
    force: bool = False,
) -> Exported:
    """`options` are for an imported model. `sample_rate` is that of the audio in PAMGuard."""
    if to not in _SUFFIXES:
        raise UsageError(f"There is no export to {to}. Give one of {', '.join(_SUFFIXES)}.")
    if out.suffix != _SUFFIXES[to]:
        raise UsageError(f"With --to {to}, the name {out} must end in {_SUFFIXES[to]}.")
    files = raven.files_of(out) if to == "raven" else (out,)
    _check_free(files, bundled.model_path(model, ".pt"), force)
    if sample_rate and to != "pamguard":
        raise UsageError(f"--sample-rate is for --to pamguard. Leave it out with --to {to}.")
    network, notes = checkpoints.load(model, options or ImportOptions())
    metadata = describe(network)
    match to:
        case "onnx":
            export_onnx(network, out)
            return Exported(metadata, notes)
        case "pamguard":
            instructions = pamguard_dialog.instructions(pamguard.settings_for(network), sample_rate)
            pamguard.export_pamguard(network, out)
        case "raven":
            instructions = raven.instructions(raven.settings_for(network), out)
            raven.export_raven(network, out)
    if metadata.task == "call-types":
        instructions += "\nThis model names calls and does not find them: run it beside a detector."
    return Exported(metadata, notes, instructions)


def _check_free(files: Sequence[Path], source: Path, force: bool) -> None:
    for file in files:
        if file.parent.is_file():
            raise InputError(f"{file.parent} is a file, and not a folder. Give OUT another name.")
        if file.exists() and source.exists() and file.samefile(source):
            raise UsageError(f"{file} is the model that is being exported. Give OUT another name.")
    if not force and (taken := next(filter(Path.exists, files), None)):
        raise InputError(f"{taken} exists, so nothing was written. Give --force to replace it.")
