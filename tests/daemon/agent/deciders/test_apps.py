import math

import pytest

from sideclaw.daemon.agent.deciders.apps import AppChooser, WithSecondStart
from sideclaw.daemon.agent.deciders.local.decider import LocalDecider
from sideclaw.daemon.agent.meaning import Meaning
from sideclaw.daemon.agent.moves import GiveUp, Situation
from sideclaw.daemon.skills.intents import Output
from sideclaw.edge.devices.device import App, AppRole
from sideclaw.models.chat import Caller, Choice, Usage
from support.models import ScriptedModel
from support.situations import intent, page

APPS = [App("app", "Scribble"), App("notes", "Notes"), App("settings", "Settings", roles=frozenset({AppRole.SETTINGS}))]


@pytest.fixture
def choose(multilingual):
    def chosen(wanted, screen, *answers, apps=APPS):
        chooser = AppChooser(Meaning(multilingual, ScriptedModel(*answers), Caller()), afresh=False, launched=False)
        decision = chooser.decide(Situation(wanted, screen, apps=apps), Caller())
        return decision and (decision.move if isinstance(decision.move, GiveUp) else decision.move.action.app)

    return chosen


def test_a_thing_goes_to_the_app_of_its_name_unless_the_one_in_front_keeps_such_things(choose):
    assert choose(intent("create", "note", title="Trip"), page("Compose", "Write a message")) == "notes"
    assert choose(intent("create", "note", title="Trip"), page("New note")) is None
    assert choose(intent("delete", "note", "Trip"), page("Trip", "Recipes")) is None


def test_what_is_no_app_is_opened_only_if_the_screen_has_it(choose):
    assert choose(intent("launch", "Downloads"), page("Downloads", "Pictures")) is None
    assert 'no app called "clock"' in choose(intent("launch", "clock"), page("Date and time")).reason


def test_an_order_that_no_app_can_carry_out_is_refused(choose):
    assert "No app" in choose(intent("other", "start a workout"), page("Zoom"), "none of").reason


def test_from_the_home_screen_the_app_that_the_model_names_unprompted_settles_an_unsure_pick(choose):
    unsure = Choice(1, Usage(), tuple(map(math.log, (0.3, 0.6, 0.1))))
    assert choose(intent("other", "jot it down"), page("Zoom"), unsure, "Notes", apps=APPS[1:]) == "notes"


def test_a_setting_is_looked_for_even_where_the_model_knows_no_app_for_it(choose):
    wanted = intent("read", "NFC").model_copy(update={"outputs": (Output(name="nfc", type="state"),)})
    assert choose(wanted, page("Zoom"), "none of", apps=APPS[2:]) == "settings"


def test_the_app_in_front_is_kept_with_no_model_if_the_request_names_it(choose):
    wanted = intent("other", "restore").model_copy(update={"goal": "Restore the last page in Scribble"})
    assert choose(wanted, page("Zoom")) is None


@pytest.mark.parametrize(("answer", "leaves"), [("Scribble", False), ("Settings", True)])
def test_an_app_is_left_for_the_phones_settings_only_if_the_setting_may_be_there(multilingual, answer, leaves):
    meaning = Meaning(multilingual, ScriptedModel(answer), Caller())
    situation = Situation(intent("switch", "line numbers", on=True), page(("Zoom", True)), apps=APPS)
    decision = WithSecondStart(LocalDecider(Meaning(multilingual, None, Caller())), meaning).decide(situation, Caller())
    assert (decision.reason == "try Settings") is leaves


def test_the_only_app_that_there_is_needs_no_model(choose):
    assert choose(intent("other", "start a workout"), page("Zoom"), apps=APPS[:1]) is None


def test_a_page_is_looked_for_in_the_app_in_front_though_the_model_knows_no_app_for_it(choose):
    assert choose(intent("show", "credits"), page("Zoom"), "none of") is None
