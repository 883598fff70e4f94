"""The evidence on an event, and the rule that turns it into a doubt.

A look-alike that fools a detector does so by degrees: its false events are the best of many sounds
that are half like a call. Killer whales leave few such sounds, and many that are beyond question.
So an event needs a higher score after a confusing minute, and a lower one after clear calls.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

# Raise this when the same audio would give other doubts. Stored events are then found again.
DOUBT_VERSION = 1

# An event's support is its log-odds, plus these times the square roots of the shares before it.
CLEAR_WEIGHT, CONFUSING_WEIGHT = 20.0, -14.0
MOST_FROM_CLEAR, LEAST_SUPPORT = 4.0, -1.0
_PRIOR_S = 4.8  # of plain noise that is added to each minute, so that a few steps cannot fill it

_REASONS = "probably humpback song", "probably another species", "probably a machine"
_NO_REASON = "probably noise"
_STANDS_OUT = 0.3


class LookAlikes(NamedTuple):
    """A number for each kind of sound that is mistaken for killer whales, in the models' order."""

    humpback: float = 0.0
    other_animal: float = 0.0
    machine: float = 0.0


@dataclass(frozen=True, slots=True)
class Opinion:
    """The second opinion's highest score over an event, and its mean for each look-alike."""

    score: float
    look_alikes: LookAlikes


@dataclass(frozen=True, slots=True)
class MinuteBefore:
    """`heard_s` of the minute before an event were analysed. The rest are shares of that time.

    `clear` time holds a call beyond question. `confusing` time holds another animal that is
    somewhat like a call.
    """

    heard_s: float = 0.0
    clear: float = 0.0
    confusing: float = 0.0
    look_alikes: LookAlikes = LookAlikes()  # noqa: RUF009 (it is a tuple)


@dataclass(frozen=True, slots=True)
class Evidence:
    """`score` is the detector's.

    `own_detector` says that a user's detector meets the bundled second opinion. Its scores are on
    a scale of their own, and it may have been taught calls that the second opinion never met.
    """

    score: float
    opinion: Opinion
    before: MinuteBefore
    own_detector: bool = False


def doubt_of(evidence: Evidence) -> str:
    """A few words on why an event may not be a killer whale, or none."""
    if support(evidence) >= LEAST_SUPPORT:
        return ""
    before = evidence.before
    signs = [
        now + math.sqrt(_weighed(share, before))
        for now, share in zip(evidence.opinion.look_alikes, before.look_alikes, strict=True)
    ]
    by_minute_alone = before.confusing and _log_odds(evidence.opinion.score) >= LEAST_SUPPORT
    if by_minute_alone or max(signs) >= _STANDS_OUT:
        return _REASONS[signs.index(max(signs))]
    # That the second opinion hears no call says little about calls that it may not know.
    return "" if evidence.own_detector else _NO_REASON


def support(evidence: Evidence) -> float:
    """How strongly the evidence speaks for a killer whale, on the scale of a score's log-odds."""
    before, odds = evidence.before, _log_odds(evidence.opinion.score)
    if not evidence.own_detector:
        odds = (odds + _log_odds(evidence.score)) / 2
    clear, confusing = (math.sqrt(_weighed(x, before)) for x in (before.clear, before.confusing))
    return odds + min(CLEAR_WEIGHT * clear, MOST_FROM_CLEAR) + CONFUSING_WEIGHT * confusing


def _weighed(share: float, before: MinuteBefore) -> float:
    return share * before.heard_s / (before.heard_s + _PRIOR_S)


def _log_odds(score: float) -> float:
    score = min(max(score, 0.000001), 0.9999)
    return math.log(score / (1 - score))
