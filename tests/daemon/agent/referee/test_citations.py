import pytest

from sideclaw.daemon.agent.moves import Done, Fill, Past, Perform, Read, Scroll, Situation, TouchElement
from sideclaw.daemon.agent.referee.citations import Citation, unfounded, was_shown
from sideclaw.daemon.agent.referee.figures import worked_out
from sideclaw.daemon.skills.intents import Act, Intent, Output
from sideclaw.daemon.text.kinds import Kind
from sideclaw.edge.devices.actions import Key, OpenApp, Press
from support import situations
from support.layouts import button, field, layout, node

BACK = Perform(Press(Key.BACK))


def settings(on):
    row = node((0, 0, 1000, 100), "", node((0, 0, 500, 100), "Wi-Fi"), button((900, 0, 1000, 100), checked=on))
    return layout(row, button((0, 100, 1000, 200), "More"), activity="Settings")


def rows(*labels):
    each = (button((0, 100 * at, 1000, 100 * at + 100), label) for at, label in enumerate(labels, 1))
    whole = node((0, 100, 1000, 2000), "", *each, kind="RecyclerView", id="list", scrollable=True)
    return layout(node((0, 0, 1080, 2400), "", button((0, 0, 100, 100), "New", id="new"), whole), activity="List")


def chat(typed, *sent):
    bubbles = (node((0, 0, 500, 100), each) for each in sent)
    return layout(*bubbles, field((0, 200, 800, 300), typed, hint="Message"), button((800, 200, 900, 300), "Send"))


DIALOG = layout(
    node((100, 900, 900, 1300), "", node((100, 900, 900, 1000), "Delete Milk?"), button((0, 0, 9, 9), "OK"))
)


def ticking(on):
    return layout(node((100, 900, 900, 1300), "", button((100, 900, 900, 1000), "Snooze", checked=on)))


def run(*steps, notices=(), **intent):
    """Screens with a move between each two. A label is a tap on that, "scroll" a scroll, and a pair is typed."""

    def move(said, screen):
        if said == "scroll":
            return Scroll(next(each for each in screen.elements if each.scrollable))
        if isinstance(said, tuple):
            return Fill(screen.focused_field, said[1])
        return TouchElement(next(e for e in screen.elements if e.label == said)) if isinstance(said, str) else said

    screens, moves = steps[::2], steps[1::2]
    history = [Past(move(e, screens[at]), screens[at], screens[at + 1], notices) for at, e in enumerate(moves)]
    return Situation(Intent(goal="whatever", **intent), screens[-1], history)


def why(situation, *evidence, answer=""):
    return unfounded(Done(tuple(map(str, evidence)), answer), situation) or "stands"


FLIPPED = run(settings(False), "Wi-Fi", settings(True), "More", rows(), act=Act.SWITCH)
UNDONE = run(settings(False), "Wi-Fi", settings(True), "Wi-Fi", settings(False), act=Act.SWITCH)
HELD = run(settings(True), act=Act.SWITCH)
SIZES = layout(button((0, 0, 900, 100), "Large", kind="RadioButton", checked=False))
DELETING = {"act": Act.DELETE, "item": "Milk"}
SENDING = {"act": Act.SEND, "arguments": {"text": "hi"}}
TYPED = (chat("", "hi"), ("Message", "hi"), chat("hi", "hi"))
MILK, EGGS = rows("Milk", "Eggs"), rows("Eggs")


@pytest.mark.parametrize(
    ("situation", "citation", "verdict"),
    [
        (FLIPPED, Citation("wi-fi", "on"), "stands"),
        (FLIPPED, Citation("Wi-Fi", "on", already=True), "not on already"),
        (FLIPPED, Citation("Wi-Fi", "off"), "not off"),
        (FLIPPED, Citation("Bluetooth", "on"), "none of the screens"),
        (FLIPPED, Citation('tap "More"', "made", already=True), "shows a change"),
        (UNDONE, Citation("Wi-Fi", "on"), "not on"),
        (run(settings(True), "Wi-Fi", rows()), Citation("Wi-Fi", "on", already=True), "touched since"),
        (HELD, Citation("Wi-Fi", "on", already=True), "stands"),
        (HELD, Citation("Wi-Fi", "on"), "shows a change"),
        (run(MILK, "Milk", DIALOG, "OK", EGGS, **DELETING), Citation("Milk", "gone"), "stands"),
        (run(MILK, "Milk", DIALOG, **DELETING), Citation("Milk", "gone"), "not been seen to be gone"),
        (run(MILK, "Milk", DIALOG, BACK, MILK, **DELETING), Citation("Milk", "gone"), "not been seen to be gone"),
        (run(MILK, "scroll", EGGS, "New", EGGS, **DELETING), Citation("Milk", "gone"), "not been seen to be gone"),
        (run(EGGS, "Eggs", EGGS, **DELETING), Citation("Milk", "gone"), "none of the screens"),
        (run(MILK, "Milk", DIALOG, **DELETING), Citation("Delete Milk?"), "A deletion needs"),
        (run(MILK, "Milk", DIALOG, notices=("1 item deleted",), **DELETING), Citation("deleted"), "stands"),
        (run(*TYPED, "Send", chat("", "hi", "hi"), **SENDING), Citation("hi"), "stands"),
        (run(*TYPED, **SENDING), Citation("hi", already=True), "shows a change"),
        (run(*TYPED, "Send", chat("", "hi"), **SENDING), Citation("hi"), "shows a change"),
        (run(MILK, "Milk", chat("", "hi"), **SENDING), Citation("hi"), "Nothing has been typed"),
        (run(chat(""), ("", "yo"), chat("yo"), act=Act.DRAFT), Citation("yo"), "stands"),
        (run(chat(""), ("", "yo"), chat("yo"), BACK, chat(""), act=Act.CREATE), Citation("yo"), "shows a change"),
        (run(EGGS, Perform(OpenApp("x")), MILK, act=Act.CREATE), Citation("Milk"), "shows a change"),
        (run(MILK, "Milk", DIALOG, act=Act.SHOW), Citation("Eggs"), "on the screen now"),
        (run(MILK, "New", SIZES, BACK, MILK, act=Act.CHOOSE), Citation("Large"), "shows a change"),
        (run(MILK, act=Act.SHOW), Citation("Eggs"), "stands"),
        (run(MILK, "New", MILK, act=Act.TAP), Citation('tap "New"', "made"), "stands"),
        (run(MILK, "New", MILK, act=Act.OTHER), Citation('tap "New"', "made"), "stands"),
        (run(MILK, "New", rows("00:01"), act=Act.OTHER), Citation('tap "New"', "made"), "shows a change"),
        (run(ticking(False), "Snooze", ticking(True), BACK, MILK), Citation("Snooze", "on"), "stands"),
        (run(ticking(False), "Snooze", ticking(True), BACK, DIALOG), Citation("Snooze", "on"), "not been answered"),
        (run(MILK, "New", MILK, act=Act.TAP), Citation('tap "Eggs"', "made"), "not the last move"),
    ],
)
def test_a_citation_must_be_true_and_show_what_came_about(situation, citation, verdict):
    assert verdict in why(situation, citation)


def test_done_is_not_claimed_on_nothing_and_one_false_citation_spoils_it():
    assert "Nothing is cited" in why(FLIPPED)
    assert "none of the screens" in why(FLIPPED, Citation("Wi-Fi", "on"), Citation("Connected"))


def test_a_citation_survives_being_written_down():
    for each in (Citation('say "a" is on\n', "gone"), Citation("é", "on", already=True), Citation("tap", "made")):
        assert Citation.parse(str(each)) == each


SPENT = (rows("Tea €4,50", "Rent €1.200,00"), "scroll", rows("Rent €1.200,00", "Bus €3,00", "On 03.04.2031"))
AMOUNTS = [Citation(each, "counted") for each in ("€4,50", "€1.200,00", "€3,00")]


@pytest.mark.parametrize(
    ("sums", "answer", "verdict"),
    [
        (["4.50 + 1200 + 3"], "You spent €1.207,50 on 3 things.", "stands"),
        (["4.50+1200+3 = 9"], "1 207.5", "stands"),
        (["4.5+1200+3", "1207.5/3"], "about 403 each, or 402.50", "stands"),
        (["4.5/1200*100"], "0.38%", "stands"),
        ([], "Rent, at 1,200 euros, is the most.", "stands"),
        ([], "1207.50", "neither counted nor calculated"),
        ([], "4 things", "neither counted nor calculated"),
        (["4.50+1200+3"], "1208.50", "give 1207.5"),
        (["4.50+1200+35"], "1239.50", "uses 35"),
        (["60+24"], "84", "not in the evidence"),
        (["4.50 plus 3"], "7.50", "not a sum"),
    ],
)
def test_the_numbers_of_an_answer_are_cited_counted_or_worked_out(sums, answer, verdict):
    assert verdict in why(run(*SPENT, act=Act.OTHER), *AMOUNTS, *map(worked_out, sums), answer=answer)


def test_a_part_of_a_number_is_not_evidence_and_a_row_is_not_counted_twice():
    assert "none of the screens" in why(run(*SPENT), Citation("50"), answer="50")
    assert "more often" in why(run(*SPENT), *AMOUNTS, AMOUNTS[0], answer="4")
    assert why(run(*SPENT), Citation("03.04.2031"), answer="On 3 April 2031") == "stands"


def test_each_output_is_read_or_is_the_answer():
    wanted = {"act": Act.READ, "outputs": [Output(name="total")]}
    assert "not been read" in why(run(*SPENT, **wanted), *AMOUNTS)
    assert "Nothing is cited" in why(run(*SPENT, **wanted), answer="much")
    assert why(run(*SPENT, **wanted), *AMOUNTS, worked_out("4.5+3"), answer="7.5") == "stands"
    for kind in (Kind.LIST, Kind.NUMBER, Kind.ADDRESS):
        unread = run(*SPENT, act=Act.READ, outputs=[Output(name="it", type=kind)])
        assert "not been read" in why(unread, *AMOUNTS, answer="I could not see it all")
    assert why(run(MILK, Read("total", "Milk"), MILK, **wanted)) == "stands"


def test_what_is_read_stood_on_a_screen_line_by_line():
    assert was_shown("Tea\nBus €3,00", run(*SPENT))
    assert not any(was_shown(each, run(*SPENT)) for each in ("Tea\nWine", "tea", "200,00", "on", ""))
    assert (was_shown("on", HELD), was_shown("off", HELD)) == (True, False)
    assert was_shown("", run(rows(), outputs=[Output(name="all", type=Kind.LIST)]))
    assert not was_shown("hunter2", run(layout(field((0, 0, 9, 9), "hunter2", password=True))))


@pytest.mark.parametrize(("later", "stands"), [(("Grid", "List"), True), (("Other", "Page"), False)])
def test_the_tap_is_evidence_for_a_choice_only_where_it_leaves_the_tree_as_it_was(later, stands):
    situation = situations.after(
        situations.intent("choose", "view"), situations.page("Grid", "List"), "List", situations.page(*later)
    )
    assert (unfounded(Done((str(Citation("List", "made")),)), situation) is None) is stands
