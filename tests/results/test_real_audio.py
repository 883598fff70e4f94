"""A review of real recordings holds at every threshold, and for another detector."""

import random
from pathlib import Path

import pytest

from orca_plugin import Detector, decide
from orca_plugin.results.verdicts import coincide, span_of

OTHER_DETECTOR = Path(__file__).parents[1] / "released/0.1.0/model/detector.onnx"


@pytest.fixture(scope="module")
def audio(shared):
    train = shared / "corpus" / "train"
    return [
        *sorted(train.glob("orcasound_2025/*_202509*.flac")),
        shared / "recordings/SW07_3.4.mp3",
    ]


def test_every_decision_holds(audio, loudness_model, tmp_path):
    def run(**settings):
        return Detector(device="cpu", call_model=None, **settings).run(audio, tmp_path)

    rng, review = random.Random(0), {"accepted": [], "rejected": []}
    for call in (call for analysis in run() for call in analysis.calls):
        review[rng.choice(list(review))].append(call)
    for word, calls in review.items():
        assert len(calls) > 10
        decide(tmp_path, calls, word)

    others = {"model": loudness_model}, {"window_s": 2.0}, {"model": OTHER_DETECTOR}
    for settings in (*({"threshold": t / 10} for t in range(3, 10)), *others):
        found = {str(a.recording.path): a.calls for a in run(**settings)}
        for call in review["accepted"]:
            assert (span_of(call), "accepted") in [
                (span_of(e), e.decision) for e in found[call.file]
            ]
        for call in review["rejected"]:
            assert not any(coincide(span_of(e), span_of(call)) for e in found[call.file])
