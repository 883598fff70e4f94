"""ORCA-SPOT's and ANIMAL-SPOT's models, as our own network with their settings."""

import ast
import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from torch import Tensor

from orca_integrations.errors import InputError, UsageError
from orca_models.network import Network
from orca_models.network.resnet import BLOCKS
from orca_models.recipe import RECIPES, FrontEndSettings, Recipe, ResNetSettings
from orca_plugin.audio.reading import MAX_SAMPLE_RATE
from orca_plugin.engine import MAX_WINDOW_S
from orca_plugin.vocabulary import KILLER_WHALE, NOISE

MAX_FFT = 16_384
MAX_BANDS = 1024
MAX_CLASSES = 10_000
MAX_COLUMNS = 4000  # of the spectrogram, in one window
MAX_OVERLAP = 128  # hops in one transform

_PAPER = RECIPES["paper", "detector"]
_LONGEST_SETTINGS = 100_000  # characters


@dataclass(frozen=True)
class ImportOptions:
    """What a file may leave unsaid. These are the options of `orca-plugin export`."""

    window_s: float | None = None
    hop_s: float | None = None
    levels: Literal["fixed", "min-max"] | None = None
    classes: tuple[str, ...] = ()
    licence: str | None = None


def plain_layout(tensors: Mapping[str, Tensor], extras: Mapping[str, str]) -> dict[str, Any]:
    """The contents of a TorchScript file, laid out as a plain file has them."""
    if "dataOpts" not in extras:
        return {}
    stored: dict[str, Any] = {"transforms": extras["transforms"]} if "transforms" in extras else {}
    for name in extras.keys() & {"dataOpts", "encoderOpts", "classifierOpts", "classes"}:
        stored[name] = extras[name]  # text that is no literal is refused with the other checks
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            stored[name] = ast.literal_eval(extras[name][:_LONGEST_SETTINGS])
    for part in ("encoder", "classifier"):
        stored[f"{part}State"] = {
            name.removeprefix(f"{part}."): tensor
            for name, tensor in tensors.items()
            if name.startswith(f"{part}.")
        }
    return stored


def network_from(
    stored: dict[str, Any], path: Path, options: ImportOptions
) -> tuple[Network, list[str]]:
    """The network, and notes on the settings that were assumed."""
    program = "ANIMAL-SPOT" if stored.keys() & {"classes", "transforms"} else "ORCA-SPOT"
    options, notes = _completed(options, stored, path, program)
    head = _Section(stored, "classifierOpts", path)
    recipe = replace(
        _PAPER,
        name="imported",
        front_end=_front_end(_Section(stored, "dataOpts", path), options),
        resnet=_resnet(_Section(stored, "encoderOpts", path)),
        pooling="max" if head.choice("pooling", ("avg", "max")) == "max" else "mean",
    )
    count = head.whole("num_classes", 2, MAX_CLASSES)
    network = Network(_windowed(recipe, options), _classes(stored, path, count, options.classes))
    _fill(network, stored, path)
    network.provenance["origin"] = f"the {program} model {path.name}"
    if options.licence:
        network.provenance["licence"] = options.licence
    return network.eval(), notes


class _Section:
    """One of a file's dictionaries, whose values are checked as they are taken."""

    def __init__(self, stored: dict[str, Any], name: str, path: Path) -> None:
        self._name, self._path = name, path
        if not isinstance(stored.get(name), dict):
            raise InputError(
                f"{path}: its {name} is missing, or is not a plain dictionary. "
                "Give the .pk file as training wrote it."
            )
        self.values: dict[str, Any] = stored[name]

    def number(self, key: str, low: float, high: float) -> float:
        value = self.values.get(key)
        if not isinstance(value, int | float) or not low <= value <= high:
            raise self._unsupported(key, f"{low:.10g} to {high:.10g}")
        return value

    def whole(self, key: str, low: int, high: int) -> int:
        if (value := self.number(key, low, high)) % 1:
            raise self._unsupported(key, "a whole number")
        return int(value)

    def choice(self, key: str, allowed: Collection[int | str]) -> Any:
        value = self.values.get(key)
        if not isinstance(value, int | str) or value not in allowed:
            raise self._unsupported(key, " or ".join(map(str, allowed)))
        return value

    def _unsupported(self, key: str, wanted: str) -> InputError:
        value = self.values.get(key, "missing")
        shown = value if isinstance(value, int | float | str) else type(value).__name__
        return InputError(
            f"{self._path}: {key} in its {self._name} is {shown!s:.40}, which cannot be imported. "
            f"Give a model trained with {wanted}."
        )


def _completed(
    options: ImportOptions, stored: dict[str, Any], path: Path, program: str
) -> tuple[ImportOptions, list[str]]:
    """The user's choices, then what the file records, then ORCA-SPOT's defaults."""
    transforms, notes = str(stored.get("transforms", "")), []
    if options.window_s is None and (size := re.search(r"size_ms ?: ?(\d+)", transforms)):
        options = replace(options, window_s=float(size[1]) / 1000)
    if not options.levels and (flag := re.search(r"min_max ?: ?(True|False)", transforms)):
        options = replace(options, levels="min-max" if flag[1] == "True" else "fixed")
    remedies = {
        "--window, the sequence_len that it predicts with, in seconds": options.window_s,
        "--levels min-max if it was trained with min_max_norm, or --levels fixed": options.levels,
    }
    missing = [remedy for remedy, value in remedies.items() if value is None]
    if missing and program == "ANIMAL-SPOT":
        raise UsageError(
            f"{path} is an ANIMAL-SPOT model that does not record all its settings. "
            f"Give {', and '.join(missing)}."
        )
    if options.window_s is None:
        options = replace(options, window_s=_PAPER.window_s)
        notes.append("The file records no window. Taking ORCA-SPOT's 2 s; --window changes it.")
    if not options.levels:
        notes.append(
            "The file records no level scaling. Taking ORCA-SPOT's fixed range; give "
            "--levels min-max if it was trained with --min_max_norm."
        )
    return options, notes


def _front_end(data: _Section, options: ImportOptions) -> FrontEndSettings:
    rate, n_fft = data.whole("sr", 1, MAX_SAMPLE_RATE), data.whole("n_fft", 4, MAX_FFT)
    spacing = data.choice("freq_compression", ("linear", "mel"))
    low_hz = data.number("fmin", 0, rate / 2 - 1)
    return FrontEndSettings(
        sample_rate=rate,
        n_fft=n_fft,
        hop=data.whole("hop_length", math.ceil(n_fft / MAX_OVERLAP), MAX_FFT),
        pre_emphasis=_PAPER.front_end.pre_emphasis,  # both programs ignore the stored factor
        low_hz=low_hz,
        high_hz=data.number("fmax", low_hz + 1, rate / 2 if spacing == "mel" else MAX_SAMPLE_RATE),
        bands=data.whole("num_mels" if "num_mels" in data.values else "n_freq_bins", 2, MAX_BANDS),
        spacing=spacing,
        levels=options.levels or "fixed",
        min_level_db=data.number("min_level_db", -300, -1),
        ref_level_db=data.number("ref_level_db", -300, 300),
    )


def _resnet(encoder: _Section) -> ResNetSettings:
    encoder.choice("input_channels", (1,))
    max_pool = encoder.choice("max_pool", (0, 1, 2))  # 0 strides instead, and 2 does neither
    strides = (1 if max_pool else 2, 2, 2, 2)
    return replace(
        _PAPER.resnet,
        depth=encoder.choice("resnet_size", BLOCKS),
        stem_kernel=encoder.whole("conv_kernel_size", 1, 63),
        max_pool=max_pool == 1,
        time_strides=strides,
        band_strides=strides,
    )


def _windowed(recipe: Recipe, options: ImportOptions) -> Recipe:
    """The recipe with its window and hop, rounded up to whole samples as both programs do."""
    settings, window_s = recipe.front_end, options.window_s or 0
    rate, hop_s = settings.sample_rate, options.hop_s or window_s / 4
    shortest = settings.n_fft / rate
    longest = min(MAX_WINDOW_S, MAX_COLUMNS * settings.hop / rate)
    if not shortest <= window_s <= longest:
        raise UsageError(
            f"The window is {window_s:g} s. Give --window in seconds, "
            f"from {shortest:.3g} to {longest:.3g} for this model."
        )
    if not 0 < hop_s <= window_s:
        raise UsageError(f"A hop of {hop_s:g} s would skip audio. Give at most {window_s:g} s.")
    window, hop = (math.ceil(seconds * rate) for seconds in (window_s, hop_s))
    return replace(recipe, window_s=window / rate, hop_s=hop / rate)


def _classes(
    stored: dict[str, Any], path: Path, count: int, given: tuple[str, ...]
) -> tuple[str, ...]:
    """Names in order of output. A binary model's score is its second output, whatever the first."""
    remedy = f"Give --classes with {count} different names, in order, as in noise,killer_whale."
    if given:
        if len(set(given) - {""}) != count or len(given) != count:
            raise UsageError(f"{path} has {count} classes. {remedy}")
        return given
    indices = {NOISE: 0, KILLER_WHALE: 1}
    if "classes" in stored or "transforms" in stored:
        indices = stored.get("classes", {})
    pairs = indices.items() if isinstance(indices, dict) else ()
    names = {i: name for name, i in pairs if isinstance(name, str) and isinstance(i, int)}
    if names.keys() != set(range(count)):
        raise UsageError(f"{path} does not name its {count} classes. {remedy}")
    ordered = tuple(names[i] for i in range(count))
    return (NOISE, ordered[1]) if count == 2 and NOISE not in map(str.lower, ordered) else ordered


def _fill(network: Network, stored: dict[str, Any], path: Path) -> None:
    encoder = _Section(stored, "encoderState", path).values
    state = {f"encoder.{name}": tensor for name, tensor in encoder.items()}
    state |= _Section(stored, "classifierState", path).values
    try:
        network.load_state_dict(state)
    except (RuntimeError, AttributeError, TypeError) as error:
        detail = " ".join(str(error).split("\n")[1:2]).strip()
        raise InputError(
            f"{path}: its weights do not fit the network that its settings describe "
            f"({detail:.120}). Only the unchanged ORCA-SPOT network can be imported."
        ) from error
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise InputError(f"{path}: some of its weights are not numbers. Train the model again.")
