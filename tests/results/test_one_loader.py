"""However a result folder is named, and to whichever command, its decisions hold."""

import shutil
from pathlib import Path

import pytest

import orca_plugin

SPELLINGS = [
    "out",
    *(f"out/detections{ending}" for ending in (".csv", ".selections.txt")),
    *("out/raven", "out/audacity"),
]


@pytest.fixture
def standing(detect, record, sound):
    """Two sites, and a decisions file that the folder's tables do not yet follow."""
    record("rec/north/n_20230715T080000Z.wav")
    record("rec/south/s_20230716T080000Z.wav", sound[48_000:][:384_000])
    detect("rec")
    header, first, *others = Path("out/detections.csv").read_text().splitlines()
    lines = [f"{header},decision", f"{first},rejected", f"{others[0]},accepted"]
    Path("out/decisions.csv").write_text("\n".join(lines))
    assert len(others) == 3
    return [float(row.split(",")[2]) for row in others]


@pytest.mark.parametrize("source", SPELLINGS)
def test_every_command_leaves_a_rejected_call_out(cli, rows, standing, source):
    audio = "--audio", "rec"
    cli("convert", source, "all.csv", "--to", "csv", *audio)
    assert [float(row["start_s"]) for row in rows("all.csv")] == standing
    assert "Wrote 3 clips" in cli("clips", source, "--out", "clips", *audio)
    assert "Wrote 1 clip " in cli("clips", source, "--out", "accepted", "--accepted", *audio)
    assert "Added 3 rows" in cli("send", source, "--to", "pamguard", "--out", "db.sqlite3", *audio)
    assert len(orca_plugin.read_annotations(source)) == 3


def test_python_reads_the_same(standing):
    analyses = orca_plugin.read_results("out")
    assert orca_plugin.to_dataframe(analyses).start_s.tolist() == standing
    assert orca_plugin.convert(analyses, "a.txt", "raven").events == 3
    assert len(orca_plugin.read_annotations("out/detections.pamguard.csv")) == 3


def test_the_folders_host_tables_follow_its_decisions(cli, standing):
    cli("report", "out")
    shutil.rmtree(shutil.copytree("out", "plain") / Path("records"))
    for table in ("raven", "audacity", "detections.selections.txt", "detections.pamguard.csv"):
        assert len(orca_plugin.read_annotations(Path("plain", table))) == 3
    assert len(orca_plugin.read_annotations("plain/detections.csv")) == 4


@pytest.mark.parametrize(
    ("name", "value", "count"),
    [("site", "South", 2), ("before", "2023-07-16", 1), ("type", "S19", 0), ("max_score", 0.1, 0)],
)
def test_filters_are_the_same_everywhere(cli, rows, standing, name, value, count):
    option = f"--{name.replace('_', '-')}", value
    cli("convert", "out", "some.csv", "--to", "csv", *option)
    cli("send", "out", "--to", "pamguard", *option)
    counts = [
        len(rows("some.csv")),
        len(orca_plugin.read_annotations("out/detections.orca.sqlite3")),
        len(orca_plugin.cut_clips("out", "clips", **{name: value}).files),
        sum(len(a.events) for a in orca_plugin.read_results("out", **{name: value})),
    ]
    assert counts == [count] * 4


def test_decisions_follow_renamed_audio_into_clips(cli, detect, standing):
    Path("rec/north/n_20230715T080000Z.wav").rename("rec/north/renamed.wav")
    assert "has moved or changed" in cli("clips", "out", "--out", "clips", status=1)
    assert "Wrote 3 clips" in cli("clips", "out", "--out", "found", "--audio", "rec")
    detect("rec")
    assert "Wrote 1 clip " in cli("clips", "out/decisions.csv", "--out", "accepted")


def test_a_stopped_conversion_carries_on(cli, standing):
    cli("convert", "out", "tracks/", "--to", "audacity")
    first, second = Path("tracks").iterdir()
    first.unlink()
    cli("convert", "out", "tracks/", "--to", "audacity")
    second.write_text("mine")
    assert first.exists() and "--force" in cli(
        "convert", "out", "tracks/", "--to", "audacity", status=1
    )


def test_a_later_models_call_in_a_rejected_stretch_is_offered_again(
    cli, detect, record, sound, loudness_model
):
    detect(path := record("a.wav", sound[: 24 * 48_000]))
    orca_plugin.decide(
        "out", orca_plugin.Event(0, 24, file=str(path)), "rejected", species="humpback"
    )
    assert "0 of" in cli("report", "out", "--unreviewed")
    detect(path, "--model", loudness_model)
    said = cli("report", "out", "--unreviewed")
    assert "A later model found 1 call" in said and "hear 1 of" in said
    assert orca_plugin.read_results("out")[0].events == []


def test_python_takes_analyses_events_and_frames(standing):
    analyses = orca_plugin.read_results("out")
    frame = orca_plugin.to_dataframe(analyses)
    for number, given in enumerate([analyses, [e for a in analyses for e in a.calls], frame]):
        assert len(orca_plugin.cut_clips(given, f"clips{number}").files) == 3
    orca_plugin.decide("out", frame[1:], "rejected")
    assert len(orca_plugin.read_annotations("out")) == 1
