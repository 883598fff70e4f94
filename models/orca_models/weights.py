"""Torch weights and training checkpoints on disk. Reading one never runs code."""

import io
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_models.network import Network
from orca_models.network.base import BaseNetwork
from orca_models.recipe import Recipe

FORMAT = "orca-plugin weights"
VERSION = 1


def save(path: Path, network: BaseNetwork, **extra: Any) -> None:
    """Stores the network with its recipe, and any other tensors and plain values."""
    buffer = io.BytesIO()
    stored = {
        "format": FORMAT,
        "version": VERSION,
        "recipe": asdict(network.recipe),
        "classes": network.classes,
        "rare": network.rare,
        "provenance": network.provenance,
        "learnt_from": network.learnt_from,
        "examples": network.examples,
        "memory": network.replay_buffer,
        "state": network.state_dict(),
    }
    torch.save(stored | extra, buffer)
    write_whole(path, buffer.getvalue())


def load(path: Path) -> Network:
    return network_from(read_plain(path), path)


def read_plain(path: Path) -> dict[str, Any]:
    """The tensors and plain values in a torch file."""
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError, PermissionError:
        raise
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(
            f"{path}: not a checkpoint of plain tensors and settings. It is damaged, or holds code "
            "that would run if it were loaded. Save the model's state_dict and options alone."
        ) from error
    return stored if isinstance(stored, dict) else {}


def network_from(stored: dict[str, Any], path: Path) -> Network:
    if stored.get("format") != FORMAT:
        raise InputError(f"{path}: not orca-plugin weights. Give the .pt file that `train` wrote.")
    if stored["version"] > VERSION:
        raise InputError(f"{path}: written by a newer orca-plugin. Upgrade to read it.")
    if stored["recipe"]["task"] == "contours":
        raise InputError(f"{path}: a contour model. Give a detector or a call-type model.")
    network = Network(Recipe.from_dict(stored["recipe"]), stored["classes"], stored["rare"])
    network.provenance = stored["provenance"]
    network.learnt_from = stored.get("learnt_from", [])
    network.examples = stored.get("examples", "")
    network.replay_buffer = stored["memory"]
    network.load_state_dict(stored["state"])
    return network.eval()
