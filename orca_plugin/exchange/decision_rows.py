"""The rows of decisions files as events, each with what all the reviewers' rows come to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from orca_integrations.annotations import REJECTED, WITHDRAWN, Event, with_decision
from orca_integrations.errors import InputError
from orca_integrations.labels import is_decision
from orca_integrations.notes import Caution, counted
from orca_integrations.source import Source
from orca_plugin.results.decisions import Decision, decisions_in, standing
from orca_plugin.results.verdicts import verdicts_of

UNDECIDED = ""


def settle(sources: Sequence[Source], strict: bool) -> Iterator[str]:
    """Gives each row its decision. Unless `strict`, a table with other words is left as it is."""
    own, rows = [], []
    for source in sources:
        if source.events and is_decision(source.events[0]) and source.events[0].decision is None:
            with suppress(*[] if strict else [InputError]):
                rows += [(_place(d), d) for d in decisions_in(source.events, source.name)]
                own.append(source)
    events = iter(settled(rows, {}))
    for source in own:
        source.events = [next(events) for _ in source.events]
    tagged = zip(rows, (event for source in own for event in source.events), strict=True)
    if disputed := sum(bool(d.word) and event.decision == UNDECIDED for (_, d), event in tagged):
        yield Caution(
            f"Reviewers disagree on {counted(disputed, 'call')}, which count as unreviewed."
        )


def settled(
    rows: Sequence[tuple[str, Decision]], others: Mapping[str, Sequence[Decision]]
) -> list[Event]:
    """Takes each row with the name of its recording, and other decisions by those names.

    Of several reviewers' rows on one call, one reviewer's get the verdict. The rest, and the rows
    that no longer stand, are marked as withdrawn.
    """
    places = defaultdict(list)
    for place, decision in rows:
        places[place].append(decision)
    outcomes: dict[tuple[object, ...], tuple[str, str]] = {}
    for place, own in places.items():
        given = {_name(decision) for decision in own}
        calls, stretches = verdicts_of(standing([*others.get(place, ()), *own]))
        for verdict in (*calls, *stretches):
            speakers = [d for d in verdict.decisions if _name(d) in given]
            speakers = [d for d in speakers if d.is_stretch == verdict.decisions[0].is_stretch]
            for decision in speakers:
                name = place, *_name(decision)
                speaks = decision.is_stretch or decision.author == speakers[0].author
                if speaks and outcomes.get(name, (None,))[0] != UNDECIDED:
                    outcomes[name] = verdict.word or UNDECIDED, verdict.call_type
    events, given_rows = [], set()
    for place, decision in rows:
        event, name = decision.event, (place, *_name(decision))
        word, call_type = outcomes.get(name, (WITHDRAWN if decision.word else UNDECIDED, ""))
        if decision.word and word != WITHDRAWN:  # the same row may be in several files
            row = place, decision.identity, event.channel
            word = WITHDRAWN if row in given_rows else word
            given_rows.add(row)
        if call_type and call_type != event.call_type:
            event = replace(event, call_type=call_type, call_type_score=None)
        if word == REJECTED and decision.species:
            event = replace(event, label=decision.species, call_type="", call_type_score=None)
        events.append(with_decision(event, word))
    return events


def _name(decision: Decision) -> tuple[str, str]:
    return decision.identity, decision.author


def _place(decision: Decision) -> str:
    """A row that has only a clock time is compared with those of the same time."""
    event = decision.event
    return str(event.start_utc) if event.clock_only else decision.sound or event.file
