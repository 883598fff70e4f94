"""The rule on skipped tests, tried on a small project that has our root `conftest.py`."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import pytest
def test_runs(): pass
def test_gpu(): pytest.skip("needs an NVIDIA GPU")
@pytest.mark.parametrize("file", "ab")
def test_audio(file): pytest.skip("needs real audio")
"""


@pytest.mark.parametrize(
    ("shared", "options", "status", "line"),
    [
        (False, "--forbid-skips", 0, "2  needs real audio"),
        (True, "", 0, "Not tested: 3 skipped"),
        (True, "--forbid-skips --numprocesses=1", 1, "FAILED: 2 of these must run"),
        (True, "--forbid-skips -k gpu", 0, "1  needs an NVIDIA GPU"),
    ],
)
def test_skips_are_counted_and_fail_ci(tmp_path, shared, options, status, line):
    project = tmp_path / "project"
    project.mkdir()
    if shared:
        (tmp_path / "shared").mkdir()
    shutil.copy(Path(__file__).parents[1] / "conftest.py", project)
    (project / "test_some.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", *options.split()]
    result = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert line in result.stdout
    assert result.returncode == status
