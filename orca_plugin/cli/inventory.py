"""What `detect --dry-run` says."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from statistics import median

import click
from tqdm import tqdm

from orca_integrations import clock
from orca_integrations.annotations import Recording
from orca_integrations.notes import counted, duration
from orca_plugin.audio.start_times import Starts
from orca_plugin.cli.summary import DEVICES, grouped
from orca_plugin.engine import Engine
from orca_plugin.runs import inventory
from orca_plugin.runs.runner import size_of


def take_stock(engine: Engine, paths: Sequence[Path], starts: Starts) -> int:
    """Prints the stock to standard output, and returns the exit status."""
    starts.check(paths)
    bar = tqdm(paths, unit=" files", leave=False, disable=None)
    items = [inventory.inspect(engine, path, starts) for path in bar]
    good = [item for item in items if not item.error]
    broken = [f"{item.recording.path}: {item.error}" for item in items if item.error]
    sections = {**(_sections(engine, good) if good else {}), "Unreadable": broken}
    if broken:
        broken.insert(0, counted(len(broken), "file"))
    for title, lines in sections.items():
        for number, line in enumerate(lines):
            click.echo(f"{'' if number else title:<12}{line}")
    return 1 if broken else 0


def _sections(engine: Engine, items: list[inventory.Item]) -> dict[str, list[str]]:
    recordings = [item.recording for item in items]
    steps = list(inventory.breaks(recordings))
    seconds = duration(sum(recording.duration_s for recording in recordings))
    gigabytes = sum(size_of(recording.path) for recording in recordings) / 1e9
    expected = duration(inventory.expected_seconds(engine, recordings))
    return {
        "Audio": [
            f"{seconds} in {counted(len(recordings), 'recording')}, {gigabytes:.2f} GB",
            *_kinds(recordings),
        ],
        "Clock": list(_clocks(items)),
        "Gaps": list(_steps([step for step in steps if step.seconds > 0], "gap")),
        "Overlaps": list(_steps([step for step in steps if step.seconds < 0], "overlap")),
        "Notes": list(grouped((item.recording.path, n) for item in items for n in item.notes)),
        "Run time": [f"about {expected} on {DEVICES[engine.device]}, if the drive keeps up"],
    }


def _kinds(recordings: list[Recording]) -> Iterator[str]:
    files: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    for recording in recordings:
        kind = f"{recording.sample_rate / 1000:g} kHz, {counted(recording.channels, 'channel')}"
        files[kind] += 1
        seconds[kind] += round(recording.duration_s * 1000)
    for kind, milliseconds in seconds.most_common():
        yield f"{kind}: {duration(milliseconds / 1000)} in {counted(files[kind], 'file')}"


def _clocks(items: list[inventory.Item]) -> Iterator[str]:
    spans = [
        (start, start + timedelta(seconds=item.recording.duration_s))
        for item in items
        if (start := item.recording.start_utc)
    ]
    if spans:
        first, last = min(start for start, _ in spans), max(end for _, end in spans)
        yield f"{clock.iso(first)} to {clock.iso(last)}, for {counted(len(spans), 'recording')}"
    untimed = [(item.recording.path, item.clock) for item in items if not item.recording.start_utc]
    yield from (f"none for {line}" for line in grouped(untimed))


def _steps(steps: list[inventory.Step], noun: str) -> Iterator[str]:
    if not steps:
        return
    lengths = [abs(step.seconds) for step in steps]
    yield (
        f"{counted(len(steps), noun)}, {duration(sum(lengths))} in all, "
        f"median {duration(median(lengths))}. The longest:"
    )
    for before, after, seconds in sorted(steps, key=lambda step: -abs(step.seconds))[:3]:
        yield f"{duration(abs(seconds))} between {before.path} and {after.path.name}"
