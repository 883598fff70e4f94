"""When live audio was heard, and where it has gaps. Times are seconds since 1970."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import accumulate

from orca_plugin.live.sources.source import BLOCK_S, RETRY_S, Block

_SLACK_S = 1.0  # a shorter jump in time is no gap
_LATE_FOR_S = 12  # longer than the bursts in which some programs pass audio on
_REMEMBERED_S = 300
_EVIDENCE_S = 20  # of later audio, without which a time is not corrected
_FASTEST_DRIFT = 0.001


class Timekeeper:
    """The clock of the latest *stretch* of audio without a gap. With `start` it is a replay.

    A sound was heard no later than any block after it came, less the audio between the two. The
    earliest of those times is untouched by delays, and by a sample clock that drifts.
    """

    def __init__(self, start: float | None) -> None:
        self._start, self.is_replay = start, start is not None
        self._zero = self.heard_s = self._corrected_s = 0.0
        self._last: Block | None = None
        self._is_set = self.is_replay  # by the user or the source, and not by our own clock
        self._lags: deque[tuple[float, float]] = deque(maxlen=round(_REMEMBERED_S / BLOCK_S))

    @property
    def end(self) -> float:
        return self._zero + self.heard_s

    def break_before(self, blocks: Sequence[Block], stalled: bool) -> float | None:
        """When the first block began, if it starts a new stretch. The others came soon after it."""
        first, last = blocks[0], self._last
        ends = accumulate(block.seconds + block.skipped_s for block in blocks)
        heard = first.skipped_s + min(b.came - end for b, end in zip(blocks, ends, strict=True))
        if first.utc and not self.is_replay:
            start = first.utc
        elif not last:
            start = heard if self._start is None else self._start
        elif first.afresh and self._is_set:
            start = self.end + max(0, heard - last.came)
        elif first.afresh:
            start = max(heard, self.end - first.repeats_s)
        else:
            start = self.end + first.skipped_s
            late_s = heard - start if stalled else self._late_s()
            # A playlist is looked at only now and then.
            if not self._is_set and late_s > _SLACK_S + min(first.due_s, RETRY_S):
                start += late_s
        if not last or first.afresh or first.skipped_s or _form(first) != _form(last):
            return start
        return start if abs(start - self.end) > _SLACK_S else None

    def _late_s(self) -> float:
        """By how much all the recent audio has come late, as it does after some was lost."""
        assert self._last
        since = self._last.came - _LATE_FOR_S - self._last.due_s
        least = math.inf
        for end_s, lag in reversed(self._lags):
            if end_s + lag < since:
                return least - self._zero if least < math.inf else 0
            if (least := min(least, lag)) - self._zero <= _SLACK_S:
                break
        return 0

    def begin(self, start: float) -> None:
        self._zero, self.heard_s, self._corrected_s = round(start, 3), 0.0, 0.0
        self._lags.clear()

    def add(self, block: Block) -> None:
        self.heard_s, self._last = self.heard_s + block.seconds, block
        self._is_set |= block.utc is not None
        self._lags.append((self.heard_s, block.came - self.heard_s))

    def time_of(self, seconds: float) -> float:
        """When a recent place in the stretch was heard. Later places follow from it."""
        if not self._is_set and self.heard_s - seconds >= _EVIDENCE_S:
            error = min(lag for end_s, lag in self._lags if end_s > seconds) - self._zero
            # Audio that comes faster than it was heard must not be laid over itself.
            error = max(error, -_FASTEST_DRIFT * (seconds - self._corrected_s))
            if abs(error) > BLOCK_S:
                self._zero, self._corrected_s = round(self._zero + error, 3), seconds
        return self._zero + seconds


def _form(block: Block) -> tuple[int, int]:
    return block.sample_rate, block.samples.shape[1]
