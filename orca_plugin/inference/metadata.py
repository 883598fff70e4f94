"""What a model file says about itself."""

import json
import reprlib
from dataclasses import asdict, dataclass
from typing import Literal, Self, get_args

from orca_plugin.audio.reading import MAX_SAMPLE_RATE
from orca_plugin.inference.postprocessing import PostProcessing
from orca_plugin.vocabulary import OTHER_TYPE, is_killer_whale

KEY = "orca_plugin"
LEARNT_FROM_KEY = "orca_plugin.learnt_from"  # the digests of `labelled.leakage`, between spaces
EXAMPLES_KEY = "orca_plugin.examples"  # see `naming.joining`
FORMAT_VERSION = 1
LONGEST_S = 120  # for a window, or the context on one side of it
MAX_CLASSES = 60_000

Task = Literal["detector", "call-types", "contours"]


@dataclass(frozen=True)
class Metadata:
    """Stored as JSON under `KEY` in the ONNX file's metadata. Lengths are in samples.

    The graph takes `waveform` [batch, samples]. It gives `scores` [batch, steps, classes] and
    `spectrogram` [batch, columns, bands], in dB above the background. It may also give
    `look_alikes` [batch, steps, 3], the independent probabilities of `doubt.LookAlikes`, and
    `features` [batch, steps, any number], which are the input of its last layer. A contour model's
    classes are its voices, each with its own probability. It also gives `rates`, as
    [batch, steps, voices, rates]. A call-type model with examples gives `all_scores`, in which the
    types that `other` stands for are kept apart.

    A model that `scores_frames` gives a step for each `hop` of its input, which depends on
    `context_before` and `context_after` samples around it and on nothing else. Past the ends of a
    sound, `padding` samples of silence give the same scores as any more. Any other model gives one
    step for its whole input, usually a `window`. A call-type model names a type only if its
    probability reaches `smoothing.on`.
    """

    task: Task
    classes: tuple[str, ...]
    sample_rate: int
    lowest_sample_rate: int
    scores_frames: bool
    window: int
    hop: int
    context_before: int
    context_after: int
    padding: int
    shortest_input: int
    spectrogram_hop: int
    band_hz: tuple[float, ...]
    smoothing: PostProcessing
    licence: str
    origin: str
    format_version: int = FORMAT_VERSION

    @property
    def targets(self) -> list[int]:
        """The indices of the classes that are worth reporting."""
        return [i for i, name in enumerate(self.classes) if name.lower() != "noise"]

    @property
    def killer_whales(self) -> list[int]:
        """The indices of the classes that stand for killer whales."""
        return [i for i in self.targets if is_killer_whale(self.classes[i])]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Raises ValueError if a value is wrong, and KeyError or TypeError if a field is."""
        values = json.loads(text)
        if values["format_version"] > FORMAT_VERSION:
            raise ValueError("it was written by a newer orca-plugin")
        values = {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}
        metadata = cls(smoothing=PostProcessing(**values.pop("smoothing")), **values)
        metadata._check_words()
        metadata._check_numbers()
        return metadata

    def _check_words(self) -> None:
        _require(self.task in get_args(Task), "task", self.task, " or ".join(get_args(Task)))
        flag = self.scores_frames
        _require(isinstance(flag, bool), "scores_frames", flag, "true or false")
        for name in ("licence", "origin"):
            _require(isinstance(getattr(self, name), str), name, getattr(self, name), "text")
        classes = self.classes
        named = isinstance(classes, tuple) and all(isinstance(c, str) and c for c in classes)
        distinct = named and len(set(classes)) == len(classes) <= MAX_CLASSES
        _require(distinct, "classes", classes, "a list of different names")
        calls = [i for i in self.targets if self.task == "detector" or classes[i] != OTHER_TYPE]
        _require(bool(calls), "classes", classes, "a list that names a call")

    def _check_numbers(self) -> None:
        _in_range("sample_rate", self.sample_rate, 1, MAX_SAMPLE_RATE, int)
        _in_range("lowest_sample_rate", self.lowest_sample_rate, 0, MAX_SAMPLE_RATE, int)
        longest = LONGEST_S * self.sample_rate
        for name in ("window", "shortest_input", "spectrogram_hop"):
            _in_range(name, getattr(self, name), 1, longest, int)
        for name in ("context_before", "context_after", "padding"):
            _in_range(name, getattr(self, name), 0, longest, int)
        shortest_hop = self.window if self.scores_frames else max(1, self.window // 1000)
        _in_range("hop", self.hop, shortest_hop, self.window, int)
        for name, most in {"on": 1, "off": 1, "gap_s": 3600, "min_length_s": 3600}.items():
            _in_range(f"smoothing.{name}", getattr(self.smoothing, name), 0, most)
        _in_range("smoothing.average", self.smoothing.average, 1, 1000, int)
        bands = self.band_hz
        _require(isinstance(bands, tuple) and bool(bands), "band_hz", bands, "a list of numbers")
        for below, hz in zip((0, *bands), bands, strict=False):
            _in_range("a frequency in band_hz", hz, below, MAX_SAMPLE_RATE)


def _in_range(name: str, value: float, low: float, high: float, kind: type = float) -> None:
    wanted = f"a {'whole ' if kind is int else ''}number from {low} to {high}"
    _require(type(value) in (int, kind) and low <= value <= high, name, value, wanted)


def _require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise ValueError(f"{name} is {reprlib.repr(value)}, and must be {wanted}")
