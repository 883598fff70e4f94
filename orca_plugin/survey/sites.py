"""The sites of a result folder, or of anyone's annotations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter

from orca_integrations import intervals
from orca_integrations.annotations import PRESENT, merge_channels
from orca_integrations.intervals import Interval, SpanIndex
from orca_plugin.analysis import Analysis
from orca_plugin.results.decisions import Decision
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import coincide, span_of
from orca_plugin.survey.site import Recorded, Site


class Survey:
    """`places` has the site of each record that was analysed, and its place there, by its key."""

    def __init__(self, results: ResultFolder) -> None:
        self.results = results
        self.sites = sites_from(
            (results.sites[record.file], self._recorded(record, analysis))
            for record, analysis in zip(results.records, results.counted, strict=True)
            if analysis.analysed or analysis.events
        )
        self.places = {
            recorded.record.key: (site, owner)
            for site in self.sites
            for owner, recorded in enumerate(site.recorded)
            if recorded.record
        }

    def take(self, log: Sequence[Decision]) -> None:
        """Applies decisions that were stored after the folder was read."""
        results, changed = self.results, defaultdict[Site, dict[int, Recorded]](dict)
        for place in results.take(log):
            if (record := results.records[place]).key in self.places:
                site, owner = self.places[record.key]
                changed[site][owner] = self._recorded(record, results.counted[place])
        for site, own in changed.items():
            site.update(own)

    def _recorded(self, record: Record, analysis: Analysis) -> Recorded:
        if not (verdicts := self.results.verdicts.get(record.key)):
            return Recorded(analysis, record)
        calls, stretches = verdicts
        contested = {id(d) for verdict in calls if verdict.word is None for d in verdict.decisions}
        present = (
            v for v in stretches if v.word == PRESENT and {*map(id, v.decisions)} - contested
        )
        return Recorded(
            analysis,
            record,
            intervals.union(verdict.span for verdict in present),
            intervals.union(v.span for v in (*calls, *stretches) if v.word is None),
            _to_recheck(record, analysis, self.results.decisions[record.key]),
        )


def sites_from(recordings: Iterable[tuple[str, Recorded]]) -> list[Site]:
    """Takes each recording with its site's name. Where there is only one site, it has no name."""
    members = defaultdict(list)
    for name, recorded in recordings:
        members[name].append(recorded)
    sites = [Site(name * (len(members) > 1), members[name]) for name in sorted(members)]
    return sites or [Site("", [])]


def _to_recheck(
    record: Record, analysis: Analysis, decisions: Sequence[Decision]
) -> list[Interval]:
    """A call is to be checked again if it was first found after its stretch was rejected."""
    if not record.history.late:
        return []
    late = SpanIndex(record.history.late, lambda found: (found[0], found[1]))
    decided, spans = SpanIndex(decisions, attrgetter("span")), []
    for span in map(span_of, merge_channels(analysis.rejected)):
        found = [time for start, end, time in late.at(span) if coincide((start, end), span)]
        own = [decision for decision in decided.at(span) if coincide(decision.span, span)]
        if found and all(d.is_stretch and d.time < min(found) for d in own):
            spans.append(span)
    return intervals.union(spans)
