"""Cutting labelled audio into excerpts, whose power spectrograms are kept in memory."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from torch import Tensor

from orca_integrations import intervals
from orca_models.network.frontend import emphasise
from orca_models.network.spectrum import Spectrum
from orca_models.recipe import FrontEndSettings
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.resampling import read_resampled
from orca_plugin.labelled.recording import AnnotatedRecording, Dataset, Span
from orca_plugin.vocabulary import IGNORE, KILLER_WHALE, NOISE

# A target is the index of a class, or one of these: nothing is known, or a call is somewhere near.
UNKNOWN, SOMEWHERE = -1, -2
BACKGROUND, CALL = 0, 1
MEMORY_BYTES = 2_000_000_000


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A span with its surroundings. `subject` gives the span's own columns."""

    power: Tensor  # [columns, bins], bfloat16
    targets: Tensor  # [columns]
    subject: slice
    span: Span
    recording: AnnotatedRecording


def cut_excerpts(
    recordings: Dataset, settings: FrontEndSettings, context_s: float, longest_s: float
) -> list[Excerpt]:
    """An excerpt for every span and reviewed gap, or for a sample that fits `MEMORY_BYTES`.

    The sample takes from each label, call type and group in turn, so that rare ones are all kept.
    """
    kinds: dict[tuple[str, str, str], list[tuple[AnnotatedRecording, Span]]] = defaultdict(list)
    for recording in recordings:
        for span in _pieces(recording, longest_s):
            kinds[span.label, span.call_type, recording.group].append((recording, span))
    rng = np.random.default_rng(0)
    turns = [
        pair
        for kind in kinds.values()
        for pair in zip(rng.permutation(len(kind)), kind, strict=True)
    ]
    excerpts, size = [], 0
    for _, (recording, span) in sorted(turns, key=lambda pair: pair[0]):
        excerpts.append(_excerpt(recording, span, settings, context_s))
        size += excerpts[-1].power.nbytes
        if size > MEMORY_BYTES:
            break
    return [excerpt for excerpt in excerpts if excerpt.power[excerpt.subject].any()]


def _pieces(recording: AnnotatedRecording, longest_s: float) -> Iterator[Span]:
    spans = [span for span in recording.spans if span.label != IGNORE]
    if recording.reviewed:
        marked = [(span.start_s - 0.3, span.end_s + 0.3) for span in recording.spans]
        gaps = intervals.subtract([(0, recording.duration_s)], marked)
        spans += [Span(start, end, NOISE) for start, end in gaps if end - start > 1]
    for span in spans:
        one_call = span.label == KILLER_WHALE and span.extent != "somewhere"
        count = 1 if one_call else math.ceil((span.end_s - span.start_s) / longest_s)
        edges = np.linspace(span.start_s, span.end_s, count + 1).tolist()
        yield from (replace(span, start_s=edges[i], end_s=edges[i + 1]) for i in range(count))


def _excerpt(
    recording: AnnotatedRecording, span: Span, settings: FrontEndSettings, context_s: float
) -> Excerpt:
    rate = settings.sample_rate
    start = int(max(0, span.start_s - context_s) * rate)
    stop = max(
        int(min(recording.duration_s, span.end_s + context_s) * rate), start + settings.n_fft
    )
    with AudioFile(recording.path) as audio:
        power = power_of(read_resampled(audio, rate, start, stop, recording.channel), settings)

    def columns(of: Span, margin_s: float = 0) -> slice:
        first, last = (
            (seconds * rate - start - settings.n_fft / 2) / settings.hop
            for seconds in (of.start_s - margin_s, of.end_s + margin_s)
        )
        return slice(max(0, math.floor(first)), max(0, min(len(power), math.ceil(last) + 1)))

    targets = torch.full((len(power),), BACKGROUND if recording.reviewed else UNKNOWN)
    near = [
        s for s in recording.spans if s.end_s + 1 > start / rate and s.start_s - 1 < stop / rate
    ]
    for other in near:
        if other.label not in (KILLER_WHALE, IGNORE):
            targets[columns(other)] = BACKGROUND
    for other in near:
        if other.label in (KILLER_WHALE, IGNORE):
            targets[columns(other, margin_s=0.15)] = UNKNOWN
    for other in near:
        if other.label == KILLER_WHALE:
            targets[columns(other)] = CALL if other.extent == "exact" else SOMEWHERE
    return Excerpt(power, targets, columns(span), span, recording)


def power_of(waveform: np.typing.NDArray[np.floating], settings: FrontEndSettings) -> Tensor:
    """Power [columns, bins] in bfloat16, which has the range of float32 in half the memory."""
    spectrum, rows = _whole_spectrum(settings.n_fft, settings.hop)
    emphasised = emphasise(torch.from_numpy(waveform).float()[None], settings.pre_emphasis)
    power: Tensor = spectrum(emphasised)[0, rows].T.bfloat16().contiguous()
    return power


@cache
def _whole_spectrum(n_fft: int, hop: int) -> tuple[Spectrum, list[int]]:
    spectrum = Spectrum(n_fft, hop, set(range(n_fft // 2 + 1)))
    row_of = {k: row for row, k in enumerate(spectrum.bins.tolist())}
    return spectrum, [row_of[k] for k in range(len(row_of))]
