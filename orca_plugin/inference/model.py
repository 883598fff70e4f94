"""A model file, loaded and ready to run."""

import hashlib
import os

from orca_integrations.errors import InputError, UsageError
from orca_plugin.audio.reading import Floats
from orca_plugin.inference import bundled, metadata
from orca_plugin.inference.metadata import Metadata
from orca_plugin.inference.runtime import Device, open_session

MAX_BYTES = 1_000_000_000


class Model:
    def __init__(self, model: str | os.PathLike[str], device: Device = "auto") -> None:
        path = bundled.model_path(model, ".onnx")
        self.name = str(model) if model in bundled.NAMES else path.name
        if not path.is_file():
            raise InputError(f"{path}: no such model. Give {', '.join(bundled.NAMES)} or a file.")
        remedy = "Give an .onnx file that `orca-plugin train` or `orca-plugin export` wrote."
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: over the limit of 1 GB for a model. {remedy}")
        content = path.read_bytes()
        self.sha256 = hashlib.sha256(content).hexdigest()
        try:
            self._session, self.device = open_session(content, device)
        except UsageError:
            raise
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(f"{path}: not an ONNX model. {remedy}") from error
        try:
            text = self._session.get_modelmeta().custom_metadata_map[metadata.KEY]
            self.metadata = Metadata.from_json(text)
        except (KeyError, TypeError) as error:
            raise InputError(f"{path}: not an orca-plugin model. {remedy}") from error
        except ValueError as error:
            raise InputError(f"{path}: cannot read its metadata: {error}. {remedy}") from error

    @property
    def learnt_from(self) -> list[str]:
        """Digests of the audio that it was trained on, if its file records them."""
        properties: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        return properties.get(metadata.LEARNT_FROM_KEY, "").split()

    def run(self, waveforms: Floats) -> tuple[Floats, Floats]:
        """Scores and spectrograms for [batch, samples]. Several threads may call it at once."""
        scores, spectrogram = self._session.run(["scores", "spectrogram"], {"waveform": waveforms})
        return scores, spectrogram
