from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from orca_plugin.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party audio and sample files, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the third-party files in ../shared")
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `orca-plugin` in an empty folder, checks its exit status, and gives its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result.stderr

    return run
