"""The end of adapting: setting a detector's threshold again, and measuring before and after."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from orca_integrations.notes import Caution, counted
from orca_models.network import Network
from orca_models.onnx import export_onnx
from orca_models.training.plan import Plan
from orca_models.training.replay import score_shift
from orca_plugin.engine import Engine, Settings
from orca_plugin.evaluation.metrics import BACKGROUND, Estimate, Metric
from orca_plugin.evaluation.presentation import side_by_side
from orca_plugin.evaluation.result import Evaluation, evaluate_model
from orca_plugin.labelled.recording import Dataset
from orca_plugin.vocabulary import LONGEST_CALL_S

_MOST_RAISED = math.log(4)  # in log-odds, so that a little audio cannot cost many calls
_NOT_MEASURED = Caution(
    "No audio was set aside that shows whether the adapted model is better. "
    "Measure it on other days with evaluate --compare."
)
_TALLIED = Metric.CALLS_FOUND, Metric.ACCEPTED_FOUND, Metric.PRECISION, Metric.UNJUDGED
# How to say that a count has changed for the worse, and the direction in which it has then moved.
_OF_EVENTS = [
    ("misses {}", "more call", -1),
    ("has {}", "more false event", 1),
    ("has {} in time that nobody has judged", "more event", 1),
]
_OF_NAMES = [("gives {}", "fewer right name", -1), ("gives {}", "more wrong name", 1)]


def settle(plan: Plan, network: Network) -> list[str]:
    """Sets an adapted network's threshold, and returns paragraphs on what adapting has changed."""
    if not (start := plan.start):
        return []
    old, detects = start.recipe.smoothing.on, plan.recipe.task == "detector"
    paragraphs: list[str] = [_NOT_MEASURED]
    if detects:
        shift, smoothing = score_shift(network, start), start.recipe.smoothing
        on = moved(smoothing.on, shift)
        off = min(on, moved(smoothing.off, max(shift, 0)))  # lowering it lengthens false events
        network.recipe = replace(network.recipe, smoothing=replace(smoothing, on=on, off=off))
    if plan.validation:
        before, after = (_measure(one, plan.validation) for one in (start, network))
        if detects and (higher := raised_threshold(before, after)):
            network.recipe = replace(network.recipe, smoothing=network.recipe.smoothing.at(higher))
            after = _measure(network, plan.validation)
        table = side_by_side(("Before", "After"), before, after)
        if table:
            paragraphs = [f"On the audio that was set aside:\n\n{table}\n", verdict(before, after)]
    if (new := network.recipe.smoothing.on) != old:
        paragraphs.insert(
            0, f"Adapting moved the scores. The threshold is now {new:g}, not {old:g}."
        )
    return paragraphs


def moved(threshold: float, shift: float) -> float:
    """A threshold after a shift in log-odds, to two decimals."""
    weight = threshold * math.exp(shift)
    return min(max(round(weight / (weight + 1 - threshold), 2), 0.01), 0.99) if shift else threshold


def _measure(network: Network, recordings: Dataset) -> Evaluation:
    with tempfile.TemporaryDirectory() as folder:
        export_onnx(network, onnx := Path(folder, "model.onnx"))
        return measure(onnx, network.recipe.task == "detector", recordings)


def measure(onnx: Path, detects: bool, recordings: Dataset) -> Evaluation:
    """A detector by itself, or a call-type model on the annotated calls."""
    settings = Settings(onnx, None, contour_model=None) if detects else Settings(call_model=onnx)
    engine = Engine(replace(settings, second_opinion=None))
    return evaluate_model(engine, recordings, annotated_calls=not detects, allow_training_data=True)


def raised_threshold(before: Evaluation, after: Evaluation) -> float | None:
    """A little higher, if that undoes a rise in unwanted events and still finds as many calls.

    Events in unreviewed time are unwanted too: with decisions alone, new false events lie there.
    """
    found, *unwanted = _tally(_figures(before))
    if sum(_tally(_figures(after))[1:]) <= sum(unwanted):
        return None
    now = after.predictions[0].threshold
    highest = moved(now, _MOST_RAISED)
    for threshold, figures in after.sweep.items():
        calls, *others = _tally(figures)
        if now < threshold <= highest and calls >= found and sum(others) <= sum(unwanted):
            return threshold
    return None


def verdict(before: Evaluation, after: Evaluation) -> str:
    if losses := list(_losses(before, after)):
        return Caution(
            f"The adapted model is worse on that audio: it {' and '.join(losses)}. "
            "Keep the earlier model, or adapt it with more examples of each class."
        )
    text = "The adapted model is no worse on that audio."
    if not after.calls:
        return Caution(f"{text} But it has no calls, so it cannot show missed ones.")
    if not (after.types or after.can_be_false):
        return Caution(f"{text} But it has only calls, so it cannot show false events.")
    return text


def _losses(before: Evaluation, after: Evaluation) -> Iterator[str]:
    def names(result: Evaluation) -> tuple[int, int]:
        figure = result.figure(Metric.NAMES_RIGHT)
        return round(figure.part), round(figure.whole - figure.part)

    old, new = (names(r) if r.types else _tally(_figures(r)) for r in (before, after))
    wording = _OF_NAMES if after.types else _OF_EVENTS
    for (text, noun, sign), first, second in zip(wording, old, new, strict=True):
        if (loss := sign * (second - first)) > 0:
            yield text.format(counted(loss, noun))
    # False events that grow and join become fewer, so their time is compared too.
    flagged = [sum(result.figure(m).part for m in BACKGROUND) for result in (before, after)]
    if (longer := flagged[1] - flagged[0]) > LONGEST_CALL_S:
        yield f"flags {longer:.0f} s more of the time without calls"


def _figures(result: Evaluation) -> dict[Metric, Estimate]:
    return {metric: result.figure(metric) for metric in _TALLIED}


def _tally(figures: Mapping[Metric, Estimate]) -> tuple[int, int, int]:
    """The calls found, the false events, and the events that nobody has judged."""
    found, accepted, precision, unjudged = (figures[metric] for metric in _TALLIED)
    false = precision.whole - precision.part
    return round(found.part + accepted.part), round(false), round(unjudged.part)
