import pytest

from orca_integrations.formats.audacity import pipe
from orca_plugin.exchange.conversion import convert


@pytest.fixture(autouse=True)
def no_real_audacity(tmp_path, monkeypatch):
    monkeypatch.setattr(pipe, "PIPES", (str(tmp_path / "to"), str(tmp_path / "from")))


@pytest.fixture
def send(cli):
    """Sends events, through a CSV file."""

    def run(events, to, *options, status=0):
        convert(events, "events.csv", "csv", force=True)
        return cli("send", "events.csv", "--to", to, *options, status=status)

    return run
