"""`orca-plugin send`"""

from pathlib import Path
from typing import Any

import click

from orca_integrations.annotations import merge_channels
from orca_integrations.errors import InputError, UsageError
from orca_integrations.filters import Filter
from orca_integrations.formats.audacity import scripting
from orca_integrations.formats.pamguard.viewer import MODULE, Annotations
from orca_integrations.notes import counted
from orca_integrations.options import TableOptions
from orca_plugin.audio.reading import probe
from orca_plugin.cli.convert import convert
from orca_plugin.cli.options import say
from orca_plugin.exchange import sending

_OWN_OPTIONS = {
    "pamguard": ("database", "out", "in_place", "module", "ignore_offset", "skip_untimed", "force"),
    "audacity": ("recording", "open_audio", "track"),
}
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("results", type=Path)
@click.option("--to", required=True, type=click.Choice(list(_OWN_OPTIONS), case_sensitive=False))
@click.option("--database", type=_FILE, help="PAMGuard: your database, or a name for a new one.")
@click.option("--out", type=_FILE, help="PAMGuard: the copy.  [default: NAME.orca.sqlite3]")
@click.option("--in-place", is_flag=True, help="PAMGuard: add to the database, not to a copy.")
@click.option("--module", metavar="NAME", help=f"PAMGuard: your name for its {MODULE}.")
@click.option("--ignore-offset", is_flag=True, help="PAMGuard: send even if start times differ.")
@click.option("--skip-untimed", is_flag=True, help="PAMGuard: leave out what has no clock time.")
@click.option("--force", is_flag=True, help="PAMGuard: replace an earlier copy with a fresh one.")
@click.option("--recording", metavar="NAME", help="Audacity: which one, if there are several.")
@click.option("--open", "open_audio", is_flag=True, help="Audacity: open the recording too.")
@click.option("--track", metavar="NAME", help="Audacity: the track's name.  [default: orca-plugin]")
@click.option("--decisions", type=_FILE, help="A review.  [default: RESULTS/decisions.csv]")
def send(results: Path, to: str, decisions: Path | None, **options: Any) -> None:
    """Put detections into a PAMGuard database, or into a running Audacity.

    RESULTS is a result folder, or any file that convert reads. Detections that a reviewer has
    rejected are left out.
    """
    own = {host: {key: options.pop(key) for key in keys} for host, keys in _OWN_OPTIONS.items()}
    for host, values in own.items():
        if host != to and any(values.values()):
            raise UsageError(f"Some of these options are for --to {host}. See send --help.")
    only = Filter.take_from(options)
    parcel = sending.gather(results, to, TableOptions(**options), decisions, only)
    for note in parcel.notes:
        say(note)
    if to == "pamguard":
        _to_pamguard(parcel, results, **own[to])
    else:
        _to_audacity(parcel, **own[to])


_NOT_FOR_READING = ("inputs", "out", "to", "split", "no_bands", "force", "recording")
send.params += [option for option in convert.params if option.name not in _NOT_FOR_READING]


def _to_pamguard(
    parcel: sending.Parcel,
    results: Path,
    database: Path | None,
    out: Path | None,
    in_place: bool,
    module: str | None,
    ignore_offset: bool,
    skip_untimed: bool,
    force: bool,
) -> None:
    if in_place and (out or not database):
        raise UsageError("--in-place needs --database, and takes no --out.")
    events = parcel.timed(skip_untimed)
    if untimed := len(parcel.events) - len(events):
        say(f"Left out {counted(untimed)} with no clock time.")
    rows = Annotations(events, parcel.recordings, module or MODULE, not ignore_offset)
    original = database if database and database.exists() else None
    if original:
        target = original if in_place else out or original.with_suffix(".orca.sqlite3")
    elif database and (out or in_place):
        raise InputError(f"{database}: no such database. Check the path.")
    else:
        named = results / "detections" if results.is_dir() else results
        target = database or out or named.with_suffix(".orca.sqlite3")
    if original and not in_place and target.exists():
        _check_copy(original, target, force)
    if in_place or (target.exists() and not force):
        added = rows.add_in_place(target)
    else:
        added = rows.add_to_copy(original, target)
    for note in added.notes:
        say(note)
    if added.present:
        say(f"{counted(added.present, 'row')} had been sent before.")
    if added.new:
        copy = f", a copy of {original}" if original and not in_place else ""
        say(f"Added {counted(added.new, 'row')} to {target}{copy}. Open it in PAMGuard Viewer.")
    else:
        say("There is nothing to add.")


def _check_copy(original: Path, copy: Path, force: bool) -> None:
    if copy.samefile(original):
        raise UsageError(f"--out is {original} itself. To add to it, give --in-place.")
    if not force and original.stat().st_mtime_ns > copy.stat().st_mtime_ns:
        raise InputError(
            f"{original} has changed since {copy} was written. Give --force to replace that with "
            f'a fresh copy, or add to it as it is with --database "{copy}" --in-place.'
        )


def _to_audacity(
    parcel: sending.Parcel, recording: str | None, open_audio: bool, track: str | None
) -> None:
    from tqdm import tqdm

    file, events = parcel.of_recording(recording)
    calls, track = merge_channels(events), track or "orca-plugin"
    if open_audio and not file:
        raise UsageError("The events name no recording to open. Give --audio.")
    if not calls and not open_audio:
        say("There is nothing to add.")
        return
    audio = probe(Path(file)).path if open_audio else None
    with tqdm(total=len(calls), unit=" labels", leave=False, disable=None) as bar:
        notes = scripting.add_track(calls, track, audio, bar.update)
    for note in notes:
        say(note)
    say(f"Added the track {track!r}, with {counted(len(calls), 'label')}{file and f' of {file}'}.")
