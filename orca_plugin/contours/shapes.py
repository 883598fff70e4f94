"""The shape of a call, and how alike two shapes are.

A shape is a call's contour and ridges at a fixed number of points. Two are compared by dynamic
time warping, at several shifts in pitch. Every candidate rate counts by its chance, so an unsure
trace is vague and not wrong.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Floats
from orca_plugin.contours.contour import CANDIDATES, RIDGES, Contour
from orca_plugin.contours.rates import RATES_HZ, STEP_S, VOICES

POINTS = 24
_EACH = POINTS, len(VOICES), CANDIDATES
# `steps` is the call's length, and 0 where nothing was traced. Chances are in 255ths, and so are
# the ridges' heights, of the highest.
SHAPE = np.dtype(
    [
        ("steps", "u1"),
        ("places", "u1", _EACH),
        ("chances", "u1", _EACH),
        ("ridges", "u1", (POINTS, RIDGES)),
        ("heights", "u1", (POINTS, RIDGES)),
    ]
)
Shapes = NDArray[np.void]

_NARROW, _WIDE, _WIDE_WEIGHT = 2.0, 10.0, 0.5  # two blurs across rates, in places
_VOICE_WEIGHTS = np.array([1, 0.6], np.float32)
_SILENCE_WEIGHT, _SLOPE_WEIGHT = 0.3, 0.9
_RIDGE_SHARE = 0.35
_SHIFTS, _SHIFT_COST = np.arange(-2, 3), 0.01  # in cells, and for the square of that
_WARP_COST, _LENGTH_COST = 0.08, 0.03
_DRAWN = 0.4  # the least chance of a rate that is drawn
_CELL = 2  # places
_CELLS = len(RATES_HZ) // _CELL
_MOST_PAIRS = 4000  # at once, so that the work stays in the processor's cache
# The points of the other shape that a path can be at, for each point of this one.
_REACH = [
    (max(n // 2, 2 * n - POINTS + 1), min(2 * n + 2, (POINTS + n + 1) // 2)) for n in range(POINTS)
]


def shape_of(call: Contour) -> np.void:
    at = ((np.arange(POINTS) + 0.5) * len(call) / POINTS).astype(int)
    places, chances = call.places[at].round(), (255 * call.chances[at].clip(0, 1)).round()
    heights = np.sqrt(call.strengths[at])
    ridges = call.ridges[at].round(), (255 * heights / (heights.max() + 1e-9)).round()
    shape: np.void = np.array([(len(call), places, chances, *ridges)], SHAPE)[0]
    return shape


def dots(shape: np.void) -> Iterator[tuple[int, float, float]]:
    """What to draw: the voice, the seconds into the call and the rate of each clear point."""
    for point, voice in np.argwhere(shape["chances"][..., 0] >= 255 * _DRAWN).tolist():
        seconds = (point + 0.5) / POINTS * int(shape["steps"]) * STEP_S
        yield voice, seconds, float(RATES_HZ[shape["places"][point, voice, 0]])


class Matcher:
    """Compares any shapes with these."""

    def __init__(self, shapes: Shapes) -> None:
        self._lengths = _log_lengths(shapes)
        self._points = np.ascontiguousarray(_points(shapes).transpose(1, 2, 0))

    def similarity(self, shapes: Shapes) -> Floats:
        """[those, these]. It is near 1 for the same clear call, and near 0 for unlike ones."""
        size = max(1, _MOST_PAIRS // max(1, len(self._lengths)))
        parts = [self._warped(shapes[i : i + size]) for i in range(0, len(shapes), size)]
        warped = np.concatenate([np.zeros((0, len(self._lengths)), np.float32), *parts])
        return warped - _LENGTH_COST * (_log_lengths(shapes)[:, None] - self._lengths) ** 2

    def _warped(self, shapes: Shapes) -> Floats:
        """The best path takes one point of each shape at a time, or two of one."""
        points = _points(shapes)
        points = np.stack([_shifted(points, shift) for shift in _SHIFTS.tolist()])
        points = points.reshape(-1, POINTS, points.shape[-1])
        size = POINTS + 2, len(points), len(self._lengths)  # two rows lie before the first point
        older, old, best = (np.full(size, -POINTS, np.float32) for _ in range(3))
        before, alike = np.zeros(size, np.float32), np.zeros(size, np.float32)
        old[1] = 0
        for row, (first, stop) in enumerate(_REACH):
            low, high = max(0, first - 1), min(POINTS, stop + 1)
            np.matmul(points[:, row], self._points[low:high], out=alike[low + 2 : high + 2])
            own, back = slice(first + 2, stop + 2), slice(first + 1, stop + 1)
            longer: Floats = old[first:stop] + alike[back]
            shorter: Floats = older[back] + before[own]
            warped = np.maximum(longer, shorter, out=longer)
            warped += alike[own] - _WARP_COST / 1.5
            best[:] = -POINTS
            even: Floats = alike[own] * (2 / 1.5)
            even += old[back]
            np.maximum(even, warped, out=best[own])
            older, old, best, before, alike = old, best, older, alike, before
        scores = old[-1].reshape(len(_SHIFTS), len(shapes), -1) * (1.5 / 2 / POINTS)
        costs = (_SHIFT_COST * _SHIFTS**2).astype(np.float32)
        return np.asarray((scores - costs[:, None, None]).max(0))


def outlines(shapes: Shapes) -> Floats:
    """Short vectors whose products are a rough, quick measure of similarity."""
    parts, cells = 6, len(RATES_HZ) // 4
    weights = np.sqrt(shapes["chances"][..., 0] / np.float32(255)) * _VOICE_WEIGHTS
    rows = np.arange(len(shapes) * POINTS).reshape(-1, POINTS, 1) // (POINTS // parts)
    index = (rows * len(VOICES) + np.arange(len(VOICES))) * cells + shapes["places"][..., 0] // 4
    counts = np.bincount(index.ravel(), weights.ravel(), len(shapes) * parts * len(VOICES) * cells)
    blur = _bell(np.arange(cells) - np.arange(0, cells, 2)[:, None], 1.5)
    vectors = counts.astype(np.float32).reshape(-1, cells) @ blur.T
    vectors = vectors.reshape(len(shapes), parts * len(VOICES) * len(blur))
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


def _points(shapes: Shapes) -> Floats:
    """[shapes, points, features]: the ridges, each voice's rates and silence, and the slope."""
    places, chances = shapes["places"], shapes["chances"] / np.float32(255)
    weights = np.sqrt(chances) * _VOICE_WEIGHTS[:, None]
    rates = (weights[..., None, :] @ _BLURRED[places]).reshape(len(shapes), POINTS, -1)
    silence = _SILENCE_WEIGHT * (1 - chances.sum(3)).clip(0)
    place, weight = places[:, :, 0, 0].astype(np.float32), weights[:, :, 0, 0]
    steepness = np.arcsinh((place[:, 4:] - place[:, :-4]) / 1.5)[..., None]
    slopes = np.zeros((len(shapes), POINTS, 7), np.float32)
    slopes[:, 2:-2] = np.exp(-((steepness - np.arange(-3, 4)) ** 2))
    slopes[:, 2:-2] *= _SLOPE_WEIGHT * np.minimum(weight[:, 4:], weight[:, :-4])[..., None]
    points = np.concatenate([rates, silence, slopes], 2)
    points /= np.sqrt((points**2).sum(2, keepdims=True) + 0.1)
    heights = shapes["heights"][..., None, :] / np.float32(255)
    ridges = (heights @ _RIDGE_BLUR[shapes["ridges"]])[:, :, 0]
    power = (ridges**2).sum(2, keepdims=True)
    ridges /= np.sqrt(power + 0.3 * power.mean(1, keepdims=True) + 1e-9)
    return np.concatenate([_RIDGE_SHARE**0.5 * ridges, (1 - _RIDGE_SHARE) ** 0.5 * points], 2)


def _shifted(points: Floats, cells: int) -> Floats:
    shifted = points.copy()
    for first in range(0, (1 + len(VOICES)) * _CELLS, _CELLS):
        own = slice(first, first + _CELLS)
        shifted[..., own] = np.roll(points[..., own], cells, 2)
    return shifted


def _log_lengths(shapes: Shapes) -> Floats:
    steps: Floats = shapes["steps"].astype(np.float32)
    steps[steps < 1] = 1
    return np.log(steps)


def _bell(distance: NDArray[np.integer], width: float) -> Floats:
    """A normal curve, whose squares add up to 1."""
    bell = np.exp(-0.5 * (distance / width) ** 2) / np.sqrt(np.sqrt(np.pi) * width)
    return np.asarray(bell * (bell > 1e-6), np.float32)


_DISTANCES = np.arange(len(RATES_HZ))[:, None] - _CELL * np.arange(_CELLS)
_BLURRED = _bell(_DISTANCES, _NARROW) + _WIDE_WEIGHT * _bell(_DISTANCES, _WIDE)
_BLURRED *= _CELL**0.5
_RIDGE_BLUR = _bell(_DISTANCES, _NARROW)
