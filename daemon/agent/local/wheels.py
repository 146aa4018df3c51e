"""Wheel pickers: which value each should show, and how to turn it there."""

import re

from sideclaw.daemon.agent.local.clause import Clause, Slot
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.words import squeezed, terms
from sideclaw.daemon.agent.moves import GiveUp, Move, Scroll, TouchElement
from sideclaw.edge.devices.screen import Element

_TIME = re.compile(r"(\d{1,2})(?:[:.](\d\d))? ?([ap]m)?", re.IGNORECASE)
_UNITS = ("hour", "minute", "second")


def _rows(page: Page, wheel: Element) -> tuple[Element | None, list[Element]]:
    """The row that a wheel has selected, and its neighbours."""
    rows = [each for each in page.screen.subtree(wheel) if each.label]
    middle = next((each for each in reversed(rows) if each.box.contains(*wheel.box.centre)), None)
    return middle, [each for each in rows if each is not middle and each is not wheel]


def _plain(text: str) -> str:
    return str(int(text)) if text.isdecimal() else squeezed(text)


def _shown(page: Page) -> list[str | None]:
    return [_plain(row.label) if (row := _rows(page, wheel)[0]) else None for wheel in page.wheels]


def _wanted(page: Page, clause: Clause, slot: Slot) -> list[str] | None:
    """What the wheels show, from left to right, when they are set to `slot`."""
    shown = _shown(page)
    if len(shown) == 1:
        return [_plain(slot.text)]
    if not (time := _TIME.fullmatch(slot.text)):
        return None
    hour, minute, half = int(time[1]), int(time[2] or 0), (time[3] or "").casefold()
    unit = next((unit for unit in _UNITS if terms(unit)[0] in terms(clause.text)), None)
    if unit and not time[2]:
        return [str(hour * (each == unit)) for each in _UNITS] if len(shown) == 3 and len(clause.slots) == 1 else None
    hour = hour % 12 + 12 * (half == "pm") if half else hour
    if len(shown) == 3 and shown[2] in ("am", "pm"):
        return [str(hour % 12 or 12), str(minute), "pm" if hour >= 12 else "am"]
    return [str(hour), str(minute)] if len(shown) == 2 else None


def shows(page: Page, clause: Clause, slot: Slot) -> bool:
    return bool(page.wheels) and _shown(page) == _wanted(page, clause, slot)


def turn(page: Page, clause: Clause, slot: Slot) -> Move:
    """One step towards `slot`. It is a tap on a neighbouring row, because a fling lands nobody knows where."""
    wanted = _wanted(page, clause, slot)
    if wanted is None or None in _shown(page):
        return GiveUp(
            f"This wheel picker cannot be read, so it cannot be set to {slot.text}. Set it by hand.", by_hand=True
        )
    wheel, now, goal = next(each for each in zip(page.wheels, _shown(page), wanted, strict=True) if each[1] != each[2])
    neighbours = _rows(page, wheel)[1]
    if exact := next((each for each in neighbours if _plain(each.label) == goal), None):
        return TouchElement(exact)
    if not (now and now.isdecimal() and goal.isdecimal()):
        return GiveUp(f"The wheel picker does not offer {slot.text} nearby. Set it by hand.", by_hand=True)
    rising = int(goal) > int(now)
    ahead = [each for each in neighbours if (each.box.top > wheel.box.centre[1]) == rising]
    if not ahead:
        return Scroll(wheel, "down" if rising else "up")
    short_of_goal = [e for e in ahead if e.label.isdecimal() and (int(e.label) < int(goal)) == rising]
    if not short_of_goal:
        return GiveUp(f"The wheel picker skips {slot.text}. Set it by hand, or ask for another.", by_hand=True)
    return TouchElement(min(short_of_goal, key=lambda each: abs(int(each.label) - int(goal))))
