"""Taking in a source's audio on a thread of its own, and noting when each block arrives."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from orca_plugin.audio.reading import Floats
from orca_plugin.live.inputs import BLOCK_S, LiveInput
from orca_plugin.live.streaming import LONGEST_BLOCK_S

PATIENCE_S = 5.0  # before a warning that audio has stopped, is silent, or waits to be analysed
_BACKLOG_S = 60
_REMEMBERED_S = 300
_HURRIED_S = 120  # no live stream gets this far ahead of the clock

log = logging.getLogger(__name__)


class Watchdog:
    """Warns once when something goes wrong, and once when it is over."""

    def __init__(self, begun: str, over: str) -> None:
        self._messages, self._holds = (over, begun), False

    def update(self, holds: bool) -> None:
        if holds != self._holds:
            log.warning(self._messages[holds])
        self._holds = holds


class Capture:
    """The audio of a source, with its clock times. With `start_utc` it is a replay."""

    def __init__(self, source: LiveInput, start_utc: datetime | None = None) -> None:
        self._source, self._start_utc = source, start_utc
        self._queue: queue.Queue[tuple[float, Floats]] = queue.Queue(round(_BACKLOG_S / BLOCK_S))
        self._arrivals: deque[tuple[float, float]] = deque(maxlen=round(_REMEMBERED_S / BLOCK_S))
        self._frames = 0
        self._ended = False
        self.error: Exception | None = None  # why the source ended, if it failed

    @property
    def heard_s(self) -> float:
        return self._frames / self._source.sample_rate

    def stop(self) -> None:
        """Ends the audio with what has arrived. A signal handler may call it."""
        self._ended = True

    def time_of(self, seconds: float) -> datetime:
        """When a recent place in the audio was heard.

        It was no later than any block after it came, less the audio between the two. The earliest
        of those times is untouched by a drifting sample clock, by delays and by earlier gaps.
        """
        if self._start_utc:
            return self._start_utc + timedelta(seconds=seconds)
        bounds = (came - (end_s - seconds) for end_s, came in self._arrivals if end_s > seconds)
        return datetime.fromtimestamp(min(bounds), UTC)

    def blocks(self) -> Iterator[Floats]:
        """All that has arrived, `LONGEST_BLOCK_S` at most, whenever there is some."""
        stopped = Watchdog("The audio has stopped. Check its source.", "The audio is back.")
        silent = Watchdog("The audio is digital silence. Check its source.", "The sound is back.")
        behind = Watchdog("Falling behind. Use fewer channels, or a faster model.", "Caught up.")
        hurried = Watchdog("This is faster than live. For a replay, give --start-time.", "")
        receiver = threading.Thread(target=self._receive, daemon=True)
        receiver.start()
        began = last = time.time()
        sounded_s = 0.0
        while not (self._ended and self._queue.empty()):
            batch = self._waiting()
            now = time.time()
            last = now if batch else last
            stopped.update(now - last > PATIENCE_S)
            if not batch:
                continue
            for came, block in batch:
                self._frames += len(block)
                self._arrivals.append((self.heard_s, came))
                sounded_s = self.heard_s if (block != block[:1]).any() else sounded_s
            silent.update(self.heard_s - sounded_s > PATIENCE_S)
            if not self._start_utc:
                behind.update(now - batch[0][0] > PATIENCE_S)
                if self.heard_s > 1.01 * (now - began) + _HURRIED_S:
                    hurried.update(True)
            yield np.concatenate([block for _, block in batch])
        receiver.join(4 * BLOCK_S)  # for a sound card to be closed; a pipe may never answer

    def _waiting(self) -> list[tuple[float, Floats]]:
        batch = []
        with suppress(queue.Empty):
            batch.append(self._queue.get(timeout=0.1))
            while len(batch) < LONGEST_BLOCK_S / BLOCK_S:
                batch.append(self._queue.get_nowait())
        return batch

    def _receive(self) -> None:
        try:
            with closing(self._source.blocks) as blocks:
                for block in blocks:
                    if self._ended:
                        break
                    self._queue.put((time.time(), block))
        except Exception as error:  # raised again once the audio before it has been analysed
            self.error = error
        self._ended = True
