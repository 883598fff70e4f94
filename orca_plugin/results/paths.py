"""Where things are in a result folder."""

from pathlib import Path

from orca_integrations.errors import InputError

RECORDS = Path("records")
DETECTIONS = Path("detections.csv")
RECORDINGS = Path("recordings.csv")
RUN = Path("run.json")
RAVEN = Path("detections.selections.txt")
PAMGUARD = Path("detections.pamguard.csv")
DECISIONS = Path("decisions.csv")
DECISION_LOG = Path("decisions")
LIVE_AUDIO, LIVE_CLIPS = Path("audio"), Path("clips")
LESSON = RECORDS / "lesson.json"
MARKS = RECORDS / "lesson-marks.json"


def is_result_folder(path: Path) -> bool:
    records = path / RECORDS
    marks = ("*.record.json", "*.records", "editions.log")
    return records.is_dir() and any(any(records.glob(mark)) for mark in marks)


def result_folder_of(folder: Path) -> Path | None:
    """The result folder that this one is, or lies directly in."""
    above = folder.parent if folder.name not in ("", "..") else folder.resolve().parent
    return next(filter(is_result_folder, (folder, above)), None)


def no_results(folder: Path) -> InputError:
    if runs := sorted(filter(is_result_folder, folder.glob("live_*"))):
        return InputError(f"{folder} has a folder for each live run. Give one, such as {runs[-1]}.")
    return InputError(f"{folder} holds no results. Give the --out folder of `detect`.")
