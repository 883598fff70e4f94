"""`orca-plugin detect`"""

import time
from pathlib import Path
from typing import Any

import click

from orca_integrations.formats.registry import HOSTS
from orca_plugin.cli.options import engine_options, part_of, say, tell
from orca_plugin.cli.progress import progress_bar
from orca_plugin.cli.table_options import name_pattern_option
from orca_plugin.extras import needs_extra


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--out", type=Path, metavar="DIR", help="The result folder.  [required]")
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(HOSTS, case_sensitive=False),
    help="Besides detections.csv, write only this. Repeat for more.",
)
@click.option("--scores", is_flag=True, help="Also write every score, before smoothing.")
@engine_options
@click.option("--start-time", metavar="T", help="When a single recording began.")
@click.option("--timezone", metavar="Z", help="The zone of times that name none: UTC, -07:00, ...")
@click.option(
    "--keep-other-zones", is_flag=True, help="Correct the zone only for the recordings named."
)
@name_pattern_option
@click.option("--shard", default="1/1", callback=part_of, metavar="I/N", help="Do one part of N.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--dry-run", is_flag=True, help="Only take stock of the recordings.")
@click.option("--force", is_flag=True, help="Replace tables even if they have been edited.")
def detect(
    paths: tuple[str, ...],
    out: Path | None,
    formats: tuple[str, ...],
    scores: bool,
    start_time: str | None,
    timezone: str | None,
    keep_other_zones: bool,
    name_pattern: str | None,
    shard: tuple[int, int],
    scheduler: str | None,
    dry_run: bool,
    force: bool,
    **settings: Any,
) -> None:
    """Find killer whale calls in recordings, or in folders of them.

    A second run adds to the result folder, and carries on where a stopped one left off.
    """
    from orca_plugin.audio.discovery import recordings_in
    from orca_plugin.audio.start_times import Starts
    from orca_plugin.cli.summary import summary_lines
    from orca_plugin.engine import Engine, Settings
    from orca_plugin.runs import runner

    if out is None and not dry_run:
        raise click.UsageError("Missing option '--out'.")
    device = settings["device"]
    if scheduler:
        settings["device"] = "cpu"  # this machine only hands out the work, and needs no GPU
        with needs_extra("cluster"):
            import orca_plugin.runs.cluster  # noqa: F401
    began, starts = time.perf_counter(), Starts(start_time, timezone, name_pattern)
    engine, found = Engine(Settings(**settings)), recordings_in(paths, out, settings["catalogue"])
    tell(engine.namer.notes)
    if out is None or dry_run:
        from orca_plugin.cli.inventory import take_stock

        raise click.exceptions.Exit(take_stock(engine, runner.share(found, *shard), starts))

    request = runner.Request(
        found, out, formats, scores, starts, force, shard, scheduler, device, keep_other_zones
    )
    try:
        with progress_bar() as progress:
            summary = runner.run(engine, request, progress)
    except KeyboardInterrupt:
        say("Stopped. The same command carries on from here.")
        raise click.exceptions.Exit(130) from None
    say("\n".join(summary_lines(engine, request, summary, time.perf_counter() - began)))
    if any(analysis.error for analysis in summary.analyses):
        raise click.exceptions.Exit(1)
