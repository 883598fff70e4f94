"""The evidence on an event, and the rule that turns it into a doubt."""

from dataclasses import dataclass
from typing import NamedTuple

# Raise this when the same audio would give other doubts. Stored events are then found again.
DOUBT_VERSION = 1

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
    """The second opinion's highest and mean probabilities over an event's steps."""

    killer_whale: float
    killer_whale_mean: float
    look_alikes: LookAlikes
    look_alikes_mean: LookAlikes


@dataclass(frozen=True, slots=True)
class MinuteBefore:
    """`heard_s` of the minute before an event were analysed. The rest are shares of that time."""

    heard_s: float = 0.0
    killer_whale: float = 0.0
    look_alikes: LookAlikes = LookAlikes()  # noqa: RUF009 (it is a tuple)


@dataclass(frozen=True, slots=True)
class Evidence:
    """`score` is the detector's.

    `own_detector` says that a user's detector meets the bundled second opinion. Its scores are on
    a scale of their own, and it may have been taught calls that the second opinion never met.
    """

    score: float
    duration_s: float
    opinion: Opinion
    before: MinuteBefore
    own_detector: bool = False


def doubt_of(evidence: Evidence) -> str:
    """A few words on why an event may not be a killer whale, or none."""
    opinion, before = evidence.opinion, evidence.before
    signs = [
        now + min(1.0, share * before.heard_s / 15)
        for now, share in zip(opinion.look_alikes_mean, before.look_alikes, strict=True)
    ]
    support = opinion.killer_whale + min(0.25, before.killer_whale * before.heard_s / 40)
    if support - max(signs) / 2 >= 0.3:
        return ""
    if max(signs) >= _STANDS_OUT:
        return _REASONS[signs.index(max(signs))]
    # That the second opinion hears no call says little about calls that it may not know.
    return "" if evidence.own_detector else _NO_REASON
