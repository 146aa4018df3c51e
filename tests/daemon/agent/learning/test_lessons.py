import json

import pytest

from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.moves import Decision, Fill, TouchElement, Who
from sideclaw.daemon.bank import reflections, runs
from sideclaw.daemon.bank.runs import ACTIVE, Outcome, RunStatus
from sideclaw.daemon.host.errors import WithheldError
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.reflecting import ATTEMPTS, Reflector
from sideclaw.daemon.skills.memories import Among
from sideclaw.daemon.skills.prompting import tokens
from sideclaw.models.chat import Usage
from sideclaw.models.errors import Code, ModelError
from support.daemon import serving
from support.endpoint import HANG, stand_in_endpoint
from support.layouts import button, field, layout
from support.models import ScriptedModel
from support.waiting import wait_until

pytest_plugins = ["support.memories"]

SCREEN = layout(field((0, 0, 1000, 200), hint="Name"), button((0, 200, 1000, 400), "Save"), app="org.contacts")
NAME, SAVE = SCREEN.elements[:2]
LESSON = "A contact is kept only once Save is tapped."
AWAY = ModelError(Code.MODEL_UNREACHABLE, "The host is away.")


def ended(bank, status=RunStatus.DONE, who=Who.HOST, calls=1, kind="do", taps=1):
    run = runs.create(bank, kind, "add Ada Byron", "person")
    journal = Journal(bank, run)
    for move in (Fill(NAME, "Ada Byron"), *[TouchElement(SAVE)] * taps):
        journal.note(Decision(move, who, None, True, ""), SCREEN)
    journal.spend(Usage(host_calls=calls))
    runs.advance(bank, run, Outcome(status), ACTIVE)
    return run


def reply(*texts, app=SCREEN.app):
    return json.dumps({"lessons": [{"app": app, "text": text} for text in texts]})


@pytest.fixture
def reflect(bank, memories):
    """One pass of a new worker, as after a restart. Returns the lessons in the bank."""

    def reflect(host):
        Reflector(bank, memories, lambda: host, EventLog(bank, lambda event: None)).catch_up()
        return [each.text for each in memories.newest(Among())][::-1]

    return reflect


@pytest.mark.parametrize("status", [RunStatus.DONE, RunStatus.FAILED])
def test_a_run_gives_at_most_three_lessons_once(bank, memories, reflect, status):
    ended(bank, status)
    written = [LESSON, "The list sorts by surname.", "Photos need a permission.", "Swipe to archive."]
    host = ScriptedModel(reply(*written, app="another"))
    assert reflect(host) == reflect(host) == written[:3]
    assert f"Outcome: {status}" in host.calls[0].text
    assert {(each.kind, each.app) for each in memories.newest(Among())} == {("lesson", SCREEN.app)}


@pytest.mark.parametrize(
    "run",
    [
        {"who": Who.ROUTINE, "calls": 0},
        {"who": Who.ROUTINE},
        {"who": Who.RANKER, "calls": 0},
        {"status": RunStatus.CANCELLED},
        {"status": RunStatus.BLOCKED},
        {"kind": "ask"},
    ],
)
def test_other_runs_cost_no_call(bank, reflect, run):
    ended(bank, **run)
    reflect(host := ScriptedModel(reply(LESSON)))
    assert host.calls == []


def test_runs_wait_for_as_long_as_the_host_is_away(bank, reflect):
    waiting = [ended(bank), ended(bank)]
    for host in (None, *(ScriptedModel(AWAY) for _ in range(ATTEMPTS + 1))):
        assert reflect(host) == []
    assert reflections.waiting(bank) == waiting
    assert reflect(ScriptedModel(reply(LESSON), reply(LESSON))) == [LESSON]
    assert reflections.waiting(bank) == []


def test_a_run_that_the_host_makes_nothing_of_is_given_up_and_holds_up_no_other(bank, reflect):
    ended(bank), ended(bank)
    host = ScriptedModel("{}", reply(LESSON), *["[1]"] * 9)
    for _ in range(ATTEMPTS + 2):
        assert reflect(host) == [LESSON]
    assert len(host.calls) == ATTEMPTS + 1


def test_a_run_that_the_host_may_not_see_does_not_wait(bank, reflect):
    ended(bank)
    reflect(ScriptedModel(WithheldError(Code.MODEL_REFUSED, "It may not see that app.")))
    assert reflections.waiting(bank) == []


def test_a_lesson_carries_no_value_and_no_secret_into_other_runs(bank, reflect):
    ended(bank)
    assert reflect(ScriptedModel(reply("Type ada  byron.", "Type {{secret:pin}}.", "", "x" * 500, LESSON))) == [LESSON]


def test_a_long_run_fits_a_small_context(bank, reflect):
    ended(bank, taps=120)
    reflect(host := ScriptedModel(reply(), context=2048))
    assert tokens(told := host.calls[0].text) < 2048 - 600
    assert all(part in told for part in ("\n1. ", "steps not shown", "\n121. "))


@pytest.mark.usefixtures("embedder")
def test_the_daemon_learns_from_a_host_that_may_see_the_app(scratch_home):
    with stand_in_endpoint(reply(LESSON)) as host:
        config = f'[models.planner]\nmodel = "m"\nurl = "{host.url}"\n[outbound.planner]\napps = ["{SCREEN.app}"]'
        with serving(scratch_home, config) as (daemon, client):
            ended(daemon.bank)
            daemon.reflector.wake()
            wait_until(lambda: not reflections.waiting(daemon.bank))
            assert [each.text for each in client.memories(kind="lesson").memories] == [LESSON]


def test_unpairing_ends_the_call_for_lessons(scratch_home):
    with stand_in_endpoint("a", '{"word": "walnut"}', HANG) as host, serving(scratch_home) as (daemon, client):
        ended(daemon.bank)
        client.pair_model(host.url, "m", vision=False, context=8192)
        wait_until(lambda: not host.answers)
        client.unpair_host()
        assert host.hung_up.wait(30)
