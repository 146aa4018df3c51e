"""The work that a screen costs grows no faster than the screen. Lines of Python are counted, so load cannot matter."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from sideclaw.daemon.agent.aiming import aim
from sideclaw.daemon.agent.codec import dump_screen, load_screen
from sideclaw.daemon.agent.deciders.host.listing import list_screen
from sideclaw.daemon.agent.deciders.local.decider import LocalDecider
from sideclaw.daemon.agent.deciders.values import ValueDecider
from sideclaw.daemon.agent.finding import lines_of
from sideclaw.daemon.agent.guard.commit import CommitCheck, Commitment
from sideclaw.daemon.agent.guard.drafts import Drafts
from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.meaning import Meaning
from sideclaw.daemon.agent.moves import Past, Perform, Situation, TouchElement
from sideclaw.daemon.agent.page.page import MAX_CONTROLS, Page
from sideclaw.daemon.agent.pending import place
from sideclaw.daemon.service.handlers import devices, screens
from sideclaw.daemon.skills.appmap import page_of
from sideclaw.daemon.skills.contracts import CheckResult, check, locate
from sideclaw.daemon.skills.intents import Act
from sideclaw.daemon.skills.learning import Lesson, learn
from sideclaw.daemon.skills.routine import Selector, Verb
from sideclaw.daemon.skills.selectors import find, single_out
from sideclaw.daemon.skills.trace import Transition
from sideclaw.edge.devices.actions import Key, Press
from sideclaw.edge.devices.android.status import Focus
from sideclaw.edge.devices.android.windows import app_screen
from sideclaw.edge.devices.screen import Box, Element, Geometry, Screen
from sideclaw.models.chat import Caller
from support.situations import intent

ROWS, GROWTH, SLACK = 40, 4, 1.15


class Tree:
    """Rows 40 pixels high under a heading and a button. About ten are in sight."""

    def __init__(self, holder, dialog=False):
        self.elements = []
        root = self.add(None, (20, 20, 700, 400) if dialog else (0, 0, 720, 600))
        self.add(root, (20, 70, 300, 170), "Stock", id="heading")
        self.add(root, (500, 70, 700, 170), "Next", kind="Button", id="next", clickable=True)
        self.holder = self.add(root, (0, 200, 720, 600), scrollable=True, **holder)

    def add(self, parent, box, text="", **attributes):
        self.elements.append(Element(len(self.elements), Box(*box), parent, text=text, **attributes))
        return len(self.elements) - 1

    def cell(self, parent, row, column, text="", **attributes):
        left, right = (0, 720) if column is None else (240 * column, 240 * column + 230)
        return self.add(parent, (left, 200 + 40 * row, right, 240 + 40 * row), text, **attributes)


def table(rows):
    tree = Tree({"kind": "WebView"})
    for n in range(rows):
        row = tree.cell(tree.holder, n, None, clickable=True)
        tree.cell(row, n, 0, f"Entry {n}")
        tree.cell(row, n, 1, f"shelf {n % 7}")
    return tree


def flat(rows, dialog=False):
    """One clickable page with no rows in it: captions, values and like buttons are all siblings."""
    tree = Tree({"kind": "WebView", "clickable": True}, dialog)
    for n in range(rows):
        tree.cell(tree.holder, n, 0, f"Entry {n}")
        tree.cell(tree.holder, n, 1, f"+1 555 010 {n:04}")
        tree.cell(tree.holder, n, 2, "Open", kind="Button", clickable=True)
    return tree


def dialog(rows):
    return flat(rows, dialog=True)


def inert_list(rows):
    tree = Tree({"kind": "RecyclerView"})
    for n in range(rows):
        tree.cell(tree.holder, n, 0, f"Entry {n}", id=f"entry_{n}")
        tree.cell(tree.holder, n, 1, "Next", id="status")
    return tree


def form(rows):
    tree = Tree({"kind": "RecyclerView"})
    for n in range(rows):
        row = tree.cell(tree.holder, n, None)
        tree.cell(row, n, 0, f"Entry {n}")
        tree.cell(row, n, 1, f"{n}", kind="EditText", id="count", editable=True)
        tree.cell(row, n, 2, kind="Switch", id="stocked", clickable=True, checked=False)
    return tree


def deep(rows):
    """A thread of replies, each inside the one before."""
    tree = Tree({"kind": "RecyclerView"})
    parent = tree.holder
    for n in range(rows):
        parent = tree.cell(parent, n, None, kind="ListView" if n % 2 else "View")
        tree.cell(parent, n, 0, f"Entry {n}", id=f"entry_{n}")
        tree.cell(parent, n, 2, "Open", kind="Button", clickable=True)
    return tree


def screen_of(shape, rows):
    return Screen(Geometry(720, 600), tuple(shape(rows).elements), "app", "Main")


def targets(screen):
    """The button above the rows, and the last thing in the second row."""
    return screen.elements[2], [each for each in screen.elements if each.box.top == 240][-1]


def touched(screen, element):
    now = replace(element, checked=True) if element.checked is False else replace(element, selected=True)
    return replace(screen, elements=tuple(now if each is element else each for each in screen.elements))


class Indifferent:
    def embed(self, texts):
        return np.full((len(texts), 384), 384**-0.5, np.float32)


def deciding(screen):
    target = targets(screen)[1]
    history = [Past(TouchElement(target), screen, after := touched(screen, target))]
    reading = [intent(Act.READ, item="Stock", output="phone number"), intent(Act.READ, "entry", output="entry")]
    for wanted in (intent(Act.SHOW, item="Entry 3"), intent(Act.SWITCH, "entry 2", on=True), *reading):
        meaning, situation = Meaning(Indifferent(), None, Caller()), Situation(wanted, after, history)
        assert LocalDecider(meaning).decide(situation, Caller()).move
        if wanted.outputs:
            ValueDecider(meaning).decide(situation, Caller())


def learning_and_replaying(screen):
    for target in targets(screen):
        after = touched(screen, target)
        transitions = [Transition(Verb.TAP, screen, after, target, (target.box.centre,), for_newest=True)]
        routine = learn(Lesson("press Next for the latest", "app", transitions, after, {}, taught=True))
        arguments = {each.name: each.examples[0] for each in routine.parameters}
        assert locate(routine.steps[0], screen, arguments).verdict is CheckResult.HOLDS
        assert check(routine.end, after, arguments).verdict is CheckResult.HOLDS
        assert [each.checked for each in routine.end.required if each.checked] == [True] * (target.checked is False)
    assert not find(Selector(label="Open", near="Nowhere", reach=1), screen, screen.elements, {})
    assert find(Selector(edge="first"), screen, screen.elements, {})


def showing(screen):
    """On the way from the phone, and then to the bank, the app map, the host, `look` and the web page."""
    seen = load_screen(dump_screen(app_screen(screen.elements, screen.geometry, Focus())))
    assert "Next" in page_of(seen).labels
    assert "Next" in list_screen(Situation(intent(Act.TAP, item="Next"), seen), 500).text
    assert [devices._element(each, seen) for each in seen.elements]
    assert [screens._shape(each, str) for each in seen.elements]
    assert lines_of(seen)
    assert aim(TouchElement(targets(seen)[1]), seen)


def guarding(screen):
    target = targets(screen)[1]
    history = [Past(TouchElement(target), screen, after := touched(screen, target))]
    sending, deleting = Commitment(Risk.SEND, ("Nobody",), ("hi",)), Commitment(Risk.DELETE, ("Entry 1",))
    for task, commitment in (('text Nobody "hi"', sending), ("delete Entry 1", deleting), ("pay $5", Commitment())):
        drafts = Drafts(history, replace(after), task)
        for move in map(TouchElement, targets(after)):
            assert CommitCheck(move, drafts).before_commit(commitment, frozenset(Risk)).verdict
        assert len(drafts.discarded(Perform(Press(Key.BACK)), bool)) <= len(drafts.unsaved())
    assert place(replace(screen))


def lines_run(work, screen):
    count, earlier = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        work(screen)
    finally:
        sys.settrace(earlier)
    return count


@pytest.mark.parametrize("shape", [table, flat, dialog, inert_list, form, deep])
@pytest.mark.parametrize("work", [deciding, learning_and_replaying, showing, guarding])
def test_work_grows_no_faster_than_the_screen(work, shape):
    # Once beforehand, so that neither count includes the filling of caches.
    work(screen_of(shape, GROWTH * ROWS))
    small, large = (lines_run(work, screen_of(shape, rows)) for rows in (ROWS, GROWTH * ROWS))
    assert large <= SLACK * GROWTH * small


def test_what_is_scrolled_away_does_not_crowd_out_a_control_in_sight():
    tree = table(2 * MAX_CONTROLS)
    tree.add(0, (320, 70, 480, 170), "Done", kind="Button", clickable=True)
    page = Page(Screen(Geometry(720, 600), tuple(tree.elements)), Indifferent())
    assert "Done" in [each.label for each in page.controls]


def test_a_selector_that_was_made_in_a_deep_tree_can_be_read_back():
    tree = Tree({})
    for n in range(2):
        parent = tree.cell(tree.holder, n, None)
        tree.cell(parent, n, 0, f"Entry {n}")
        for _ in range(60):
            parent = tree.cell(parent, n, 2)
        tree.cell(parent, n, 2, "Open", kind="Button", clickable=True)
    screen = Screen(Geometry(720, 600), tuple(tree.elements))
    stored = single_out(screen.elements[-1], screen, screen.elements, {}, "").model_dump_json()
    assert find(Selector.model_validate_json(stored), screen, screen.elements, {}) == [screen.elements[-1]]
