"""Scrolling to a label that a host has named."""

from sideclaw.daemon.agent.deciders.host.seeking import toward
from sideclaw.daemon.agent.moves import Scroll
from support.situations import after, heading, intent, page

WANTED = intent("show", "about")
HOME, TOP, END = (
    page("More"),
    page("Sound", "Display", scrollable=True),
    page(heading("System"), "Storage", scrollable=True),
)
DOWN = Scroll(TOP.elements[0], "down")


def test_a_page_that_was_just_opened_is_scrolled_down_to_its_end_and_no_further():
    assert toward("Legal", after(WANTED, HOME, "More", TOP)) == DOWN
    assert toward("Legal", after(WANTED, HOME, "More", TOP, DOWN, END, DOWN, END)) is None


def test_a_label_that_was_scrolled_past_is_gone_back_to():
    assert toward("Sound", after(WANTED, HOME, "More", TOP, DOWN, END)).direction == "up"


def test_a_guess_that_is_nearly_a_control_in_sight_is_not_looked_for():
    assert toward("Sound and vibration", after(WANTED, HOME, "More", TOP)) is None
