"""Run `detect` on the moorings that `mooring.py` mixed, and count what it got right and wrong.

    python benchmarks/mooring_score.py moorings results --model runs/{fold}/detector.onnx

Each detector is its own second opinion, as the bundled one is, unless --second-opinion is given.
Counts are pooled over the folds. No call is named or reviewed. An event is false if it touches no
call or the half second of echo after one. An encounter is absent if no event is on its calls, and
otherwise has the status of the reported encounter that holds those events. The result folder
also gets every call, event and recording with its outcome, to look into mistakes.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd

ECHO_S = 0.5


def run(mooring: Path, out: Path, options: list[str]) -> None:
    program = [sys.executable, "-m", "orca_plugin"]
    detect = ["detect", mooring / "audio", "--out", out, "--call-model", "none", *options]
    for command in (detect, ["report", out, "--min-score", "1"]):
        done = subprocess.run([*program, *command], capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)


def outcomes(mooring: Path, out: Path) -> dict[str, pd.DataFrame]:
    def table(path: Path) -> pd.DataFrame:
        rows = pd.read_csv(path, dtype={"doubt": str})
        return rows.assign(file=[Path(file).name for file in rows.file]) if "file" in rows else rows

    recordings, calls = table(mooring / "recordings.csv"), table(mooring / "calls.csv")
    recordings = recordings.fillna({"encounter": "none", "detail": "not stated"})
    statuses = table(out / "summary/encounters.csv")[["site", "encounter", "status"]]
    events = table(out / "summary/calls.csv").merge(statuses).drop(columns="encounter")
    events["undoubted"] = events.doubt.isna()

    pairs = calls.reset_index().merge(events.reset_index(), on="file", suffixes=("_call", ""))
    pairs = pairs[pairs.end_s > pairs.start_s_call]
    events["false"] = ~events.index.isin(pairs["index"][pairs.start_s < pairs.end_s_call + ECHO_S])
    hits = pairs[pairs.start_s < pairs.end_s_call]
    calls["found"] = calls.index.isin(hits.index_call)
    calls["undoubted"] = calls.index.isin(hits.index_call[hits.undoubted])

    recordings["status"] = recordings.file.map(hits.groupby("file").status.first())
    recordings = recordings.fillna({"status": "absent"})
    false = events[events["false"]].groupby("file").undoubted
    recordings["false"] = recordings.file.map(false.size()).fillna(0).astype(int)
    recordings["false_undoubted"] = recordings.file.map(false.sum()).fillna(0).astype(int)

    # No site has two recordings in one hour, so a recording stands for its site-hour.
    hours = table(out / "summary/hourly.csv")
    present = hours.set_index(["site", pd.to_datetime(hours.start_utc)]).present
    own_hours = [recordings.site, pd.to_datetime(recordings.start_utc).dt.floor("h")]
    recordings["present"] = present[pd.MultiIndex.from_arrays(own_hours)].to_numpy() == 1

    scenes = recordings[["file", "background", "encounter"]]
    return {"recordings": recordings, "calls": calls.merge(scenes), "events": events.merge(scenes)}


def share(flags: pd.Series) -> str:
    return f"{flags.sum()} of {len(flags)} ({flags.mean():.1%})"


def presence(rows: pd.DataFrame) -> dict[str, object]:
    true = rows.encounter != "none"
    return {
        "true, present": share(rows.present[true]) if true.any() else "",
        "false, present": share(rows.present[~true]),
    }


def calls_found(rows: pd.DataFrame) -> dict[str, object]:
    return {"found and undoubted": share(rows.undoubted), "with doubted": share(rows.found)}


def false_events(rows: pd.DataFrame) -> dict[str, object]:
    hours = rows.seconds.sum() / 3600
    undoubted, every = rows.false_undoubted.sum(), rows["false"].sum()
    return {
        "hours": f"{hours:.1f}",
        "groups": rows.group.nunique(),
        "undoubted an hour": f"{undoubted / hours:.1f} ({undoubted})",
        "with doubted": f"{every / hours:.1f} ({every})",
    }


def statuses(rows: pd.DataFrame) -> dict[str, object]:
    others = {status: (rows.status == status).sum() for status in ("doubtful", "absent")}
    return {"likely": share(rows.status == "likely"), **others}


def show(
    title: str, rows: pd.DataFrame, count: Callable[[pd.DataFrame], dict[str, object]], *by: str
) -> None:
    lines = {"all": count(rows)}
    for column in by:
        lines |= {f"{column}: {name}": count(own) for name, own in rows.groupby(column)}
    print(f"\n{title}\n{pd.DataFrame(lines).T.to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("moorings", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--second-opinion")
    parser.add_argument("--folds", nargs="+", default=["1", "2", "3", "4"])
    arguments = parser.parse_args()
    second_opinion = arguments.second_opinion or arguments.model
    options = ["--model", arguments.model, "--second-opinion", second_opinion]

    folds = {}
    for fold in arguments.folds:
        mooring, out = arguments.moorings / fold, arguments.out / fold
        run(mooring, out, [option.replace("{fold}", fold) for option in options])
        folds[fold] = outcomes(mooring, out)
    pooled = {
        name: pd.concat([own[name].assign(fold=f) for f, own in folds.items()], ignore_index=True)
        for name in ("recordings", "calls", "events")
    }
    for name, rows in pooled.items():
        rows.to_csv(arguments.out / f"{name}.csv", index=False)

    recordings = pooled["recordings"]
    encounters = recordings[recordings.encounter != "none"]
    animals = recordings[recordings.background == "other animal"]
    show("False events", recordings, false_events, "background", "fold")
    show("False events among other animals", animals, false_events, "detail")
    show("Site-hours", recordings, presence, "background", "fold")
    show("Calls", pooled["calls"], calls_found, "background", "encounter", "fold")
    show("Encounters", encounters, statuses, "background", "encounter", "fold")


if __name__ == "__main__":
    main()
