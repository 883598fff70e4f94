"""However a run is stopped or shared out, it ends with the same tables."""

import errno
import itertools
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import pytest

from orca_plugin import Detector, InputError, UsageError, read_results
from orca_plugin.engine import Engine
from orca_plugin.results.store import Store
from orca_plugin.runs.job import Job
from orca_plugin.runs.threads import in_threads


@pytest.fixture
def expected(detect, archive, tables):
    detect(archive, out="undisturbed")
    return tables("undisturbed")


def started(*arguments):
    words = ["detect", *map(str, arguments), "--device", "cpu", "--out", "out"]
    return subprocess.Popen([sys.executable, "-m", "orca_plugin", *words], stderr=subprocess.PIPE)


def wait_for_files(process, count):
    while process.poll() is None and sum(len(files) for *_, files in os.walk("out")) < count:
        time.sleep(0.001)


def test_kills_at_random_moments(detect, archive, tables, expected):
    rng = random.Random(0)
    for files in (2, 7, 15, 22):  # while it analyses, and then while it writes the tables
        with started(archive, "--workers", 2) as process:
            wait_for_files(process, files)
            time.sleep(rng.uniform(0, 0.003))
            process.kill()
        assert tables().items() <= expected.items()
    assert "Kept" not in detect(archive)
    assert tables() == expected


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_work_under_way(detect, record, archive):
    with record("archive/long.wav").open("r+b") as endless:
        endless.truncate(2**36)  # eight days
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    with started(archive) as process:
        while not any(file.stat().st_size for file in Path("out/records").glob("*.records")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1]
    (archive / "long.wav").unlink()
    assert (process.returncode, said.strip()) == (
        130,
        b"Stopped. The same command carries on from here.",
    )
    assert "already analysed" in detect(archive)


class Filling:
    """A file on a disk that has room for only some more writes."""

    def __init__(self, file, room):
        self.file, self.room = file, room

    def __getattr__(self, name):
        return getattr(self.file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()

    def write(self, data):
        fits = next(self.room, None) is not None
        self.file.write(data if fits else data[: len(data) // 2])
        if not fits:
            raise OSError(errno.ENOSPC, "No space left on device")

    def writelines(self, lines):
        for line in lines:
            self.write(line)


def test_a_disk_that_fills_at_any_write(detector, record, tables, calls, monkeypatch, tmp_path):
    path, opened = record("a_20230715T083000Z.wav", calls[: 4 * 48_000]), Path.open
    detector.run(path, tmp_path / "undisturbed")
    for writes in itertools.count():
        out, room = tmp_path / f"out{writes}", iter(range(writes))

        def on_small_disk(file, mode="r", *others, room=room, **named):
            stream = opened(file, mode, *others, **named)
            return stream if "r" in mode else Filling(stream, room)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", on_small_disk)
            try:
                detector.run(path, out)
                break
            except InputError as error:
                assert "Make room" in str(error)
        assert tables(out).items() <= tables("undisturbed").items()
        detector.run(path, out)
        assert tables(out) == tables("undisturbed")
        assert not list(out.rglob("*.partial"))
    assert writes > 20


def test_running_out_of_memory_fails_one_recording(detect, archive, rows, monkeypatch):
    score = Engine.score

    def greedy(engine, audio, *others):
        if "081000" in audio.path.name:
            raise MemoryError
        return score(engine, audio, *others)

    monkeypatch.setattr(Engine, "score", greedy)
    assert "not enough memory" in detect(archive, status=1)
    assert [row["status"] for row in rows("out/recordings.csv")].count("analysed") == 5


@pytest.mark.parametrize("error", [NotImplementedError(), OSError(errno.ENOLCK, "No locks")])
def test_a_drive_without_file_locks(detect, archive, tables, expected, monkeypatch, error):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    detect(archive)
    assert tables() == expected


def test_a_folder_that_cannot_be_written_is_named_before_any_work(detect, record, scored):
    Path("out").mkdir()
    Path("out/records").touch()
    assert "Cannot write to" in detect(record("a.wav"), status=1)
    assert not scored


def test_records_that_a_power_cut_emptied_are_made_again(detect, archive, tables, expected):
    detect(archive)
    for file in Path("out/records").iterdir():
        os.truncate(file, 0)
    assert "made again from the audio" in detect(archive)
    assert tables() == expected


def test_the_last_shard_gathers(detect, archive, tables, expected, scored):
    assert "4 recordings to go" in detect(archive, "--shard", "3/3")
    detect(archive, "--shard", "1/3")
    assert not tables()
    detect(archive, "--shard", "2/3")
    assert sorted(scored) == sorted(path.name for path in archive.iterdir())
    assert tables() == expected


def test_a_lost_shard_is_made_up_by_the_plain_command(detect, archive, tables, expected):
    detect(archive, "--shard", "1/2")
    assert "already analysed 3" in detect(archive)
    assert tables() == expected


def test_shards_and_a_whole_run_at_once(archive, tables, expected):
    processes = [started(archive, "--shard", shard) for shard in ("1/2", "2/2", "1/1")]
    for process in processes:
        assert b"Kept" not in process.communicate()[1]
        assert process.returncode == 0
    assert tables() == expected


def test_runs_over_different_recordings_at_once(detector, archive, tables, expected):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda path: detector.run(path, "out"), archive.iterdir()))
    assert tables() == expected


def test_a_run_that_ends_leaves_alone_the_journal_of_one_under_way(detect, record):
    with Store(Path("out")).writing():
        (journal,) = Path("out/records").glob("*.records")
        detect(record("a.wav"))
        assert journal.exists()
    os.utime(journal, (0, 0))
    detect("a.wav")
    assert not journal.exists()


def test_a_run_that_others_overtake_with_other_settings_spoils_no_table(
    detect, detector, record, tables, monkeypatch
):
    slow, quick, update = record("slow.wav"), record("quick.wav"), Job.updated

    def overtaken(job, path, *others):
        if path == slow:
            Detector(device="cpu", threshold=0.123).run(quick, "out")
        return update(job, path, *others)

    monkeypatch.setattr(Job, "updated", overtaken)
    with pytest.raises(UsageError, match="different threshold"):
        detector.run(slow, "out")
    assert b"quick" in tables()["detections.csv"]
    assert b"slow" not in tables()["detections.csv"]


def test_an_error_in_one_thread_stops_the_others():
    begun = []

    def work(number):
        begun.append(number)
        time.sleep(0.001)
        return 1 / number

    assert in_threads(work, [1, 2, 4], 2) == [1, 0.5, 0.25]
    with pytest.raises(ZeroDivisionError):
        in_threads(work, range(100_000), 2)
    assert len(begun) < 100_000


@pytest.fixture(scope="module")
def dask():
    """A real scheduler and two worker processes on loopback."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_dask_gives_the_same_tables(dask, detect, archive, tables, expected, scored):
    for _ in range(2):
        assert "Dask workers" in detect(archive.name, "--scheduler", dask.scheduler.address)
        assert (tables(), scored) == (expected, [])


@pytest.mark.slow
def test_dask_repeats_the_work_of_a_worker_that_dies(
    dask, detect, archive, tables, expected, tmp_path
):
    (archive / "broken.wav").touch()
    died = tmp_path / "died"

    def doom():
        Job.updated = lambda *_: (died.touch(), os._exit(1))

    dask.run(doom, workers=list(dask.nthreads())[:1])
    said = detect(archive, "--scheduler", dask.scheduler.address, status=1)
    assert died.exists()
    assert "broken.wav: the file is empty" in said
    assert [analysis.status for analysis in read_results("out")] == ["failed", *["analysed"] * 6]
    assert tables()["detections.csv"] == expected["detections.csv"]


def test_a_wrong_scheduler_address(detect, record):
    pytest.importorskip("distributed")
    assert "No Dask scheduler" in detect(record("a.wav"), "--scheduler", "oops://", status=1)
