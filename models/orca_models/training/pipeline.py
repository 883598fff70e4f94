"""A whole training run: from labelled audio to the files of a model."""

import math
from collections.abc import Callable
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_models import weights
from orca_models.onnx import export_onnx
from orca_models.training.model_card import learning_curves, model_card
from orca_models.training.plan import Plan
from orca_models.training.planning import TrainingOptions, plan_for
from orca_plugin.labelled.class_counts import overview
from orca_plugin.labelled.loading import Loader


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
    stopped = weights.read_plain(checkpoint).get("run") if checkpoint.exists() else None
    plan = _plan(loader, options, stopped)
    say(overview({"training": plan.training, "validation": plan.validation}, plan.classes))
    onnx = out / f"{plan.recipe.task}.onnx"
    torch_file, card, curves = map(onnx.with_suffix, (".pt", ".md", ".png"))
    resumes = stopped == plan.fingerprint
    taken = [card] if resumes else [checkpoint, onnx, torch_file, card, curves]
    if not force and (found := next(filter(Path.exists, taken), None)):
        origin = "a finished run" if resumes else "a run with other data or settings"
        raise InputError(f"{found} is from {origin}. Give another --out folder, or --force.")
    out.mkdir(parents=True, exist_ok=True)

    trainer = plan.trainer()
    if resumes:
        trainer.resume(checkpoint)
        say(f"Carrying on from step {trainer.step}.")
    say(f"Training on {'an NVIDIA GPU' if trainer.device.type == 'cuda' else 'the CPU'}.")
    total = trainer.schedule.steps if trainer.schedule.kind == "cosine" else None
    try:
        for point in trainer.run(checkpoint, cpu_minutes, lambda step: on_step(step, total)):
            say(str(point))
    except KeyboardInterrupt:
        say(f"Stopped. The same command carries on from step {trainer.step}.")
        raise

    trainer.network = trainer.network.withholding(plan.withheld)
    weights.save(torch_file, trainer.network)
    export_onnx(trainer.network, onnx)
    write_whole(curves, learning_curves(trainer.history))
    write_whole(card, model_card(plan, trainer, command, onnx))
    say(f"The training {trainer.ending}. {card} has its figures, and {curves} its curves.")
    return onnx


def _plan(loader: Loader, options: TrainingOptions, stopped: str | None) -> Plan:
    """`stopped` is the fingerprint of the run whose checkpoint is there, if there is one."""
    recordings = loader.tracks()
    # Release 0.1.0 dealt folds after filtering. A run that it began must keep those folds.
    if stopped and (earlier := plan_for(recordings, options)).fingerprint == stopped:
        return earlier
    return plan_for(recordings, options, loader.unfiltered)
