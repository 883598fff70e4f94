import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import orca_plugin
from orca_plugin import InputError, Repertoire


@pytest.fixture
def results(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "results")


def test_groups_become_a_catalogue(results, encounter, cli, rows, tmp_path):
    path, types = encounter
    assert "Put 9 calls in 3 groups" in cli("catalogue", "results", "--out", "draft")
    groups = sorted(rows("draft/groups.csv"), key=lambda row: float(row["start_s"]))
    pairs = {(row["group"], name) for row, name in zip(groups, types, strict=True)}
    assert len(pairs) == 3
    assert Image.open("draft/sheet.png").height > 3 * 170
    assert "not empty" in cli("catalogue", "results", "--out", "draft", status=1)
    cli("catalogue", "results", "--out", "draft", "--force")
    for group, name in pairs:
        assert len(list(Path("draft", group).iterdir())) == 3
        Path("draft", group).rename(Path("draft", name))
    assert "you have named" in cli("catalogue", "results", "--out", "draft", "--force", status=1)
    assert "Warning" not in cli(
        "detect", path, tmp_path, "--out", "results", "--catalogue", "draft"
    )
    assert [row["call_type"] for row in rows("results/detections.csv")] == types


def test_rejected_calls_are_left_out_and_unlike_calls_make_no_catalogue(results, tmp_path):
    [analysis] = orca_plugin.read_results(results)
    orca_plugin.decide(results, analysis.calls[2:], "rejected")
    with pytest.raises(InputError, match="Among 2 chosen calls"):
        orca_plugin.catalogue(results, tmp_path / "draft")
    assert not (tmp_path / "draft").exists()


def test_the_calls_most_like_a_call_or_a_clip(analysed, clip):
    calls = Repertoire(analysed)
    alike = calls.like(calls.calls[1], count=3)
    assert {calls.calls.index(call) for call, _ in alike[:2]} == {4, 7}
    assert alike[1][1] > alike[2][1] + 0.2
    found = calls.like(clip("step.wav", "step"), count=3)
    assert {calls.calls.index(call) for call, _ in found} == {2, 5, 8}
    with pytest.raises(InputError, match="no traced call at 29 s"):
        calls.like(replace(calls.calls[0], start_s=29, end_s=29.5))


def test_a_folder_of_0_1_0_is_traced_once(tmp_path):
    released = Path(__file__).parents[1] / "released/0.1.0"
    results = shutil.copytree(released / "results", tmp_path / "results")
    before, notes = orca_plugin.read_results(results), []
    assert not Repertoire(results, tell=notes.extend).shapes["steps"].any()
    assert any("give --audio" in note for note in notes)
    assert Repertoire(results, audio=released / "recordings").shapes["steps"].all()
    assert Repertoire(results).measurements().sureness.notna().all()
    assert [a.events for a in orca_plugin.read_results(results)] == [a.events for a in before]


def test_the_table_for_r_has_a_row_for_each_call(results):
    [analysis] = orca_plugin.read_results(results)
    orca_plugin.decide(results, analysis.calls[1], "rejected")
    orca_plugin.report(results)
    table, calls = (pd.read_csv(results / f"summary/{name}.csv") for name in ("contours", "calls"))
    assert table.start_s.tolist() == calls.start_s.tolist()
    assert len(table) == 8
    assert table.end_rate_hz[0] > 1.7 * table.start_rate_hz[0]
    measured = Repertoire(results).measurements()
    pd.testing.assert_frame_equal(measured.loc[:, "sureness":], table.loc[:, "sureness":])
