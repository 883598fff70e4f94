"""Joining a call-type network's opinion with the contours of the calls that it learnt from."""

import base64
import json
from collections.abc import Sequence

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_plugin.audio.reading import Floats
from orca_plugin.contours.shapes import SHAPE, Shapes
from orca_plugin.inference.metadata import EXAMPLES_KEY
from orca_plugin.inference.model import Model, Outputs
from orca_plugin.naming.examples import Examples
from orca_plugin.naming.name import Name, softmax
from orca_plugin.vocabulary import OTHER_TYPE

FORMAT_VERSION = 1
# What a logit is made of: the network's log-probability, the closeness, and a bias for `other`.
# `benchmarks/call_types.py` chooses these and the threshold.
WEIGHTS = 0.48, 13.3, -1.9
THRESHOLD = 0.675
_LEAST_CLOSENESS = 0.55  # of `other`, which also stands for the types that have no examples
_SOFTNESS = 0.05


def stored_examples(examples: Examples, outputs: Sequence[str], withheld: Sequence[str]) -> str:
    """What a model file holds under `EXAMPLES_KEY`. `outputs` name its `all_scores`."""
    stored = {
        "format_version": FORMAT_VERSION,
        "outputs": outputs,
        "withheld": withheld,
        "labels": examples.labels,
        "offsets": examples.offsets.astype(float).round(4).tolist(),
        "shapes": base64.b64encode(examples.shapes.tobytes()).decode(),
    }
    return json.dumps(stored)


def read_examples(text: str) -> tuple[Examples, list[str], list[str]]:
    """The arguments of `stored_examples`."""
    stored = json.loads(text)
    if stored["format_version"] > FORMAT_VERSION:
        raise ValueError("they were written by a newer orca-plugin")
    shapes = np.frombuffer(base64.b64decode(stored["shapes"]), SHAPE)
    if not len(shapes) == len(stored["labels"]) == len(stored["offsets"]):
        raise ValueError("their lists differ in length")
    examples = Examples(stored["labels"], shapes, stored["offsets"])
    return examples, stored["outputs"], stored["withheld"]


class Joining:
    """`types` are the names that it gives. Those in `ranked` can be among the likeliest.

    Without examples, or without a trace, the network decides alone.
    """

    def __init__(self, model: Model) -> None:
        self._metadata = metadata = model.metadata
        self._own = [i for i in metadata.targets if metadata.classes[i] != OTHER_TYPE]
        self.types = [metadata.classes[i] for i in self._own]
        self.ranked, self.examples, self._withheld = self.types, None, list[str]()
        if not (text := model.stored(EXAMPLES_KEY)):
            return
        try:
            self.examples, outputs, self._withheld = read_examples(text)
            self.ranked = [*self.types, *self._withheld]
            self._outputs = [outputs.index(name) for name in self.ranked]
            self._columns = [self.examples.types.index(name) for name in self.ranked]
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{model.name}: cannot read its examples: {error}. Export the model again."
            ) from error

    def names(self, events: Sequence[Event], outputs: Outputs, shapes: Shapes) -> list[Name]:
        if self.examples and shapes["steps"].all():
            types, threshold = self.ranked, THRESHOLD
            chances = joined(self.evidence(outputs, shapes), WEIGHTS)
        else:
            types, threshold = self.types, self._metadata.smoothing.on
            chances = outputs.scores.max(1)[:, self._own]
        return [
            Name.chosen(event, types, own[: len(types)], threshold, self._withheld)
            for event, own in zip(events, chances, strict=False)
        ]

    def evidence(self, outputs: Outputs, shapes: Shapes) -> Floats:
        """[calls, the `ranked` types and then `other`, what `WEIGHTS` weigh]"""
        assert self.examples
        chances = outputs.all_scores[: len(shapes), 0][:, self._outputs]
        chances = np.column_stack([chances, 1 - chances.sum(1)]).clip(1e-6)
        closeness = self.examples.closeness(shapes)
        others = np.delete(closeness, self._columns, 1) / _SOFTNESS
        other = np.logaddexp.reduce(others, 1, initial=_LEAST_CLOSENESS / _SOFTNESS) * _SOFTNESS
        closeness = np.column_stack([closeness[:, self._columns], other])
        is_other = np.zeros_like(closeness)
        is_other[:, -1] = 1
        return np.stack([np.log(chances), closeness, is_other], 2)


def joined(evidence: Floats, weights: Sequence[float]) -> Floats:
    """The chance of each type, and then of `other`."""
    return softmax(evidence @ np.array(weights, np.float32))
