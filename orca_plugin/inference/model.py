"""A model file, loaded and ready to run."""

import hashlib
import os
from typing import NamedTuple

import numpy as np

from orca_integrations.errors import InputError, UsageError
from orca_plugin.audio.reading import Floats
from orca_plugin.inference import bundled, metadata, runtime
from orca_plugin.inference.doubt import LookAlikes
from orca_plugin.inference.metadata import Metadata
from orca_plugin.inference.runtime import Device, Session

MAX_BYTES = 1_000_000_000

_REMEDY = "Give an .onnx file that `orca-plugin train` or `orca-plugin export` wrote."
_TRIAL_S, _CONTOURS_TRIAL_S = 3, 0.6
# The width of each optional output, where it is absent.
_OPTIONAL = {"look_alikes": len(LookAlikes._fields), "features": 0, "rates": 0, "all_scores": 0}


class Outputs(NamedTuple):
    """See `Metadata`. For a graph that lacks them, `look_alikes` are 0 and the rest are empty."""

    scores: Floats
    spectrogram: Floats
    look_alikes: Floats
    features: Floats
    rates: Floats
    all_scores: Floats


class Model:
    """It is tried once when it is loaded, so that a wrong file fails before any recording does."""

    def __init__(self, model: str | os.PathLike[str], device: Device = "auto") -> None:
        path = bundled.model_path(model, ".onnx")
        self.name = str(model) if model in bundled.ALL_NAMES else path.name
        if not path.is_file():
            names = ", ".join(bundled.NAMES)
            raise InputError(f"{path}: no such model. Give {names} or a file.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: over the limit of 1 GB for a model. {_REMEDY}")
        content = path.read_bytes()
        self.sha256 = hashlib.sha256(content).hexdigest()
        try:
            self._session = runtime.cpu_session(content)
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(f"{path}: not an ONNX model. {_REMEDY}") from error
        try:
            text = self._session.get_modelmeta().custom_metadata_map[metadata.KEY]
            self.metadata = Metadata.from_json(text)
        except (KeyError, TypeError) as error:
            raise InputError(f"{path}: not an orca-plugin model. {_REMEDY}") from error
        except ValueError as error:
            raise InputError(f"{path}: cannot read its metadata: {error}. {_REMEDY}") from error
        self.optional = [o.name for o in self._session.get_outputs() if o.name in _OPTIONAL]
        try:
            self._try_out(self._session)
        except ValueError as error:
            raise InputError(f"{path}: does not fit its metadata: {error}. {_REMEDY}") from error
        on_gpu = runtime.gpu_session(content, device, self._try_out)
        self._session = on_gpu or self._session
        self.device: Device = "cuda" if on_gpu else "cpu"

    @property
    def learnt_from(self) -> list[str]:
        """Digests of the audio that it was trained on, if its file records them."""
        return self.stored(metadata.LEARNT_FROM_KEY).split()

    def stored(self, key: str) -> str:
        """The text that its file holds under a key, if there is any."""
        properties: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        return properties.get(key, "")

    def run(self, waveforms: Floats) -> Outputs:
        """The outputs for [batch, samples]. Several threads may call it at once."""
        try:
            return self._outputs(self._session, waveforms)
        except ValueError as error:
            raise InputError(f"the model {self.name} failed: {error}.") from error

    def release(self) -> None:
        """Gives the memory that onnxruntime has kept from earlier runs back to the system."""
        self._try_out(self._session, runtime.shrinking())

    def _try_out(self, session: Session, options: object = None) -> None:
        """Raises ValueError unless the graph takes and gives what the metadata says."""
        described = self.metadata
        hop, shortest = described.hop, described.shortest_input
        if described.scores_frames:
            seconds = _CONTOURS_TRIAL_S if described.task == "contours" else _TRIAL_S
            steps = max(shortest, int(seconds * described.sample_rate)) // hop + 1
            lengths = [steps * hop]
        else:  # the last window of a recording is short
            steps, lengths = 1, [shortest, max(shortest, described.window)]
        batch = 2 if described.task == "call-types" else 1
        for length in lengths:
            sweep = (0.1 * np.sin(np.arange(length) ** 2 / length)).astype(np.float32)
            outputs = self._outputs(session, np.tile(sweep, (batch, 1)), options)
            scores, spectrogram, look_alikes, features, rates, _ = outputs
            shapes = np.shape(scores), np.shape(spectrogram)
            columns = steps * max(1, sum(shapes[1][1:2]) // steps)  # as many for each step
            wanted = (
                (batch, steps, len(described.classes)),
                (batch, columns, len(described.band_hz)),
            )
            if shapes != wanted:
                raise ValueError(f"its scores and spectrogram have shapes {shapes}, not {wanted}")
            if np.shape(look_alikes) != (shape := (batch, steps, _OPTIONAL["look_alikes"])):
                raise ValueError(f"its look_alikes have shape {np.shape(look_alikes)}, not {shape}")
            if np.shape(features)[:-1] != (batch, steps):
                raise ValueError("its features are not shaped [batch, steps, features]")
            if "rates" in self.optional and np.shape(rates)[:-1] != wanted[0]:
                raise ValueError("its rates are not shaped [batch, steps, classes, rates]")
            self.rates = np.shape(rates)[-1]  # how many a contour model chooses among
            for name, values in {"scores": scores, "look_alikes": look_alikes}.items():
                if not ((values >= 0) & (values <= 1.001)).all():
                    raise ValueError(f"its {name} are not probabilities")

    def _outputs(self, session: Session, waveforms: Floats, options: object = None) -> Outputs:
        names = ["scores", "spectrogram", *self.optional]
        try:
            values = session.run(names, {"waveform": waveforms}, options)
        except Exception as error:
            raise ValueError(runtime.cause_of(error)) from error
        steps = np.shape(values[0])[:2]
        absent = {name: np.zeros((*steps, width), np.float32) for name, width in _OPTIONAL.items()}
        return Outputs(**absent | dict(zip(names, values, strict=True)))


def misplaced(model: Model) -> UsageError:
    """The error for a model that was given with another task's option."""
    what, option = {
        "detector": ("is a detector", "--model"),
        "call-types": ("names call types", "--call-model"),
        "contours": ("traces contours", "--contour-model"),
    }[model.metadata.task]
    return UsageError(f"{model.name} {what}. Give it as {option}.")
