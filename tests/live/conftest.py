import io
import threading
from datetime import UTC, datetime

import pytest
import soundfile

from orca_plugin import Listener

START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)


@pytest.fixture
def wav():
    def stream(samples, rate=48_000):
        soundfile.write(file := io.BytesIO(), samples, rate, "PCM_16", format="WAV")
        return io.BytesIO(file.getvalue())

    return stream


class Run:
    """A listener on a thread of its own, and what it has told so far."""

    def __init__(self, listener):
        self.listener, self.folder = listener, listener.folder
        self.events, self.alarms, self.troubles, self.errors = [], [], [], []
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        try:
            self.listener.run(self.events.append, self.alarms.append, self.troubles.append)
        except Exception as error:
            self.errors.append(error)

    @property
    def causes(self):
        return [notice.facts["cause"] for notice in self.troubles]

    @property
    def messages(self):
        return log.read_text() if (log := self.folder / "messages.log").exists() else ""

    def until(self, condition):
        for _ in range(3000):
            if condition():
                return
            self._thread.join(0.02)
            assert not self.errors
        pytest.fail(f"It never happened.\n{self.messages}")

    def end(self, stop=False):
        if stop:
            self.listener.stop()
        self._thread.join(60)
        assert not self._thread.is_alive()
        if self.errors:
            raise self.errors[0]
        return self


@pytest.fixture
def listen(tmp_path):
    runs = []

    def start(source, **options):
        options = {"start_time": START, "device": "cpu"} | options
        runs.append(Run(Listener(source, tmp_path / "live", **options)))
        return runs[-1]

    yield start
    for run in runs:
        run.listener.stop()
