"""Reads a screen for the app map: which words are the app's own, and which controls do nothing but navigate."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from statistics import fmean, median

from sideclaw.daemon.agent.page import Control, ControlRole, read_page
from sideclaw.daemon.agent.page.entries import CONTENT, LIKELY, OPTION, PLACE, SURE, read_entries
from sideclaw.daemon.agent.page.wheels import wheels_of
from sideclaw.daemon.skills.appmap import HEADING, LABEL_CHARACTERS, MAX_LABELS, Exit, MappedPage, MappedScreen, WayKind
from sideclaw.daemon.skills.layout import BAR, bottom_bar, frame, is_adjuster, is_button, list_of, name_of, scroller
from sideclaw.daemon.skills.routine import Selector
from sideclaw.daemon.skills.templates import literal, names
from sideclaw.edge.devices.screen import Box, Element, Screen, per_screen
from sideclaw.models.text import Embedder

_SUSPECT = 0.3
"""From this mean probability up, similar rows are the person's content. It is low, since a tap on one may act."""
_LEADING = (ControlRole.PLAIN, ControlRole.SETTINGS, ControlRole.DETAILS, ControlRole.MENU)
"""The roles of a row that may be a door."""
_NEVER = (ControlRole.DELETE, ControlRole.CLEAR, ControlRole.DRASTIC, ControlRole.HELP, ControlRole.SEARCH)
"""The roles that are never a door, even with an arrow. Help is mostly on the web, outside the app."""
_MAKING = (ControlRole.CREATE, ControlRole.COMPOSE, ControlRole.CAPTURE)
_NAME_WORDS = 5
_INITIALS = 2
_TALLER = 1.5
"""How many times as high as a row a card is, at the least. A second line of text adds less."""
_DATED = re.compile(r"\d:\d\d|\d[./-]\d\d?[./-]\d")


@per_screen
def survey(screen: Screen, embedder: Embedder) -> MappedScreen:
    """The screen as the app map sees it. `embedder` is the multilingual one, and must be passed by position."""
    return _Survey(screen, embedder).sight()


def page_scroller(screen: Screen) -> Element | None:
    """The screen's `scroller`, if it surely moves the page: it is wide, and there is no wheel.

    The app map scrolls where nobody asked for it, so it leaves alone whatever might change a value.
    """
    found = scroller(screen)
    is_wide = found and found.box.width > 0.6 * frame(screen).width
    return found if is_wide and not wheels_of(screen) else None


class _Survey:
    def __init__(self, screen: Screen, embedder: Embedder) -> None:
        self._screen, self._page, self._frame = screen, read_page(screen, embedder), frame(screen)
        self._is_dialog = self._page.is_dialog
        self._controls = self._whole([each for each in self._page.controls if not each.receiver.from_pixels])
        self._heading = next(filter(self._may_head, self._page.headings), None)
        labels = [*map(_label, self._controls), self._heading.text if self._heading else ""]
        self._said = read_entries(labels, embedder)

    def sight(self) -> MappedScreen:
        own = [each for each in self._controls if self._is_own(each) and each is not self._account]
        fixed = [each for each in self._controls if not self._scrolls(each.receiver) and each not in self._personal]
        marks = [HEADING + self._title(), *(f"#{each.receiver.id}" for each in fixed if each.receiver.id)]
        marks += _labels(each for each in fixed if each in own)
        page = MappedPage(
            activity=self._screen.activity,
            dialog=self._is_dialog,
            marks=tuple(dict.fromkeys(marks))[:MAX_LABELS],
            labels=_labels(each for each in own if each.role is not ControlRole.UP),
            switches=_labels(each for each in own if each.role is ControlRole.SWITCH and each not in self._choices),
            choices=_labels(each for each in own if each in self._choices),
            fields=_labels(each for each in own if each.element.editable),
            has_list=bool(self._listed),
            has_arrows=len(self._arrowed) > 1,
        )
        return MappedScreen(
            page, list(map(self._exit, self._controls)), _labels(each for each in self._rows if each in own)
        )

    def _title(self) -> str:
        text = self._heading.text if self._heading else ""
        # A heading with a number is a count or a date, and will be different tomorrow.
        is_own = self._said[text][CONTENT] < LIKELY and not any(map(str.isdigit, text))
        return text if is_own and len(text) <= LABEL_CHARACTERS else ""

    def _may_head(self, text: Element) -> bool:
        is_high = text.box.top < self._frame.top + BAR * self._screen.room.height
        return is_high and not text.from_pixels and list_of(text, self._screen) is None

    def _chance(self, kind: str, *controls: Control) -> float:
        return fmean(self._said[_label(each)][kind] for each in controls)

    def _is_own(self, control: Control) -> bool:
        label = _label(control)
        is_worded = any(map(str.isalpha, label)) and (control in self._choices or not _DATED.search(label))
        return is_worded and len(label) <= LABEL_CHARACTERS and control not in self._personal

    @cached_property
    def _personal(self) -> set[Control]:
        """The controls that show the person's content.

        A single title is ambiguous, so the similar rows beside it count too.
        """
        found = set(self._personal_rows)
        for group in self._groups:
            usual = 1 - SURE if _is_mixed(group) else self._chance(CONTENT, *group)
            found.update(each for each in group if self._chance(CONTENT, each) + usual >= 1)
        found.difference_update(
            self._tabs, self._grids, [each for each in self._controls if self._is_the_developers(each)]
        )
        # A bar with a button that plays shows what is playing.
        playing = [
            each.receiver for each in self._page.having(ControlRole.PLAY, ControlRole.PAUSE) if not self._is_wide(each)
        ]
        found.update(e for e in self._rows if any(self._screen.is_within(button, e.receiver) for button in playing))
        inside = (e for e in self._controls for row in found if self._screen.is_within(e.receiver, row.receiver))
        return {*found, *inside}

    def _is_the_developers(self, control: Control) -> bool:
        """Whether the control is the app's own: it has a unique id, and is a link or is named after its label."""
        is_link = control in self._arrowed
        has_own_id = self._ids[control.receiver.id] == 1 and bool(control.name)
        return has_own_id and (is_link or names(control.name, control.label))

    @cached_property
    def _personal_rows(self) -> list[Control]:
        """The rows of the lists that hold the person's things."""
        # A page of settings may have such a list as one of its sections, as that of the networks in reach is.
        sections = (part for group in self._groups for part in _grouped(group, lambda each: each.receiver.parent))
        groups = [*self._groups, *(each for each in sections if len(each) > 2)]
        lists = (each for each in groups if len(each) > 1 and self._has_text(each[0]) and not _is_mixed(each))
        personal = (group for group in lists if _are_dated(group) or self._are_names(group))
        return [each for group in personal for each in group if each not in self._tabs]

    def _are_names(self, group: Sequence[Control]) -> bool:
        """Whether a group's labels are the person's content.

        Option values are never touched anyway, so a stricter threshold for them loses nothing.
        """
        return self._chance(CONTENT, *group) >= (LIKELY if self._chance(OPTION, *group) >= SURE else _SUSPECT)

    @cached_property
    def _listed(self) -> list[Control]:
        """The rows of `_personal_rows` without the narrow ones, such as chips and the cells of a calendar."""
        return [each for each in self._personal_rows if each.receiver.box.width > self._frame.width / 4]

    @cached_property
    def _groups(self) -> list[list[Control]]:
        """Labelled controls that are built alike."""

        def build(control: Control) -> Hashable:
            receiver, depth = control.receiver, len(list(self._screen.lineage(control.receiver)))
            return receiver.kind, receiver.id, depth, self._is_wide(control), self._has_text(control)

        return _grouped(filter(_label, self._controls), build)

    def _has_text(self, control: Control) -> bool:
        return any(each.text for each in self._screen.parts(control.receiver))

    @cached_property
    def _ids(self) -> Counter[str]:
        return Counter(each.receiver.id for each in self._controls)

    @cached_property
    def _rows(self) -> list[Control]:
        """The controls that span the page and have no switch or slider on their line."""
        wide = (each for each in self._controls if self._is_wide(each) and each.label and not is_button(each.receiver))
        return [each for each in wide if not each.element.editable and not self._is_beside_a_setter(each)]

    @cached_property
    def _arrowed(self) -> list[Control]:
        """The rows that end in a bare icon."""

        def is_arrow(part: Element, row: Box) -> bool:
            return part.kind == "ImageView" and not part.label and part.box.left > row.right - row.width / 6

        return [e for e in self._rows if any(is_arrow(part, e.receiver.box) for part in self._screen.parts(e.receiver))]

    @cached_property
    def _account(self) -> Control | None:
        """The tall card with the person's name that heads a page of links."""
        wide = [each for each in self._controls if self._is_wide(each) and each.label]
        first, others = next(iter(wide), None), wide[1:]
        links = [each for each in others if self._is_own(each) and each in self._rows and self._leads_on(each)]
        if first is None or len(links) < 2 or first in self._listed or not first.detail:
            return None
        box, usual = first.receiver.box, median(each.receiver.box.height for each in links)
        is_card = box.top < 2 * BAR * self._screen.room.height and box.height > _TALLER * usual
        return first if is_card and first.role is ControlRole.PLAIN else None

    @cached_property
    def _grids(self) -> list[Control]:
        """Icons side by side, each with the name of a page under it. A service's name may read like a title too."""
        narrow = (e for e in self._controls if not self._is_wide(e) and self._has_text(e) and self._has_picture(e))
        grids = _grouped(
            (e for e in narrow if e.role is not ControlRole.TAB and not e.detail), lambda e: e.receiver.parent
        )
        places = (e for e in grids if len(e) > 1 and self._chance(PLACE, *e) >= max(LIKELY, self._chance(CONTENT, *e)))
        return [each for grid in places for each in grid]

    @cached_property
    def _tiles(self) -> list[Control]:
        """The controls of `_grids` that are doors. In a player or a call, such icons are switches instead."""
        if self._page.having(ControlRole.PLAY, ControlRole.PAUSE, ControlRole.HANG_UP, ControlRole.CAPTURE):
            return []
        return [e for e in self._grids if e.role in _LEADING and self._is_own(e) and self._chance(PLACE, e) >= SURE]

    def _has_picture(self, control: Control) -> bool:
        return any(each.kind == "ImageView" for each in self._screen.parts(control.receiver))

    @cached_property
    def _choices(self) -> set[Control]:
        """The controls that are options.

        An app that draws its own may mark only the chosen one with a tick, or none at all.
        """
        found = set(self._page.having(ControlRole.OPTION))
        for group in (e for e in _grouped(self._rows, lambda each: each.receiver.parent) if len(e) > 1):
            icons = sum(each in self._arrowed for each in group)
            are_values = icons < 2 and self._chance(OPTION, *group) >= LIKELY
            has_drawn_tick = icons == 1 and self._chance(PLACE, *group) < SURE
            found.update(group if are_values or has_drawn_tick else ())
        return found

    @cached_property
    def _tabs(self) -> list[Control]:
        """The tabs that lead to pages.

        A strip may also hold actions or a setting's values, whose labels name no places.
        """
        tabs = (each for each in self._controls if each.label and each.role is ControlRole.TAB)
        strips = _grouped(tabs, lambda each: (each.receiver.parent, each.receiver.box.top))
        own = (strip for strip in strips if len(strip) > 1 and self._chance(CONTENT, *strip) < LIKELY)
        named = (tab for strip in own if self._chance(PLACE, *strip) >= LIKELY for tab in strip)
        # A bar may have a button among its tabs, such as one that makes something.
        return [each for each in named if each.on is not None or sum(each.chances.get(e, 0) for e in _MAKING) < LIKELY]

    def _exit(self, control: Control) -> Exit:
        kind, only_on_top = self._door(control) or (WayKind.TAP, False)
        is_personal = control in self._personal and kind is not WayKind.MENU and control is not self._account
        is_bare_row = control in self._rows and control not in self._arrowed and control is not self._account
        lacks_arrow = is_bare_row and control.role is not ControlRole.SETTINGS
        is_plain_row = control in self._rows and control not in self._choices and control.role is ControlRole.PLAIN
        may_be_setting = is_plain_row and (
            control in self._arrowed or bool(control.detail) or _is_a_name(control.label)
        )
        flags = is_personal, only_on_top, lacks_arrow, may_be_setting
        return Exit(control.element, self._target(control), kind, control.detail, *flags)

    def _door(self, control: Control) -> tuple[WayKind, bool] | None:
        """The kind of door that a control is, and whether it is a door only on an app's top pages.

        None if it is no door.
        """
        box, room = control.receiver.box, self._screen.room
        # Whatever is touched on a page that has a button to keep it may be an edit. A form has no bar of tabs.
        is_form = self._page.confirmer and not (self._tabs and bottom_bar(self._screen))
        if is_form or control.on or control in self._choices or control.element.editable:
            return None
        if control in self._tabs:
            return None if self._is_dialog else (WayKind.TAB, control.on is None)
        if self._is_beside_a_setter(control):
            return None
        if control in self._listed and control in self._personal:
            # In a player, a row plays.
            opens = not (is_button(control.receiver) or self._page.having(ControlRole.PLAY, ControlRole.PAUSE))
            return (WayKind.SAMPLE, True) if opens else None
        is_high = box.bottom < room.top + BAR * room.height
        is_icon = (
            control.role is ControlRole.PLAIN
            and len(control.element.text) <= _INITIALS
            and not self._is_in_strip(control)
        )
        if is_high and is_icon and box.right < room.left + room.width / 5:
            # On a page with no Back arrow, that corner holds the drawer, or the avatar that opens it.
            return WayKind.MENU, True
        if control is self._account:
            return WayKind.LINK, True
        if control in self._personal:
            return None
        if control in self._tiles:
            return WayKind.LINK, True
        if control in self._rows:
            return (WayKind.LINK, False) if self._is_own(control) and self._leads_on(control) else None
        if control.role is ControlRole.MENU and (is_high or box.top > room.bottom - BAR * room.height):
            return WayKind.MENU, False
        return (WayKind.LINK, False) if control.role is ControlRole.SETTINGS else None

    def _is_in_strip(self, control: Control) -> bool:
        """Whether the control is one of several words side by side.

        In Chinese those are as short as an avatar's initials.
        """
        beside = (each for each in self._controls if each.receiver.parent == control.receiver.parent)
        return bool(control.element.text) and sum(each.element.kind == control.element.kind for each in beside) > 2

    def _leads_on(self, row: Control) -> bool:
        # A single icon among similar rows may be the tick of the chosen option.
        if self._arrowed == [row] and sum(each.receiver.parent == row.receiver.parent for each in self._rows) > 1:
            return False
        if row in self._arrowed and row.role in _LEADING:
            return self._chance(PLACE, row) >= LIKELY
        if row in self._arrowed:
            return row.role not in _NEVER and self._chance(PLACE, row) >= SURE
        # Where other rows have an arrow or a tick, a row without one is not a link.
        is_usual = not self._arrowed or row.role is ControlRole.SETTINGS
        return is_usual and _is_a_name(row.label) and row.role in _LEADING and self._chance(PLACE, row) >= SURE

    def _target(self, control: Control) -> Selector:
        element, receiver = control.element, control.receiver
        if self._is_own(control) and control is not self._account and name_of(element) == _label(control):
            return Selector(kind=element.kind, id=element.id, label=literal(name_of(element)))
        if receiver.id or control in self._listed:
            return Selector(kind=receiver.kind, id=receiver.id)
        twins = [each for each in self._page.elements if each.kind == receiver.kind]
        return Selector(kind=receiver.kind, place=(sum(each.index < receiver.index for each in twins), len(twins)))

    def _whole(self, controls: list[Control]) -> list[Control]:
        """The controls without the rows that the edge of their list cuts off.

        Such a row may show its value as its label.
        """
        heights = [each.receiver.box.height for each in controls if self._scrolls(each.receiver)]
        if not (heights and (view := self._page.scroller)):
            return controls
        least, edges = 0.6 * median(heights), {view.box.top, view.box.bottom}
        boxes = ((each, each.receiver.box) for each in controls)
        return [each for each, box in boxes if box.height >= least or edges.isdisjoint((box.top, box.bottom))]

    def _is_wide(self, control: Control) -> bool:
        box = control.receiver.box
        return box.width > 0.6 * self._frame.width and box.height < self._screen.room.height / 4

    def _scrolls(self, element: Element) -> bool:
        view = self._page.scroller
        is_listed = not self._is_dialog and list_of(element, self._screen) is not None
        return is_listed or (view is not None and self._screen.is_within(element, view))

    def _is_beside_a_setter(self, control: Control) -> bool:
        box = control.receiver.box
        return any(box.top <= each.box.centre[1] < box.bottom for each in self._setters)

    @cached_property
    def _setters(self) -> list[Element]:
        return [each for each in self._page.elements if each.checked is not None or _is_slider(each)]


def _is_a_name(label: str) -> bool:
    """Whether a label is short enough to be a name.

    A longer one is a sentence, such as a task, which a tap may tick.
    """
    return 0 < len(label.split()) <= _NAME_WORDS


def _label(control: Control) -> str:
    """The control's label. For a field that is what it is for, and never what it holds."""
    field = control.element
    return (field.hint or field.description or control.name or control.detail) if field.editable else control.label


def _labels(controls: Iterable[Control]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_label, controls)))[:MAX_LABELS]


def _grouped(controls: Iterable[Control], key: Callable[[Control], Hashable]) -> list[list[Control]]:
    groups: dict[Hashable, list[Control]] = {}
    for each in controls:
        groups.setdefault(key(each), []).append(each)
    return list(groups.values())


def _is_mixed(group: Sequence[Control]) -> bool:
    """Whether only some rows of the group have a switch.

    They are then settings, since a list's rows are all built alike.
    """
    return len({each.on is None for each in group}) > 1


def _are_dated(group: Sequence[Control]) -> bool:
    return 2 * sum(bool(_DATED.search(each.detail)) for each in group) > len(group)


def _is_slider(element: Element) -> bool:
    return is_adjuster(element) and not element.kind.endswith("Spinner")
