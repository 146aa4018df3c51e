from threading import Event

from PIL import Image

from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.service.watching import watching
from support.daemon import serving, sideclaw, sideclaw_json
from support.watching import event_types, jpegs, kept, reaches, refusal, rows, settled, tour


def test_watch_with_wait_returns_once_the_file_is_stored_and_indexed(client, scratch_home, tmp_path, monkeypatch):
    tour(tmp_path / "my tour.mp4", 1, 2, 3)
    monkeypatch.chdir(tmp_path)
    source = sideclaw_json("watch", "my tour.mp4", "--wait")
    assert (source["name"], source["state"], source["keyframes"], source["waiting"]) == ("my tour", "ended", 3, 0)
    keyframes = kept(scratch_home, "my tour")
    assert [(each.t // 3, each.wall) for each in keyframes] == [(0, None), (1, None), (2, None)]
    assert {Image.open(scratch_home / "frames" / each.path).size for each in keyframes} == {(480, 272)}
    assert len(rows(scratch_home, "SELECT * FROM readings")) == 3
    assert event_types(client, "my tour") == ["source_started", "source_ended"]
    size = sum(file.stat().st_size for file in jpegs(scratch_home))
    frames = client.status().frames
    assert (frames.bytes, frames.daily_bytes, frames.waiting) == (size, size, 0)
    assert f"my tour: ended, 0:00:09 read, {source['frames']} frames seen, 3 kept" in sideclaw("status").stdout


def test_a_file_has_not_settled_while_its_pictures_wait(client, tmp_path, monkeypatch):
    go = Event()
    monkeypatch.setattr(Index, "embed", lambda *_: go.wait(60))
    client.watch(tour(tmp_path / "tour.mp4", 1, 2), hurry=True)
    assert not reaches(client, "tour", "ended").settled
    assert client.status().frames.waiting == 2
    go.set()
    assert settled(client, "tour").waiting == 0


def test_a_view_that_comes_back_has_a_keyframe_and_no_second_picture(client, scratch_home, tmp_path):
    settled(client, client.watch(tour(tmp_path / "tour.mp4", 1, 2, 1)).name)
    first, second, third = kept(scratch_home, "tour")
    assert first.picture_id == third.picture_id != second.picture_id
    assert len(jpegs(scratch_home)) == 2


def test_a_file_is_read_again_only_when_it_has_changed(client, scratch_home, tmp_path):
    clip = tour(tmp_path / "tour.mp4", 1, 2)
    settled(client, client.watch(clip).name)
    before = jpegs(scratch_home)
    assert client.watch(clip).state == "ended"
    assert jpegs(scratch_home) == before
    assert settled(client, client.watch(tour(clip, 3, 4, 5)).name).keyframes == 3
    assert len(jpegs(scratch_home)) == 3
    assert [each.name for each in client.sources().sources] == ["tour"]


def test_several_files_with_one_name_are_all_watched_and_none_replaces_another(client, tmp_path):
    clips = []
    for number in range(4):
        (tmp_path / str(number)).mkdir()
        clips.append(tour(tmp_path / str(number) / "Café.mp4", number))
    names = [client.watch(clip).name for clip in clips]
    assert names == ["Café", "Café-2", "Café-3", "Café-4"]
    assert [settled(client, name).keyframes for name in names] == [1] * 4
    assert refusal(client.watch, clips[1], name="CAFÉ").code == "name_taken"


def test_a_video_at_a_url_is_read_as_a_file_and_cannot_be_paired(client, camera, tmp_path):
    tour(tmp_path / "tour.mkv", 1, 2)
    assert refusal(client.pair_camera, camera.url("tour.mkv")).code == "bad_request"
    source = settled(client, client.watch(camera.url("tour.mkv?token=hush")).name)
    assert (source.kind, source.state, source.keyframes) == ("file", "ended", 2)
    assert "hush" not in source.model_dump_json()


def test_what_cannot_be_watched_is_refused_and_leaves_no_source(client, tmp_path):
    (tmp_path / "notes.txt").write_text("No video here.\n" * 50)
    for target, code in {
        tmp_path / "gone.mp4": "no_file",
        "gone.mp4": "no_file",
        "admin:hush@127.0.0.1/stream": "no_file",
        tmp_path / "notes.txt": "not_video",
        tmp_path: "not_video",
        "gopher://127.0.0.1/": "bad_location",
    }.items():
        error = refusal(client.watch, target)
        assert error.code == code
        assert "hush" not in str(error)
    assert refusal(client.source, "gone").code == "no_source"
    assert client.sources().sources == []
    done = sideclaw("watch", tmp_path / "notes.txt", "--wait")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)


def test_a_file_that_a_restart_cut_short_says_so_and_can_be_watched_again(scratch_home, tmp_path, monkeypatch):
    clip = tour(tmp_path / "tour.mp4", 1, 2)
    with monkeypatch.context() as patch:
        patch.setattr(watching, "_FILES_AT_ONCE", 0)
        with serving(scratch_home) as (_, client):
            assert client.watch(clip).state == "queued"
    with serving(scratch_home) as (_, client):
        source = settled(client, "tour")
        assert (source.state, "Watch it again" in source.problem) == ("failed", True)
        assert settled(client, client.watch(clip).name).keyframes == 2
