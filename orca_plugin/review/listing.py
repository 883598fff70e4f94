"""The calls that the served page asks for, in their order."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orca_integrations.errors import InputError, UsageError
from orca_plugin.contours.shapes import SHAPE, Shapes
from orca_plugin.presence import LIKELY, RANKS, Flags
from orca_plugin.repertoire.search import ShapeSearch
from orca_plugin.review import sampling
from orca_plugin.review.clocks import SiteClock
from orca_plugin.review.desk import Desk
from orca_plugin.survey.site import UNTIMED_S, Call, Indices, Site

_MOST_KEPT = 8
_MOST_ALIKE = 240

# A call stays at its site, in its recording and at its start, while others come and go.
_PLACE = np.dtype([("site", "i4"), ("owner", "i4"), ("start", "f8")])
Places = NDArray[np.void]


class Listings:
    """Each list is kept under the page's name for it, so that deciding does not shift its pages."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self.edition, self._kept = desk, desk.edition, dict[str, Places]()

    def page(
        self, name: str, query: Mapping[str, str], first: int, size: int
    ) -> tuple[int, list[Call | None]]:
        """How many calls are listed, and some of them. One that has since been undone is None."""
        listed = self._kept.pop(name) if name in self._kept else self._listed(query)
        self._kept = dict([*self._kept.items(), (name, listed)][-_MOST_KEPT:])
        return len(listed), [self._call(*place) for place in listed[first:][:size].tolist()]

    def _call(self, number: int, owner: int, start: float) -> Call | None:
        site = self._desk.survey.sites[number]
        near = site.between(start - 0.001, start + 0.001)
        own = np.flatnonzero(site.rows["owner"][near] == owner)
        return site.call(near.start + int(own[0])) if len(own) else None

    def _listed(self, query: Mapping[str, str]) -> Places:
        if query.get("like"):
            return self._alike(query["like"])
        clocks, order = self._desk.overview.clocks, query.get("order") or "likeliest"
        sites = self._desk.survey.sites
        drawn = sampling.random_sample(sites) if query.get("show") == "sample" else None
        places, keys = [], []
        for number, clock in enumerate(clocks):
            if query.get("site", "") in ("", str(number)):
                calls = self._passing(clock, query, drawn[number] if drawn else None)
                places.append(_places(number, clock.site, calls))
                keys.append(self._keys(clock, calls, order, "from" in query))
        if not places:
            raise UsageError("There is no such site.")
        listed: Places = np.concatenate(places)[np.lexsort(np.concatenate(keys, 1)[::-1])]
        return listed

    def _passing(self, clock: SiteClock, query: Mapping[str, str], drawn: Flags | None) -> Indices:
        def number(name: str, otherwise: float) -> float:
            return float(query.get(name) or otherwise)

        def midnight(name: str, later: int) -> float:
            day = date.fromisoformat(query[name]) + timedelta(later)
            return datetime.combine(day, time(), clock.zone).timestamp()

        site, start, end = clock.site, number("from", -math.inf), number("to", math.inf)
        if query.get("since") or query.get("until") or query.get("hour"):
            start = max(start, midnight("since", 0)) if query.get("since") else start
            end = min(end, midnight("until", 1) if query.get("until") else UNTIMED_S)
        own = site.between(start, max(start, end))
        rows, calls = site.rows[own], np.arange(own.start, own.stop)
        scores = np.nan_to_num(rows["score"])
        passes = (scores >= number("lowest", 0)) & (scores <= number("highest", 1))
        passes &= self._shown(site, own, query.get("show", "all")) if drawn is None else drawn[own]
        if kind := query.get("type"):
            passes &= rows["type"] == (site.words.index(kind) if kind in site.words else -1)
        if part := query.get("recording", "").strip().lower():
            files = (str(recorded.analysis.recording.path) for recorded in site.recorded)
            passes &= np.array([part in self._desk.cards.name(f).lower() for f in files])[
                rows["owner"]
            ]
        if query.get("hour") and len(calls):
            passes &= clock.hours_of_day[clock.hour_of(calls)] == int(query["hour"])
        return np.asarray(calls[passes])

    def _shown(self, site: Site, own: slice, show: str) -> Flags:
        rows = site.rows[own]
        rejected = rows["rejected"] & ~rows["recheck"]
        if show == "learnt":
            return np.array(
                [self._is_learnt(site.call(i)) for i in range(own.start, own.stop)], bool
            )
        kinds: dict[str, Flags] = {
            "all": np.ones(len(rows), bool),
            "unreviewed": ~rows["accepted"] & ~rejected,
            "accepted": rows["accepted"],
            "rejected": rejected,
            "doubted": rows["doubt"] > 0,
            "undoubted": rows["doubt"] == 0,
            "disputed": rows["disputed"],
        }
        return kinds[show]

    def _is_learnt(self, call: Call) -> bool:
        """Whether `learn` has given it a doubt, or cleared one."""
        if call.verdict or call.record.key not in self._desk.survey.results.learnt.changes:
            return False
        start_s, doubt = call.event.start_s, bool(call.event.doubt)
        return any(
            e.start_s == start_s and bool(e.doubt) != doubt for e in call.record.analysis.events
        )

    def _keys(self, clock: SiteClock, calls: Indices, order: str, in_span: bool) -> NDArray[Any]:
        """[keys, calls], with the key that counts most first."""
        site, sites = clock.site, self._desk.survey.sites
        rows = site.rows[calls]
        worse = -np.nan_to_num(rows["score"])
        if order == "likeliest":
            kinds = 2 * (rows["rank"] > RANKS[LIKELY]) + (rows["doubt"] > 0)
            keys = [kinds + 4 * rows["rejected"] - 8 * rows["disputed"], worse]
            # Within an encounter, each hour's best call comes before any hour's second.
            return np.array([_turns(clock.hour_of(calls), keys), *keys] if in_span else keys)
        if order == "type":
            words = sorted({word for one in sites for word in one.words}, key=str.casefold)
            places: Indices = np.array([words.index(word) for word in site.words])
            return np.array([places[rows["type"]], worse])
        if order == "recording":
            return np.array([np.full(len(rows), sites.index(site)), rows["owner"], rows["start"]])
        only = {
            "best": worse,
            "worst": -worse,
            "date": rows["start"],
            "random": site.lots(calls) % 9973,
        }
        return np.array([only[order]], float)

    def _alike(self, like: str) -> Places:
        """`like` has a site's number, a recording's place there and a call's start."""
        number, owner, start = like.split(",")
        asked = np.array([(int(number), int(owner), float(start))], _PLACE)
        if not (shape := self._shapes(asked))["steps"].all():
            raise InputError(
                "This call has no contour to search by. Run detect again, or orca-plugin catalogue."
            )
        searched, search = self._search
        found, _ = search.nearest(shape, _MOST_ALIKE)
        return np.append(asked, [p for p in searched[found] if p != asked[0]]).astype(_PLACE)

    @cached_property
    def _search(self) -> tuple[Places, ShapeSearch]:
        sites = enumerate(self._desk.survey.sites)
        places = np.concatenate([_places(n, site, np.arange(len(site.rows))) for n, site in sites])
        return places, ShapeSearch(len(places), lambda indices: self._shapes(places[indices]))

    def _shapes(self, places: Places) -> Shapes:
        traces, shapes = self._desk.survey.results.store.traces, np.zeros(len(places), SHAPE)
        calls = enumerate(self._call(*place) for place in places.tolist())
        found = [(index, call) for index, call in calls if call]
        for _, run in groupby(found, lambda pair: pair[1].record.key):
            indices, own = zip(*run, strict=True)
            shapes[list(indices)] = traces.rows(own[0].record, [c.event for c in own])["shape"]
        return shapes


def _places(number: int, site: Site, calls: Indices) -> Places:
    places = np.zeros(len(calls), _PLACE)
    places["site"] = number
    places["owner"], places["start"] = site.rows["owner"][calls], site.rows["start"][calls]
    return places


def _turns(groups: Indices, keys: Sequence[NDArray[Any]]) -> Indices:
    """Each call's place in its group, by the keys."""
    order, turns = np.lexsort([*keys[::-1], groups]), np.zeros(len(groups), np.intp)
    ordered: Indices = groups[order]
    firsts: Indices = ordered.searchsorted(ordered)
    turns[order] = np.arange(len(order)) - firsts
    return turns
