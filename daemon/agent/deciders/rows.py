"""The rows of a screen's list, and all of them put together from the screens of one pass over it. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sideclaw.daemon.agent.finding import ScreenLine, lines_of
from sideclaw.daemon.skills.layout import front, is_button, is_list, is_row, name_of, scroller, switch_of
from sideclaw.edge.devices.screen import Element, Screen, per_screen

_INITIALS = re.compile("[A-ZÀ-ÞА-Я]{1,2}")
_MAX_SHIFT = 0.75
"""A scroll moves a list by half its height, or a little more."""


@dataclass(frozen=True)
class Row:
    title: str
    texts: tuple[str, ...]
    lines: tuple[ScreenLine, ...] = field(compare=False)
    element: Element = field(compare=False)
    opener: Element | None = field(compare=False)
    """What to tap for the row's own page. None where a tap would work its switch, or do nothing."""
    has_box: bool = field(compare=False)


@per_screen
def main_list(screen: Screen) -> Element | None:
    """The largest list of the page, or what scrolls, or else what holds the most rows: some toolkits name no lists."""
    lists = (each for each in front(screen) if is_list(each))
    if found := max(lists, key=lambda each: each.box.area, default=None) or scroller(screen):
        return found
    parents = Counter(each.parent for each in front(screen) if each.clickable and _is_wide(each, screen))
    return next((screen.elements[at] for at, count in parents.most_common(1) if at is not None and count > 1), None)


@per_screen
def rows_of(screen: Screen) -> list[Row]:
    """The rows of the screen's main list. A touchable row without words, such as a photo, has an empty title."""
    if (holder := main_list(screen)) is None:
        return []
    rows = []
    for child in screen.children(holder) if is_list(holder) else _rows_without_list(holder, screen):
        parts = list(screen.subtree(child))
        lines = tuple(each for each in lines_of(screen) if screen.is_within(each.element, child))
        # An avatar's initials are no title.
        titles = [each.text for each in lines if not _INITIALS.fullmatch(each.text)] or [each.text for each in lines]
        titles += [name_of(each) for each in parts if name_of(each) and not is_button(each)]
        if titles or any(each.touchable and not is_button(each) for each in parts):
            title = next(iter(titles), "")
            label = next((each.element for each in lines if each.text == title), child)
            # An adapter's rows take taps without saying so.
            takes_taps = screen.receiver(label).clickable or holder.kind.endswith(("ListView", "GridView"))
            opener = label if takes_taps and not (label.editable or switch_of(label, screen)) else None
            has_box = any(each.checked is not None for each in parts)
            rows.append(Row(" ".join(title.split()), tuple(each.text for each in lines), lines, child, opener, has_box))
    # Among rows that can be opened, one that cannot is the heading of a section.
    return [each for each in rows if any(part.touchable for part in screen.subtree(each.element))] or rows


def _rows_without_list(holder: Element, screen: Screen) -> Sequence[Element]:
    """The rows of a page that reports no list: the children of what scrolls, or a group of similar cards among them."""
    children = screen.children(holder)
    # A scroll view has one child, which holds the rows.
    while len(children) == 1 and not children[0].touchable:
        children = screen.children(children[0])
    cards: dict[object, list[Element]] = {}
    for each in screen.subtree(holder):
        if each.clickable and is_row(each, screen) and any(part.text for part in screen.subtree(each)):
            cards.setdefault((each.parent, each.kind, each.box.width), []).append(each)
    return max(
        [[each for each in children if _is_wide(each, screen)], *cards.values()],
        key=lambda e: sum(any(part.touchable for part in screen.subtree(row)) for row in e),
    )


def _is_wide(element: Element, screen: Screen) -> bool:
    return 2 * element.box.width > screen.room.width and not (element.editable or is_button(element))


def joined(screens: Sequence[Screen]) -> list[Row] | None:
    """All rows of a list, from screens that run from its top to its end.

    None where two screens do not overlap in exactly one way.
    """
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
        # A row that has passed under a bar may be cut too.
        if whole and _is_part(whole[0], last):
            del whole[0]
        if whole and any(_is_part(whole[-1], rows_of(each)) for each in screens[number + 1 : number + 2]):
            del whole[-1]
        # A screen of identical rows looks the same after a scroll, so it may not be the end.
        if holder.scrollable and len(whole) > 1 and len(set(whole)) == 1:
            return None
        overlaps = [n for n in range(1, min(len(last), len(whole)) + 1) if last[-n:] == whole[:n]]
        if len(overlaps) > 1:
            shifts = {n: last[-1].element.box.bottom - whole[n - 1].element.box.bottom for n in overlaps}
            overlaps = [n for n in overlaps if 0 < shifts[n] <= _MAX_SHIFT * holder.box.height]
        # With tall rows, none is whole on both screens. The shared row is then whole on one and cut on the other.
        if number and not overlaps and _meet(rows_of(screens[number - 1]), last, rows_of(screen), whole):
            overlaps = [0]
        if number and len(overlaps) != 1:
            return None
        rows += whole[overlaps[0] if number else 0 :]
        last = whole
    return rows


def _is_part(row: Row, others: Sequence[Row]) -> bool:
    return row not in others and any(set(row.texts) < set(each.texts) for each in others)


def _meet(upper: Sequence[Row], upper_whole: Sequence[Row], lower: Sequence[Row], lower_whole: Sequence[Row]) -> bool:
    if not (upper_whole and lower_whole):
        return False
    pairs = ((upper[-1], lower_whole[0]), (lower[0], upper_whole[-1]))
    rows = [*upper_whole, *lower_whole]
    return any([each for each in rows if set(cut.texts) <= set(each.texts)] == [whole] for cut, whole in pairs)


def in_view(rows: Sequence[Row], screen: Screen) -> dict[int, Row]:
    """The list's `rows` that the screen shows, by their indexes. Identical rows are told apart by their neighbours."""
    shown, counts = rows_of(screen), Counter(rows)
    offsets = {at: rows.index(row) - at for at, row in enumerate(shown) if counts[row] == 1}
    placed = {}
    for at, row in enumerate(shown):
        nearest = min((abs(other - at), offset) for other, offset in (offsets or {0: 0}).items())
        if 0 <= (place := at + nearest[1]) < len(rows) and rows[place] == row:
            placed[place] = row
    return placed
