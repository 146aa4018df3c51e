"""Wheel pickers: what they show, and what they must show for a value."""

import re
from dataclasses import dataclass

from sideclaw.daemon.skills.layout import front
from sideclaw.daemon.text.dates import half_of, hour_of_day
from sideclaw.daemon.text.words import spelt_out, stem, words
from sideclaw.edge.devices.screen import Element, Screen, per_screen

_FIGURES = re.compile(r"(\d+(?:[:.]\d\d)*)\s*(.*)")
_UNIT = 3
"""A unit is known by this many first letters, since screens shorten it."""


@dataclass(frozen=True)
class Wheel:
    element: Element
    shown: str
    """The selected row, as `plain_row` gives it. Empty where it cannot be read."""
    neighbours: list[Element]


def is_wheel(element: Element) -> bool:
    return element.kind.endswith(("NumberPicker", "WheelView", "WheelPicker"))


def plain_row(text: str) -> str:
    return str(int(text)) if text.isdecimal() else "".join(words(text))


@per_screen
def wheels_of(screen: Screen) -> list[Wheel]:
    """The screen's wheels, from left to right."""
    found = []
    for wheel in sorted(filter(is_wheel, front(screen)), key=lambda each: each.box.left):
        rows = [each for each in screen.subtree(wheel) if each.label]
        middle = next((each for each in reversed(rows) if each.box.contains(*wheel.box.centre)), None)
        others = [each for each in rows if each is not middle and each is not wheel]
        found.append(Wheel(wheel, plain_row(middle.label) if middle else "", others))
    return found


def rows_for(value: str, screen: Screen) -> list[str] | None:
    """What each wheel shows when they are set to `value`. None where that cannot be told."""
    wheels, parted = wheels_of(screen), _FIGURES.fullmatch(value.strip())
    if not parted or (len(wheels) == 1 and not wheels[0].shown.isdecimal()):
        return [plain_row(value)] if len(wheels) == 1 else None
    figures, unit = [int(each) for each in re.findall(r"\d+", parted[1])], plain_row(parted[2])
    halves, half = len(wheels) == 3 and not wheels[2].shown.isdecimal(), half_of(unit) if unit else None
    if half is not None or (halves and not unit):
        hour, minute = figures[0] if half is None else hour_of_day(figures[0], half), [*figures, 0][1]
        rows = [hour % 12 or 12, minute, _half_row(wheels[2], hour >= 12)] if halves else [hour, minute]
        return list(map(str, rows)) if len(rows) == len(wheels) else None
    if len(figures) == len(wheels):
        return list(map(str, figures)) if _has_unit(" ".join(each.label for each in front(screen)), unit) else None
    named = [_has_unit(f"{spelt_out(each.element.id)} {each.element.description}", unit) for each in wheels]
    return [str(figures[0] * each) for each in named] if len(figures) == 1 == sum(named) else None


def wheels_show(value: str, screen: Screen) -> bool:
    return bool(wheels := wheels_of(screen)) and [each.shown for each in wheels] == rows_for(value, screen)


def _half_row(wheel: Wheel, half: int) -> str:
    """The wheel's own word for AM (0) or PM (1), or the English one where that row is out of sight."""
    rows = (wheel.shown, *(plain_row(each.label) for each in wheel.neighbours))
    return next((each for each in rows if half_of(each) == half), ("am", "pm")[half])


def _has_unit(text: str, unit: str) -> bool:
    return not unit or any(word.startswith(stem(unit)[:_UNIT]) for word in words(text))
