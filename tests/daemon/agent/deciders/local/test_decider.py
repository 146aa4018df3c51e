"""Single decisions, on screens made for the purpose."""

from itertools import pairwise

import pytest

from sideclaw.daemon.agent.guard.typed import HIDDEN
from sideclaw.daemon.agent.local.control import Role
from sideclaw.daemon.agent.local.decider import WORTH_TRYING, LocalDecider
from sideclaw.daemon.agent.local.evidence import assess, shortfall
from sideclaw.daemon.agent.local.last_resort import worth_asking
from sideclaw.daemon.agent.local.outlook import Outlook
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.request import MAX_TASK
from sideclaw.daemon.agent.moves import Done, Fill, Past, Scroll, Situation, TouchElement, Who
from sideclaw.models.chat import Caller, Choice, Usage
from support.layouts import button, field, layout, node
from support.models import ScriptedModel


def page(*rows, activity="Main", scrollable=False):
    """A row is a label, a switch's label and state, or a function of its box."""

    def made(at, row):
        box = (0, 200 + 150 * at, 1080, 340 + 150 * at)
        if callable(row):
            return row(box)
        return button(box, row) if isinstance(row, str) else button(box, row[0], kind="Switch", checked=row[1])

    inside = (made(*each) for each in enumerate(rows))
    return layout(node((0, 0, 1080, 2400), "", *inside, scrollable=scrollable), app="app", activity=activity)


def tap(screen, label):
    return TouchElement(next(each for each in screen.elements if each.label == label))


def after(task, *way):
    """`way` is screens, with between each two the move or the label that was tapped."""
    moves = [tap(s, m) if isinstance(m, str) else m for s, m in zip(way[:-1:2], way[1::2], strict=True)]
    history = [Past(move, *screens) for move, screens in zip(moves, pairwise(way[::2]), strict=True)]
    return Situation(task, way[-1], history)


@pytest.fixture
def decide(embedder):
    return lambda situation, model=None: LocalDecider(embedder, model).decide(situation, Caller())


def test_a_sure_ranker_does_not_ask_the_model(decide):
    screen = page(("Wi-Fi", True), ("Bluetooth", False))
    decision = decide(Situation("turn on bluetooth", screen), ScriptedModel())
    assert (decision.move, decision.who, decision.sure) == (tap(screen, "Bluetooth"), Who.RANKER, True)


@pytest.mark.parametrize("pick", ["Left tray", "Right tray"])
def test_the_model_settles_what_the_ranker_cannot(decide, pick):
    screen = page("Left tray", "Right tray", "Help")
    decision = decide(Situation("open the tray", screen), ScriptedModel(pick))
    assert (decision.move, decision.who, decision.usage.local_calls) == (tap(screen, pick), Who.LOCAL, 1)
    assert decision.shortlist[0] == decision.move


def test_a_model_without_probabilities_has_its_say_too(decide):
    screen = page("Left tray", "Right tray")
    for pick in ("Left tray", "Right tray"):
        model = ScriptedModel(lambda call, pick=pick: Choice(call.options.index(f'tap "{pick}"'), Usage(host_calls=1)))
        assert decide(Situation("open the tray", screen), model).move == tap(screen, pick)


def test_a_real_model_chooses_among_the_shortlist(decide, tiny_text):
    screen = page("Left tray", "Right tray")
    decision = decide(Situation("open the tray", screen), tiny_text)
    assert decision.move in (tap(screen, "Left tray"), tap(screen, "Right tray"))
    assert decision.usage.local_calls == 1


@pytest.mark.parametrize("door", ["Tools", "Account"])
def test_the_app_map_shows_the_way(decide, door):
    screen = page("Tools", "Account", "More options")
    leads = {tap(screen, door).element.index: ["General", "Line spacing"], 3: ["Help", "Feedback"]}
    assert decide(Situation("open line spacing", screen, leads=leads)).move == tap(screen, door)
    assert decide(Situation("open line spacing", screen)).move != tap(screen, door)


def test_a_switch_that_says_more_waits_until_the_list_has_been_scrolled(decide):
    screen = page(("Show only starred tracks with lyrics", False), scrollable=True, activity="SettingsActivity")
    assert isinstance(decide(Situation("show lyrics", screen)).move, Scroll)


def test_of_two_namesakes_neither_is_picked(decide):
    screen = page("Sam Reed", "Sam Okafor")
    decision = decide(Situation("call Sam", screen))
    assert decision.confidence < WORTH_TRYING
    assert {tap(screen, "Sam Reed"), tap(screen, "Sam Okafor")} <= set(decision.shortlist)


def test_of_two_rows_with_one_name_neither_is_picked_to_be_deleted(decide):
    def mail(subject):
        return lambda box: node(box, "", node(box, "Sam"), node(box, subject), clickable=True)

    assert decide(Situation('delete "Sam"', page(mail("Lunch"), mail("Rent")))).confidence == 0
    assert decide(Situation('delete "Sam"', page(mail("Lunch"), "Bo"))).confidence >= WORTH_TRYING


@pytest.mark.parametrize(("others", "role"), [((), Role.PLAIN), ((lambda box: field(box, "Body"),), Role.CONFIRM)])
def test_a_send_icon_commits_only_beside_a_field(others, role):
    screen = page(lambda box: button(box, "Send SMS", kind="ImageView", id="send_sms"), *others)
    assert Page(screen).controls[0].role is role


def test_a_name_is_taken_word_for_word():
    way = (page("Jane Smith"), "Jane Smith", page(lambda box: node(box, "Jane Smith"), activity="Person"))
    assert shortfall(after("open Jane Smith", *way)) is None
    assert shortfall(after("open Will Smith", *way)) == '"Will Smith" has not been found.'


def test_typing_adds_to_a_text_that_is_there(decide):
    screen = page(lambda box: field(box, "Eggs, flour, milk and butter", id="body"))
    assert decide(Situation('type "salt"', screen)).move == Fill(screen.elements[1], "salt", append=True)


def test_delete_is_not_offered_on_the_page_of_something_else(decide):
    way = (page("Recipes"), "Recipes", there := page(lambda box: node(box, "Recipes"), "Delete", activity="Item"))
    assert decide(after("delete the note recipes", *way)).move == tap(there, "Delete")
    assert tap(there, "Delete") not in decide(after("delete the note taxes", *way)).shortlist


def test_a_secret_goes_to_the_password_field_as_its_placeholder(decide):
    screen = page(lambda box: field(box, hint="User"), lambda box: field(box, hint="Password", password=True))
    move = decide(Situation("log in with the password {{secret:BANK}}", screen)).move
    assert move == Fill(screen.elements[2], "{{secret:BANK}}")


def test_a_plain_password_is_typed_once(decide):
    empty, filled = (
        page(lambda box, text=text: field(box, text, hint="Password", password=True), "Log in") for text in ("", "•••")
    )
    situation = after('log in with the password "abc"', empty, Fill(empty.elements[1], HIDDEN), filled)
    assert decide(situation).move == tap(filled, "Log in")


def test_a_switch_is_done_only_in_the_state_that_was_asked_for():
    assert shortfall(Situation("turn on bluetooth", page(("Bluetooth", True)))) is None
    assert shortfall(Situation("turn off bluetooth", page(("Bluetooth", True)))) == '"Bluetooth" is still on.'
    assert shortfall(Situation("turn on bluetooth tethering", page(("Bluetooth", True))))


def test_a_tap_that_changed_nothing_is_no_evidence():
    screen = page(("Bluetooth", False))
    assert shortfall(after("turn on bluetooth", screen, "Bluetooth", screen))


def test_every_clause_must_be_done():
    way = (page(("Wi-Fi", True), ("NFC", False)), "Wi-Fi", page(("Wi-Fi", False), ("NFC", False)))
    assert shortfall(after("turn off wifi", *way)) is None
    assert shortfall(after("turn off wifi and turn on NFC", *way)) == '"NFC" is still off.'


def test_a_form_is_done_once_it_is_saved_without_complaint(decide):
    home = page("New playlist")
    empty, filled = (page(lambda box, t=t: field(box, t, hint="Title"), "Save", activity="Form") for t in ("", "Gym"))
    typed = ("create a playlist called Gym", home, "New playlist", empty, Fill(empty.elements[1], "Gym"), filled)
    assert shortfall(after(*typed))
    assert shortfall(after(*typed, "Save", filled))
    assert "Could not save" in shortfall(after(*typed, "Save", page("New playlist", "Could not save")))
    assert decide(after(*typed, "Save", page("New playlist", "Gym"))).move == Done()


def test_a_request_too_long_to_check_is_never_done():
    assert "Shorten it" in shortfall(Situation("turn on NFC" + " " * MAX_TASK + "please", page(("NFC", True))))


def test_a_password_is_typed_again_where_the_form_asks_for_that(decide):
    def form(*texts):
        fields = zip(texts, ("Password", "Repeat password"), strict=True)
        return page(*(lambda box, t=t, h=h: field(box, t, hint=h, password=True) for t, h in fields))

    empty, half = form("", ""), form("•••", "")
    situation = after('enter the password "abc"', empty, Fill(empty.elements[1], HIDDEN), half)
    assert shortfall(situation)
    assert decide(situation).move == Fill(half.elements[2], "abc")


def test_a_field_is_touched_only_when_the_request_says_so(decide):
    screen = page(lambda box: field(box, hint="Town", focused=False))
    touch = TouchElement(screen.elements[1])
    assert decide(Situation("tap the Town field", screen)).move == touch
    assert touch not in decide(Situation("open the town", screen)).shortlist


def test_cancel_is_pressed_when_it_is_asked_for(decide):
    screen = page("OK", "Cancel")
    assert decide(Situation('press "Cancel"', screen)).move == tap(screen, "Cancel")


def test_a_drop_down_is_opened_to_pick_what_is_not_in_sight(decide):
    screen = page(lambda box: button(box, "Norway", kind="Spinner"), "Help")
    assert decide(Situation("select Peru from the list", screen)).move == tap(screen, "Norway")


def test_a_touch_that_names_nothing_here_is_asked_about_where_there_is_little_to_touch(decide):
    few, many = page("Dismiss"), page(*(f"Row {letter}" for letter in "BCDEFGH"))
    asked = decide(Situation("click the cross", few))
    assert (asked.confidence, asked.shortlist[0]) == (0, tap(few, "Dismiss"))
    assert worth_asking(Outlook(assess(Situation("click the cross", many))), "click the cross") == []


def test_done_is_offered_to_the_person_and_not_claimed_when_the_words_do_not_show_it(decide):
    way = (page("Dismiss"), "Dismiss", page(lambda box: node(box, "Bye"), activity="End"))
    decision = decide(after("click the cross", *way))
    assert (decision.move, decision.confidence, decision.sure) == (Done(), 0, False)
