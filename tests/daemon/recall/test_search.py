import time
from unittest.mock import Mock

import numpy as np
import pytest

from sideclaw.daemon.bank import embeddings, erasing, readings, retention, search, sightings, sources
from sideclaw.daemon.bank.embeddings import Space
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.recall.retrieval import like_words
from support.recall import Recording, page, thing


def found(index, words, **scope):
    return search.by_words(index.bank, Scope(**scope), words.split(), 10)


@pytest.mark.parametrize(
    "words", ["CAFE", "meetings", "bicycle café", "calendar", "会议", "555-0188", "bo@example.com", "NOT", '"café*']
)
def test_text_caption_and_app_are_found_as_people_type_them(index, words):
    recording = Recording(index)
    lines = page("Meeting at the Café, not later", "明天的会议在三点", "555-0188 bo@example.com")
    picture = recording.show("A bicycle.", lines, app="org.example.calendar")
    recording.show("A boat.", page("0188 or 555"))
    assert found(index, words) == [picture]


@pytest.mark.parametrize("words", ["boat OR bicycle", "caption:boat", "bo*", "NEAR(boat", '"', "\0", "—", "'; DROP"])
def test_words_never_become_query_syntax(index, words):
    Recording(index).show("A boat.")
    assert found(index, words) == []


@pytest.mark.parametrize("listed", [0, 100])
def test_a_scope_keeps_to_its_source_and_its_time(index, monkeypatch, listed):
    monkeypatch.setattr(sightings, "_LISTED", listed)
    camera, clip = Recording(index, "camera", began=1000), Recording(index)
    early, filed, late = camera.show("A boat."), clip.show("A boat."), camera.show("A boat.")
    vector = index.embedder.embed(["ship"])[0]
    for scope, expected in [
        ({"source_id": camera.id}, {early, late}),
        ({"until": 1000.5}, {early}),
        ({"until": 2000}, {early, late}),
        ({"since_t": 1}, {late}),
        ({"since": time.time() - 3600}, {filed}),
        ({"until": 5}, set()),
    ]:
        assert set(found(index, "boat", **scope)) == expected
        assert set(embeddings.nearest(index.bank, Scope(**scope), {Space.TEXT: vector}, 10)[Space.TEXT]) == expected


def test_a_search_by_meaning_works_out_the_pictures_of_its_time_once(index, monkeypatch):
    monkeypatch.setattr(embeddings, "picture_filter", spy := Mock(wraps=sightings.picture_filter))
    camera = Recording(index, began=1000)
    _, late = camera.show("A boat."), camera.show("A boat.")
    assert (like_words(index, "boat", Scope(since=1001), 10), spy.call_count) == ([late], 1)


def test_what_was_detected_is_found_by_its_name_before_there_is_a_caption(index):
    picture = Recording(index).show("", things=[thing("dog"), thing("cat", 0.5, score=0.2)])
    assert (found(index, "dogs"), found(index, "cat")) == ([picture], [])


def test_sketches_find_the_nearest_among_pictures_that_are_much_alike_and_go_with_any_of_them(index, monkeypatch):
    monkeypatch.setattr(embeddings, "_COMPARED", 10)
    bank, random, recording = index.bank, np.random.default_rng(0), Recording(index)
    scene, vectors = random.normal(0, 5, 768), {}
    with bank.write() as db:
        for block in range(3):
            for _ in range(100):
                picture = recording.store()
                vectors[picture] = scene + random.normal(0, 1, 768)
                embeddings.store(bank, Space.IMAGE, picture, vectors[picture].astype(np.float32))
            db.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = 'pictures'", (block + 1 << 13,))

    def sketches():
        with bank.read() as db:
            return db.execute("SELECT count(*) FROM sketches").fetchone()[0]

    assert (embeddings.sketch_a_block(bank), embeddings.sketch_a_block(bank), sketches()) == (True, False, 1)
    for wanted in (50, 8192 + 50, 2 * 8192 + 50):
        query = (vectors[wanted] - scene + random.normal(0, 2, 768)).astype(np.float32)
        assert list(embeddings.nearest(bank, Scope(), {Space.IMAGE: query}, 1)[Space.IMAGE]) == [wanted]
    retention.delete_pictures(bank, [retention.StoredPicture(8192 + 50, "", 1)])
    assert sketches() == 0


def test_a_deleted_picture_leaves_nothing_behind(index):
    recording, bank = Recording(index), index.bank
    picture = recording.show("A zeppelin.", page("xylophon"))
    sources.remove(bank, recording.id)
    readings.store(bank, picture, caption="A zeppelin, described too late.")
    vector = index.embedder.embed(["zeppelin"])[0]
    embeddings.store(bank, Space.TEXT, picture, vector)
    assert found(index, "zeppelin") == []
    assert embeddings.nearest(bank, Scope(), {Space.TEXT: vector}, 10) == {Space.TEXT: {}}
    erasing.compact(bank)
    bank.checkpoint()
    assert not any(word in bank.path.read_bytes() for word in (b"zeppelin", b"xylophon"))
