"""From what a user asks for to a plan, with the defaults that depend on the data."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from orca_integrations.errors import InputError, UsageError
from orca_models import weights
from orca_models.network import Network
from orca_models.recipe import ADAPTING, RECIPES, Recipe
from orca_models.training.plan import Plan
from orca_plugin.inference import bundled
from orca_plugin.inference.metadata import Task
from orca_plugin.labelled.class_counts import FEWEST_EXAMPLES, check
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.recording import Dataset
from orca_plugin.vocabulary import KILLER_WHALE, NOISE, OTHER_TYPE, type_name

_FOLDS = 5
_SHARE_ALIKE = "CC BY-NC-SA 4.0"


@dataclass(frozen=True)
class TrainingOptions:
    """The options of `orca-plugin train`. `start` is `--from`, and `hold_out` is I and N."""

    task: Task | None = None
    recipe: str | None = None
    start: str | os.PathLike[str] | None = None
    classes: Sequence[str] = ()
    withhold: Sequence[str] = ()
    hold_out: tuple[int, int] | None = None
    no_hold_out: bool = False
    steps: int | None = None
    seed: int = 0
    licence: str | None = None


def plan_for(recordings: Dataset, options: TrainingOptions, unfiltered: Dataset = ()) -> Plan:
    """`unfiltered` are the recordings from which the folds of `hold_out` are dealt."""
    start = _start(options)
    recipe = _recipe(options, start)
    classes = _classes(recordings, options, recipe, start)
    withheld = list(dict.fromkeys(type_name(name) for name in options.withhold))
    if withheld and not (OTHER_TYPE in classes and set(withheld) < set(classes[:-1])):
        raise UsageError(f"--withhold takes some of the call types in {', '.join(classes)}.")
    training, validation = _split(recordings, options, unfiltered)
    check(recordings, classes, adapting=start is not None)
    if not training:
        raise UsageError("All the chosen audio is in that fold. Give another --hold-out.")
    if recipe.schedule.kind == "plateau" and not validation:
        raise UsageError("The papers' schedule needs validation. Hold out a fold that has audio.")
    minutes = sum(recording.duration_s for recording in training) / 60
    origin = f"trained by orca-plugin's {recipe.name} recipe on {minutes:.0f} minutes of audio"
    licence = _SHARE_ALIKE if any(_SHARE_ALIKE in r.licence for r in training) else "not stated"
    if start:
        origin = f"{start.provenance.get('origin', 'not stated')}; adapted on {minutes:.0f} more"
        licence = start.provenance.get("licence", licence)
    provenance = {"origin": origin, "licence": options.licence or licence}
    return Plan(recipe, classes, training, validation, options.seed, start, provenance, withheld)


def _start(options: TrainingOptions) -> Network | None:
    if options.start is None:
        return None
    path = bundled.model_path(options.start, ".pt")
    path = path.with_suffix(".pt") if path.suffix == ".onnx" else path
    if not path.is_file():
        names = ", ".join(bundled.NAMES)
        raise InputError(f"{path}: no such model. Give {names} or the .pt file that `train` wrote.")
    return weights.load(path)


def _recipe(options: TrainingOptions, start: Network | None) -> Recipe:
    if start is None:
        recipe = RECIPES[options.recipe or "fast", options.task or "detector"]
    else:
        recipe = replace(start.recipe, schedule=ADAPTING)
        if options.task not in (None, recipe.task) or options.recipe not in (None, recipe.name):
            raise UsageError(
                f"{options.start} is a {recipe.task} model of the {recipe.name} recipe, and "
                "--from keeps both. Leave --task and --recipe out."
            )
    steps = options.steps or recipe.schedule.steps
    return replace(recipe, schedule=replace(recipe.schedule, steps=steps))


def _classes(
    recordings: Dataset, options: TrainingOptions, recipe: Recipe, start: Network | None
) -> tuple[str, ...]:
    """`other` comes last. The papers' networks have it only if there are calls to put in it."""
    if recipe.task == "detector":
        if options.classes:
            raise UsageError("--classes names call types. Give --task call-types with it.")
        return NOISE, KILLER_WHALE
    counts = Counter(span.call_type for r in recordings for span in r.spans if span.call_type)
    common = sorted(name for name, count in counts.items() if count >= FEWEST_EXAMPLES)
    wanted = [type_name(name) or name for name in options.classes] or common
    names = dict.fromkeys([*(start.classes if start else ()), *wanted])
    if not names.keys() - {OTHER_TYPE, NOISE}:
        raise InputError(
            f"No call type has {FEWEST_EXAMPLES} examples. Label more, or map labels to types."
        )
    other = recipe.pooling == "time" or OTHER_TYPE in names or counts.keys() - names.keys()
    return *(name for name in names if name != OTHER_TYPE), *([OTHER_TYPE] if other else [])


def _split(
    recordings: Dataset, options: TrainingOptions, unfiltered: Dataset
) -> tuple[Dataset, Dataset]:
    if options.hold_out and options.no_hold_out:
        raise UsageError("Give --hold-out or --no-hold-out, not both.")
    if options.hold_out:
        return split(recordings, *options.hold_out, unfiltered)
    folds = min(_FOLDS, len({recording.group for recording in recordings}))
    if options.no_hold_out or options.start or folds < 2:
        return list(recordings), []
    return split(recordings, folds, folds)  # the largest groups go to the first folds
