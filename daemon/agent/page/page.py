"""Groups a screen's elements into controls, and says what each is for."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from statistics import fmean

from sideclaw.daemon.agent.guard.risk.senses import LabelForm
from sideclaw.daemon.agent.page.control import Control, ControlRole
from sideclaw.daemon.agent.page.entries import CONTENT, OPTION, PLACE, read_entries
from sideclaw.daemon.agent.page.labels import NONE, Purpose, classify
from sideclaw.daemon.agent.page.wheels import is_wheel
from sideclaw.daemon.skills import layout
from sideclaw.daemon.text.words import spelt_out
from sideclaw.edge.devices.screen import Element, Screen, per_screen
from sideclaw.models.text import Embedder

MAX_CONTROLS = 120
MAX_LABEL = 120
_LIKELY = 0.5
_BY_ID = 0.8
"""How much an id counts beside a label."""
_IDENTIFIER = re.compile(r"[a-z][a-z\d]*(_[a-z\d]+)+")
_DOORS = (ControlRole.SETTINGS, ControlRole.SEARCH, ControlRole.MENU)
_ANSWERS = (ControlRole.CONFIRM, ControlRole.CANCEL, ControlRole.UP, ControlRole.SEND, ControlRole.MENU)
"""No row has one of these roles: a message that says "OK" is no button, nor is the setting "Save photos to"."""


class Page:
    def __init__(self, screen: Screen, embedder: Embedder) -> None:
        self.screen, self._embedder = screen, embedder
        self.elements = [each for each in layout.front(screen) if each.box.area]
        self.is_dialog = layout.is_dialog(screen)
        self.scroller = layout.scroller(screen)

    @cached_property
    def controls(self) -> list[Control]:
        parts: dict[int, list[Element]] = {}
        receivers = _receivers(self.screen)
        for element in self.elements:
            if receiver := receivers[element.index]:
                parts.setdefault(receiver.index, []).append(element)
        # A web view may report its whole document. What is scrolled away must not crowd out what is in sight.
        groups = [pair for pair in parts.items() if any(map(self._in_sight, pair[1]))][:MAX_CONTROLS]
        found = [self._control(self.screen.elements[index], inside) for index, inside in groups]
        found = [each for each in found if not self._only_wraps(each, found)]
        found = [each for each in found if each.receiver.enabled and not self._covered(each, found)]
        return self._with_roles(self._with_drawn_options(self._with_drawn_tabs(found)))

    def having(self, *roles: ControlRole) -> list[Control]:
        return [each for each in self.controls if each.role in roles]

    def control(self, element: Element) -> Control | None:
        """The control that `element` is a part of."""
        receiver = _receivers(self.screen)[element.index] if element.index < len(self.screen.elements) else None
        return next((each for each in self.controls if each.receiver is receiver), None)

    @cached_property
    def texts(self) -> list[str]:
        shown = (each.label[:MAX_LABEL] for each in self.elements if each.label and self._in_sight(each))
        return list(islice(shown, 2 * MAX_CONTROLS))

    @cached_property
    def headings(self) -> list[Element]:
        """What the page says of itself: the text that a tap does nothing to."""
        receivers = _receivers(self.screen)
        inert = (each for each in self.elements if each.text and not receivers[each.index] and self._in_sight(each))
        return list(islice(self.elements if self.screen.from_pixels else inert, MAX_CONTROLS))

    @cached_property
    def titles(self) -> list[str]:
        """The first headings that are no part of a list, and the tab that is in front."""
        own = [each.label[:MAX_LABEL] for each in self.headings if not layout.list_of(each, self.screen)]
        return [*own[: 1 if self.screen.from_pixels else 3], *(e.label for e in self.having(ControlRole.TAB) if e.on)]

    def section(self, control: Control) -> str:
        """The nearest heading above a control."""
        heading = _last_before(control.receiver, self.headings)
        return heading.label[:MAX_LABEL] if heading else ""

    @cached_property
    def place(self) -> tuple[object, ...]:
        """A key that is equal for two visits to one page, whatever was typed, ticked or scrolled to."""
        screen, scroller = self.screen, self.scroller
        # A page that scrolls from edge to edge has its title inside.
        bar = layout.BAR * screen.room.height if scroller and scroller.box.top <= screen.room.top else 0
        fixed = (e.label for e in self.headings if e.box.top < bar or not (scroller and screen.is_within(e, scroller)))
        tabs = [each.label for each in self.having(ControlRole.TAB) if each.on]
        return screen.activity, self.is_dialog, next(fixed, ""), *tabs

    @cached_property
    def confirmer(self) -> Control | None:
        """The button that saves what the page holds, or confirms it."""
        named = sorted(
            self.having(ControlRole.CONFIRM, ControlRole.SEND), key=lambda each: -each.chances.get(each.role, 0)
        )
        buttons = [each for each in self.controls if layout.is_button(each.receiver) and each.element.text]
        others = [each for each in buttons if each.role is not ControlRole.CANCEL]
        is_asking = self.is_dialog or self.having(ControlRole.FIELD)
        only = others if is_asking and len(others) == 1 and len(buttons) == 2 else []
        return next(iter([*(each for each in self.controls if each.receiver.id == "button1"), *named, *only]), None)

    @cached_property
    def is_loading(self) -> bool:
        return len(self.controls) < 3 and (layout.is_loading(self.screen) or not (self.texts or self.controls))

    def is_blank(self, field: Control) -> bool:
        """Whether the field is empty.

        Older Androids give an empty field's hint as its text, so a text that reads like a hint counts too.
        """
        text, hint = field.element.text, field.element.hint
        if not text or hint:
            return text in ("", hint)
        return classify("purpose", [text], self._embedder)[0][NONE] < _LIKELY

    def _in_sight(self, element: Element) -> bool:
        return element.box.within(self.screen.geometry.box).area > 0

    def _only_wraps(self, control: Control, controls: list[Control]) -> bool:
        """Whether the control is only a wrapper: it has no words, and a touch on its middle hits an inner control."""
        outer = control.receiver
        inner = (e.receiver for e in controls if e is not control and self.screen.is_within(e.receiver, outer))
        is_bare = control.on is None and not self.screen.labels(outer) and not outer.editable
        return is_bare and any(each.box.contains(*outer.box.centre) for each in inner)

    def _with_drawn_tabs(self, controls: list[Control]) -> list[Control]:
        """Mark the controls of a self-drawn bottom bar as tabs, if their labels name places and not tools.

        Such a bar does not report which tab is in front.
        """
        bar = [
            each
            for each in controls
            if each.role is ControlRole.PLAIN and each.receiver in layout.bottom_bar(self.screen)
        ]
        said = read_entries([each.label for each in bar], self._embedder).values()
        if not (bar and fmean(e[PLACE] for e in said) >= _LIKELY > fmean(e[CONTENT] for e in said)):
            return controls
        return [replace(each, role=ControlRole.TAB, listed=False) if each in bar else each for each in controls]

    def _with_drawn_options(self, controls: list[Control]) -> list[Control]:
        """Mark the rows of a sheet as options, if their labels are values.

        The chosen one may differ by its colour alone.
        """
        rows = [e for e in controls if self.is_dialog and e.label and layout.is_row(e.receiver, self.screen)]
        if len(rows) < 2 or any(each.role is not ControlRole.PLAIN or each.receiver.id for each in rows):
            return controls
        if fmean(e[OPTION] for e in read_entries([each.label for each in rows], self._embedder).values()) < _LIKELY:
            return controls
        return [replace(each, role=ControlRole.OPTION) if each in rows else each for each in controls]

    def _covered(self, control: Control, controls: list[Control]) -> bool:
        """Whether another control floats over this one's middle and hides most of it."""
        box = control.element.box
        above = (each.receiver for each in controls if each.receiver.index > control.receiver.index)
        over = (each for each in above if each.box.contains(*box.centre) and 2 * box.within(each.box).area > box.area)
        hidden = any(not self.screen.is_within(each, control.receiver) for each in over)
        return hidden or not self.screen.geometry.box.contains(*box.centre)

    def _control(self, receiver: Element, parts: list[Element]) -> Control:
        name = spelt_out(receiver.id or next((each.id for each in parts if each.id and each.label), ""))
        if receiver.editable:
            label = (receiver.hint or receiver.description or receiver.text)[:MAX_LABEL]
            return Control(receiver, receiver, ControlRole.FIELD, label, self._caption(receiver), name)
        labelled = [each for each in parts if layout.name_of(each)][:8]
        # Some apps describe an icon by the name of its file.
        if len(labelled) == 1 and not labelled[0].text and _IDENTIFIER.fullmatch(labelled[0].label):
            name, labelled = spelt_out(labelled[0].label), []
        # A row's picture is often described before its title.
        labelled.sort(key=lambda each: each.kind == "ImageView" and each is not receiver)
        tick = next((each for each in parts if each.checked is not None), None)
        # Some toolkits give a whole row as one label, a line for each of its parts.
        lines = [line for each in labelled for line in layout.name_of(each)[:MAX_LABEL].splitlines() if line.strip()]
        shown = list(dict.fromkeys(lines or self._beside(receiver, bool(tick))))
        # A row often starts with an avatar's initial, which does not name it.
        shown.sort(key=lambda text: len(text) == 1 and text.isalpha())
        label, detail = "".join(shown[:1]), " ".join(shown[1:4])[:MAX_LABEL]
        element = next((each for each in labelled if each.label.startswith(label)), receiver)
        in_list = not self.is_dialog and layout.is_row(receiver, self.screen)
        control = Control(
            element, receiver, ControlRole.PLAIN, label, detail, name, None, in_list and bool(element.text)
        )
        if tick:
            is_option = layout.is_radio(tick.kind) or _is_drawn_option(self.screen, tick)
            return replace(control, role=ControlRole.OPTION if is_option else ControlRole.SWITCH, on=tick.checked)
        if _is_drawn_option(self.screen, receiver):
            return replace(control, role=ControlRole.OPTION, on=False)
        if receiver.parent is not None and layout.holds_tabs(self.screen, receiver.parent):
            return replace(control, role=ControlRole.TAB, on=receiver.selected)
        return replace(control, listed=False) if layout.is_button(receiver) else control

    def _with_roles(self, controls: list[Control]) -> list[Control]:
        fields = [each for each in controls if each.role is ControlRole.FIELD]
        others = [each for each in controls if each.role in (ControlRole.PLAIN, ControlRole.TAB)]
        embedder, found = self._embedder, {}
        names = classify("purpose", [each.name for each in fields], embedder, LabelForm.ID)
        for field, by_name in zip(fields, names, strict=True):
            chances = _joined(_joined(*classify("purpose", [field.label, field.detail], embedder)), by_name)
            role = ControlRole.SEARCH if chances.get(Purpose.SEARCH, 0) > _LIKELY else ControlRole.FIELD
            found[field] = replace(field, role=role, chances=chances)
        labels = classify("role", [each.label for each in others], embedder)
        names = classify("role", ["" if each.listed else each.name for each in others], embedder, LabelForm.ID)
        # An id often begins with where its control lies, and ends in what that opens.
        ends = ["" if each.label else each.name.rpartition(" ")[2] for each in others]
        ends_said = classify("role", ends, embedder, LabelForm.ID)
        names = [
            _joined(e, {r: end.get(r, 0) for r in _DOORS}) if end else e
            for e, end in zip(names, ends_said, strict=True)
        ]
        has_form = any(each.role is ControlRole.FIELD for each in found.values())
        for control, by_label, by_name in zip(others, labels, names, strict=True):
            # A button "SMS" beside a field: its label says what is sent, and only its id says that it sends.
            chances = by_name if has_form and by_name.get(ControlRole.SEND, 0) > _BY_ID else _joined(by_label, by_name)
            role = ControlRole.TAB if control.role is ControlRole.TAB else self._role(control, chances, has_form)
            if role not in (ControlRole.PLAIN, ControlRole.TAB):
                chances = {**chances, role: max(_LIKELY, *(e for name, e in chances.items() if name != NONE), 0)}
            found[control] = replace(control, role=role, chances=chances)
        return [found.get(each, each) for each in controls]

    def _role(self, control: Control, chances: Mapping[str, float], has_form: bool) -> ControlRole:
        best = max(chances.keys() - {NONE}, key=chances.__getitem__, default=NONE)
        role = ControlRole(best) if best != NONE and chances[best] > _LIKELY else ControlRole.PLAIN
        receiver, room = control.receiver, self.screen.room
        if receiver.id == "button2" or (
            receiver.id == "button1" and role in (ControlRole.PLAIN, ControlRole.CREATE, ControlRole.PLAY)
        ):
            return ControlRole.CANCEL if receiver.id == "button2" else ControlRole.CONFIRM
        # With nothing to type into, "Send SMS" only opens a form.
        if role is ControlRole.SEND and control.receiver.kind.startswith("Image") and not (has_form or self.is_dialog):
            return ControlRole.COMPOSE
        is_wide = receiver.box.width > 0.8 * room.width and not layout.is_button(receiver)
        if role in _ANSWERS and (control.listed or (is_wide and (control.detail or len(control.label.split()) > 2))):
            return ControlRole.PLAIN
        in_corner = receiver.box.left - room.left < 0.05 * room.width and receiver.box.top < 0.12 * room.height
        return ControlRole.UP if in_corner and not control.caption and receiver.kind == "ImageButton" else role

    def _beside(self, element: Element, is_tick: bool) -> Sequence[str]:
        """The labels of the row around a bare tick box, or those that a bare touch target is laid over."""
        if is_tick:
            rows = (_labels_in(self.screen, row) for row in islice(self.screen.lineage(element), 1, 4))
            return [each.label[:MAX_LABEL] for each in next(filter(None, rows), [])]
        around = _labels_in(self.screen, self.screen.elements[element.parent]) if element.parent is not None else []
        under = (e for e in around if element.box.within(e.box) == e.box and not _receivers(self.screen)[e.index])
        return [each.label[:MAX_LABEL] for each in under]

    def _caption(self, field: Element) -> str:
        """The text that stands just before a field, unless that is the page's title."""
        last = _last_before(field, self._telling)
        if not last or last.touchable or field.box.top - last.box.bottom >= field.box.height:
            return ""
        return last.label[:MAX_LABEL] if self.is_dialog or last.box.top > 0.1 * self.screen.room.height else ""

    @cached_property
    def _telling(self) -> list[Element]:
        return [each for each in self.elements if each.label or each.touchable]


@per_screen
def read_page(screen: Screen, embedder: Embedder) -> Page:
    """The screen as a Page, cached. `embedder` is the multilingual one, and must be passed by position."""
    return Page(screen, embedder)


def _joined(first: Mapping[str, float], second: Mapping[str, float]) -> Mapping[str, float]:
    """Combine two classifications. `second` counts only to the extent that `first` finds no class."""
    left = _BY_ID * first[NONE] if first else 1
    joined = {name: first.get(name, 0) + left * second.get(name, 0) for name in {*first, *second} - {NONE}}
    return {**joined, NONE: 1 - sum(joined.values())}


def _last_before(element: Element, among: Sequence[Element]) -> Element | None:
    place = bisect_left(among, element.index, key=lambda each: each.index)
    return among[place - 1] if place else None


@per_screen
def _receivers(screen: Screen) -> Sequence[Element | None]:
    """For each of the screen's elements, what takes a touch on it."""
    if screen.from_pixels:
        return screen.elements
    receivers: list[Element | None] = []
    for each in screen.elements:
        parent = None if each.parent is None else screen.elements[each.parent]
        # An adapter's rows take taps without being marked clickable, and so does the selected tab.
        adapted = parent and parent.kind.endswith(("ListView", "GridView"))
        if is_wheel(each) or screen.above(each, is_wheel):
            receivers.append(None)
        elif adapted or (parent and each.selected and layout.holds_tabs(screen, parent.index)):
            receivers.append(each)
        else:
            takes = each.touchable and not layout.is_list(each)
            receivers.append(each if takes else parent and receivers[parent.index])
    return receivers


def _is_drawn_option(screen: Screen, row: Element) -> bool:
    """Whether the row is an option of a self-drawn picker. Such an app may mark only the chosen row as checkable."""
    return row.parent is not None and row.kind.endswith("Layout") and _holds_options(screen, row.parent)


@per_screen
def _holds_options(screen: Screen, parent: int) -> bool:
    rows = [each for each in screen.children(screen.elements[parent]) if each.touchable]
    states = [each.checked for each in rows if each.checked is not None]
    are_worded = all(any(part.text for part in screen.subtree(each)) for each in rows)
    return len(rows) > 1 and states == [True] and len({each.kind for each in rows}) == 1 and are_worded


@per_screen
def _labels_in(screen: Screen, row: Element) -> list[Element]:
    return [each for each in islice(screen.subtree(row), 30) if layout.name_of(each)][:4]
