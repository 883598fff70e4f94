import subprocess
import sys
from pathlib import Path

import pytest

from orca_integrations.errors import InputError
from orca_integrations.formats.reading import read
from orca_plugin.exchange.conversion import convert, read_annotations, to_dataframe

TABLE = (
    "Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)|Species|"
    "Confidence|Observer\n"
    "1|Spectrogram 1|2|1.5|2.5|500|6000|KW|0.9|AB\n"
    "2|Spectrogram 1|2|3|4|100|900|HB|0.4|AB\n"
)


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_it_says_which_label_column_it_chose_and_what_it_left_out(cli, put):
    result = cli(put("a.txt", TABLE), "-", "--to", "audacity", "--no-bands")
    assert result.stdout.splitlines()[0] == "1.500000\t2.500000\tKW [score=0.90]"
    assert result.stderr.splitlines() == [
        'Labels come from the column "Species".',
        "Warning: Left out, as the track has no place for them: channels, bands, Observer.",
        "Wrote 2 events to standard output.",
    ]


def test_a_pipe_needs_no_heavy_library():
    script = (
        "import sys; from orca_plugin.cli import main\n"
        "main(['convert', '-', '-', '--to', 'csv'], standalone_mode=False)\n"
        "assert not {'numpy', 'pandas', 'torch', 'onnxruntime'} & set(sys.modules)"
    )
    track = "1\t2\t鯨\r\n".encode("utf-16")
    result = subprocess.run([sys.executable, "-c", script], input=track, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.decode().splitlines()[1] == ",,1.0,2.0,,,鯨,,,,,"


def test_renaming_and_filtering(cli, put):
    put("a.txt", TABLE)
    put("map.csv", "kw,killer_whale\n")
    cli("a.txt", "b.csv", "--to", "csv", "--rename", "map.csv", "--label", "killer_whale")
    assert [event.label for event in read("b.csv")] == ["killer_whale"]
    assert "Kept 1 of 2 events" in cli("a.txt", "c.txt", "--to", "raven", "--min-score", 0.9).stderr
    assert Path("c.txt").read_text().splitlines()[1].startswith("1\t")
    assert "'HB', 'KW'" in cli("a.txt", "-", "--to", "csv", "--label", "orca").stderr
    cli(put("plain.txt", "1|2|a"), "-", "--to", "csv", "--min-score", 0.5, status=2)


def test_a_folder_is_split_or_merged_and_one_bad_file_costs_no_other(cli, put, wav):
    put("in/north/a.Table.1.selections.txt", TABLE)
    put("in/south/a.txt", "5|6|call\n")
    put("in/empty.txt", "")
    put("in/bad.txt", "1|2|a\n3|x|b\n")
    wav("in/a.wav")
    assert "bad.txt, line 2" in cli("in", "out", "--to", "audacity", status=1).stderr
    assert names("out") == [f"{stem}.orca.labels.txt" for stem in ("empty", "north_a", "south_a")]
    cli("in", "all.csv", "--to", "csv", status=1)
    assert [event.file for event in read("all.csv")] == ["north_a", "north_a", "south_a"]


def test_the_same_name_in_two_folders_is_two_recordings(cli, put):
    for site in ("north", "south"):
        put(f"in/{site}/t.csv", "file,start,end\n0001.wav,1,2\n")
    cli("in", "out", "--to", "audacity")
    assert names("out") == ["north_0001.orca.labels.txt", "south_0001.orca.labels.txt"]


@pytest.mark.parametrize("out", ["in", "in/out", "in/all.csv"])
def test_a_second_run_does_not_read_the_first_ones_results(cli, put, out):
    put("in/a.txt", TABLE)
    for _ in range(2):
        assert "Wrote 2 events" in cli("in", out, "--to", "csv", "--force").stderr


def test_nothing_is_replaced_without_force(cli, put):
    put("a.txt", TABLE)
    mine = put("out.import.csv", "mine")
    arguments = ("a.txt", "out.csv", "--to", "pamguard", "--start-time", "2023-07-15T08:30:00Z")
    assert "--force" in cli(*arguments, status=1).stderr
    assert (names("."), mine.read_text()) == (["a.txt", "out.import.csv"], "mine")
    cli(*arguments, "--force")
    assert mine.read_text().startswith("1689409801500,2,1.000000,500.0,6000.0,KW,score=0.900\n")


def test_a_bad_row_leaves_nothing_written(cli, put):
    put("a.txt", TABLE + "3|Spectrogram 1|2|five|6\n")
    error = cli("a.txt", "out.csv", "--to", "csv", status=1).stderr
    assert "a.txt, line 4: Begin Time (s) 'five'" in error
    assert names(".") == ["a.txt"]


def test_formulas_stay_text_in_every_csv(cli, put):
    put("a.txt", "1|2|=cmd()\n\\|1|2\n3|4|x,=1\n\\|1|2\n")
    cli("a.txt", "a.csv", "--to", "csv")
    notes = cli("a.txt", "p.csv", "--to", "pamguard", "--start-time", "20230715T083000Z").stderr
    assert "1 event lost their commas" in notes
    for name in ("a.csv", "p.csv", "p.import.csv"):
        assert ",'=cmd()" in Path(name).read_text()
        assert read(name)[0].label == "=cmd()"
    assert read("p.import.csv")[1].label == "x =1"


def test_bands_stay_within_the_recording(cli, put, wav):
    put("a.txt", "1|2|high\n\\|500|15000\n3|4|none\n")
    notes = cli("a.txt", "r.txt", "--to", "raven", "--audio", wav("other name.wav")).stderr
    assert [(e.low_hz, e.high_hz) for e in read("r.txt")] == [(500, 1000), (0, 1000)]
    assert "Lowered the band of 1 event" in notes


def test_the_python_api_edits_through_a_dataframe(put, tmp_path):
    frame = to_dataframe(read_annotations(put("a.txt", TABLE), start_time="2023-07-15 08:30Z"))
    assert frame["start_utc"].dt.second.tolist() == [1, 3]
    result = convert(frame[frame.score > 0.5], tmp_path / "b.txt", "raven", rename={"KW": "orca"})
    (event,) = read(*result.files)
    assert (event.label, event.channel, event.extra) == ("orca", 2, {"Observer": "AB"})
    with pytest.raises(InputError, match="missing"):
        read_annotations(tmp_path / "missing.txt")
