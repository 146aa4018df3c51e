"""How a screen is put together: its front window, its lists and their rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, takewhile

from sideclaw.daemon.skills.english import SWITCH_STATES
from sideclaw.edge.devices.screen import Box, Element, Screen, per_screen

DIALOG_IDS = ("button1", "alertTitle", "touch_outside", "permission_message")
"""The element ids that Android's own dialogs and sheets use."""
_LIST = re.compile(r"(Recycler|List|Grid)View$")
_ADJUSTER = re.compile(r"Picker|SeekBar|RatingBar|Slider|Spinner|Wheel")
_INITIALS = re.compile(r"[^\u2e80-\ud7af]{1,2}|.", re.DOTALL)
"""The text of an avatar: one or two characters, but only one in CJK scripts, where two are a whole name."""
BAR = 0.15
"""The share of a screen's height that holds its top bar, or its bar of tabs."""
_ROW_DEPTH, _ROW_PARTS = 6, 60
_ROW_LABELS = 6
"""An element with more labels than this is a container and not a row, such as a list that takes its rows' taps."""


@per_screen
def front(screen: Screen) -> Sequence[Element]:
    """The elements that can be reached: those of the top window that has anything to touch, or of the sheet in it."""
    return list(screen.subtree(sheet)) if (sheet := _sheet(screen)) else _window(screen)


@per_screen
def _window(screen: Screen) -> Sequence[Element]:
    roots = [each for each in screen.elements if each.parent is None]
    if len(roots) > 1 and not screen.from_pixels:
        for root in reversed(roots):
            window = list(screen.subtree(root))
            if any(each.touchable for each in window) and any(each.label for each in window):
                return window
    return screen.elements


@per_screen
def _sheet(screen: Screen) -> Element | None:
    """The root of a sheet, menu or drawer that has no window of its own, and has replaced its page in the tree."""
    room = screen.room
    told = (each for each in _window(screen) if (each.label or each.touchable) and not each.from_pixels)
    shown = [each for each in told if 0 < each.box.area < 0.9 * room.area]
    if screen.from_pixels or _floats(screen) or sum(each.touchable for each in shown) < 2:
        return None
    # A paired browser reports a page's dialogs as windows, and many a web page is one narrow form.
    if _window(screen)[0].kind == "WebView":
        return None
    # The page's back button may remain above a sheet that rises from the bottom of the screen.
    has_back_button = not shown[0].text and shown[0].box.bottom < room.top + BAR * room.height
    if (
        has_back_button
        and sum(each.touchable for each in shown) > 2
        and (rest := enclosing(shown[1], shown[-1], screen))
    ):
        has_risen = rest.box.bottom == room.bottom and rest.box.top > room.centre[1]
        shown = shown[1:] if has_risen and not screen.receiver(shown[1]).touchable else shown
    holder = enclosing(shown[0], shown[-1], screen)
    # A bar of tools under a picture is no sheet.
    if holder is None or holder.box.height < BAR * room.height:
        return None
    is_low = holder.box.top > room.top + 2 * BAR * room.height
    return holder if is_low or holder.box.width < 0.85 * room.width else None


def enclosing(one: Element, other: Element, screen: Screen) -> Element | None:
    """The innermost element that contains both `one` and `other`."""
    return next((each for each in screen.lineage(one) if screen.is_within(other, each)), None)


def frame(screen: Screen) -> Box:
    """Where the page or the dialog in front is drawn."""
    return front(screen)[0].box if is_dialog(screen) else screen.room


def is_dialog(screen: Screen) -> bool:
    """Whether a dialog, a menu or a sheet is in front."""
    return _floats(screen) or _sheet(screen) is not None


@per_screen
def _floats(screen: Screen) -> bool:
    window = _window(screen)
    if not window or screen.from_pixels:
        return False
    box, room = window[0].box, screen.room
    floats = box.width < 0.97 * room.width and box.left > room.left and box.top > room.top
    is_small = box.height < 0.7 * room.height or floats
    return is_small or any(each.id in DIALOG_IDS[1:] for each in window)


def is_adjuster(element: Element) -> bool:
    """Whether dragging `element` changes a value, as with a slider or a wheel. Dragging a list only shows more."""
    return _ADJUSTER.search(element.kind) is not None


def is_button(element: Element) -> bool:
    return element.kind.endswith("Button") and element.checked is None


def is_radio(kind: str) -> bool:
    """Whether an element of this kind picks one of several values. A tick box or a switch stands for itself."""
    return kind.endswith(("RadioButton", "CheckedTextView"))


def is_tick_or_radio(element: Element) -> bool:
    """Whether `element` may be one of a list of choices, of which one or several are picked."""
    return element.checked is not None and (is_radio(element.kind) or element.kind.endswith("CheckBox"))


def is_disabled(element: Element, screen: Screen) -> bool:
    return not (element.enabled and screen.receiver(element).enabled)


def list_of(element: Element, screen: Screen) -> Element | None:
    """The list that `element` lies in, if any. A list's content comes and goes."""
    return screen.above(element, is_list)


def is_row(receiver: Element, screen: Screen) -> bool:
    """Whether a tap on `receiver` is a tap on a row or a card, and not on one of the page's own controls.

    Web pages and Compose have no lists, so there it is one of several large controls that are alike.
    """
    if list_of(receiver, screen):
        return True
    is_large = receiver.box.width > screen.room.width / 4 and receiver.box.top > screen.room.height * BAR / 2
    return (
        is_large
        and not is_button(receiver)
        and len(_tops_by_signature(screen).get(_signature(receiver, screen), ())) > 1
    )


def _signature(element: Element, screen: Screen) -> object:
    return element.kind, element.box.width, _depths(screen)[element.index]


@per_screen
def _depths(screen: Screen) -> list[int]:
    depths: list[int] = []
    for each in screen.elements:
        depths.append(0 if each.parent is None else depths[each.parent] + 1)
    return depths


@per_screen
def _tops_by_signature(screen: Screen) -> dict[object, set[int]]:
    """For each kind, width and depth of control, the heights at which such a control stands."""
    tops: dict[object, set[int]] = {}
    for each in (each for each in front(screen) if each.clickable and not (each.editable or each.from_pixels)):
        tops.setdefault(_signature(each, screen), set()).add(each.box.top)
    return tops


@per_screen
def holds_tabs(screen: Screen, parent: int) -> bool:
    """Whether the children of the element `parent` stand in one line, with exactly one selected."""
    row = [each for each in screen.children(screen.elements[parent]) if each.box.area]
    return len(row) > 1 and len({each.box.top for each in row}) == 1 and sum(each.selected for each in row) == 1


@per_screen
def bottom_bar(screen: Screen) -> list[Element]:
    """The similar, labelled controls across the bottom of a page, which are its tabs or its tools."""
    room, lines = screen.room, dict[object, list[Element]]()
    for each in (e for e in front(screen) if e.clickable and e.box.top > room.bottom - BAR * room.height):
        if not (is_button(each) or each.editable or list_of(each, screen)) and any(e.text for e in screen.parts(each)):
            lines.setdefault((each.parent, each.box.top), []).append(each)
    bars = (e for e in lines.values() if len(e) > 1 and e[-1].box.right - e[0].box.left > room.width / 2)
    return [] if is_dialog(screen) else max(bars, key=lambda each: each[0].box.top, default=[])


def is_entry(element: Element, screen: Screen) -> bool:
    """Whether `element` is part of a list's row. The heading of a page that is all one list does not count."""
    if (holder := list_of(element, screen)) is None:
        return False
    receiver, like = screen.receiver(element), _nearest_alike(screen).get(element.index, ())
    return (receiver.touchable and receiver.index > holder.index) or any(screen.is_within(e, holder) for e in like)


def list_row_of(element: Element, screen: Screen) -> Element | None:
    """The child of a list that `element` lies in. None where the screen reports no list."""
    holder = list_of(element, screen)
    return holder and next(each for each in screen.lineage(element) if each.parent == holder.index)


def enclosing_row(element: Element, screen: Screen) -> Element | None:
    """The row or card whose labels tell `element` from others like it.

    Without a list, it is one of several siblings that are alike. Unlike for `is_row`, it may be small and take no taps.
    """
    if row := list_row_of(element, screen):
        return row
    small = takewhile(lambda each: 4 * each.box.area <= screen.geometry.box.area, screen.lineage(element))
    around = (each for each in islice(small, _ROW_DEPTH) if each.index <= screen.receiver(element).index)
    alike = [each for each in around if _shapes(screen)[_shape(each)] > 1]
    # A card's own buttons are alike too, but hold one label each.
    return next((each for each in alike if len(captions(each, screen)) > 1), alike[0] if alike else None)


def captions(row: Element, screen: Screen) -> list[Element]:
    """The first labels in a row, also those on its own buttons."""
    return [each for each in islice(screen.subtree(row), _ROW_PARTS) if name_of(each).strip() and not each.editable]


def _shape(element: Element) -> object:
    return element.parent, element.kind, element.id, element.box.width


@per_screen
def _shapes(screen: Screen) -> Counter[object]:
    return Counter(map(_shape, screen.elements))


def is_container(element: Element, screen: Screen) -> bool:
    """Whether `element` is so large or so full that a touch on it is meant for whatever lies under the finger."""
    is_large = 4 * element.box.area > screen.geometry.box.area and not element.editable
    return is_large or is_list(element) or len(screen.labels(element)) > _ROW_LABELS


def scroller(screen: Screen) -> Element | None:
    """The element to scroll in order to find something. A list is preferred to the larger pager that holds it."""
    able = [each for each in front(screen) if each.scrollable and not (is_adjuster(each) or each.editable)]
    upright = (each for each in able if not (re.search("Horizontal|Pager", each.kind) or _is_drawn_wheel(each, screen)))
    return max(upright, key=lambda each: (is_list(each), each.box.area), default=None)


def _is_drawn_wheel(element: Element, screen: Screen) -> bool:
    """Whether `element` is a narrow column of numbers, so that scrolling it would change a value."""
    texts = [each.text for each in screen.subtree(element) if each.text]
    is_narrow = 2 * element.box.width < frame(screen).width
    return is_narrow and len(texts) > 2 and all(any(map(str.isdigit, each)) for each in texts)


def name_of(element: Element) -> str:
    """The part of an element's words that does not change with its state."""
    if element.editable:
        return element.hint or element.description
    if element.checked is not None and element.text.casefold() in SWITCH_STATES:
        return element.description
    return element.label


def title_of(row: Element, screen: Screen) -> Element | None:
    """The label that says which row this is. An avatar's initials do not."""
    return _title(screen, row)


@per_screen
def _title(screen: Screen, row: Element) -> Element | None:
    own = [each for each in screen.parts(row) if name_of(each)]
    texts = [each for each in own if each.index == row.index or each.text]
    return next((each for each in (*texts, *own) if not _INITIALS.fullmatch(name_of(each))), own[0] if own else None)


def switch_of(element: Element, screen: Screen) -> Element | None:
    """The switch, tick box or radio button that a tap on `element` operates."""
    if element.checked is not None:
        return element
    own = [each for each in screen.parts(screen.receiver(element)) if each.checked is not None]
    return own[0] if len(own) == 1 else None


def is_loading(screen: Screen) -> bool:
    return not screen.elements or any(each.kind == "ProgressBar" for each in front(screen))


@per_screen
def _nearest_alike(screen: Screen) -> dict[int, list[Element]]:
    """For each element with an id, the one before it and the one after it that have the same kind and id."""
    groups: dict[tuple[str, str], list[Element]] = {}
    for each in (each for each in screen.elements if each.id):
        groups.setdefault((each.kind, each.id), []).append(each)
    nearest: dict[int, list[Element]] = {}
    for one, other in (pair for group in groups.values() for pair in pairwise(group)):
        nearest.setdefault(one.index, []).append(other)
        nearest.setdefault(other.index, []).append(one)
    return nearest


def is_list(element: Element) -> bool:
    return _LIST.search(element.kind) is not None
