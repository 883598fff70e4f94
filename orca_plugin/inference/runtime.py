"""Starting onnxruntime on the right device, and never on another without saying so."""

import contextlib
import ctypes
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, Literal

from orca_integrations.errors import UsageError
from orca_plugin.extras import pip_command

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, on import
import onnxruntime

Device = Literal["auto", "cpu", "cuda"]
Session = Any

_CUDA = "CUDAExecutionProvider"
_CUDA_OPTIONS = {
    "use_tf32": "0",  # TF32's ten bits would bury the quiet bins of the spectrum
    "cudnn_conv_algo_search": "HEURISTIC",  # the default times every algorithm on each new shape
}
_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE

log = logging.getLogger(__name__)


class _UnusableError(Exception):
    """Why an NVIDIA card cannot be used, and the cure."""


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))  # a cluster job may use only some
    return os.cpu_count() or 1


def cpu_session(model: bytes) -> Session:
    return _session(model, "CPUExecutionProvider")


def gpu_session(model: bytes, device: Device, trial: Callable[[Session], None]) -> Session | None:
    """A session on the GPU that has passed `trial`, or None if the CPU is to be used."""
    if device not in ("auto", "cpu", "cuda"):
        raise UsageError(f"{device!r} is not a device. Give auto, cpu or cuda.")
    try:
        if device != "cpu" and has_nvidia_card():
            return _cuda_session(model, trial)
        if device == "cuda":
            raise _UnusableError("none was found. Check nvidia-smi, or give --device cpu.")
    except _UnusableError as cause:
        if device == "cuda":
            raise UsageError(f"Cannot use an NVIDIA GPU: {cause}") from cause
        log.warning("Using the CPU, not the NVIDIA GPU: %s", cause)
    return None


def cause_of(error: Exception) -> str:
    """The end of onnxruntime's message, on one line. Its start is mostly places in C++ source."""
    words = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    return words if len(words) <= 200 else f"...{words[-200:]}"


def has_nvidia_card() -> bool:
    """Asks the driver, because onnxruntime prints errors when asked for a card that is absent."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    status = driver.cuInit(0)
    if status not in (0, _NO_DEVICE):
        raise _UnusableError(f"its driver failed with CUDA error {status}. Reinstall the driver.")
    return bool(status == 0)


def _cuda_session(model: bytes, trial: Callable[[Session], None]) -> Session:
    install = pip_command("install", "onnxruntime-gpu[cuda,cudnn]")
    if _CUDA not in onnxruntime.get_available_providers():
        uninstall = pip_command("uninstall", "onnxruntime", "onnxruntime-gpu")
        raise _UnusableError(
            f"the CPU build of onnxruntime is in the way. Run: {uninstall} and then: {install}"
        )
    onnxruntime.set_default_logger_severity(4)
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints each library that is missing
            onnxruntime.preload_dlls()
        session = _session(model, (_CUDA, _CUDA_OPTIONS))
        if _CUDA in session.get_providers():
            trial(session)  # cuDNN is loaded only when the first convolution runs
            return session
        cause = "the CUDA libraries did not load"
    except Exception as error:  # onnxruntime's errors share no other base
        cause = f"CUDA did not start ({cause_of(error)})"
    raise _UnusableError(f"{cause}. Update the NVIDIA driver, and run: {install}")


def shrinking() -> object:
    """Options for a run after which the CPU's unused memory is freed."""
    options = onnxruntime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    return options


def _session(model: bytes, provider: object) -> Session:
    """It uses one thread, because callers run several blocks at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, [provider], enable_fallback=False)
