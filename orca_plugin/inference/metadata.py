"""What a model file says about itself."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, Self

from orca_plugin.inference.postprocessing import PostProcessing

KEY = "orca_plugin"
LEARNT_FROM_KEY = "orca_plugin.learnt_from"  # the digests of `labelled.leakage`, between spaces
FORMAT_VERSION = 1

Task = Literal["detector", "call-types"]


@dataclass(frozen=True)
class Metadata:
    """Stored as JSON under `KEY` in the ONNX file's metadata. Lengths are in samples.

    The graph takes `waveform` [batch, samples]. It gives `scores` [batch, steps, classes] and
    `spectrogram` [batch, columns, bands], in dB above the background.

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

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        if values["format_version"] > FORMAT_VERSION:
            raise ValueError("it was written by a newer orca-plugin")
        values = {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}
        return cls(smoothing=PostProcessing(**values.pop("smoothing")), **values)
