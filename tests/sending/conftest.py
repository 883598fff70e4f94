import pytest
from click.testing import CliRunner

from orca_integrations import audacity_pipe
from orca_integrations.annotations import Event
from orca_plugin.cli import main
from orca_plugin.conversion import convert


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `orca-plugin` in an empty folder, out of reach of any real Audacity."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(audacity_pipe, "PIPES", (str(tmp_path / "to"), str(tmp_path / "from")))

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result.stderr

    return run


@pytest.fixture
def send(cli):
    """Sends events, through a CSV file."""

    def run(events: list[Event], to, *options, status=0):
        convert(events, "events.csv", "csv", force=True)
        return cli("send", "events.csv", "--to", to, *options, status=status)

    return run
