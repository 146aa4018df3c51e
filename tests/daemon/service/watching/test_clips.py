"""Clips of real streams, through the whole daemon. A film's greys tell which part of it a clip holds."""

import time
from datetime import UTC, datetime

import pytest

from sideclaw.daemon.bank import clips, copies
from sideclaw.daemon.service.watching import clipper
from support.cameras import RtspCamera, grey_of, write_greys
from support.daemon import serving, sideclaw
from support.raw_cameras import RawServer
from support.replays import GreyScene, in_real_time, played
from support.waiting import wait_until
from support.watching import kept, reaches, rows, settled, tour

SHORT = "[watch]\nclip_seconds = 1\n"


@pytest.fixture(autouse=True)
def little_grace(monkeypatch):
    monkeypatch.setattr(clipper, "GRACE", 1.5)


def scenes(path, *parts, **more):
    """Each part is a grey and its seconds."""
    return write_greys(path, [grey for grey, seconds in parts for _ in range(round(10 * seconds))], **more)


def files(home):
    return sorted(home.rglob("*.mp4*"))


def seen(client, count):
    """The first keyframes, once each can be played."""
    return wait_until(lambda: len(found := [e for e in client.timeline().keyframes if e.clip]) >= count and found)


def grey_at(keyframe, later=0.0):
    return grey_of(min(played(keyframe.clip), key=lambda frame: abs(frame.time - keyframe.clip_offset - later)))


def watch_on(client, seconds):
    """Wait until the camera has been seen for so much longer."""
    until = client.source("door").t + seconds
    wait_until(lambda: client.source("door").t > until)


def at(wall):
    return datetime.fromtimestamp(wall, UTC)


def test_a_moment_over_rtsp_can_be_played_from_before_to_after_and_neighbours_share_a_clip(scratch_home, tmp_path):
    scenes(tmp_path / "door.mp4", (40, 5.5), (200, 1.5), (110, 30))
    with RtspCamera(tmp_path) as camera, serving(scratch_home, SHORT) as (_, client):
        client.pair_camera(camera.url("door"), name="door", rotate=90)
        first, second, third = seen(client, 3)
        assert first.clip != second.clip == third.clip
        greys = [grey_at(first), grey_at(second, -0.9), grey_at(second), grey_at(third), grey_at(third, 0.9)]
        assert greys == pytest.approx([40, 40, 200, 110, 110], abs=4)
        frames = played(second.clip)
        assert (3.4 <= frames[-1].time <= 4.7, frames[0].rotation) == (True, -90)
        stored = [*files(scratch_home), *scratch_home.rglob("*.jpg")]
        assert client.status().frames.bytes == sum(file.stat().st_size for file in stored)
        found = wait_until(lambda: client.search("wordinpicture2").keyframes)
        (for_agent,) = client.for_agent().search("wordinpicture2").keyframes
        assert (found[0].clip, for_agent.clip, for_agent.clip_offset) == (second.clip, None, None)
        client.remove_source("door")
        assert files(scratch_home) == []


def test_a_busy_camera_s_clips_have_a_bounded_length(scratch_home, tmp_path, monkeypatch):
    monkeypatch.setattr(clipper, "LONGEST", 5)
    film = scenes(tmp_path / "film.mp4", *[(40, 1.5), (200, 1.5), (110, 1.5)] * 6)
    with RawServer(in_real_time(film, "h264"), http=False) as camera, serving(scratch_home, SHORT) as (_, client):
        client.pair_camera(camera.url(scheme="tcp"))
        found = seen(client, 5)
        assert [grey_at(each) for each in found[:4]] == pytest.approx([40, 200, 110, 40], abs=4)
        assert 1 < len({each.clip for each in found}) < len(found)
        assert max(played(each.clip)[-1].time for each in found) <= 5


def test_the_clip_of_a_camera_with_a_substream_is_of_its_main_stream(scratch_home, tmp_path):
    scenes(tmp_path / "main.mp4", (40, 30), size=(320, 240))
    scenes(tmp_path / "small.mp4", (40, 30))
    with RtspCamera(tmp_path) as camera, serving(scratch_home, SHORT) as (_, client):
        client.pair_camera(camera.url("main"), substream=camera.url("small"))
        assert played(seen(client, 1)[0].clip)[0].width == 320


def test_a_pause_ends_a_clip_at_once_and_a_crash_leaves_none_half_made(scratch_home, tmp_path):
    film = scenes(tmp_path / "film.mp4", (40, 30))
    with (
        RawServer(in_real_time(film)) as camera,
        serving(scratch_home, "[watch]\nclip_seconds = 10") as (parts, client),
    ):
        began = time.monotonic()
        client.pair_camera(camera.url(), name="door")
        wait_until(lambda: kept(scratch_home, "door"))
        assert client.timeline().keyframes[0].clip is None
        client.pause()
        (written,) = files(scratch_home)
        assert 0.9 < played(written)[-1].time < time.monotonic() - began
        clips.begin(parts.bank, 1, "1/2020-01-01/000000-00000000.mp4", 0)
        (left := parts.frames / "1/2020-01-01/000000-00000000.mp4.part").parent.mkdir()
        left.touch()
    with serving(scratch_home):
        wait_until(lambda: len(rows(scratch_home, "SELECT * FROM clips")) == 1)
        assert files(scratch_home) == [written]


def test_forgetting_any_part_of_a_clip_that_is_still_recorded_leaves_no_file(scratch_home, tmp_path):
    film = scenes(tmp_path / "film.mp4", (40, 30))
    with RawServer(in_real_time(film)) as camera, serving(scratch_home) as (_, client):
        client.pair_camera(camera.url(), name="door")
        (keyframe,) = wait_until(lambda: kept(scratch_home, "door"))
        assert len(rows(scratch_home, "SELECT * FROM clips")) == 1
        assert client.forget(at(keyframe.wall + 0.3), until=at(keyframe.wall + 0.4)).keyframes == 0
        client.pause()
        assert (files(scratch_home), rows(scratch_home, "SELECT * FROM clips")) == ([], [])


def test_a_later_clip_begins_after_a_forgotten_stretch(scratch_home):
    scene = GreyScene(40)
    with RawServer(scene) as camera, serving(scratch_home, "[watch]\nclip_seconds = 4") as (_, client):
        client.pair_camera(camera.url(), name="door")
        (first,) = wait_until(lambda: kept(scratch_home, "door"))
        watch_on(client, 0.5)
        client.forget(at(first.wall + 0.3), until=at(until := time.time()))
        watch_on(client, 1.7)  # A key frame comes, and over half a second after it.
        scene.grey = 200
        wait_until(lambda: len(kept(scratch_home, "door")) == 2)
        client.pause()
        (second,) = seen(client, 1)
        assert 0.5 < second.clip_offset < second.time.timestamp() - until


@pytest.mark.parametrize("deleted_for", ["forget", "secret"])
def test_no_later_clip_shows_the_view_of_a_deleted_picture(scratch_home, deleted_for):
    with RawServer(scene := GreyScene(40)) as camera, serving(scratch_home) as (_, client):
        client.pair_camera(camera.url(), name="door")
        wait_until(lambda: client.search("wordinpicture1").keyframes)
        client.forget(at(1e9)) if deleted_for == "forget" else client.set_secret("code", "wordinpicture1")
        wait_until(lambda: not kept(scratch_home, "door"))
        scene.grey = 200
        wait_until(lambda: kept(scratch_home, "door"))
        watch_on(client, 1.2)  # A key frame comes, at which a clip can begin.
        scene.grey = 110
        wait_until(lambda: len(kept(scratch_home, "door")) == 2)
        client.pause()
        (written,) = files(scratch_home)
        assert min(map(grey_of, played(written))) > 100


def test_a_clip_that_a_restore_left_behind_is_forgotten_too(scratch_home, tmp_path):
    film, bank = scenes(tmp_path / "film.mp4", (40, 30)), scratch_home / "bank.db"
    with RawServer(in_real_time(film)) as camera, serving(scratch_home, SHORT) as (_, client):
        copies.backup(bank, tmp_path / "empty.db", overwrite=False)
        client.pair_camera(camera.url())
        wall = seen(client, 1)[0].time.timestamp()
    bank.unlink()
    copies.restore(tmp_path / "empty.db", bank)
    with serving(scratch_home) as (_, client):
        client.forget(at(wall + 1.5))
        assert len(files(scratch_home)) == 1
        client.forget(at(wall + 0.4), until=at(wall + 0.5))
        assert files(scratch_home) == []


def test_none_is_kept_when_they_are_switched_off_or_of_mjpeg(scratch_home, tmp_path, camera):
    with RawServer(in_real_time(scenes(tmp_path / "film.mp4", (40, 30)))) as h264:
        for name, url, seconds in (("off", h264.url(), 0), ("mjpeg", camera.url(), 3)):
            with serving(scratch_home, f"[watch]\nclip_seconds = {seconds}") as (_, client):
                client.watch(url, name=name)
                wait_until(lambda: reaches(client, name, "watching").keyframes)  # noqa: B023
            assert (files(scratch_home), rows(scratch_home, "SELECT * FROM clips")) == ([], [])


def test_a_watched_file_is_its_own_clip_until_it_changes_and_is_never_deleted(served, scratch_home, tmp_path):
    _, client = served
    client.watch(str(film := tour(tmp_path / "tour.mp4", 1, 2)))
    settled(client, "tour")
    found = client.timeline().keyframes
    assert [(each.clip, each.clip_offset) for each in found] == [(str(film), round(each.t, 3)) for each in found]
    assert (len(found), files(scratch_home / "frames"), str(film) in sideclaw("timeline", "--json").stdout) == (
        2,
        [],
        True,
    )
    film.write_bytes(film.read_bytes() + b"\0")
    assert [each.clip for each in client.timeline().keyframes] == [None, None]
    client.forget(at(1e9))
    assert film.exists()
