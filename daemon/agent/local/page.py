"""Reads a screen as a person would: a page of controls, each with a label and a role."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.words import (
    CONTROLS,
    FIELDS,
    SIGNS,
    Terms,
    found,
    says,
    speaks_of,
    spelt_out,
    terms,
    words,
)
from sideclaw.edge.devices.screen import Element, Screen, per_screen

_LISTS = ("ListView", "GridView", "RecyclerView")
_WHEELS = ("NumberPicker", "WheelView", "WheelPicker")
_DIALOG_IDS = ("alertTitle", "parentPanel", "buttonPanel")
_OVERLAYS = ("com.android.systemui", "inputmethod", "keyboard", "honeyboard", "swiftkey")
MAX_CONTROLS = 200
MAX_LABEL = 200


class Page:
    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.elements = [each for each in screen.elements if each.box.area and not self._overlaid(each)]
        self._said: dict[Terms, frozenset[str]] = {}

    def _overlaid(self, element: Element) -> bool:
        return element.app != self.screen.app and any(name in element.app for name in _OVERLAYS)

    @cached_property
    def texts(self) -> list[str]:
        return [each.label[:MAX_LABEL] for each in self.elements if each.label]

    @cached_property
    def heading_terms(self) -> Terms:
        return tuple(term for text in self.headings for term in terms(text))

    def said_in_headings(self, wanted: Terms) -> frozenset[str]:
        """Cached, since it is asked for each switch and a page may be all text."""
        if wanted not in self._said:
            self._said[wanted] = found(wanted, self.heading_terms)
        return self._said[wanted]

    @cached_property
    def headings(self) -> list[str]:
        """What the page says of itself: the text that a tap does nothing to."""
        live = (each for each in self.controls if each.receiver.clickable or self._listed(each.receiver))
        taken = {each.receiver.index for each in live if each.role is not Role.FIELD}
        for each in self.screen.elements:
            if each.parent in taken:
                taken.add(each.index)
        return [each.label[:MAX_LABEL] for each in self.elements if each.label and each.index not in taken]

    def _listed(self, element: Element) -> bool:
        return _is_list(element) or self.screen.above(element, _is_list) is not None

    @cached_property
    def of_settings(self) -> bool:
        return says(f"{spelt_out(self.screen.activity)} {self.headings[:1]}", ["settings", "preferences"])

    def is_content(self, control: Control) -> bool:
        """It is one of the person's own things, in a list of them."""
        return self._listed(control.receiver) and not (self.popup or self.of_settings)

    def section(self, control: Control) -> str:
        """The nearest heading above a control in the main list."""
        head = _last_before(control.receiver, self._heads)
        return head.label if head else ""

    @cached_property
    def _heads(self) -> list[Element]:
        headings = set(self.headings)
        return [each for each in self.elements if each.label in headings and self._scrolls(each)]

    @cached_property
    def popup(self) -> bool:
        """A dialog or a menu is in front."""
        if self.screen.from_pixels:
            return False
        roots = [each.box.area for each in self.elements if each.parent is None]
        small = bool(roots) and roots[-1] < 0.8 * self.screen.room.area
        return small or any(each.id in _DIALOG_IDS for each in self.elements)

    @cached_property
    def loading(self) -> bool:
        spinner = any(each.kind == "ProgressBar" for each in self.elements)
        said = (says(text, SIGNS["loading"]) and len(words(text)) < 5 for text in self.texts)
        return not self.texts + self.controls or (len(self.controls) < 3 and (spinner or any(said)))

    @cached_property
    def state(self) -> tuple[tuple[str, bool | None, bool], ...]:
        """Equal for two pages between which nothing visible changed."""
        return tuple((each.label, each.checked, each.selected) for each in self.elements if each.label or each.checked)

    @cached_property
    def place(self) -> tuple[str, frozenset[str]]:
        """Equal for two visits to one page, whatever was typed, ticked or scrolled to."""
        fixed = (each for each in self.controls if not each.element.editable and not self._scrolls(each.receiver))
        return self.screen.activity, frozenset(each.caption for each in fixed if each.on is not False)

    def _scrolls(self, element: Element) -> bool:
        return not self.popup and self.scroller is not None and self.screen.is_within(element, self.scroller)

    @cached_property
    def wheels(self) -> list[Element]:
        return sorted(filter(_is_wheel, self.elements), key=lambda each: each.box.left)

    @cached_property
    def scroller(self) -> Element | None:
        """The main list, where it has more than is shown."""
        sideways = ("Pager", "HorizontalScrollView", "Spinner", *_WHEELS)
        lists = [each for each in self.elements if each.scrollable and "pager" not in each.id.casefold()]
        return max((e for e in lists if not e.kind.endswith(sideways)), key=lambda each: each.box.area, default=None)

    def shows(self, text: str) -> bool:
        """In a label, or as the state of a switch."""
        states = ("on" if each.checked else "off" for each in self.elements if each.checked is not None)
        return any(text in each.label for each in self.elements) or text in states

    def having(self, *roles: Role) -> list[Control]:
        return [each for each in self.controls if each.role in roles]

    def control(self, element: Element) -> Control | None:
        """The control that `element` is a part of."""
        return self._owners.get(element.index)

    @cached_property
    def _owners(self) -> dict[int, Control]:
        owners = {each.receiver.index: each for each in self.controls}
        for each in self.screen.elements:
            if each.parent in owners:
                owners.setdefault(each.index, owners[each.parent])
        return owners

    @cached_property
    def controls(self) -> list[Control]:
        parts: dict[int, list[Element]] = {}
        receivers = self._receivers()
        for element in self.elements:
            if receiver := receivers[element.index]:
                parts.setdefault(receiver.index, []).append(element)
        # A web view may report its whole document. What is scrolled away must not crowd out what is in sight.
        groups = [pair for pair in parts.items() if any(map(self._in_sight, pair[1]))][:MAX_CONTROLS]
        controls = [self._control(self.screen.elements[index], inside) for index, inside in groups]
        return [each for each in controls if each.receiver.enabled and not self._covered(each, controls)]

    def _receivers(self) -> Sequence[Element | None]:
        """For each of the screen's elements, what takes a touch on it."""
        screen, receivers = self.screen, list[Element | None]()
        if screen.from_pixels:
            return screen.elements
        for each in screen.elements:
            parent = None if each.parent is None else screen.elements[each.parent]
            # An adapter's rows take taps without saying so, and the chosen tab stops saying so.
            is_silent = parent and (parent.kind.endswith(_LISTS[:2]) or (each.selected and not parent.selected))
            if _is_wheel(each) or screen.above(each, _is_wheel):
                receivers.append(None)
            elif is_silent or (each.touchable and not _is_list(each)):
                receivers.append(each)
            else:
                receivers.append(parent and receivers[parent.index])
        return receivers

    def _in_sight(self, element: Element) -> bool:
        box, geometry = element.box, self.screen.geometry
        return box.right > 0 and box.bottom > 0 and box.left < geometry.width and box.top < geometry.height

    def _covered(self, control: Control, controls: list[Control]) -> bool:
        point = control.element.box.centre
        above = (each.receiver for each in controls if each.receiver.index > control.receiver.index)
        hidden = any(each.box.contains(*point) and not self.screen.is_within(each, control.receiver) for each in above)
        return hidden or not self.screen.geometry.box.contains(*point)

    def _control(self, receiver: Element, parts: list[Element]) -> Control:
        name = spelt_out(receiver.id or next((each.id for each in parts if each.id and each.label), ""))
        if receiver.editable:
            label = receiver.hint or receiver.description or receiver.text[:MAX_LABEL]
            searches = speaks_of(terms(f"{label[:20]} {name}"), FIELDS["query"])
            return Control(
                receiver, receiver, Role.SEARCH if searches else Role.FIELD, label, self._above(receiver), name
            )
        labelled = [each for each in parts if each.label]
        tick = next((each for each in parts if each.checked is not None), None)
        # Some toolkits give a whole row as one label, a line for each of its parts.
        lines = (line for each in labelled for line in each.label[:MAX_LABEL].splitlines() if line.strip())
        shown = list(dict.fromkeys(lines))
        if tick and all(text.casefold() in ("on", "off") for text in shown):
            shown = list(self._beside(receiver))
        # A row often starts with an avatar's initial, which does not name it.
        shown.sort(key=lambda text: len(text) == 1 and text.isalpha())
        label, detail = "".join(shown[:1]), " ".join(shown[1:4])
        element = next((each for each in labelled if each.label.startswith(label)), receiver)
        if tick:
            role = Role.OPTION if tick.kind.endswith(("RadioButton", "CheckedTextView")) else Role.SWITCH
            return Control(element, receiver, role, label, detail, name, tick.checked)
        if receiver.parent is not None and _holds_tabs(self.screen, receiver.parent):
            return Control(element, receiver, Role.TAB, label, detail, name, receiver.selected)
        return Control(element, receiver, self._role(receiver, label), label, detail, name)

    def _role(self, receiver: Element, label: str) -> Role:
        said = " ".join(words(label or spelt_out(receiver.id)))
        # A row is content, which anyone may have written: a message that says "OK" is no button.
        content = self._listed(receiver) and not self.popup and not receiver.kind.endswith("Button")
        if said == "next" and self._has_previous:
            return Role.PLAIN
        for role, names in CONTROLS.items():
            if (receiver.id in names[-1:] or said in names) and not (content and role in ("confirm", "cancel", "up")):
                return Role(role)
        if said.endswith("more options") or (not label and says(said, ["more", "overflow"])):
            return Role.PLAIN if content else Role.OVERFLOW
        commits = says(spelt_out(receiver.id), ["send", "save", "submit"]) or said.startswith("save ")
        if commits and receiver.kind.endswith("Button"):
            return Role.CONFIRM
        # With nothing to type into, such an icon only opens a form, as "Send SMS" does on a contact's page.
        if commits and receiver.kind == "ImageView" and not content and self._has_field:
            return Role.CONFIRM
        corner = (
            receiver.box.left < 0.05 * self.screen.geometry.width
            and receiver.box.top < 0.12 * self.screen.geometry.height
        )
        return Role.UP if corner and not said and receiver.kind == "ImageButton" else Role.PLAIN

    @cached_property
    def _has_previous(self) -> bool:
        return any(says(text, ["previous"]) for text in self.texts)

    @cached_property
    def _has_field(self) -> bool:
        return any(each.editable for each in self.screen.elements)

    def _beside(self, element: Element) -> Sequence[str]:
        """The first labels of the smallest row around `element` that has any."""
        rows = (_row_labels(self.screen, row) for row in islice(self.screen.lineage(element), 1, 4))
        return next(filter(None, rows), ())

    def _above(self, field: Element) -> str:
        """The caption that stands just before a field."""
        last = _last_before(field, self._telling)
        is_near = last and not last.touchable and field.box.top - last.box.bottom < field.box.height
        return last.label[:MAX_LABEL] if last and is_near else ""

    @cached_property
    def _telling(self) -> list[Element]:
        return [each for each in self.elements if each.label or each.touchable]


def _is_list(element: Element) -> bool:
    return element.kind.endswith(_LISTS)


def _is_wheel(element: Element) -> bool:
    return element.kind.endswith(_WHEELS)


def _last_before(element: Element, among: Sequence[Element]) -> Element | None:
    place = bisect_left(among, element.index, key=lambda each: each.index)
    return among[place - 1] if place else None


@per_screen
def _holds_tabs(screen: Screen, parent: int) -> bool:
    row = screen.children(screen.elements[parent])
    return len(row) > 1 and len({each.box.top for each in row}) == 1 and sum(each.selected for each in row) == 1


@per_screen
def _row_labels(screen: Screen, row: Element) -> list[str]:
    inside = (each.label[:MAX_LABEL] for each in screen.subtree(row))
    labels = (label for label in inside if label.casefold() not in ("", "on", "off"))
    # A control shows four. An initial goes after the others.
    return sorted(labels, key=lambda text: len(text) == 1 and text.isalpha())[:4]
