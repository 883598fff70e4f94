"""What a training run leaves for people to read: a model card and learning curves."""

import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from orca_models.network.base import BaseNetwork
from orca_models.training.adapting import measure
from orca_models.training.plan import Plan
from orca_models.training.trainer import Progress, Trainer
from orca_plugin.labelled.leakage import leaked
from orca_plugin.labelled.recording import Dataset
from orca_plugin.markdown import escaped, table


def model_card(
    plan: Plan, trainer: Trainer, command: str, onnx: Path, adaptation: Sequence[str]
) -> str:
    network, last = trainer.network, trainer.history[-1]
    how = f"```sh\n{command}\n```" if command else "It was trained from Python."
    figures = "\n\n".join([*adaptation, _figures(plan, onnx, network.learnt_from, last)])
    return f"""\
# Model card: {network.recipe.task}

{_summary(network)}

- Origin: {escaped(network.provenance["origin"])}.
- Licence: {escaped(network.provenance["licence"])}.
- It is not validated for mitigation decisions. Check it on your own recordings first.

## Training

{how}

It saw {last.examples} examples in {last.step} steps, over {last.cpu_minutes:.0f} minutes of \
processor time, and {trainer.ending}.

## Figures

{figures}

## Data

{_sources(plan.training)}
"""


def _figures(plan: Plan, onnx: Path, learnt_from: Sequence[str], last: Progress) -> str:
    if not plan.validation:
        return "None: no audio was kept out of training."
    if plan.recipe.task == "contours":
        return (
            f"{last.validation_accuracy:.1%} of the audible steps of synthetic calls were traced "
            "within 3 %, in noise that was kept out of training. Many of those calls are faint, "
            "overlapped or denoised."
        )
    result = measure(onnx, plan.recipe.task == "detector", plan.validation)
    text = f"From the groups kept out of training ({_groups(plan.validation)})."
    if met := leaked(plan.validation, learnt_from):
        text += (
            f" The figures are too good, because the model has learnt from {len(met)} of these "
            "recordings, either as copies or before it was adapted."
        )
    return f"{text}\n\n{result.markdown(3)}"


def _summary(network: BaseNetwork) -> str:
    recipe, settings = network.recipe, network.recipe.front_end
    weights = sum(parameter.numel() for parameter in network.parameters())
    kind = "contour network" if recipe.task == "contours" else f"ResNet{recipe.resnet.depth}"
    return (
        f"A {kind} of {weights} weights, made by the `{recipe.name}` recipe. "
        f"It hears {settings.low_hz:g} to {settings.high_hz:g} Hz in {settings.bands} bands. "
        f"Its classes are {', '.join(map(escaped, network.classes))}."
    )


def _groups(recordings: Dataset) -> int:
    return len({recording.group for recording in recordings})


def _sources(recordings: Dataset) -> str:
    sources = defaultdict(list)
    for recording in recordings:
        sources[recording.site, recording.credit, recording.licence].append(recording)
    rows = []
    for (site, credit, licence), members in sorted(sources.items()):
        minutes = f"{sum(recording.duration_s for recording in members) / 60:.1f}"
        cells = site, str(len(members)), str(_groups(members)), minutes, credit, licence
        rows.append([cell or "not stated" for cell in cells])
    return table(["Source", "Files", "Groups", "Minutes", "Credit", "Licence"], rows)


def learning_curves(history: Sequence[Progress]) -> bytes:
    """A PNG of the losses and the validation accuracy."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    loss, accuracy = figure.subplots(1, 2, sharex=True)
    examples = [point.examples for point in history]
    loss.plot(examples, [point.loss for point in history], ".-", label="training")
    loss.plot(examples, [point.validation_loss for point in history], ".-", label="validation")
    loss.set(xlabel="Examples seen", ylabel="Loss", ylim=(0, None))
    loss.legend(frameon=False)
    accuracy.plot(examples, [point.validation_accuracy for point in history], "C1.-")
    accuracy.set(xlabel="Examples seen", ylabel="Validation accuracy")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
