"""Puts together all the rows of a list from the screens of one pass over it. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sideclaw.daemon.agent.deciders.finding import Line, lines_of
from sideclaw.daemon.skills.layout import front, is_list, name_of, scroller
from sideclaw.edge.devices.screen import Element, Screen

_INITIALS = re.compile("[A-ZÀ-ÞА-Я]{1,2}")
_MAX_SHIFT = 0.75
"""A scroll moves a list by half its height, or a little more."""


@dataclass(frozen=True)
class Row:
    title: str
    texts: tuple[str, ...]
    lines: tuple[Line, ...] = field(compare=False)
    element: Element = field(compare=False)


def main_list(screen: Screen) -> Element | None:
    """The largest list of the page, or else what scrolls."""
    lists = (each for each in front(screen) if is_list(each))
    return max(lists, key=lambda each: each.box.area, default=None) or scroller(screen)


def rows_of(screen: Screen) -> list[Row]:
    if (holder := main_list(screen)) is None:
        return []
    children = screen.children(holder)
    # A scroll view has one child, which holds the rows.
    while not is_list(holder) and len(children) == 1 and not children[0].touchable:
        children = screen.children(children[0])
    rows = []
    for child in children:
        lines = tuple(each for each in lines_of(screen) if screen.is_within(each.element, child))
        # An avatar's initials are no title.
        titles = [each.text for each in lines if not _INITIALS.fullmatch(each.text)] or [each.text for each in lines]
        titles += [name_of(each) for each in screen.subtree(child) if name_of(each) and each.checked is not None]
        if title := next(iter(titles), child.description):
            rows.append(Row(" ".join(title.split()), tuple(each.text for each in lines), lines, child))
    # Among rows that can be opened, one that cannot is the heading of a section.
    return [each for each in rows if any(part.touchable for part in screen.subtree(each.element))] or rows


def joined(screens: Sequence[Screen]) -> list[Row] | None:
    """`screens` run from the top of a list to its end. None where two of them do not overlap in just one way."""
    rows: list[Row] = []
    last: list[Row] = []
    for number, screen in enumerate(screens):
        if (holder := main_list(screen)) is None:
            return None
        # A row at the edge may be cut, and lack some of its words. The screen before or after has all of it.
        whole = [
            each
            for each in rows_of(screen)
            if (number == 0 or each.element.box.top > holder.box.top)
            and (number == len(screens) - 1 or each.element.box.bottom < holder.box.bottom)
        ]
        # A screen of nothing but twins looks the same after a scroll, so it may not be the end.
        if holder.scrollable and len(whole) > 1 and len(set(whole)) == 1:
            return None
        overlaps = [n for n in range(1, min(len(last), len(whole)) + 1) if last[-n:] == whole[:n]]
        if len(overlaps) > 1:
            shifts = {n: last[-1].element.box.bottom - whole[n - 1].element.box.bottom for n in overlaps}
            overlaps = [n for n in overlaps if 0 < shifts[n] <= _MAX_SHIFT * holder.box.height]
        if number and len(overlaps) != 1:
            return None
        rows += whole[overlaps[0] if number else 0 :]
        last = whole
    return rows
