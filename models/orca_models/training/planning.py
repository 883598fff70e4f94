"""From what a user asks for to a plan, with the defaults that depend on the data."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from orca_integrations.errors import InputError, UsageError
from orca_integrations.notes import Caution, listed
from orca_models import weights
from orca_models.network import Network
from orca_models.recipe import ADAPTING, RECIPES, Recipe
from orca_models.training.licences import NOT_STATED, inherited
from orca_models.training.plan import Plan
from orca_plugin.contours.rates import VOICES
from orca_plugin.inference import bundled
from orca_plugin.inference.metadata import Task
from orca_plugin.labelled.class_counts import FEWEST_EXAMPLES, amounts, check
from orca_plugin.labelled.folds import set_aside, split
from orca_plugin.labelled.recording import Dataset
from orca_plugin.vocabulary import KILLER_WHALE, NOISE, OTHER_TYPE, type_name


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
    if recipe.task == "contours":
        return _for_contours(recordings, options, recipe, unfiltered)
    classes = _classes(recordings, options, recipe, start)
    withheld = list(dict.fromkeys(type_name(name) for name in options.withhold))
    if withheld and not (OTHER_TYPE in classes and set(withheld) < set(classes[:-1])):
        raise UsageError(f"--withhold takes some of the call types in {', '.join(classes)}.")
    check(recordings, classes, adapting=start is not None)
    training, validation = _split(recordings, classes, options, unfiltered)
    if not training:
        raise UsageError("All the chosen audio is in that fold. Give another --hold-out.")
    # A fold that the user chose may hold all of a class. The model then cannot have that class.
    known = {*amounts(training, classes), *(start.classes if start else ()), OTHER_TYPE}
    if lost := [name for name in classes if name not in known]:
        classes = tuple(name for name in classes if name in known)
        withheld = [name for name in withheld if name in known]
        if len(classes) < 2:
            raise UsageError(f"That fold holds all of {listed(lost)}. Give another --hold-out.")
    if recipe.schedule.kind == "plateau" and not validation:
        raise UsageError("The papers' schedule needs validation. Hold out a fold that has audio.")
    provenance, notes = _provenance(training, options, recipe, start)
    if recipe.task != "detector":
        notes[:0] = _on_types(training, classes, lost, options)
    return Plan(
        recipe, classes, training, validation, options.seed, start, provenance, withheld, notes
    )


def _for_contours(
    recordings: Dataset, options: TrainingOptions, recipe: Recipe, unfiltered: Dataset
) -> Plan:
    if options.classes or options.withhold:
        raise UsageError("A contour model has no call types. Leave --classes and --withhold out.")
    noise = [recording for recording in recordings if recording.label == NOISE]
    training, validation = _split(noise, [NOISE], options, unfiltered) if noise else ([], [])
    if not training:
        raise InputError(
            "A contour model learns from synthetic calls in real noise, and no recording is "
            "noise alone. Give some, as with --clips and a folder named noise."
        )
    provenance, notes = _provenance(training, options, recipe, None)
    return Plan(recipe, VOICES, training, validation, options.seed, None, provenance, (), notes)


def _provenance(
    training: Dataset, options: TrainingOptions, recipe: Recipe, start: Network | None
) -> tuple[dict[str, str], list[str]]:
    """The model's origin and licence, and a note if that is not the licence that it inherits."""
    minutes = sum(recording.duration_s for recording in training) / 60
    origin = f"trained by orca-plugin's {recipe.name} recipe on {minutes:.0f} minutes of audio"
    earlier = start.provenance if start else {}
    if start:
        origin = f"{earlier.get('origin', NOT_STATED)}; adapted on {minutes:.0f} more"
    licence = inherited((r.licence for r in training), earlier.get("licence", NOT_STATED))
    provenance, notes = {"origin": origin, "licence": options.licence or licence}, list[str]()
    if licence not in (NOT_STATED, provenance["licence"]):
        notes.append(Caution(f"--licence is stated in place of the inherited {licence}."))
    return provenance, notes


def _type_counts(recordings: Dataset) -> Counter[str]:
    return Counter(span.call_type for r in recordings for span in r.spans if span.call_type)


def _on_types(
    training: Dataset, classes: Sequence[str], lost: Sequence[str], options: TrainingOptions
) -> Iterator[str]:
    """Notes on the types that the model will not name, or will hardly have met."""
    counts = _type_counts(training)
    if lost:
        yield Caution(f"The model cannot name {listed(lost)}, which only the fold held out has.")
    if unnamed := listed(sorted(counts.keys() - {*classes, OTHER_TYPE})):
        text = f"These types are taught as other: {unnamed}."
        too_few = f"{text} Each has under {FEWEST_EXAMPLES} examples."
        yield text if options.classes else Caution(too_few)
    if few := [name for name in classes[:-1] if 0 < counts[name] < FEWEST_EXAMPLES]:
        yield Caution(f"Training has under {FEWEST_EXAMPLES} examples of {listed(few)}.")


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
        if options.task == "contours" and options.recipe == "paper":
            raise UsageError("The papers have no contour model. Leave --recipe out.")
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
    counts, fewest = _type_counts(recordings), 1 if start else FEWEST_EXAMPLES
    common = sorted(name for name, count in counts.items() if count >= fewest)
    wanted = [type_name(name) or name for name in options.classes] or common
    names = dict.fromkeys([*(start.classes if start else ()), *wanted])
    if not names.keys() - {OTHER_TYPE, NOISE}:
        raise InputError(
            f"No call type has {FEWEST_EXAMPLES} examples. Label more, or map labels to types."
        )
    other = recipe.pooling == "time" or OTHER_TYPE in names or counts.keys() - names.keys()
    return *(name for name in names if name != OTHER_TYPE), *([OTHER_TYPE] if other else [])


def _split(
    recordings: Dataset, classes: Sequence[str], options: TrainingOptions, unfiltered: Dataset
) -> tuple[Dataset, Dataset]:
    if options.hold_out and options.no_hold_out:
        raise UsageError("Give --hold-out or --no-hold-out, not both.")
    if options.hold_out:
        return split(recordings, *options.hold_out, unfiltered)
    if options.no_hold_out:
        return list(recordings), []
    training, validation = set_aside(recordings, classes)
    if not validation and not options.start:
        raise InputError(
            "No group can be set aside to test on, as a class lies almost wholly in one group. "
            f"The groups are {listed(sorted({recording.group for recording in recordings}))}. "
            "Add another day or site, or give --group-by file if the files are independent, or "
            "--no-hold-out to train without a test."
        )
    return training, validation
