import shutil

import pytest

import orca_plugin
from orca_integrations.formats.score_text import score_texts, split_score_text
from orca_plugin import Detector, InputError
from orca_plugin.contours.tracer import Tracer
from orca_plugin.inference.model import Model
from orca_plugin.naming import clips
from orca_plugin.naming.catalogue import Catalogue


@pytest.fixture(scope="module")
def tracer():
    return Tracer("contours")


def names(folder="out"):
    return [event.call_type for one in orca_plugin.read_results(folder) for event in one.events]


def test_calls_take_their_examples_names_and_the_rest_are_other(examples, encounter):
    path, types = encounter
    shutil.rmtree(examples / "step")
    events = Detector(catalogue=examples, second_opinion=None).detect(path).events
    assert [e.call_type for e in events] == [t.replace("step", "other") for t in types]
    assert events[0].likeliest_types[0] == (
        "rise",
        pytest.approx(events[0].call_type_score, abs=0.01),
    )
    assert [name for name, _ in events[1].likeliest_types] == ["fall", "rise"]


def test_a_changed_catalogue_needs_no_audio_and_keeps_decisions(
    examples, encounter, detect, clip, monkeypatch, tmp_path
):
    (path, types), other = encounter, clip("more/20250502T090000Z.wav", "fall")
    detect(path, other)
    bundled, first = names(), orca_plugin.read_results("out")[0].events[0]
    run = Model.run

    def deaf(model, waveforms):
        assert model.metadata.task == "contours" and waveforms.size < 3 * 24_000
        heard.append(waveforms)
        return run(model, waveforms)

    monkeypatch.setattr(Model, "run", deaf)
    heard = []
    assert "Named 10 events again" in detect(path, "--catalogue", examples)
    assert sorted(names()) == sorted([*types, "fall"])
    assert len(heard) == 3  # the examples

    (examples / "fall").rename(examples / "=N4 ü")
    other.rename(tmp_path / "away.wav")
    detect(path, "--catalogue", examples)
    assert names().count("=N4 ü") == 4
    assert "'=N4 ü" in (tmp_path / "out/detections.csv").read_text("utf-8")

    (tmp_path / "away.wav").rename(other)
    assert "different catalogue" in detect(path, status=2)
    detect(path, other)
    assert names() == bundled
    assert orca_plugin.read_results("out")[0].events[0].likeliest_types == first.likeliest_types

    orca_plugin.decide("out", orca_plugin.Event(**fields(first, call_type="mine")), "accepted")
    detect(path, "--catalogue", examples)
    assert names().count("mine") == 1


def fields(event, **changes):
    return {"start_s": event.start_s, "end_s": event.end_s, "file": event.file} | changes


def test_a_new_threshold_without_the_audio_takes_the_catalogue(examples, detect, clip, tmp_path):
    kept, gone = clip("a.wav", "rise"), clip("b.wav", "fall")
    detect(kept, gone)
    gone.unlink()
    detect(kept, "--catalogue", examples, "--threshold", 0.6)
    assert names() == ["rise", "fall"]


def test_untidy_catalogues_are_used_and_each_fault_is_named(examples, clip, tracer):
    clip("examples/rise/merged/stereo.flac", "rise", rate=96_000, channel=1)
    clip("examples/rise/low.WAV", "rise", rate=8000)
    clip("examples/fall/two.wav", "fall", "rise")
    clip("examples/fall/quiet.wav")
    clip("examples/loose.wav", "rise")
    clip("examples/step/long.wav", *["step"] * 11)
    (examples / "empty").mkdir()
    for name in ("fall/notes.txt", "fall/broken.wav", "fall/._1.wav", "Thumbs.db"):
        (examples / name).write_text("x")
    catalogue = Catalogue(examples, tracer)
    assert catalogue.types == ["fall", "rise", "step"]
    summary, *notes = (note.replace("\\", "/") for note in catalogue.notes)
    assert "6 examples of 3 types" in summary
    said = {
        "fall/notes.txt, loose.wav": "no clip in a type's folder",
        "empty": "folders with no clip",
        "fall/broken.wav": "Left out",
        "fall/quiet.wav": "no call",
        "fall/two.wav": "first call",
        "step/long.wav": "longer than 20 s",
    }
    assert len(notes) == len(said)
    for name, cause in said.items():
        assert [cause in note for note in notes if note.endswith(f": {name}.")] == [True]


def test_a_misplaced_example_and_a_twin_type_are_warned_of(examples, clip, tracer):
    clip("examples/rise/2.wav", "rise", pitch=1.03)
    clip("examples/rise/wrong.wav", "fall", pitch=1.03)
    clip("examples/fall/2.wav", "fall", pitch=0.97)
    clip("examples/twin/1.wav", "step", pitch=1.02)
    notes = [note.replace("\\", "/") for note in Catalogue(examples, tracer).notes[1:]]
    assert notes == [
        "rise/wrong.wav resembles fall more than the other examples of rise.",
        "step/1.wav, the only example of step, is much like twin.",
        "twin/1.wav, the only example of twin, is much like step.",
    ]


def test_clips_in_other_keep_calls_unnamed(examples, clip, encounter):
    (examples / "step").rename(examples / "Other")
    detector = Detector(catalogue=examples, second_opinion=None, call_model=None)
    assert detector.engine.namer.types == ["fall", "rise"]
    assert [e.call_type for e in detector.detect(clip("a.wav", "step")).events] == ["other"]


def test_what_is_no_catalogue_is_refused_before_anything_is_written(
    clip, detect, tracer, examples, monkeypatch, tmp_path
):
    path = clip("flat/N01.wav", "rise")
    assert "a folder of its own" in detect(path, "--catalogue", "flat", status=1)
    assert "no such folder" in detect(path, "--catalogue", "absent", status=1)
    assert "contours" in detect(path, "--catalogue", examples, "--contour-model", "none", status=2)
    assert "Give it as --contour-model" in detect(path, "--call-model", "contours", status=2)
    assert "does not trace" in detect(path, "--contour-model", "detector", status=2)
    assert not (tmp_path / "out").exists()
    monkeypatch.setattr(clips, "MOST_EXAMPLES", 2)
    with pytest.raises(InputError, match="limit of 2 clips"):
        Catalogue(examples, tracer)


def test_a_catalogue_among_the_recordings_is_neither_analysed_nor_evaluated(
    examples, clip, detect, cli, tmp_path
):
    clip("a.wav", "rise")
    clip("examples/RISE/2.wav", "rise", pitch=1.02)
    assert "3 types" in detect(tmp_path, "--catalogue", examples)
    assert [name.lower() for name in names()] == ["rise"]
    shutil.copytree(examples / "fall", tmp_path / "copies/S01")
    assert "would be too good" in cli(
        "evaluate", "copies", "--catalogue", examples, "--annotated-calls", status=1
    )


@pytest.mark.parametrize("name", ["N1,2", 'K5 "long"', "Tipo ñ"])
def test_a_name_survives_the_labels_of_other_programs(name):
    [text] = score_texts([orca_plugin.Event(0, 1, score=0.5, call_type=name)], 2)
    assert split_score_text(text)[0]["call_type"] == name
    assert split_score_text(text.replace(",", " "))[0]["call_type"] == name.replace(",", " ")
