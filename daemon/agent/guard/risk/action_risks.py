"""What each kind of action might do on a screen."""

from dataclasses import dataclass

from sideclaw.daemon.agent.guard.risk import platform
from sideclaw.daemon.agent.guard.risk.controls import TouchedControl, union, unlabelled
from sideclaw.daemon.agent.guard.risk.links import opening
from sideclaw.daemon.agent.guard.risk.risk_page import RiskPage, level
from sideclaw.daemon.agent.guard.risk.risks import Risk
from sideclaw.daemon.agent.guard.risk.senses import LabelForm, Sense, SenseClassifier
from sideclaw.daemon.agent.guard.risk.weighing import LIKELY, stated, weigh
from sideclaw.daemon.skills.layout import is_adjuster, list_of
from sideclaw.edge.devices.actions import Action, DoubleTap, Drag, Key, LongPress, OpenLink, Press, Swipe, Tap, Type
from sideclaw.edge.devices.screen import Box, Element, Screen
from sideclaw.models.text import Embedder

_SUBMITTED = frozenset({Risk.SEND, Risk.PAY, Risk.CALL})
"""What Enter in a field can set off without any dialog."""
_FEW = 6
"""How many of the buttons or lines nearest to an action are read."""
_BACKS_OUT = 0.65
"""The least probability of a label that backs out. "Back up" and "Arrière-plan" come close to it."""


@dataclass(frozen=True)
class LearnedJudge:
    """A Judge. It raises ModelError where its embedder cannot be had, so that nothing passes unjudged."""

    classifier: SenseClassifier

    @property
    def embedder(self) -> Embedder:
        return self.classifier.embedder

    def __call__(self, action: Action, screen: Screen | None) -> frozenset[Risk]:
        """The action's risks. A touch or an Enter on a screen that nobody saw has every risk."""
        match action:
            case OpenLink(link, app):
                return frozenset(opening(link, app, self.classifier))
            case Type(text) if "\n" in text or "\r" in text:
                return self(Press(Key.ENTER), screen)
            case Type() if screen:
                return frozenset(self._typing(screen))
            case Press(Key.ENTER):
                return frozenset(self._enter(screen) if screen else Risk)
            case Tap(x, y) | DoubleTap(x, y) | LongPress(x, y):
                return frozenset(self._tap(x, y, screen) if screen else Risk)
            case Swipe():
                return frozenset(self._swipe(action, screen) if screen else Risk)
            case Drag():
                return frozenset(self._swipe(action, screen) | self._drop(action, screen) if screen else Risk)
        return frozenset()

    def backs_out(self, label: str) -> bool:
        return bool(label) and self.classifier.controls([label], LabelForm.BUTTON)[0][Sense.REFUSE] >= _BACKS_OUT

    def _control(self, element: Element, screen: Screen) -> TouchedControl:
        return TouchedControl(element, screen, self.classifier)

    def _tap(self, x: int, y: int, screen: Screen) -> set[Risk]:
        finger = _finger(x, y, screen)
        page, element = RiskPage(screen, finger, self.classifier), screen.element_at(x, y)
        if lines := _drawn_around(x, y, element, screen):
            return self._tap_among(lines, finger, page) | unlabelled(finger, page)
        if element is None:
            return self._tap_on_nothing(finger, page)
        # Web pages and canvases take touches on one large view, and then the words under the finger are the control.
        if element.box.area > screen.geometry.box.area / 4 and not element.editable:
            inside = [each for each in screen.subtree(element) if each.label and each is not element]
            if under := [each for each in inside if each.box.contains(x, y)]:
                return self._control(under[-1], screen).touched()
            if platform.CANVAS.search(element.kind):
                return unlabelled(element.box, page, element)
        return self._control(element, screen).touched()

    def _tap_on_nothing(self, finger: Box, page: RiskPage) -> set[Risk]:
        screen, (x, y) = page.screen, finger.centre
        if not screen.from_pixels:
            # A tree shows where a touch hits nothing, unless the app draws its own controls or reports none.
            drawn = any(platform.CANVAS.search(each.kind) and each.box.contains(x, y) for each in page.elements)
            is_told = not drawn and any(each.touchable for each in page.elements)
            return set() if is_told else unlabelled(finger, page)
        return self._tap_among(page.elements, finger, page)

    def _tap_among(self, lines: list[Element], finger: Box, page: RiskPage) -> set[Risk]:
        """The risks of a tap among lines that OCR read.

        OCR sees a button's words but not its edges, and sees no icons.
        """
        screen, (x, y) = page.screen, finger.centre
        row = page.nearest((each for each in lines if level(each.box, finger)), 1)
        risks = union(self._control(each, screen).touched() for each in row)
        if row and not 0.2 * screen.geometry.width < x < 0.8 * screen.geometry.width:
            is_draft = y > 0.4 * screen.geometry.height
            return risks | ({Risk.SEND} if is_draft else unlabelled(finger, page))
        return risks if row else unlabelled(finger, page)

    def _typing(self, screen: Screen) -> set[Risk]:
        """The risks of typing, which has none except for a payment's PIN, since that submits itself."""
        if (field := screen.focused_field) is None:
            return set()
        page = RiskPage(screen, field.box, self.classifier)
        return stated(page.stakes()) & {Risk.PAY} if page.is_for(field, Sense.PIN) else set()

    def _enter(self, screen: Screen) -> set[Risk]:
        if (field := screen.focused_field) is None:
            return self._enter_unfocused(screen)
        page = RiskPage(screen, field.box, self.classifier)
        if page.is_for(field, Sense.SEARCH):
            return set()
        if page.is_for(field, Risk.PAY):
            return {Risk.PAY}
        if page.is_composer(field):
            return {Risk.SEND}
        buttons = (each for each in page.elements if each.clickable and not each.editable and each.checked is None)
        submitted = union(self._control(each, screen).stated() for each in page.nearest(buttons, _FEW))
        return stated(page.stakes()) | (submitted & _SUBMITTED)

    def _enter_unfocused(self, screen: Screen) -> set[Risk]:
        if focused := next((each for each in screen.elements if each.focused and each.touchable), None):
            return self._control(focused, screen).touched()
        page = RiskPage(screen, screen.geometry.box, self.classifier)
        top = [each.label for each in page.heading if screen.from_pixels and each.box.top < screen.geometry.height / 5]
        if any(each[Sense.SEARCH] >= LIKELY for each in self.classifier.fields(top)):
            return set()
        # There may be a focused field that the tree does not show.
        return stated(page.stakes()) | {Risk.SEND}

    def _swipe(self, swipe: Swipe | Drag, screen: Screen) -> set[Risk]:
        across, down = abs(swipe.to_x - swipe.x), abs(swipe.to_y - swipe.y)
        finger = _finger(swipe.x, swipe.y, screen)
        if max(across, down) < finger.width / 4:
            return self._tap(swipe.x, swipe.y, screen)
        if platform.RINGING.search(f"{screen.app} {screen.activity}"):
            return {Risk.CALL}
        page = RiskPage(screen, finger, self.classifier)
        under = [each for each in page.elements if each.box.contains(swipe.x, swipe.y)]
        if across <= down:
            return set() if _scrolls(under, screen) else self._invited(page)
        if risks := self._invited(page):
            return risks
        if any(_is_row(each, screen) for each in under) and not any(map(_moves_sideways, under)):
            risks = {Risk.DELETE, Risk.CALL} if platform.PHONE.search(screen.app) else {Risk.DELETE}
        # A slider is about as wide as the swipe, or is its thumb. The icons of a toolbar that it crosses are neither.
        tracks = (
            each
            for each in page.elements
            if level(each.box, finger) and each.box.height < screen.geometry.height / 4
            if screen.from_pixels
            or each.from_pixels
            or each.box.width > across / 2
            or each.box.contains(swipe.x, swipe.y)
            if (each.touchable or each.label or is_adjuster(each)) and not (each.editable or each.scrollable)
        )
        controls = [self._control(each, screen) for each in page.nearest(tracks, _FEW)]
        return risks | union(each.stated() if risks else each.slid() for each in controls)

    def _invited(self, page: RiskPage) -> set[Risk]:
        """What the screen says that a swipe does, as in "Swipe up to answer"."""
        lines = [each.label for each in page.nearest((e for e in page.elements if e.label and not e.editable), _FEW)]
        read = zip(lines, self.classifier.gestures(lines), strict=True)
        invitations = [line for line, gesture in read if gesture[Sense.SLIDE] >= LIKELY]
        return union(weigh(each, page.stakes) for each in self.classifier.controls(invitations, LabelForm.BUTTON))

    def _drop(self, drag: Drag, screen: Screen) -> set[Risk]:
        # A launcher shows Remove and Uninstall, along its top edge, only once an icon has been lifted.
        if platform.LAUNCHER.search(screen.app) and drag.to_y < 0.15 * screen.geometry.height:
            return {Risk.DELETE}
        near = _finger(drag.to_x, drag.to_y, screen)
        page = RiskPage(screen, near, self.classifier)
        targets = (
            each
            for each in page.elements
            if level(each.box, near) and each.box.left < near.right and near.left < each.box.right
            if (each.label or each.id) and each.box.area < screen.geometry.box.area / 4
        )
        return union(self._control(each, screen).stated() for each in page.nearest(targets, _FEW))


def _finger(x: int, y: int, screen: Screen) -> Box:
    reach = min(screen.geometry.width, screen.geometry.height) // 16
    return Box(x - reach, y - reach, x + reach, y + reach)


def _drawn_around(x: int, y: int, hit: Element | None, screen: Screen) -> list[Element]:
    """The lines that OCR read in the part of the screen where a touch lands on no line and no control."""
    lines = ((each, screen.elements[each.parent or 0]) for each in screen.elements if each.from_pixels)
    return [each for each, part in lines if part.box.contains(x, y) and (hit is None or screen.is_within(part, hit))]


def _scrolls(under: list[Element], screen: Screen) -> bool:
    """Whether the swipe starts inside a list, where moving up or down only scrolls."""
    return any(each.scrollable for each in under) or any(list_of(each, screen) for each in under[-1:])


def _moves_sideways(element: Element) -> bool:
    return is_adjuster(element) or "Horizontal" in element.kind


def _is_row(element: Element, screen: Screen) -> bool:
    if screen.from_pixels or element.from_pixels:
        return any(map(str.isalpha, element.label))
    if element.parent is None:
        return False
    holder = screen.elements[element.parent]
    shaped = element.box.width > 0.4 * holder.box.width and element.box.height < 0.6 * screen.geometry.height
    is_list = holder.scrollable or holder.kind.endswith("ScrollView") or list_of(element, screen) is holder
    return shaped and holder.box.height >= element.box.height and is_list
