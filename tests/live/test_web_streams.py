"""HLS and Icecast streams, from servers of our own on this computer."""

import shutil
import subprocess
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import soundfile

import orca_plugin
from orca_plugin.live import capture
from orca_plugin.live.sources import hls, web_stream

START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
CALLS = [2.0, 6.0, 10.5, 27.5, 37.0]  # of the demonstration


@pytest.fixture(scope="module")
def streams(sound, tmp_path_factory):
    """The demonstration as FFmpeg streams it: in ten segments of two kinds, and as MP3."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    folder = tmp_path_factory.mktemp("streams")
    soundfile.write(folder / "a.wav", sound, 48_000)
    segments = "-c:a aac -b:a 128k -hls_time 4 -hls_list_size 0"
    outputs = f"{segments} s.m3u8 {segments} -hls_segment_type fmp4 f.m3u8 -write_xing 0 a.mp3"
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", "a.wav", *outputs.split()], cwd=folder, check=True
    )
    return {f"/{path.name}": path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def server(streams, monkeypatch):
    """`files` has each path's content or status. A content in a list has no stated length."""
    monkeypatch.setattr(capture, "PATIENCE_S", 0.5)
    monkeypatch.setattr(capture, "_HOLD_S", 0.1)
    monkeypatch.setattr(hls, "_PATIENCE_S", 0.3)
    monkeypatch.setattr(hls, "RETRY_S", 0.1)
    monkeypatch.setattr(web_stream, "RETRY_S", 0.2)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(path := self.path.partition("?")[0])
            content = served.files.get(path, 404)
            if isinstance(content, int) or content == []:
                return self.send_error(content or 503)
            self.send_response(200)
            if isinstance(content, bytes):
                self.send_header("Content-Length", len(content))
            self.send_header("Last-Modified", served.changed or self.date_time_string())
            self.end_headers()
            return self.wfile.write(content if isinstance(content, bytes) else content.pop(0))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.asked, served.changed = dict(streams), [], None
        served.address = f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=[0.02], daemon=True).start()
        yield served
        served.shutdown()


def playlist(numbers, sequence=None, end="", start=None):
    lines = [
        "#EXTM3U",
        "#EXT-X-TARGETDURATION:1",
        f"#EXT-X-MEDIA-SEQUENCE:{sequence or numbers[0]}",
    ]
    lines += [f"#EXT-X-PROGRAM-DATE-TIME:{start}"] if start else []
    return "\n".join([*lines, *(f"#EXTINF:4.0,\ns{n}.ts" for n in numbers), end]).encode()


def seconds(events):
    return [(event.start_utc - START).total_seconds() for event in events]


def effort(run):
    return orca_plugin.Presence(run.folder).daily.effort_s.sum()


@pytest.mark.parametrize("path", ["/master.m3u8", "/f.m3u8", "/a.mp3"])
def test_a_finished_stream_is_played_once(server, listen, path):
    server.files["/master.m3u8"] = b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\ns.m3u8\n"
    run = listen(server.address.replace("//", "//me:secret@") + path + "?key=secret").end()
    assert seconds(run.events) == pytest.approx(CALLS, abs=0.3)
    assert effort(run) == pytest.approx(37.2, abs=0.2)  # the rest is digital silence
    assert "secret" not in run.messages


def test_a_server_that_stalls_fails_and_skips_loses_only_what_it_never_gave(server, listen):
    files = server.files
    files["/live.m3u8"] = playlist([0, 1])
    run = listen(f"{server.address}/live.m3u8")
    run.until(lambda: "stall" in run.causes)
    assert seconds(run.events) == pytest.approx(CALLS[:2], abs=0.3)

    files["/live.m3u8"] = 500
    run.until(lambda: "Error 500" in run.messages)
    second, files["/s2.ts"], files["/s3.ts"] = files["/s2.ts"], 503, 404
    files["/live.m3u8"] = playlist([1, 2])
    run.until(lambda: server.asked.count("/s2.ts") > 1)
    files["/s2.ts"], files["/live.m3u8"] = second, playlist([1, 2, 3, 4])
    run.until(lambda: "/s4.ts" in server.asked)
    files["/live.m3u8"], asked = playlist([0, 1]), server.asked.count("/live.m3u8")  # from a cache
    run.until(lambda: server.asked.count("/live.m3u8") > asked + 1)
    files["/live.m3u8"] = playlist([6, 7])
    run.until(lambda: "/s7.ts" in server.asked)
    files["/live.m3u8"] = playlist([9, 10], sequence=8, end="#EXT-X-ENDLIST")
    files["/s10.ts"] = 404
    assert seconds(run.end().events) == pytest.approx(CALLS, abs=0.3)
    assert effort(run) == pytest.approx(7 * 4, abs=0.2)
    assert (len(run.alarms), run.causes[-1]) == (1, "end")


@pytest.mark.parametrize("has_clock", [False, True])
def test_a_server_that_ends_and_begins_again(server, listen, has_clock):
    def dated(time):
        return {"start": f"2023-07-15T{time}Z"} if has_clock else {}

    server.files["/live.m3u8"] = playlist([0, 1], **dated("08:30:00"))
    run = listen(f"{server.address}/live.m3u8", start_time=None)
    run.until(lambda: "/s1.ts" in server.asked)
    server.files["/live.m3u8"] = playlist([0, 1, 2], end="#EXT-X-ENDLIST", **dated("08:30:00"))
    run.until(lambda: "end" in run.causes)
    assert len(run.events) == 3
    server.files["/live.m3u8"] = playlist([0], **dated("09:30:00"))
    run.until(lambda: len(run.events) == 4)
    times = seconds(run.end(stop=True).events)
    assert effort(run) == pytest.approx(16, abs=0.2)
    assert times == (pytest.approx([2, 6, 10.5, 3602], abs=0.3) if has_clock else sorted(times))


def test_a_restart_under_far_higher_numbers_does_not_throw_the_time_forward(server, listen):
    server.files["/live.m3u8"] = playlist([1])
    run = listen(f"{server.address}/live.m3u8")
    run.until(lambda: "/s1.ts" in server.asked)
    server.files["/live.m3u8"] = playlist([0], sequence=5000, end="#EXT-X-ENDLIST")
    assert seconds(run.end().events) == pytest.approx([2, 6], abs=2)


def test_a_playlist_that_stopped_long_ago_is_not_taken_for_the_present(server, listen):
    server.files["/live.m3u8"], server.changed = playlist([0, 1]), "Sat, 15 Jul 2023 08:30:00 GMT"
    run = listen(f"{server.address}/live.m3u8", start_time=None)
    run.until(lambda: run.causes == ["stall"])
    assert not run.end(stop=True).events


def test_a_call_that_icecast_sends_again_is_one_call(server, listen, streams):
    server.files["/north"] = [streams["/a.mp3"][: len(streams["/a.mp3"]) // 10]] * 2
    run = listen(f"{server.address}/north", start_time=None)
    run.until(lambda: "Error 503" in run.messages)
    assert (len(run.end(stop=True).events), run.alarms) == (1, [])


def test_an_icecast_stream_is_connected_again(server, listen, streams):
    server.files["/north"] = [streams["/a.mp3"][: len(streams["/a.mp3"]) // 5]]
    run = listen(f"{server.address}/north", start_time=None)
    run.until(lambda: "Error 503" in run.messages)
    assert (len(run.events), run.causes, run.alarms[0].facts["site"]) == (2, ["end"], "north")
    server.files["/north"].append(streams["/a.mp3"])
    run.until(lambda: len(run.events) > 4)
    run.end(stop=True)


def test_addresses_that_cannot_be_played(server, listen):
    server.files["/page"] = b"<html>Listen here</html>"
    server.files["/local.m3u8"] = playlist([0]).replace(b"s0.ts", b"file:///etc/hostname")
    for path, cause in {"/page": "no HLS playlist or audio", "/local.m3u8": "other than"}.items():
        with pytest.raises(orca_plugin.InputError, match=cause):
            listen(server.address + path).end()
    for address in ("rtsp://me:secret@127.0.0.1/a", "me:secret@127.0.0.1/a", "http://me:secret#@a"):
        with pytest.raises(orca_plugin.UsageError, match="address") as refusal:
            listen(address)
        assert "secret" not in str(refusal.value)
