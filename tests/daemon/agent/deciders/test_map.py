"""Going by the app map, on screens made for the purpose."""

from dataclasses import replace

import pytest

from sideclaw.daemon.agent.deciders.map import MapDecider
from sideclaw.daemon.agent.mapping.survey import survey
from sideclaw.daemon.agent.meaning import Meaning
from sideclaw.daemon.agent.moves import Scroll, Situation
from sideclaw.daemon.agent.referee.past_steps import BACK
from sideclaw.daemon.skills.atlas import Atlas
from sideclaw.daemon.skills.routine import Verb
from sideclaw.daemon.skills.trace import Transition
from sideclaw.models.chat import Caller
from support.models import ScriptedModel
from support.rows import link, row, rows
from support.situations import after, intent, tap

pytest_plugins = ["support.memories"]

HOME = rows("Settings", link("Account"), link("General"), link("Advanced"), up=False)
ACCOUNT = rows("Account", link("Security"), link("Devices"))
GENERAL = rows("General", link("Language"), link("Storage"), link("Sounds"), scrolls=True)
GENERAL_END = rows("General", link("Sounds"), link("Backup"), row("Read receipts", switch=True), scrolls=True)
RECEIPTS = intent("switch", "read receipts", on=False)


@pytest.fixture
def atlas(bank, multilingual):
    atlas = Atlas(bank, lambda screen: survey(screen, multilingual))
    atlas.chart([Transition(Verb.TAP, HOME, ACCOUNT, tap(HOME, "Account").element)])
    opened = Transition(Verb.TAP, HOME, GENERAL, tap(HOME, "General").element)
    atlas.chart([opened, Transition(Verb.SCROLL, GENERAL, GENERAL_END)])
    return atlas


@pytest.fixture
def move(atlas, multilingual):
    decider = MapDecider(atlas, Meaning(multilingual, None, Caller()))

    def move(situation):
        decision = decider.decide(replace(situation, app_map=atlas.of("app")), Caller())
        return decision and decision.move

    return move


def test_it_goes_back_taps_and_scrolls_until_the_label_is_in_sight(move):
    way = [ACCOUNT, BACK, HOME, "General", GENERAL]
    assert move(after(RECEIPTS, *way[:1])) == BACK
    assert move(after(RECEIPTS, *way[:3])) == tap(HOME, "General")
    scroll = move(after(RECEIPTS, *way))
    assert (type(scroll), scroll.direction) == (Scroll, "down")
    assert move(after(RECEIPTS, *way, scroll, GENERAL_END)) is None


@pytest.mark.parametrize(
    "wanted",
    [
        intent("switch", "battery saver", on=True),
        intent("switch", "read receipts", item="Maya", on=False),
        intent("tap", item="Read receipts"),
    ],
)
def test_it_is_silent_unless_the_map_knows_better_than_the_screen(move, wanted):
    assert move(Situation(wanted, HOME)) is None


def test_a_way_that_leads_elsewhere_is_taken_out_and_the_decider_says_no_more(move, atlas):
    move(Situation(RECEIPTS, HOME))
    assert move(after(RECEIPTS, HOME, "General", ACCOUNT)) is None
    assert [way.target.label for way in atlas.of("app").pages[0].ways] == ["Account"]
    assert move(Situation(intent("show", "devices"), HOME)) is None


def test_a_label_that_is_no_longer_on_its_page_is_taken_out(move, atlas):
    scroll = move(Situation(RECEIPTS, GENERAL))
    assert move(after(RECEIPTS, GENERAL, scroll, GENERAL)) is None
    assert atlas.of("app").pages[2].labels == ("Language", "Storage", "Sounds", "Backup")


def test_a_door_that_has_become_a_switch_is_not_touched(move):
    changed = rows("Settings", link("Account"), row("General", switch=False), link("Advanced"), up=False)
    assert move(Situation(RECEIPTS, changed)) is None


def test_a_map_is_parsed_once_until_it_changes(atlas):
    before = atlas.of("app")
    assert atlas.of("app") is before
    assert atlas.replace(before, before.changed(0, explored=True))
    assert atlas.of("app").pages[0].explored


def test_a_map_that_was_forgotten_meanwhile_is_not_written_back(atlas):
    before = atlas.of("app")
    atlas.drop("app")
    assert (atlas.replace(before, before.changed(0, explored=True)), atlas.all()) == (False, [])


@pytest.mark.parametrize(("answers", "goes"), [(["yes", "yes"], True), (["no"] * 3, False)])
def test_a_label_in_other_words_is_gone_to_if_the_model_says_that_it_is_meant(atlas, multilingual, answers, goes):
    wanted = intent("switch", "ticks", on=False).model_copy(update={"goal": "hide the receipts for what I have read"})
    decider = MapDecider(atlas, Meaning(multilingual, ScriptedModel(*answers), Caller()))
    decision = decider.decide(Situation(wanted, HOME, app_map=atlas.of("app")), Caller())
    assert bool(decision and decision.reason == 'the app map has "Read receipts" this way') is goes


def test_a_page_is_gone_into_and_not_only_up_to(move):
    assert move(Situation(intent("show", "account"), GENERAL)) == BACK
    assert move(after(intent("show", "account"), GENERAL, BACK, HOME)) == tap(HOME, "Account")


def test_after_a_lead_that_gave_nothing_the_next_is_followed(move, atlas):
    sounds, alerts = rows("Sounds", link("Volume")), rows("Security", link("Sounds and alerts"))
    atlas.chart([Transition(Verb.TAP, GENERAL, sounds, tap(GENERAL, "Sounds").element)])
    atlas.chart([Transition(Verb.TAP, ACCOUNT, alerts, tap(ACCOUNT, "Security").element)])
    wanted, way = intent("other", "sounds"), [HOME, "General", GENERAL, "Sounds", sounds]
    assert move(after(wanted, *way)) is None
    assert move(after(wanted, *way, BACK, GENERAL, BACK, HOME)) == tap(HOME, "Account")
