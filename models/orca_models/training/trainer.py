"""The training loop, with validation and checkpoints."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.optim.swa_utils import update_bn

from orca_integrations.notes import counted
from orca_models import weights
from orca_models.examples.paper import PaperExamples
from orca_models.examples.protocol import Batch, Examples
from orca_models.network import Network
from orca_models.training.feeding import batches
from orca_models.training.objectives import Objective

# The papers' patience, in validations: before halving the learning rate, and before stopping.
_HALVE_AFTER, _STOP_AFTER = 4, 10
_VALIDATION_STEPS, _ADAPTING_VALIDATION_STEPS = 12, 4
_PLAIN_CLIPS, _PLAIN_BATCH = 128, 32


@dataclass(frozen=True)
class Progress:
    """One point of the learning curves. The validation figures are NaN where there is none.

    `skipped` steps overflowed, so they taught nothing and are no part of `loss`.
    """

    step: int
    examples: int
    cpu_minutes: float
    loss: float
    validation_loss: float
    validation_accuracy: float
    skipped: int = 0

    def __str__(self) -> str:
        line = f"step {self.step}: loss {self.loss:.3f}"
        if self.skipped:
            line += f" (skipped {counted(self.skipped, 'step')} that overflowed)"
        if math.isnan(self.validation_loss):
            return line
        return (
            f"{line}; validation {self.validation_loss:.3f}, {self.validation_accuracy:.1%} right"
        )


class Trainer:
    """Trains the objective's network in place."""

    def __init__(
        self,
        objective: Objective,
        examples: Examples,
        validation: Examples | None,
        seed: int,
        identity: Mapping[str, str],
    ) -> None:
        self.identity = identity  # stored in checkpoints, to tell this run from others
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.objective, network, teacher = objective, objective.network, objective.teacher
        self.network = network
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if teacher:
            teacher.to(self.device).eval()
        self.examples, self.seed, self.schedule = examples, seed, network.recipe.schedule
        self.optimiser = torch.optim.AdamW(
            [parameter for parameter in network.parameters() if parameter.requires_grad],
            self.schedule.learning_rate,
            self.schedule.betas,
            weight_decay=self.schedule.weight_decay,
            fused=True,
        )
        self.plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimiser, "max", 0.5, _HALVE_AFTER, 1e-3, "abs"
        )
        self.history: list[Progress] = []
        self.best = copy.deepcopy(network.state_dict())
        self._validation = []
        if validation:
            plateau = self.schedule.kind == "plateau"
            count = _ADAPTING_VALIDATION_STEPS if teacher else _VALIDATION_STEPS
            count = validation.epoch_steps if plateau else count
            self._validation = [validation.batch(step, 0) for step in range(count)]

    @property
    def step(self) -> int:
        return self.history[-1].step if self.history else 0

    @property
    def stopped_early(self) -> bool:
        return self.schedule.kind == "plateau" and self._since_best() >= _STOP_AFTER

    @property
    def is_finished(self) -> bool:
        return self.step >= self.schedule.steps or self.stopped_early

    @property
    def ending(self) -> str:
        if self.stopped_early:
            return "stopped when validation no longer improved"
        if self.step < self.schedule.steps:
            return "ran out of time before it converged"
        return "reached the end of its schedule"

    def run(
        self, checkpoint: Path, cpu_minutes: float, on_step: Callable[[int], object]
    ) -> Iterator[Progress]:
        """Trains to the schedule's end, or to the last checkpoint that fits in `cpu_minutes`."""
        torch.set_flush_denormal(True)  # faded sounds reach tiny values, which are slow
        steps = range(self.step, self.schedule.steps)
        supply = batches(self.examples, steps, self.seed, self.device)
        try:
            while not self.is_finished:
                rounds = len(self.history)
                if rounds and self.history[-1].cpu_minutes * (1 + 1 / rounds) > cpu_minutes:
                    break
                self._train_to_next_validation(supply, on_step)
                self._save(checkpoint)
                yield self.history[-1]
        finally:
            supply.close()
            torch.set_flush_denormal(False)
        self.network.load_state_dict(self.best)
        self.network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]

    def resume(self, stored: Mapping[str, Any]) -> None:
        self.network.load_state_dict(stored["state"])
        self.optimiser.load_state_dict(stored["optimiser"])
        self.plateau.load_state_dict(stored["plateau"])
        self.history = [Progress(**point) for point in stored["history"]]
        self.best = stored["best"]

    def _save(self, checkpoint: Path) -> None:
        weights.save(
            checkpoint,
            self.network,
            **self.identity,
            optimiser=self.optimiser.state_dict(),
            plateau=self.plateau.state_dict(),
            history=[asdict(point) for point in self.history],
            best=self.best,
        )

    def _train_to_next_validation(
        self, supply: Iterator[tuple[Batch, float]], on_step: Callable[[int], object]
    ) -> None:
        last = self.history[-1] if self.history else Progress(0, 0, 0, 0, 0, 0)
        began, seen, losses = time.process_time(), last.examples, []
        stop = min(last.step + self.examples.epoch_steps, self.schedule.steps)
        self.network.train(not self.objective.teacher)  # adapting keeps the batch statistics
        for step in range(last.step, stop):
            batch, elsewhere_s = next(supply)
            began -= elsewhere_s
            if (loss := self._learn(step, batch)) is not None:
                losses.append(loss)
                seen += len(batch[0])
            on_step(step + 1)
        self._settle_statistics()
        loss, accuracy = self._validate()
        minutes = last.cpu_minutes + (time.process_time() - began) / 60
        mean = sum(losses) / len(losses) if losses else math.nan
        skipped = stop - last.step - len(losses)
        self.history.append(Progress(stop, seen, minutes, mean, loss, accuracy, skipped))
        if self.schedule.kind == "plateau":
            self.plateau.step(accuracy)
        if self.schedule.kind == "cosine" or self._since_best() == 0:
            self.best = copy.deepcopy(self.network.state_dict())

    def _since_best(self) -> int:
        accuracies = [point.validation_accuracy for point in self.history]
        if not accuracies or not self._validation:
            return 0
        return len(accuracies) - 1 - accuracies.index(max(accuracies))

    def _learn(self, step: int, batch: Batch) -> float | None:
        """Takes one step and returns its loss, or None if it overflowed and was not taken."""
        if self.schedule.kind == "cosine":
            done = (step + 0.5) / self.schedule.steps
            share = min(done / 0.04, (1 + math.cos(math.pi * done)) / 2)
            self.optimiser.param_groups[0]["lr"] = self.schedule.learning_rate * share
        power, *targets = (tensor.to(self.device) for tensor in batch)
        levels = self._levels(power)
        if not levels.sum().isfinite():  # once in a long while, extremes of mixing overflow
            return None
        loss = self.objective.loss(step, levels, targets)
        if not loss.isfinite():
            return None
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimiser.step()
        return loss.item()

    def _settle_statistics(self) -> None:
        """The statistics of a few small, augmented batches do not fit clips as recorded."""
        network, examples, adapts = self.network, self.examples, self.objective.teacher
        if isinstance(examples, PaperExamples) and isinstance(network, Network) and not adapts:
            powers = torch.split(examples.plain(_PLAIN_CLIPS), _PLAIN_BATCH)
            update_bn(map(self._levels, powers), network.encoder)

    @torch.no_grad()
    def _validate(self) -> tuple[float, float]:
        self.network.eval()
        losses, right = [], []
        for power, targets, *_ in self._validation:
            loss, answers = self.objective.judged(self._levels(power), targets.to(self.device))
            losses.append(loss)
            right.append(answers)
        if not losses:
            return math.nan, math.nan
        return torch.stack(losses).mean().item(), torch.cat(right).float().mean().item()

    def _levels(self, power: Tensor) -> Tensor:
        levels: Tensor = self.network.front_end.levels(power.to(self.device))[0]
        return levels.contiguous(memory_format=torch.channels_last)
