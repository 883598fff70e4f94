"""Recipes: every setting that makes a model. The papers' models and ours differ only in these."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from orca_plugin.inference.metadata import Task
from orca_plugin.inference.postprocessing import PostProcessing


@dataclass(frozen=True)
class FrontEndSettings:
    """From waveform to network input.

    `spacing`: `warped` averages bins into bands that widen with frequency; `linear` picks evenly
    spaced bins, and `mel` sums them in triangles, both as ORCA-SPOT does.
    `levels`: `background` is relative to the recent quiet of each band; `fixed` maps a 100 dB
    range to 0..1; `min-max` maps the range of each window to 0..1.
    """

    sample_rate: int = 24_000
    n_fft: int = 1024
    hop: int = 480
    pre_emphasis: float = 0.0
    low_hz: float = 100.0
    high_hz: float = 9000.0
    bands: int = 128
    spacing: Literal["warped", "linear", "mel"] = "warped"
    levels: Literal["background", "fixed", "min-max"] = "background"
    min_level_db: float = -100.0
    ref_level_db: float = 20.0


@dataclass(frozen=True)
class ResNetSettings:
    """`time_strides` and `band_strides` are those with which each of the four stages opens."""

    widths: tuple[int, ...] = (16, 32, 48, 64)
    depth: int = 18
    stem_kernel: int = 7
    max_pool: bool = True
    time_strides: tuple[int, ...] = (1, 2, 1, 1)
    band_strides: tuple[int, ...] = (1, 2, 2, 2)


@dataclass(frozen=True)
class Schedule:
    """`steps` is the length of a `cosine` schedule, and the most that a `plateau` one may take."""

    kind: Literal["cosine", "plateau"] = "cosine"
    steps: int = 4000
    batch: int = 24
    learning_rate: float = 3e-3
    betas: tuple[float, float] = (0.9, 0.99)
    weight_decay: float = 0.05
    label_smoothing: float = 0.0


LOOK_ALIKE_KINDS = 3
ADAPTING = Schedule(steps=200, batch=12, learning_rate=1e-3, weight_decay=0.0)


@dataclass(frozen=True)
class Recipe:
    """`pooling` says what one score covers.

    `frames`: a short step of time, in one pass along the recording. `time`: a window, keeping
    track of frequency. `mean` and `max`: a window, pooled over time and frequency.
    Logits are divided by `temperature` after training, which calibrates the scores.
    With `look_alikes`, a detector also says where humpbacks, other animals and machines sound.
    """

    name: str = "fast"
    task: Task = "detector"
    front_end: FrontEndSettings = field(default_factory=FrontEndSettings)
    resnet: ResNetSettings = field(default_factory=ResNetSettings)
    pooling: Literal["frames", "time", "mean", "max"] = "frames"
    example_columns: int = 256
    schedule: Schedule = field(default_factory=Schedule)
    window_s: float = 0.0
    hop_s: float = 0.0
    smoothing: PostProcessing = field(default_factory=PostProcessing)
    temperature: float = 1.0
    look_alikes: bool = False

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        parts = {
            "front_end": FrontEndSettings,
            "resnet": ResNetSettings,
            "schedule": Schedule,
            "smoothing": PostProcessing,
        }
        return cls(**values | {name: part(**values[name]) for name, part in parts.items()})


_PAPER = Recipe(
    name="paper",
    front_end=FrontEndSettings(44_100, 4096, 441, 0.98, 500, 10_000, 256, "linear", "fixed"),
    resnet=ResNetSettings((64, 128, 256, 512), max_pool=False, time_strides=(1, 2, 2, 2)),
    pooling="mean",
    example_columns=128,
    schedule=Schedule("plateau", 1_000_000, 32, 32 * 1e-5, (0.5, 0.999), 0.0),
    window_s=2.0,
    hop_s=0.5,
    smoothing=PostProcessing(on=0.85, off=0.85, average=1, gap_s=0.0, min_length_s=0.0),
)

RECIPES: dict[tuple[str, Task], Recipe] = {
    ("fast", "detector"): Recipe(smoothing=PostProcessing(on=0.5, off=0.35), look_alikes=True),
    ("fast", "call-types"): Recipe(
        task="call-types",
        front_end=FrontEndSettings(low_hz=300, high_hz=10_000, bands=160),
        resnet=ResNetSettings((16, 32, 64, 96), time_strides=(1, 2, 2, 1)),
        pooling="time",
        example_columns=128,
        schedule=Schedule(steps=1200, label_smoothing=0.1),
        window_s=2.56,
        hop_s=0.64,
        smoothing=PostProcessing(on=0.6, off=0.6, min_length_s=0.0),
        temperature=0.8,
    ),
    ("fast", "contours"): Recipe(
        task="contours",
        front_end=FrontEndSettings(high_hz=11_000, bands=466, spacing="linear"),
        example_columns=96,
        schedule=Schedule(steps=5000, batch=8, learning_rate=5e-3, weight_decay=0.02),
    ),
    ("paper", "detector"): _PAPER,
    ("paper", "call-types"): replace(
        _PAPER,
        task="call-types",
        schedule=replace(_PAPER.schedule, batch=4, learning_rate=4 * 1e-5),
    ),
}
