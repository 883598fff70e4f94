"""What users stored with release 0.1.0 opens whole."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import soundfile

import orca_plugin

STORED = Path(__file__).with_name("0.1.0")
DATA = ["recordings", "tables", "--reviewed", "--annotated-channel", 1, "--group-by", "file"]


@pytest.fixture(autouse=True)
def survey(cli):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def assert_same(table, stored, leave_out=()):
    """Later releases may add columns after the old ones."""
    before = pd.read_csv(STORED / stored).drop(columns=list(leave_out))
    now = pd.read_csv(table).replace(r"\\", "/", regex=True)  # Windows spells paths its own way
    pd.testing.assert_frame_equal(now[before.columns], before, atol=1e-3)


def test_the_result_folder_gives_its_reviewed_tables_again(cli):
    shutil.rmtree("results/summary")
    assert "2 accepted, 2 rejected" in cli("report", "results")
    for name in ("calls", "encounters", "hourly", "daily"):
        assert_same(f"results/summary/{name}.csv", f"results/summary/{name}.csv")
    statuses = [analysis.status for analysis in orca_plugin.read_results("results")]
    assert statuses == ["analysed", "failed", "analysed"]


@pytest.mark.parametrize("model", ["model/detector.onnx", "exported.onnx"])
def test_the_model_gives_its_scores_again(cli, model):
    if model == "exported.onnx":
        cli("export", "model/detector.pt", model, "--to", "onnx")
    recording = "recordings/north/20230715_083000.flac"
    cli("detect", recording, "--out", "out", "--model", model, "--scores")
    assert_same("out/20230715_083000.scores.csv", "model/scores.csv")


def test_the_weights_can_be_adapted_to_the_decisions(cli):
    start = "--from", "model/detector.pt", "--steps", 1
    cli("train", "results/decisions.csv", "--audio", "recordings", *start, "--out", "adapted")
    assert orca_plugin.Detector(model="adapted/detector.onnx").engine.model.metadata.classes


def test_the_stopped_run_carries_on(cli):
    said = cli("train", *DATA, "--no-hold-out", "--steps", 2, "--out", "stopped")
    assert "Carrying on from step 1" in said
    assert "reached the end of its schedule" in said


def test_the_evaluation_is_read_and_is_kept_until_forced(cli):
    assert orca_plugin.read_annotations("evaluation/mistakes.csv") == []
    assert "--force" in cli("evaluate", *DATA, "--out", "evaluation", status=1)
    detections = "--detections", "results/detections.csv"
    cli("evaluate", *DATA, *detections, "--out", "evaluation", "--force")
    before, after = (pd.read_csv(folder / "evaluation/figures.csv") for folder in (STORED, Path()))
    assert list(after.columns[: len(before.columns)]) == list(before.columns)
    found = [f[f.site.isna() & (f.measure == "calls_found")].iloc[0] for f in (before, after)]
    assert [(figure.part, figure.whole) for figure in found] == [(5, 5), (5, 5)]


def test_its_recordings_are_known_in_another_format_and_place(cli):
    for path in Path("recordings").rglob("*.flac"):
        samples, rate = soundfile.read(path, dtype="int16")
        soundfile.write(path.with_suffix(".wav"), samples, rate)
        path.unlink()
    assert "Could not find" not in cli(
        "detect", "recordings", "--out", "results", "--timezone", "-07:00", status=1
    )
    assert "2 accepted, 2 rejected" in cli("report", "results")


def test_the_result_folder_can_be_learnt_from(cli, monkeypatch):
    monkeypatch.setattr("orca_plugin.learning.fitting.FEWEST", 2)
    assert "Learnt from" in cli("learn", "results", "--audio", "recordings")
    shutil.rmtree("recordings")
    assert "Could not read" not in cli("learn", "results")
    cli("learn", "results", "--undo")
    assert_same("results/detections.csv", "results/detections.csv")


def test_its_pictures_and_sounds_outlast_the_audio(cli):
    shutil.rmtree("recordings")
    name = pd.read_csv("results/decisions.csv").detection_id[0]
    Path("results/report", name[1:3]).mkdir(parents=True)
    for suffix in (".jpg", ".mpga"):
        Path("results/report", name[1:3], name + suffix).write_bytes(b"old")
    cli("report", "results")
    assert Path("results/report.html").read_text(encoding="utf-8").count(";base64,b2xk") == 2
