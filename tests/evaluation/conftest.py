import csv
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from orca_plugin.audio.synthetic import pulsed_call
from orca_plugin.cli import main


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def record(here):
    """Writes hiss, with a made-up call at each of `calls` on the last channel."""
    rng = np.random.default_rng(0)

    def record(name, seconds=10.0, calls=(), channels=1, rate=8000):
        samples = rng.normal(0, 0.01, (int(seconds * rate), channels))
        for start in calls:
            call = pulsed_call(rng, rate)
            samples[int(start * rate) :][: len(call), -1] += 0.2 * call
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(here / name, samples, rate)
        return here / name

    return record


@pytest.fixture
def write(here):
    def write(name, *lines):
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        (here / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return Path(name)

    return write


@pytest.fixture
def raven(write):
    """Writes a selection table from (start, end, label) or (start, end, label, channel)."""

    def raven(name, *rows):
        header = "Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)"
        lines = [
            f"{number}|Spectrogram 1|{channel[0] if channel else 1}|{start}|{end}|500|4000|{label}"
            for number, (start, end, label, *channel) in enumerate(rows, 1)
        ]
        return write(name, *(line.replace("|", "\t") for line in [f"{header}|Annotation", *lines]))

    return raven


@pytest.fixture
def run(here):
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def measured(run):
    """Runs `evaluate`, and gives the part and the whole of each figure of all the audio."""

    def measured(*arguments):
        run("evaluate", *arguments, "--out", "measured", "--force")
        with Path("measured/figures.csv").open(encoding="utf-8", newline="") as file:
            own = [row for row in csv.DictReader(file) if not row["site"]]
        return {r["measure"]: (float(r["part"] or "nan"), float(r["whole"] or "nan")) for r in own}

    with pytest.MonkeyPatch.context() as patch:
        for plot in ("curves", "confusion", "error_spectrograms"):  # they take most of the time
            patch.setattr(f"orca_plugin.evaluation.plots.{plot}", lambda _: None)
        yield measured


@pytest.fixture
def survey(record, raven):
    """Two sites with two days each. Every recording has five calls."""
    starts = [2, 6, 10, 14, 18]
    for day, site in enumerate(["east", "east", "west", "west"], 1):
        name = f"survey/{site}/2024050{day}_120000"
        record(f"{name}.wav", 24, starts, rate=24_000)
        raven(f"{name}.Table.1.selections.txt", *((s, s + 1.5, "orca") for s in starts))
    return "survey"
