"""Whole runs over lists, on the practice phone. Only the reading of the request is scripted."""

import pytest

MENTIONING = "delete all notes that mention eggs or passports"


@pytest.fixture
def notes(rig, readings):
    readings["how many notes do I have"] = 'answer(count(every("note")))'
    readings[MENTIONING] = 'delete("note", every("note", mentioning=["eggs", "passports"]))'
    return rig.phone.state["notes"]["notes"]


def test_a_list_is_counted_across_scrolls_and_the_next_time_with_no_model(rig, notes):
    assert rig.do("how many notes do I have").answer == "12"
    notes += [{"title": f"Trip {number}", "body": ""} for number in range(10)]
    rig.phone.open("notes")
    assert rig.replay("how many notes do I have").answer == "22"


def test_notes_are_deleted_for_what_they_say_inside(rig, notes):
    rig.phone.apps["notes"].change("list", "note", detail="")
    del notes[:3], notes[1:-2]
    assert [each["title"] for each in notes] == ["Packing list", "Pancakes", "Shopping"]
    run = rig.do(MENTIONING, allow=["delete"])
    assert (run.status, [each["title"] for each in notes]) == ("done", ["Shopping"]), run.reason
    notes += [{"title": "Cake", "body": "Six eggs"}]
    run = rig.do(MENTIONING, allow=["delete"])
    assert (run.status, [each["title"] for each in notes]) == ("done", ["Shopping"]), run.reason


def test_slow_pages_are_waited_for_and_a_pass_takes_the_steps_that_it_needs(rig, notes, readings):
    readings["which notes mention eggs"] = 'answer(every("note", mentioning=["eggs"]))'
    del notes[:8]
    rig.start("[runs]\nmax_steps = 3").phone.open("notes")
    rig.phone.set(loading_seconds=0.15)
    run = rig.do("which notes mention eggs")
    assert (run.answer, rig.tapped) == ("Pancakes", ["Films", "Meeting", "Shopping"]), run.reason


def test_nothing_is_deleted_by_a_name_that_another_note_has_too(rig, notes):
    notes[:] = [{"title": "Errands", "body": "eggs"}, {"title": "Errands", "body": "nails"}]
    run = rig.do(MENTIONING, allow=["delete"])
    assert (run.status, run.answer, len(notes), "Several rows" in run.reason) == ("failed", None, 2, True)


def test_what_somebody_last_wrote_is_not_the_owners_reply(rig, readings):
    rig.phone.state["messages"]["messages"].append({"who": "Bob Stone", "body": "Keep it", "ours": "yes"})
    readings["what did Bob last write"] = (
        'answer(read("last received message", text, "message", "Bob", app="Messages"))'
    )
    run = rig.do("what did Bob last write")
    assert run.answer == "I have your umbrella", run.reason
