"""What a training run will do, and the trainer that does it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property

import torch

from orca_models.examples.call_types import CallTypeExamples
from orca_models.examples.contours import ContourExamples
from orca_models.examples.detector import DetectorExamples
from orca_models.examples.paper import PaperExamples
from orca_models.examples.protocol import Examples
from orca_models.network import Network
from orca_models.network.base import BaseNetwork
from orca_models.network.contour import ContourNetwork
from orca_models.recipe import Recipe
from orca_models.training.objectives import Classifying, Objective, Tracing
from orca_models.training.trainer import Trainer
from orca_plugin.labelled.class_counts import amounts
from orca_plugin.labelled.leakage import digests
from orca_plugin.labelled.recording import Dataset


@dataclass(frozen=True)
class Plan:
    """`start` is the model to adapt, if there is one. `withheld` classes end up as `other`."""

    recipe: Recipe
    classes: tuple[str, ...]
    training: Dataset
    validation: Dataset
    seed: int = 0
    start: Network | None = None
    provenance: dict[str, str] = field(default_factory=dict)
    withheld: Sequence[str] = ()
    notes: Sequence[str] = ()

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that would make an old checkpoint belong to another run."""

        # Checkpoints store this digest, so the name and fields of `Span` must not change.
        def listed(recordings: Dataset) -> list[object]:
            return [(r.path.name, r.channel, r.reviewed, repr(r.spans)) for r in recordings]

        recipe = asdict(self.recipe)
        if not self.recipe.look_alikes:  # the recipes in checkpoints of 0.1.0 have no such field
            del recipe["look_alikes"]
        parts = recipe, self.classes, self.seed
        text = json.dumps([*parts, listed(self.training), listed(self.validation)])
        digest = hashlib.sha256(text.encode())
        for tensor in self.start.state_dict().values() if self.start else ():
            digest.update(tensor.numpy().tobytes())
        return digest.hexdigest()

    @cached_property
    def audio_digest(self) -> str:
        """Changes with the recordings' content, which `fingerprint` does not cover."""
        digest = hashlib.sha256()
        for recording in (*self.training, *self.validation):
            with recording.path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()

    def carries_on(self, checkpoint: Mapping[str, object]) -> bool:
        """Whether a checkpoint is of this run. Those of release 0.1.0 have no digest of audio."""
        same_audio = checkpoint.get("audio", self.audio_digest) == self.audio_digest
        return checkpoint.get("run") == self.fingerprint and same_audio

    def trainer(self) -> Trainer:
        torch.manual_seed(self.seed)
        identity = {"run": self.fingerprint, "audio": self.audio_digest}
        objective: Objective
        if self.recipe.task == "contours":
            objective, validates = Tracing(ContourNetwork(self.recipe)), bool(self.validation)
        else:
            objective = Classifying(self._network(), self.start)
            validates = bool(amounts(self.validation, self.classes))
        network, earlier = objective.network, self.start.learnt_from if self.start else []
        network.provenance = self.provenance
        network.learnt_from = sorted(set(earlier).union(*map(digests, self.training)))
        examples = self._examples(self.training, network, augment=True)
        validation = self._examples(self.validation, network, augment=False) if validates else None
        return Trainer(objective, examples, validation, self.seed, identity)

    def _network(self) -> Network:
        rare: set[str] = set()
        if self.recipe.pooling == "time":
            rare = {span.call_type for recording in self.training for span in recording.spans}
            rare |= set(self.start.rare if self.start else ())
        network = Network(self.recipe, self.classes, sorted(rare - {"", *self.classes}))
        if self.start:
            network.copy_weights_from(self.start)
            network.encoder.requires_grad_(False).layer4.requires_grad_(True)
        return network

    def _examples(self, recordings: Dataset, network: BaseNetwork, augment: bool) -> Examples:
        if self.recipe.task == "contours":
            return ContourExamples(recordings, self.recipe)
        if self.recipe.pooling == "frames":
            return DetectorExamples(recordings, self.recipe, augment, synthetic=not self.start)
        if self.recipe.pooling == "time":
            outputs = network.classes + network.rare
            return CallTypeExamples(recordings, self.recipe, outputs, augment)
        return PaperExamples(recordings, self.recipe, self.classes, augment)
