"""Learning and checking on made-up screens, for what the practice phone does not have."""

from dataclasses import replace

import pytest

from sideclaw.daemon.skills.contracts import CheckResult, locate
from sideclaw.daemon.skills.learning import Lesson, learn
from sideclaw.daemon.skills.merging import loosened, merged
from sideclaw.daemon.skills.routine import Contract, Selector, Step, Verb
from sideclaw.daemon.skills.trace import Transition, without_detours
from support.layouts import button, field, layout, node

WHOLE = (0, 0, 1080, 2400)


def page(*nodes, activity="Main"):
    return layout(node(WHOLE, "", *nodes), app="app", activity=activity)


def rows(*titles, switch=None):
    def row(number, title):
        top = 300 + 200 * number
        parts = [
            node((0, top, 800, top + 100), title, id="name"),
            node((0, top + 100, 800, top + 200), "more", id="sub"),
        ]
        if switch is not None:
            parts.append(node((900, top, 1080, top + 200), kind="Switch", id="on", clickable=True, checked=switch))
        return node((0, top, 1080, top + 200), "", *parts, clickable=True)

    return page(node((0, 300, 1080, 2400), "", *(row(*each) for each in enumerate(titles)), kind="RecyclerView"))


def dialog(message):
    parts = node((100, 1000, 900, 1100), message, id="message"), button((700, 1200, 900, 1300), "OK", id="button1")
    return layout(node((50, 900, 1030, 1400), "", *parts), app="app", activity="Main")


def tap(before, label, after, **more):
    target = label if not isinstance(label, str) else next(e for e in before.elements if label in (e.text, e.id))
    return Transition(Verb.TAP, before, after, before.element_at(*target.box.centre), (target.box.centre,), **more)


def taught(request, *transitions):
    return learn(Lesson(request, "app", transitions, transitions[-1].after, {}, taught=True))


def test_a_bare_switch_is_found_by_its_row_and_not_by_its_place():
    before = rows("7:00", "9:00", switch=False)
    second = [each for each in before.elements if each.id == "on"][1]
    (step,) = taught("switch on the 9:00 alarm", tap(before, second, rows("7:00", "9:00", switch=True))).steps
    assert locate(step, rows("9:00", "7:00", switch=False), {"item": "9:00"}).target.box.top == 300
    assert locate(step, rows("7:00", switch=False), {"item": "9:00"}).verdict is CheckResult.BROKEN


def test_two_rows_with_the_name_are_not_chosen_between():
    (step,) = taught("open Bob", tap(rows("Al", "Bob"), "Bob", page(activity="Person"))).steps
    assert "2 times" in locate(step, rows("Bob", "Bob"), {"item": "Bob"}).why


def test_the_latest_row_must_still_be_the_latest():
    opening = tap(rows("Sam", "Al"), "Sam", page(activity="Mail"), for_newest=True)
    (step,) = taught("open the latest mail", opening).steps
    assert locate(step, rows("Sam", "Bo"), {}).verdict is CheckResult.HOLDS
    assert locate(step, rows("Bo", "Sam"), {}).verdict is CheckResult.BROKEN


@pytest.mark.parametrize("change", [{"elements": ()}, {"from_pixels": True}], ids=["no tree", "pixels only"])
def test_a_screen_that_cannot_be_read_is_unknown_and_does_not_act(change):
    (step,) = taught("open Bob", tap(rows("Al", "Bob"), "Bob", page(activity="Person"))).steps
    finding = locate(step, replace(rows("Al"), **change), {"item": "Bob"})
    assert (finding.verdict, finding.target) == (CheckResult.UNKNOWN, None)


def test_coming_back_to_a_screen_does_not_erase_what_was_done_on_the_way():
    home, inner = rows("Bob"), page(button((0, 0, 200, 200), "Call"), activity="Person")
    back = Transition(Verb.KEY, inner, home, text="back")
    onward = tap(home, "Bob", inner)
    called = [onward, tap(inner, "Call", inner, risks=("call",)), back, onward]
    assert without_detours(called, taught=False) == called
    assert without_detours([onward, back, onward], taught=False) == [onward]


def confirmed(request, message):
    return taught(request, tap(dialog(message), "OK", rows("Al")))


def test_a_detail_that_varied_between_verified_runs_is_loosened():
    both = merged(confirmed("bin it", 'Move "a.jpg" to the bin?'), confirmed("bin it", 'Move "b.jpg" to the bin?'))
    assert locate(both.steps[0], dialog('Move "c d.png" to the bin?'), {}).verdict is CheckResult.HOLDS
    assert locate(both.steps[0], dialog('Erase "c.png" for ever?'), {}).verdict is CheckResult.BROKEN


def test_the_subject_and_the_meaning_of_a_dialog_are_never_loosened():
    diary = confirmed("delete the note Diary", 'Delete the note "Diary" now?')
    assert merged(diary, confirmed("delete the note Work", 'Delete the note "Work" now?')) is None
    assert merged(diary, confirmed("delete the note Diary", 'Delete the note "Work" now?')) is None
    assert merged(confirmed("do it", "Delete this one note?"), confirmed("do it", "Delete every one note?")) is None


def test_a_replay_drops_the_landmarks_that_were_absent():
    def toolbar(*ids):
        return page(*(button((200 * n, 0, 200 * n + 200, 200), id=each) for n, each in enumerate(ids)))

    routine = taught("go", tap(toolbar("go", "a", "b", "c"), "go", page(activity="Next")))
    assert locate(routine.steps[0], toolbar("go"), {}).verdict is CheckResult.BROKEN
    looser = loosened(routine, {0: toolbar("go", "a")}, {})
    assert locate(looser.steps[0], toolbar("go"), {}).verdict is CheckResult.HOLDS


@pytest.mark.parametrize(
    ("texts", "expected"), [(["Phone", "Email"], 1), (["ann@example.org"], 0), (["555 0100", "ann@example.org"], None)]
)
def test_a_field_that_was_learned_by_its_hint_is_found_where_hints_are_not_reported(texts, expected):
    fields = (field((0, 200 * n, 900, 200 * n + 100), text, id="entry", focused=False) for n, text in enumerate(texts))
    screen, target = page(*fields), Selector(kind="EditText", id="entry", label="Email")
    found = locate(Step(verb=Verb.TAP, target=target, contract=Contract(app="app")), screen, {}).target
    assert (found and found.text) == (None if expected is None else texts[expected])
