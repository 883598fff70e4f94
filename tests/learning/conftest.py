import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import orca_plugin
from orca_plugin.audio import synthetic

RATE = 24_000
EVERY_S = 5


def ping(rng):
    time = np.arange(int(rng.uniform(0.5, 0.7) * RATE)) / RATE
    return synthetic.faded(np.sin(2 * np.pi * rng.uniform(3400, 3500) * time), RATE // 50)


def write_sounds(path, kinds, seed):
    """A sonar's ping for each p in `kinds`, and a call for each c."""
    rng = np.random.default_rng(seed)
    track = rng.normal(0, 0.005, EVERY_S * RATE * len(kinds))
    for index, kind in enumerate(kinds):
        sound = ping(rng) if kind == "p" else synthetic.pulsed_call(rng, RATE)
        track[(EVERY_S * index + 2) * RATE :][: len(sound)] += 0.3 * sound
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, track, RATE)


@pytest.fixture(scope="session")
def sounds():
    return write_sounds


@pytest.fixture(scope="session")
def survey(tmp_path_factory, loudness_model):
    """Pings, calls, and then both, as found by a user's detector that takes any loud sound."""
    folder = tmp_path_factory.mktemp("survey")
    for hour, kinds in enumerate(["p" * 12, "c" * 6, "pcpc"]):
        write_sounds(folder / f"rec/site_20230715T0{hour}0000Z.wav", kinds, hour)
    orca_plugin.Detector(model=loudness_model, call_model=None).run(folder / "rec", folder / "out")
    return folder


@pytest.fixture
def unreviewed(survey, cli):
    """A copy of the survey's results in `out`. Its audio is shared, and must not be changed."""
    shutil.copytree(survey / "out", "out")
    return orca_plugin.read_results("out")


@pytest.fixture
def reviewed(unreviewed):
    """The pings of the first recording are rejected, and the calls of the second accepted."""
    orca_plugin.decide("out", unreviewed[0].events, "rejected")
    orca_plugin.decide("out", unreviewed[1].events, "accepted")
    return unreviewed


@pytest.fixture
def doubts():
    """For each event of the folder's last recording, d if it is doubted and else a dot."""
    return lambda: "".join(".d"[bool(e.doubt)] for e in orca_plugin.read_results("out")[-1].events)


@pytest.fixture
def run(cli, survey, loudness_model):
    """Detects in the survey's audio again, with these other arguments."""

    def detect(*arguments, audio=survey / "rec"):
        own = "--model", loudness_model, "--call-model", "none"
        return cli("detect", audio, "--out", "out", *own, *arguments)

    return detect
