"""A whole training run: from labelled audio to the files of a model."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_models import weights
from orca_models.network import Network
from orca_models.onnx import export_onnx
from orca_models.training.adapting import settle
from orca_models.training.contour_examples import contour_examples
from orca_models.training.model_card import learning_curves, model_card
from orca_models.training.plan import Plan
from orca_models.training.planning import TrainingOptions, plan_for
from orca_models.training.replay import filled_buffer
from orca_plugin.inference.postprocessing import PostProcessing
from orca_plugin.labelled.class_counts import overview
from orca_plugin.labelled.loading import Loader
from orca_plugin.vocabulary import NOISE

_REMEDY = "Give another --out folder, or --force to train again."
_RECIPE_OF_0_1_0: dict[str, Any] = {"look_alikes": False, "smoothing": PostProcessing()}


def train(
    loader: Loader,
    out: Path,
    options: TrainingOptions,
    *,
    cpu_minutes: float = math.inf,
    force: bool = False,
    command: str = "",
    say: Callable[[str], object] = lambda line: None,
    on_step: Callable[[int, int | None], object] = lambda step, steps: None,
) -> Path:
    """Trains a model, or carries on from the checkpoint in `out`, and returns its ONNX file.

    `command` is shown in the model card. `say` is given each line of news. `on_step` is given the
    number of steps that are done, and their total if it is known.
    """
    checkpoint = out / "checkpoint.pt"
    stored = _stored(checkpoint, force)
    plan = _plan(loader, options, stored.get("run"))
    classes = [NOISE] if plan.recipe.task == "contours" else plan.classes
    say(overview({"training": plan.training, "validation": plan.validation}, classes))
    for note in plan.notes:
        say(note)
    onnx = out / f"{plan.recipe.task}.onnx"
    torch_file, card, curves = map(onnx.with_suffix, (".pt", ".md", ".png"))
    resumes = plan.carries_on(stored)
    taken = [checkpoint, onnx, torch_file, card, curves]
    if not (force or resumes) and (found := next(filter(Path.exists, taken), None)):
        raise InputError(f"{found} is from a run with other data or settings. {_REMEDY}")
    trainer = plan.trainer()
    if resumes:
        trainer.resume(stored)
        if not (trainer.is_finished and card.exists()):
            say(f"Carrying on from step {trainer.step}.")
        elif force:
            trainer = plan.trainer()
        else:
            raise InputError(f"{card} is from a finished run. {_REMEDY}")
    out.mkdir(parents=True, exist_ok=True)
    say(f"Training on {'an NVIDIA GPU' if trainer.device.type == 'cuda' else 'the CPU'}.")
    total = trainer.schedule.steps if trainer.schedule.kind == "cosine" else None
    try:
        for point in trainer.run(checkpoint, cpu_minutes, lambda step: on_step(step, total)):
            say(str(point))
    except KeyboardInterrupt:
        say(f"Stopped. The same command carries on from step {trainer.step}.")
        raise

    card.unlink(missing_ok=True)  # it is written last, so it shows that the run has finished
    network, adaptation = trainer.network, list[str]()
    if isinstance(network, Network):
        if plan.start:
            plan.start.cpu()
        network.replay_buffer = filled_buffer(network, trainer.examples, trainer.step, plan.start)
        trainer.network = network = network.withholding(plan.withheld)
        network.examples = contour_examples(plan, network)
        adaptation = settle(plan, network)
    weights.save(torch_file, network)
    export_onnx(network, onnx)
    write_whole(curves, learning_curves(trainer.history))
    write_whole(card, model_card(plan, trainer, command, onnx, adaptation))
    say(f"The training {trainer.ending}. {card} has its figures, and {curves} its curves.")
    for paragraph in adaptation:
        say(paragraph)
    return onnx


def _stored(checkpoint: Path, force: bool) -> dict[str, Any]:
    """What the checkpoint holds, if there is one. With `force`, a damaged one counts as none."""
    try:
        return weights.read_plain(checkpoint) if checkpoint.exists() else {}
    except InputError as error:
        if force:
            return {}
        raise InputError(f"{checkpoint} is damaged. Give --force to start again.") from error


def _plan(loader: Loader, options: TrainingOptions, stopped: str | None) -> Plan:
    """`stopped` is the fingerprint of the run whose checkpoint is there, if there is one."""
    recordings = loader.tracks()
    # Release 0.1.0 dealt folds after filtering, and had another recipe. Its runs keep to those.
    with suppress(InputError, UsageError):
        if stopped:
            earlier = plan_for(recordings, options)
            if earlier.recipe.look_alikes and not earlier.start:
                earlier = replace(earlier, recipe=replace(earlier.recipe, **_RECIPE_OF_0_1_0))
            if earlier.fingerprint == stopped:
                return earlier
    return plan_for(recordings, options, loader.unfiltered)
