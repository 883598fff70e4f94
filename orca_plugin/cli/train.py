"""`orca-plugin train`"""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_plugin.cli.data import data_options, load
from orca_plugin.cli.options import how_to_use, name_list, part_of, say
from orca_plugin.extras import needs_extra

if TYPE_CHECKING:
    from orca_models.training.plan import Plan
    from orca_models.training.trainer import Trainer


@click.command()
@data_options
@click.option("--out", type=Path, required=True, metavar="DIR", help="Where the model goes.")
@click.option(
    "--task",
    type=click.Choice(["detector", "call-types"], case_sensitive=False),
    help="What the model is for.  [default: detector]",
)
@click.option(
    "--recipe",
    type=click.Choice(["fast", "paper"], case_sensitive=False),
    help="Our network, or the papers'.  [default: fast]",
)
@click.option("--from", "start", metavar="NAME|FILE", help="Adapt this model: bundled, or a .pt.")
@click.option(
    "--classes",
    callback=name_list,
    metavar="A,B,...",
    help="The call types to name.  [default: all that have enough examples]",
)
@click.option(
    "--withhold",
    callback=name_list,
    metavar="A,B,...",
    help="Learn these of the types in full, but report them as other.",
)
@click.option(
    "--hold-out",
    callback=part_of,
    metavar="I/N",
    help="Validate on this fold of the groups.  [default: a fifth, or none with --from]",
)
@click.option("--no-hold-out", is_flag=True, help="Train on everything, and validate on nothing.")
@click.option("--steps", type=click.IntRange(1), metavar="N", help="[default: the recipe's]")
@click.option(
    "--cpu-minutes",
    type=click.FloatRange(0, min_open=True),
    default=float("inf"),
    metavar="M",
    help="Stop at the last checkpoint within this much processor time.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, metavar="N")
@click.option("--licence", metavar="TEXT", help="The licence to state for the weights.")
@click.option("--force", is_flag=True, help="Replace the model in DIR.")
def train(out: Path, cpu_minutes: float, force: bool, **options: Any) -> None:
    """Train a detector or a call-type model on labelled audio, or adapt one with --from.

    If it is stopped, the same command carries on from the last checkpoint.
    """
    with needs_extra("train"):
        from orca_models import weights
        from orca_models.onnx import export_onnx
        from orca_models.training import model_card, planning
    from orca_plugin.labelled.class_counts import overview

    chosen = planning.TrainingOptions(
        **{name: options.pop(name) for name in planning.TrainingOptions.__annotations__}
    )
    plan = planning.plan_for(load(**options), chosen)
    say(overview({"training": plan.training, "validation": plan.validation}, plan.classes))
    task, checkpoint = plan.recipe.task, out / "checkpoint.pt"
    onnx, torch_file, card_file, curves = (out / f"{task}.{s}" for s in ("onnx", "pt", "md", "png"))
    resumes = checkpoint.exists() and weights.read_plain(checkpoint).get("run") == plan.fingerprint
    taken = [card_file] if resumes else [checkpoint, onnx, torch_file, card_file, curves]
    if not force and (found := next(filter(Path.exists, taken), None)):
        origin = "a finished run" if resumes else "a run with other data or settings"
        raise InputError(f"{found} is from {origin}. Give another --out folder, or --force.")
    out.mkdir(parents=True, exist_ok=True)

    trainer = plan.trainer()
    if resumes:
        trainer.resume(checkpoint)
        say(f"Carrying on from step {trainer.step}.")
    _run(trainer, checkpoint, cpu_minutes)
    trainer.network = trainer.network.withholding(plan.withheld)
    weights.save(torch_file, trainer.network)
    export_onnx(trainer.network, onnx)
    write_whole(curves, model_card.learning_curves(trainer.history))
    figures = _figures(plan, onnx)
    command = shlex.join(["orca-plugin", *sys.argv[1:]])
    write_whole(card_file, model_card.model_card(plan, trainer, command, figures))
    say(f"The training {trainer.ending}. {card_file} has its figures, and {curves} its curves.")
    say(how_to_use(onnx, task))


def _run(trainer: "Trainer", checkpoint: Path, cpu_minutes: float) -> None:
    from tqdm import tqdm

    total = trainer.schedule.steps if trainer.schedule.kind == "cosine" else None
    say(f"Training on {'an NVIDIA GPU' if trainer.device.type == 'cuda' else 'the CPU'}.")
    with tqdm(total=total, initial=trainer.step, unit="step", leave=False, disable=None) as bar:
        try:
            for point in trainer.run(checkpoint, cpu_minutes, bar.update):
                bar.write(str(point), sys.stderr)
        except KeyboardInterrupt:
            bar.write(f"Stopped. The same command carries on from step {trainer.step}.", sys.stderr)
            raise


def _figures(plan: "Plan", onnx: Path) -> str:
    from orca_plugin.engine import Engine, Settings
    from orca_plugin.evaluation.result import evaluate_model

    if not plan.validation:
        return ""
    detects = plan.recipe.task == "detector"
    engine = Engine(Settings(onnx, None) if detects else Settings(call_model=onnx))
    return evaluate_model(engine, plan.validation, annotated_calls=not detects).markdown(3)
