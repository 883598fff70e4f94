"""The second opinion's features of an event, in the form that is stored and learnt from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Floats
from orca_plugin.inference.model import Model

# Raise this when the same model and audio would give other features. They are then read again.
FEATURES_VERSION = 1

Features = NDArray[np.int8]  # [events, features]. An event that has none has a row of zeros.


def version_of(second_opinion: Model | None) -> str:
    """Only features of one version can be compared. It is empty for a model that gives none."""
    if second_opinion and "features" in second_opinion.optional:
        return f"{second_opinion.sha256[:16]}.{FEATURES_VERSION}"
    return ""


def compact(features: Sequence[Floats | None]) -> Features:
    """A byte for each feature. Square roots keep a few strong features from drowning the rest."""
    width = max((len(row) for row in features if row is not None), default=0)
    rows = np.zeros((len(features), width), np.float32)
    for row, own in zip(rows, features, strict=True):
        row[:] = 0 if own is None else np.sign(own) * np.sqrt(np.abs(own))
    largest = np.abs(rows).max(1, keepdims=True, initial=1e-9)
    return np.asarray(np.nan_to_num(127 * rows / largest).round(), np.int8)


def directions(features: Features) -> Floats:
    """Each row at unit length, so that what counts is which features respond, and not how much."""
    rows = features.astype(np.float32)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1))
