"""What an operator must type into PAMGuard's dialog, which the `.pk` file cannot set."""

from orca_exporters.pamguard import plain
from orca_exporters.segments import Segmenting
from orca_integrations.errors import UsageError

USUAL_RATES = (44_100, 48_000, 96_000, 192_000)
MAX_MERGE = 5


def instructions(settings: Segmenting, sample_rate: int | None) -> str:
    model = settings.model
    if sample_rate and sample_rate < model.lowest_sample_rate:
        raise UsageError(
            f"This model needs audio of at least {model.lowest_sample_rate} Hz, and --sample-rate "
            f"is {sample_rate}. Give the rate in Hz, as in 48000."
        )
    rates = [sample_rate] if sample_rate else USUAL_RATES

    def samples(ms: float) -> str:
        return "".join(f"{round(ms * rate / 1000):<9}" for rate in rates)

    names, ticked = list(enumerate(map(plain, model.classes))), set(settings.reported)
    rows = {
        "For audio at (Hz)": samples(1000),
        "Window length": samples(settings.window_ms),
        "Hop length": samples(settings.hop_ms),
        "Max. re-merge": str(MAX_MERGE),
        "Min. prediction": f"{settings.threshold:g}",
        "Tick": ", ".join(name for index, name in names if index in ticked),
        "Untick": ", ".join(name for index, name in names if index not in ticked),
    }
    lines = ["In PAMGuard's Deep Learning Classifier, choose this file and then set:"]
    lines += [f"  {name:<19}{value}".rstrip() for name, value in rows.items() if value]
    if not sample_rate:
        lines.append("Lengths are in samples. For audio at another rate, give --sample-rate.")
    elif sample_rate < 2 * model.band_hz[-1]:
        band = f"{sample_rate / 2000:g} to {model.band_hz[-1] / 1000:.0f} kHz"
        lines.append(f"This audio lacks {band} of the model's band, so calls may be missed.")
    return "\n".join(lines)
