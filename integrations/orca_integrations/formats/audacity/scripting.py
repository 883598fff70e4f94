"""Adding a label track to the project that is open in Audacity."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.formats.audacity.audacity_writer import label_text
from orca_integrations.formats.audacity.pipe import (
    LONGEST_COMMAND,
    Pipe,
    RefusedError,
    fits,
    quoted,
)
from orca_integrations.notes import counted
from orca_integrations.tabular.spreadsheet import one_line

MAX_LABELS = 10_000  # in the whole project; a higher index opens a dialog

_HIGHEST = 1e9  # seconds or Hz. Audacity lowers a frequency to the highest that its project holds.
_SLOWEST_IMPORT = 500_000  # bytes a second
_BY_FILE = "Write a file with `orca-plugin convert --to audacity`, and use File > Import > Labels."
# Audacity's JSON leaves backslashes unescaped, so it is counted by its lines and not parsed.
_TRACK, _LABEL = re.compile(r"\s*\[ \d+,\s*(\[\s*\].*)?$"), re.compile(r"\s*\[ \S+, \S+,")


def add_track(
    events: Sequence[Event],
    name: str,
    recording: Path | None = None,
    on_label: Callable[[], object] = int,
) -> list[str]:
    """Adds the events as a new track, after opening `recording`. Returns notes for the user.

    All that can be refused is refused before the project changes.
    """
    events = sorted(events, key=lambda event: event.start_s)
    starts = [round(event.start_s, 6) for event in events]
    texts = [_sendable(label_text(event)) for event in events]
    naming = f"SetTrackStatus: Name={quoted(_sendable(name))}"
    opening = recording and f"Import2: Filename={quoted(recording.absolute().as_posix())}"
    _check(events, [naming, opening or "", *(_set_text(MAX_LABELS, text) for text in texts)])
    with Pipe() as audacity:
        before = _label_counts(audacity)
        _check_count(len(events), sum(before))
        _check_preferences(audacity)
        audacity.run("SelectNone:")
        if recording and opening:
            audacity.run(opening, recording.stat().st_size / _SLOWEST_IMPORT + 10)
            audacity.run("SetTrackVisuals: Display=Spectrogram")
            audacity.run("SelectNone:")
        try:
            audacity.run("NewLabelTrack:")
            audacity.run(naming)
            for done, (event, text) in enumerate(zip(events, texts, strict=True)):
                _add_label(audacity, event)
                if not done:  # in any other track, the next command would rename an old label
                    _expect(audacity, [*before, 1])
                # A new label goes before those that start at the same time.
                audacity.run(_set_text(sum(before) + bisect_left(starts, starts[done]), text))
                on_label()
            _expect(audacity, [*before, len(events)])
            audacity.run("SelectNone:")
        except InputError as error:
            raise InputError(f"{error} First remove the unfinished track {name!r}.") from error
    changed = sum("\\n" in label_text(event) for event in events)
    note = f"Audacity takes \\n for a line break, so it became \\ n in {counted(changed, 'label')}."
    return [note] if changed else []


def _sendable(text: str) -> str:
    return one_line(text).replace("\0", " ").replace("\\n", "\\ n")


def _set_text(index: int, text: str) -> str:
    return f"SetLabel: Label={index} Text={quoted(text)}"


def _add_label(audacity: Pipe, event: Event) -> None:
    low, high = event.low_hz or 0, _HIGHEST if event.high_hz is None else event.high_hz
    audacity.run(
        f"Select: Start={event.start_s:.6f} End={event.end_s:.6f} RelativeTo=ProjectStart "
        f"Low={low:.6f} High={high:.6f}"
    )
    if event.low_hz is None and event.high_hz is None:
        audacity.run("ToggleSpectralSelection:")  # the only way to have no band
    audacity.run("AddLabel:")


def _label_counts(audacity: Pipe) -> list[int]:
    """How many labels each label track has, from the top."""
    counts: list[int] = []
    for line in audacity.run("GetInfo: Type=Labels Format=JSON"):
        if _TRACK.match(line):
            counts.append(0)
        elif counts and _LABEL.match(line):
            counts[-1] += 1
    return counts


def _expect(audacity: Pipe, counts: list[int]) -> None:
    if _label_counts(audacity) != counts:
        raise InputError(
            "Audacity's tracks changed while labels were being sent. Undo any empty label in "
            "another track, send again, and leave Audacity alone until it ends."
        )


def _check(events: Sequence[Event], commands: list[str]) -> None:
    _check_count(len(events), 0)
    for event in events:
        numbers = event.start_s, event.end_s, event.low_hz or 0, event.high_hz or 0
        if not all(0 <= number <= _HIGHEST for number in numbers):
            raise InputError(
                f"The label at {event.start_s:g} s has a time or frequency that Audacity's pipe "
                f"does not take, such as a negative one. {_BY_FILE}"
            )
    for command in commands:
        if not fits(command):
            raise InputError(
                f"Audacity's pipe takes one line of {LONGEST_COMMAND} bytes, too little for "
                f"{command[:60]}... {_BY_FILE}"
            )


def _check_count(new: int, present: int) -> None:
    if new + present > MAX_LABELS:
        beside = f" beside the {present} in the project" if present else ""
        raise InputError(
            f"Audacity's pipe handles {MAX_LABELS} labels, and there are {new} to send{beside}. "
            f"{_BY_FILE}"
        )


def _check_preferences(audacity: Pipe) -> None:
    with suppress(RefusedError):  # it has never been set
        if "1" in audacity.run("GetPreference: Name=/GUI/DialogForNameNewLabel"):
            raise InputError(
                "Audacity would open a dialog for each label. In Edit > Preferences > Tracks "
                'Behaviors, turn off "Use dialog for the name of a new label".'
            )
