"""PAMGuard's binary files and databases, whole and damaged."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from orca_integrations.errors import InputError
from orca_integrations.formats.reading import read

BINARIES = Path(__file__).with_name("binaries")


def test_a_model_with_one_output():
    (event,) = read(BINARIES / "one_DL_detection.pgdf")
    assert (event.label, event.score, event.duration_s) == ("class_1", 0.9, 2)


def test_a_ketos_model_gives_the_same_as_any_other(tmp_path):
    data = bytearray((BINARIES / "two_DL_detection.pgdf").read_bytes())
    data[data.index(b"Delt") + 8] = 3  # the kind of model, after a version and a count
    (tmp_path / "ketos.pgdf").write_bytes(data)
    (event,) = read(tmp_path / "ketos.pgdf")
    assert (event.label, event.score) == ("class_2", 0.9)


def test_a_database_with_a_damaged_schema(tmp_path):
    path = tmp_path / "survey.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE Calls (UTC, Duration, f1)")
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xb9ABLE"))
    with pytest.raises(InputError, match="cannot be read"):
        read(path)
