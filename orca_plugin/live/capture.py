"""Taking in a source's audio on a thread of its own, and noticing when something is wrong."""

import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import takewhile
from typing import NamedTuple

from orca_plugin.live.sources.source import BLOCK_S, Block, Cause, Fault, Source
from orca_plugin.live.timekeeping import Timekeeper

PATIENCE_S = 5.0  # with audio that has stopped, is silent, or waits to be analysed
_LONGEST_BURST_S = 10  # some programs pass audio on in bursts, and then as long a pause is no stall
_BACKLOG = round(60 / BLOCK_S)
_HOLD_S = 1.0  # after a break, for the audio that had piled up
_CAUGHT_UP_S = 300  # without falling behind, after which that is over
_CLOSING_S = 10
_HURRIED_S = 120  # no live stream gets this far ahead of the clock


class Remark(NamedTuple):
    """Something to tell the user. With a `cause` it is trouble."""

    text: str
    cause: Cause | None = None


class Stretch(NamedTuple):
    """The audio that follows begins at this time, after a gap."""

    start: float


class Capture:
    """`error` is why the source failed, if it did. Every block is to be added to the `clock`."""

    def __init__(self, source: Source, start: float | None) -> None:
        self._source, self.clock = source, Timekeeper(start)
        self._queue: queue.Queue[tuple[float, Block | Fault]] = queue.Queue(_BACKLOG)
        self._waiting: deque[tuple[float, Block | Fault]] = deque()
        self._stopped, self.was_stopped, self._has_failed = threading.Event(), False, False
        self.error: Exception | None = None
        self._receiver = threading.Thread(target=self._receive, daemon=True)
        self._began = self._last = time.time()
        self._conditions: set[str] = set()
        self._fault, self._is_first = "", True
        self._heard_s = self._sounded_s = self._burst_s = self._due_s = self._behind_at = 0.0

    def start(self) -> None:
        self._began = self._last = time.time()
        self._receiver.start()

    def stop(self) -> None:
        """Ends the audio with what has arrived. A signal handler may call it."""
        self.was_stopped = True

    def fail(self, error: Exception) -> None:
        """Ends the audio here, because it cannot be analysed."""
        self.error, self._has_failed = error, True
        self._stopped.set()

    def close(self) -> None:
        self._stopped.set()
        if self._source.must_close and self._receiver.is_alive():
            self._receiver.join(_CLOSING_S)

    @property
    def is_over(self) -> bool:
        return self._has_failed or (self._has_ended and self._queue.empty() and not self._waiting)

    @property
    def now(self) -> float:
        """The time by the audio's clock, which also runs while live audio has stopped."""
        is_waiting = "stall" in self._conditions and not self.clock.is_replay
        return self.clock.end + is_waiting * (time.time() - self._last)

    def news(self) -> Iterator[Block | Stretch | Remark]:
        """What has arrived, without waiting. The caller may leave off after any block."""
        if self.was_stopped:
            self._stopped.set()
        with suppress(queue.Empty):
            while len(self._waiting) < _BACKLOG:
                self._waiting.append(self._queue.get_nowait())
        if not self._waiting and time.time() - self._last > PATIENCE_S + self._due_s:
            text = f"The audio has stopped. {self._fault or 'Check its source.'}"
            yield from self._holds("stall", text)
        while self._waiting:
            arrived, item = self._waiting[0]
            if isinstance(item, Fault):
                self._waiting.popleft()
                yield from self._on_fault(item)
                continue
            stalled, blocks = "stall" in self._conditions, [item]
            if stalled or item.afresh or (self._is_first and not self.clock.is_replay):
                is_all = self._has_ended or len(self._waiting) >= _BACKLOG
                if time.time() - arrived < _HOLD_S and not is_all:
                    return
                later = (b for _, b in list(self._waiting)[1:] if isinstance(b, Block))
                blocks += takewhile(lambda block: not block.afresh, later)
            self._waiting.popleft()
            if (start := self.clock.break_before(blocks, stalled)) is not None:
                yield Stretch(start)
            yield from self._on_block(arrived, item)
            yield item

    @property
    def _has_ended(self) -> bool:
        return self.was_stopped or not self._receiver.is_alive()

    def _on_fault(self, fault: Fault) -> Iterator[Remark]:
        if fault.ended and "stall" not in self._conditions:
            self._conditions.add("stall")
            yield Remark(fault.text, "end")
        elif fault.text != self._fault:
            yield Remark(fault.text)
        self._fault = fault.text

    def _on_block(self, arrived: float, block: Block) -> Iterator[Remark]:
        is_burst = arrived - self._last < block.seconds / 2 and not self._is_first
        self._burst_s = self._burst_s * is_burst + block.seconds
        self._due_s = block.due_s or min(self._burst_s, _LONGEST_BURST_S)
        self._last, self._is_first, self._fault = arrived, False, ""
        self._heard_s += block.seconds
        if (block.samples != block.samples[:1]).any():
            self._sounded_s = self._heard_s
        yield from self._lifts("stall", "The audio is back.")
        if self._heard_s - self._sounded_s > PATIENCE_S:
            yield from self._holds("silence", "The audio is digital silence. Check its source.")
        else:
            yield from self._lifts("silence", "The sound is back.")
        if self.clock.is_replay:
            return
        if self._heard_s > 1.01 * (arrived - self._began) + _HURRIED_S:
            if "hurried" not in self._conditions:
                self._conditions.add("hurried")
                yield Remark("This is faster than live. For a replay, give --start-time.")
        elif time.time() - arrived > PATIENCE_S + block.due_s:
            self._behind_at = time.time()
            yield from self._holds("behind", "Falling behind. Use fewer channels or sources.")
        elif time.time() > self._behind_at + _CAUGHT_UP_S:
            yield from self._lifts("behind", "Caught up.")

    def _holds(self, cause: Cause, text: str) -> Iterator[Remark]:
        if cause not in self._conditions:
            self._conditions.add(cause)
            yield Remark(text, cause)

    def _lifts(self, cause: Cause, text: str) -> Iterator[Remark]:
        if cause in self._conditions:
            self._conditions.remove(cause)
            yield Remark(text)

    def _receive(self) -> None:
        try:
            with closing(self._source.blocks(self._stopped)) as items:
                for item in items:
                    if self._stopped.is_set():
                        break
                    if isinstance(item, Fault) or len(item.samples):
                        self._put((time.time(), item))
        except Exception as error:  # raised again once the audio before it has been analysed
            self.error = error

    def _put(self, arrival: tuple[float, Block | Fault]) -> None:
        while not self._stopped.is_set():
            with suppress(queue.Full):
                return self._queue.put(arrival, timeout=BLOCK_S)
        return None
