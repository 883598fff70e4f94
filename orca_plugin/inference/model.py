"""A model file, loaded and ready to run."""

import hashlib
import os

import numpy as np

from orca_integrations.errors import InputError
from orca_plugin.audio.reading import Floats
from orca_plugin.inference import bundled, metadata, runtime
from orca_plugin.inference.metadata import Metadata
from orca_plugin.inference.runtime import Device, Session

MAX_BYTES = 1_000_000_000

_REMEDY = "Give an .onnx file that `orca-plugin train` or `orca-plugin export` wrote."
_TRIAL_S = 3


class Model:
    """It is tried once when it is loaded, so that a wrong file fails before any recording does."""

    def __init__(self, model: str | os.PathLike[str], device: Device = "auto") -> None:
        path = bundled.model_path(model, ".onnx")
        self.name = str(model) if model in bundled.NAMES else path.name
        if not path.is_file():
            raise InputError(f"{path}: no such model. Give {', '.join(bundled.NAMES)} or a file.")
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
        properties: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        return properties.get(metadata.LEARNT_FROM_KEY, "").split()

    def run(self, waveforms: Floats) -> tuple[Floats, Floats]:
        """Scores and spectrograms for [batch, samples]. Several threads may call it at once."""
        try:
            return _outputs(self._session, waveforms)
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
            steps = max(shortest, _TRIAL_S * described.sample_rate) // hop + 1
            lengths = [steps * hop]
        else:  # the last window of a recording is short
            steps, lengths = 1, [shortest, max(shortest, described.window)]
        batch = 1 if described.task == "detector" else 2
        for length in lengths:
            sweep = (0.1 * np.sin(np.arange(length) ** 2 / length)).astype(np.float32)
            scores, spectrogram = _outputs(session, np.tile(sweep, (batch, 1)), options)
            shapes = np.shape(scores), np.shape(spectrogram)
            columns = steps * max(1, sum(shapes[1][1:2]) // steps)  # as many for each step
            wanted = (
                (batch, steps, len(described.classes)),
                (batch, columns, len(described.band_hz)),
            )
            if shapes != wanted:
                raise ValueError(f"its scores and spectrogram have shapes {shapes}, not {wanted}")
            if not ((scores >= 0) & (scores <= 1.001)).all():
                raise ValueError("its scores are not probabilities")


def _outputs(session: Session, waveforms: Floats, options: object = None) -> tuple[Floats, Floats]:
    try:
        scores, spectrogram = session.run(
            ["scores", "spectrogram"], {"waveform": waveforms}, options
        )
    except Exception as error:
        raise ValueError(runtime.cause_of(error)) from error
    return scores, spectrogram
