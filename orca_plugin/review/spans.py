"""A stretch of a site's time on the served page: an encounter, a day, an hour or a bar."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orca_integrations.errors import InputError, UsageError
from orca_plugin.audio.reading import AudioArray
from orca_plugin.audio.resampling import read_resampled
from orca_plugin.audio.spectrogram import TOP_HZ
from orca_plugin.presence import CONFIRMED, RANKS, STATUSES, Flags
from orca_plugin.results.records import Record
from orca_plugin.review import media
from orca_plugin.review.clocks import SiteClock
from orca_plugin.survey.site import Site

LONGEST_STRIP_S = 300
_RATE = 24_000
_MOST_HOURS = 400
_MOST_BOXES = 2000
_TICKS_S = (1, 2, 5, 10, 15, 30, 60)


def undecided(rows: np.typing.NDArray[np.void]) -> Flags:
    return np.asarray((rows["rank"] != RANKS[CONFIRMED]) & (~rows["rejected"] | rows["recheck"]))


def facts(clock: SiteClock, start: float, end: float) -> dict[str, Any]:
    """Each of its `hours` with calls has a start, end, label, state, calls and undecided calls."""
    site, own = clock.site, clock.site.between(start, end)
    rows, calls = site.rows[own], np.arange(own.start, own.stop)
    found: dict[str, Any] = {
        "label": clock.label(start, end),
        "calls": len(rows),
        "doubted": int(np.count_nonzero(rows["doubt"])),
        "undecided": int(undecided(rows).sum()),
        "rejected": int(rows["rejected"].sum()),
        "confirmed": int((rows["rank"] == RANKS[CONFIRMED]).sum()),
        "disputed": int(rows["disputed"].sum()),
        "status": STATUSES[rows["rank"].min()] if len(rows) else "",
        "centre": None,
        "channel": 1,
        "hours": [],
    }
    if not len(rows):
        piece = next(site.pieces(start, end), None)
        return found | {"centre": piece and piece.at + min(piece.stop_s - piece.first_s, 120) / 2}
    best = np.lexsort([-np.nan_to_num(rows["score"]), rows["doubt"] > 0, ~undecided(rows)])[0]
    found |= {"centre": float(rows["start"][best]), "channel": site.events[own][best].channel or 1}
    hours, firsts = np.unique(clock.hour_of(calls), return_index=True)
    if 1 < len(hours) <= _MOST_HOURS and hours[-1] < len(clock.hours):
        found["hours"] = [
            [
                max(first, start),
                min(stop, end),
                f"{clock.local(first):%d %b %H:%M}",
                STATUSES[rank],
                *rest,
            ]
            for (first, stop), rank, *rest in zip(
                clock.hours[hours].tolist(),
                np.minimum.reduceat(rows["rank"], firsts).tolist(),
                np.diff(firsts, append=len(rows)).tolist(),
                np.add.reduceat(undecided(rows), firsts, dtype=int).tolist(),
                strict=True,
            )
        ]
    return found


class Strip(NamedTuple):
    """Up to a few minutes of a site's time, which may take in several recordings and gaps."""

    site: Site
    start: float
    end: float

    def checked(self) -> Strip:
        if not 0 < self.end - self.start <= LONGEST_STRIP_S + 1:
            raise UsageError(f"A spectrogram shows up to {LONGEST_STRIP_S} s.")
        return self

    def moved(self, direction: int) -> Strip:
        """Without a direction, it slides onto the sound nearby. With one, it passes over a gap."""
        site, width = self.site, self.end - self.start
        pieces, start = list(site.pieces(self.start, self.end)), self.start
        if not pieces:
            before, after = site.ends[site.ends <= start], site.origins[site.origins >= self.end]
            if len(after) and (direction >= 0 or not len(before)):
                start = float(after.min())
            elif len(before):
                start = float(before.max()) - width
        elif not direction:
            first = min(piece.at for piece in pieces)
            last = max(piece.at + piece.stop_s - piece.first_s for piece in pieces)
            start = first if first > start + 0.01 else min(start, last - width)
            pieces = list(site.pieces(start, start + width))
            start = min(piece.at for piece in pieces)
            width = max(piece.at + piece.stop_s - piece.first_s for piece in pieces) - start
        return Strip(site, start, start + width)

    @property
    def top_hz(self) -> float:
        owners = (piece.owner for piece in self.site.pieces(self.start, self.end))
        rates = (self.site.recorded[owner].analysis.recording.sample_rate for owner in owners)
        return min(TOP_HZ, max(rates, default=_RATE) / 2)

    def data(self, clock: SiteClock, name: Callable[[str], str]) -> dict[str, Any]:
        """A box has its start, end, band, state and channel."""
        site, pieces = self.site, []
        for piece in site.pieces(self.start, self.end):
            record = site.recorded[piece.owner].record
            assert record
            about = {"key": record.key, "name": name(record.file)}
            pieces.append(
                piece._asdict() | about | {"channels": record.analysis.recording.channels}
            )
        near = site.between(self.start - LONGEST_STRIP_S, self.end)
        boxes = [
            [
                float(row["start"]),
                float(row["end"]),
                e.low_hz,
                e.high_hz,
                e.decision or ("doubted" if e.doubt else ""),
                e.channel,
            ]
            for row, e in zip(site.rows[near], site.events[near], strict=True)
            if row["end"] > self.start
        ]
        step = next((s for s in _TICKS_S if 8 * s >= self.end - self.start), _TICKS_S[-1])
        zero = clock.zero_of(self.start)
        steps = np.arange(np.ceil((self.start - zero) / step), (self.end - zero) / step)
        ticks = (zero + step * steps).tolist()
        return {
            "from": self.start,
            "to": self.end,
            "top_hz": self.top_hz,
            "pieces": pieces,
            "boxes": boxes[:_MOST_BOXES],
            "ticks": [[at, clock.tick(at)] for at in ticks],
        }

    def audio(self, find: Callable[[Record], Path | None], channel: int) -> AudioArray:
        """Time that was not recorded is silent."""
        samples, heard = np.zeros(round((self.end - self.start) * _RATE), np.float32), False
        for piece in self.site.pieces(self.start, self.end):
            record = self.site.recorded[piece.owner].record
            if record and (path := find(record)):
                audio, heard = media.opened(path), True
                own = samples[round((piece.at - self.start) * _RATE) :]
                first = round(piece.first_s * _RATE)
                stop = first + min(len(own), round((piece.stop_s - piece.first_s) * _RATE))
                own[: stop - first] = read_resampled(
                    audio, _RATE, first, stop, min(channel, audio.channels)
                )
        if not heard:
            raise InputError("The audio was not found.")
        return AudioArray(samples, _RATE)
