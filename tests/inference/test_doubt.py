"""Doubting events, with models that take the level of each step for what sounds there."""

import io
import shutil
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from orca_plugin import Detector, Event, InputError, Listener, UsageError, engine, read_results
from orca_plugin.audio.reading import AudioArray
from orca_plugin.evaluation.predictions import run_model
from orca_plugin.inference import bundled, examiner, metadata, scoring
from orca_plugin.inference.doubt import Evidence, LookAlikes, MinuteBefore, Opinion, doubt_of
from orca_plugin.inference.minute_before import steps_before
from orca_plugin.inference.postprocessing import PostProcessing
from orca_plugin.inference.scoring import Grid, Scores
from orca_plugin.labelled.recording import AnnotatedRecording
from orca_plugin.live.streaming import StreamingDetector
from orca_plugin.results.scores import ScorePacks

RATE, HOP, STEP_S = 8000, 1280, 0.16
QUIET, CALL, FAINT, SONG, FOOLING_SONG, FOOLING_SONAR, FOOLING_NOISE = range(7)
HUMPBACK, MACHINE = "probably humpback song", "probably a machine"

# For each level: the probabilities of a killer whale, a humpback, another animal and a machine.
DETECTOR = [[0, 0, 0, 0], [1, 0, 0, 0], [0.7, 0, 0, 0], [0, 1, 0, 0], *[[0.7, 0, 0, 0]] * 3]
SECOND = [*DETECTOR[:2], [1, 0, 0, 0], DETECTOR[3], [0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
GRAPH = """<ir_version: 8, opset_import: ["": 17]> levels (float[B, N] waveform) => ({outputs})
    <int64[3] by_step = {{0, -1, {hop}}}, float ten = {{10}}, float[7, 2] calls = {{{calls}}},
     float[7, {kinds}] others = {{{others}}}, float[7, 7] each = {{{each}}}> {{
        steps = Reshape(waveform, by_step)
        mean = ReduceMean<axes = [2], keepdims = 0>(steps)
        tenths = Mul(mean, ten)
        whole = Round(tenths)
        level = Cast<to = 7>(whole)
        scores = Gather(calls, level)
        spectrogram = Gather(calls, level)
        look_alikes = Gather(others, level)
        features = Gather(each, level)
    }}"""


@pytest.fixture
def model(detector, tmp_path):
    """Writes a model that looks up each step's level in a table. Its features are that level."""
    onnx = pytest.importorskip("onnx")

    def write(name, table, optional=("look_alikes", "features"), hop=HOP, **changes):
        table, names = np.array(table, float), ("scores", "spectrogram", *optional)
        calls = np.column_stack([1 - table[:, 0], table[:, 0]])
        arrays = {"calls": calls, "others": table[:, 1:], "each": np.eye(7)}
        graph = onnx.parser.parse_model(
            GRAPH.format(
                outputs=", ".join(f"float[B, T, {name.upper()}] {name}" for name in names),
                hop=hop,
                kinds=table.shape[1] - 1,
                **{key: ", ".join(map(str, array.flat)) for key, array in arrays.items()},
            )
        )
        lengths = {"window": hop, "hop": hop, "shortest_input": hop, "sample_rate": RATE}
        lengths |= dict.fromkeys(["context_before", "context_after", "padding"], 0)
        described = replace(
            detector.engine.model.metadata,
            band_hz=(500, 3000),
            smoothing=PostProcessing(),
            **lengths | changes,
        )
        onnx.helper.set_model_props(graph, {metadata.KEY: described.to_json()})
        onnx.save(graph, path := tmp_path / f"{name}.onnx")
        return path

    return write


@pytest.fixture(autouse=True)
def bundle(model, tmp_path, monkeypatch):
    """Makes these models the bundled ones. They differ, which shows where evidence came from."""
    for name in ("call-types", "contours"):
        shutil.copy(bundled.model_path(name, ".onnx"), tmp_path)
    model("detector", DETECTOR, ["look_alikes"], context_after=10 * HOP)
    second, opinion = model("second", SECOND), examiner.SecondOpinion
    monkeypatch.setattr(bundled, "FOLDER", tmp_path)
    monkeypatch.setattr(
        examiner, "SecondOpinion", lambda name: opinion(second if name == "detector" else name)
    )


def scene(*parts):
    """A sound from pairs of a level and its number of steps."""
    levels = np.repeat([level for level, _ in parts], [steps * HOP for _, steps in parts])
    return (levels / 10 + np.random.default_rng(0).normal(0, 0.002, len(levels))).astype("f4")


def apart(*levels):
    return scene((QUIET, 5), *(part for level in levels for part in [(level, 5), (QUIET, 12)]))


def findings(samples, **options):
    own, audio = (
        Detector(device="cpu", call_model=None, **options).engine,
        AudioArray(samples, RATE),
    )
    scores = own.score(audio)
    return own.examine(audio, scores, own.find(audio, scores))


def doubts(samples, **options):
    return [finding.event.doubt for finding in findings(samples, **options)]


def test_each_look_alike_is_named_and_a_call_is_not_doubted():
    samples = apart(FOOLING_NOISE, FOOLING_SONG, FOOLING_SONAR, CALL)
    noise, *others = doubts(samples)
    assert others == [HUMPBACK, MACHINE, ""]
    assert noise not in others
    assert (
        doubts(samples, second_opinion="none") == doubts(samples, second_opinion=None) == [""] * 4
    )


def test_the_evidence_is_of_the_event_and_of_the_minute_before_it():
    before = [(CALL, 25), (QUIET, 100), (SONG, 75), (QUIET, 100), (CALL, 15), (QUIET, 125)]
    samples = scene(*before, (FAINT, 3), (FOOLING_SONAR, 1), (SONG, 9))
    first, second, third = findings(samples)
    assert first.evidence.before == MinuteBefore(0)
    assert second.evidence.before == MinuteBefore(48, 25 / 300, 0, LookAlikes(humpback=75 / 300))
    assert third.evidence == Evidence(
        0.7,
        Opinion(1, LookAlikes(machine=0.25)),
        MinuteBefore(60, 15 / 375, 0, LookAlikes(humpback=75 / 375)),
    )
    assert np.flatnonzero(third.features).tolist() == [FAINT, FOOLING_SONAR]


def test_a_faint_call_is_doubted_after_confusing_song_but_not_after_plain_song_or_calls(model):
    # The song now scores 0.2, and so makes no event. A faint call scores 0.7 with both models.
    half_like = model("half", [*DETECTOR[:SONG], [0.2, 1, 0, 0], *DETECTOR[SONG + 1 :]])
    plain = model("plain", DETECTOR)

    def doubt(detector, *before, last=FAINT):
        samples = scene(*before, (QUIET, 300), (last, 5))
        return doubts(samples, model=detector, second_opinion=detector)[-1]

    assert doubt(half_like, (SONG, 20)) == HUMPBACK
    assert doubt(half_like, (SONG, 20), last=CALL) == ""
    assert doubt(half_like, (SONG, 20), (CALL, 50)) == ""
    assert doubt(half_like, (SONG, 20), (QUIET, 80)) == ""  # over a minute ago
    assert doubt(plain, (SONG, 20)) == ""


def test_each_channel_has_its_own_minute_and_silence_is_no_part_of_it():
    samples = np.column_stack([scene((SONG, 50), (CALL, 5)), scene((QUIET, 50), (FAINT, 5))])
    samples[: 25 * HOP, 1] = 0
    minutes = [finding.evidence.before for finding in findings(samples)]
    assert minutes == [MinuteBefore(8, 0, 0, LookAlikes(humpback=1)), MinuteBefore(4)]


@pytest.mark.parametrize(
    ("pauses", "first_s"),
    [
        ((), 40),
        (((80, 3600),), 80),
        (((80, 8),), 48),
        (((60, 99), (90, 115)), 60),
        (((101, 9),), 40),
    ],
)
def test_the_minute_before_goes_by_the_clock_across_pauses(pauses, first_s):
    grid = Grid(10, 2000, 10, 10)
    assert steps_before(Event(100, 101), grid, pauses) == slice(first_s, 100)


def test_a_long_event_is_heard_at_its_start_middle_and_end_only():
    parts = [(CALL, 40), (FOOLING_NOISE, 40), (FAINT, 40), (FOOLING_NOISE, 40), (FOOLING_SONG, 40)]
    (finding,) = findings(scene(*parts))
    assert np.flatnonzero(finding.features).tolist() == [CALL, FAINT, FOOLING_SONG]


def test_features_need_only_the_events_and_naming_reads_no_more_audio(monkeypatch):
    own, audio = Detector(device="cpu").engine, AudioArray(apart(CALL, FOOLING_SONG), RATE)
    events = own.find(audio, scores := own.score(audio))
    features = [finding.features for finding in own.examine(audio, scores, events)]
    assert np.array_equal(own.features(audio, events), features)

    monkeypatch.undo()  # the real models, which share a sample rate
    own, reads, read = Detector(device="cpu").engine, [], audio.read
    scores = own.score(audio)
    audio.read = lambda *span: reads.append(span) or read(*span)
    assert all(finding.event.call_type for finding in own.examine(audio, scores, events))
    assert len(reads) == len(events)


def test_a_users_detector_borrows_the_minute_before_and_needs_a_look_alike_to_be_doubted(model):
    samples = np.concatenate([scene((SONG, 400)), apart(FOOLING_NOISE, FOOLING_SONG)])
    mine = model("mine", DETECTOR, optional=())
    for ours, theirs in zip(findings(samples), findings(samples, model=mine), strict=True):
        assert theirs.evidence == replace(ours.evidence, own_detector=True)
    assert doubts(apart(FOOLING_NOISE, FOOLING_SONG), model=mine) == ["", HUMPBACK]
    assert all(doubts(apart(FOOLING_NOISE), model=mine, second_opinion=model("too", SECOND, ())))


def test_only_killer_whales_are_doubted(model, detect, record):
    humpbacks = model("humpbacks", DETECTOR, classes=("noise", "humpback"))
    (finding,) = findings(apart(FOOLING_SONG), model=humpbacks)
    assert (finding.event.doubt, finding.evidence, finding.features.any()) == ("", None, True)
    said = detect(record("a.wav", apart(FOOLING_SONG), RATE), "--model", humpbacks)
    assert "labelled 'humpback' are never doubted" in said
    for name in ("orca", "S01"):
        types = model(name, DETECTOR, classes=("noise", name))
        assert doubts(apart(FOOLING_SONG), model=types) == [HUMPBACK]


def test_evaluate_counts_no_doubted_event_at_any_threshold(record):
    path = record("a.wav", apart(CALL, FOOLING_SONG, FAINT, FOOLING_NOISE), RATE)
    for threshold in (0.5, 0.9):
        settings = engine.Settings(call_model=None, threshold=threshold)
        prediction = run_model(engine.Engine(settings), AnnotatedRecording(path, 12, "a", ()))
        assert [len(prediction.sweep[t]) for t in (0.1, 0.5, 0.9)] == [2, 2, 1]


def test_wrong_models_are_refused(model, loudness_model):
    for wrong in ("call-types", loudness_model, model("a", SECOND, classes=("noise", "bat"))):
        with pytest.raises(UsageError, match="cannot be a second opinion"):
            Detector(second_opinion=wrong, device="cpu")
    with pytest.raises(InputError, match="look_alikes have shape"):
        Detector(second_opinion=model("a", np.array(SECOND)[:, :3]), device="cpu")
    with pytest.raises(InputError, match="look_alikes are not probabilities"):
        Detector(model=model("a", np.array(SECOND) - [0, 0, 0, 1]), device="cpu")


@pytest.mark.parametrize("own", [None, {"optional": ()}, {"optional": (), "hop": 1000}])
def test_evidence_is_the_same_live_and_for_any_blocks_and_workers(model, monkeypatch, own):
    monkeypatch.setattr(engine, "doubt_of", lambda evidence: repr(astuple(evidence)))
    rng = np.random.default_rng(0)
    parts = [
        [(rng.integers(1, 7), rng.integers(2, 60)), (QUIET, rng.integers(2, 9))] for _ in range(50)
    ]
    samples = scene(*(part for pair in parts for part in pair))
    samples = np.column_stack([samples, np.roll(samples, 77 * HOP)])
    options = {"contour_model": None} | ({"model": model("mine", DETECTOR, **own)} if own else {})
    whole = [finding.event for finding in findings(samples, workers=1, **options)]
    assert len({event.doubt for event in whole}) > 40

    monkeypatch.setattr(scoring, "_LONGEST_BLOCK_S", 7)
    assert [finding.event for finding in findings(samples, workers=3, **options)] == whole

    stream = StreamingDetector(Detector(device="cpu", call_model=None, **options).engine, RATE, 2)
    cuts = np.cumsum(rng.choice([400, 5000, 30_000], 400))
    blocks = np.split(samples, cuts[cuts < len(samples)])
    found = [finding for block in blocks for finding in stream.add(block)] + stream.finish()
    live = [finding.event for finding in found]
    live.sort(key=lambda event: (event.start_s, event.channel))
    assert stream.origin_s > 100
    assert [event.doubt for event in live] == [event.doubt for event in whole]


def test_a_doubted_event_is_logged_live_and_rings_no_alarm(rows, tmp_path):
    stream, events, alarms = io.BytesIO(), [], []
    soundfile.write(stream, apart(*[FOOLING_SONG] * 3, CALL), RATE, format="WAV")
    stream.seek(0)
    listener = Listener(
        stream, tmp_path, alarm=(2, 60), start_time="2023-07-15T08:30Z", device="cpu"
    )
    listener.run(events.append, alarms.append)
    logged = [row["doubt"] for row in rows(listener.folder / "detections.csv")]
    assert logged == [event.doubt for event in events] == [*[HUMPBACK] * 3, ""]
    assert not alarms
    messages = (listener.folder / "messages.log").read_text()
    assert "with 1 call in 11.7 s, and 3 doubted events" in messages


def test_new_settings_give_new_doubts_without_scoring_again(
    detect, record, rows, tables, scored, model, monkeypatch
):
    samples = np.concatenate([scene((SONG, 30)), apart(CALL, FOOLING_SONG, FOOLING_SONAR)])
    path = record("a.wav", samples, RATE)
    said = detect(path)
    assert "Found 1 call in" in said
    assert f"Doubted 2 more events: 1 {HUMPBACK}, 1 {MACHINE}" in said
    first = tables()
    assert "Found 3 calls" in detect(path, "--second-opinion", "none")
    assert "Found 3 calls" in detect(
        path, "--second-opinion", model("lenient", DETECTOR[:1] + [DETECTOR[1]] * 6)
    )
    detect(path)
    assert tables() == first

    monkeypatch.setattr(examiner, "DOUBT_VERSION", 0)
    monkeypatch.setattr(engine, "doubt_of", lambda e: f"{e.before.look_alikes.humpback:.2f}")
    detect(record("b.wav", apart(QUIET), RATE))  # a new version needs no naming of the others
    assert [row["doubt"] for row in rows()] == [f"{30 / steps:.2f}" for steps in (35, 52, 69)]
    assert scored == ["a.wav", "b.wav"]


def test_doubts_outlast_a_new_threshold_while_the_audio_is_away(detect, record, model):
    options = "--model", model("mine", [*DETECTOR[:5], [0.55, 0, 0, 0], DETECTOR[6]])
    path, other = (
        record("a.wav", apart(FOOLING_SONG, FOOLING_SONAR), RATE),
        record("b.wav", apart(CALL), RATE),
    )
    detect(path, other, *options)
    path.rename("away")
    detect(other, *options, "--threshold", 0.5)
    analysis = read_results("out")[0]
    assert [event.doubt for event in analysis.events] == [HUMPBACK, ""]
    assert "no second opinion" in analysis.notes[-1]
    Path("away").rename(path)
    detect(path, other, *options, "--threshold", 0.5)
    assert [event.doubt for event in read_results("out")[0].events] == [HUMPBACK, MACHINE]


@pytest.mark.parametrize("most", [0, 255])
def test_scores_are_stored_with_any_look_alikes(tmp_path, most):
    scores, packs = Scores.blank(2, 50), ScorePacks(tmp_path)
    scores.look_alikes[:] = np.random.default_rng(0).integers(0, most + 1, (2, 50, 3))
    stored, _ = packs.read(packs.write(scores, Grid(RATE, 50 * HOP, HOP, HOP)))
    assert np.array_equal(stored.look_alikes, scores.look_alikes)


shares = st.floats(0, 1)
look_alikes = st.builds(LookAlikes, shares, shares, shares)
opinions = st.builds(Opinion, shares, look_alikes)
minutes = st.builds(MinuteBefore, st.floats(0, 60), shares, shares, look_alikes)


@given(st.builds(Evidence, shares, opinions, minutes, st.booleans()))
def test_a_surer_second_opinion_never_brings_a_doubt(evidence):
    sure = replace(evidence.opinion, score=1.0)
    assert doubt_of(evidence) or not doubt_of(replace(evidence, opinion=sure))
