"""A request that is a plan's sentence in other words. The model's opinions are scripted."""

from types import SimpleNamespace

import pytest

from sideclaw.daemon.agent.reading.restating import with_places
from sideclaw.daemon.skills.intents import Act, Intent, Output, Place
from sideclaw.daemon.skills.plans import Plan

TAUGHT = "what is in the note Tea?"


@pytest.fixture
def asking(rig, readings):
    """`asking(request, value, opinion)` is the run, where the model takes `value` for the plan's."""
    rig.phone.state["notes"]["notes"][:] = [{"title": "Tea", "body": "green"}, {"title": "Taxi", "body": "by the gate"}]
    readings[TAUGHT] = 'answer(read("text", text, "note", "Tea", app="Notes"))'
    assert rig.do(TAUGHT).answer == "green"

    def ask(request, value, opinion):
        readings.update({"\nB: ": opinion, request: f'what is in the note "{value}"'})
        return rig.do(request)

    return ask


def test_a_question_in_other_words_is_answered_for_its_own_value(asking):
    run = asking("tell me what the note Taxi holds", "Taxi", "same")
    assert (run.status, run.answer) == ("done", "by the gate"), run.reason


@pytest.mark.parametrize(
    ("request_", "value", "opinion"),
    [
        ("what is the date of the note Taxi?", "Taxi", "different"),
        ("what is in that note?", "Taxi", "same"),
        ("what is in line 2 of the note Taxi?", "Taxi", "same"),
    ],
    ids=["another question", "a value that is not given", "a number with no place"],
)
def test_the_plan_serves_no_other_request(asking, request_, value, opinion):
    assert asking(request_, value, opinion).answer is None


def test_a_reading_that_asks_just_what_a_plan_did_takes_its_app_and_its_place():
    def read(about, **more):
        output = Output(name="value", about=about, place=more.pop("place", None))
        return Intent(goal="read", act=Act.READ, topic="alarm", item="6:10", outputs=(output,), **more)

    kept = read("label", app="clock", place=Place(lead="called"))
    plans = [SimpleNamespace(plan=Plan(request="which label?", subtasks=(kept,)))]
    others = [read("ringtone"), read("label", app="timer")]
    assert [with_places(each, plans) for each in (read("label"), *others)] == [kept, *others]
