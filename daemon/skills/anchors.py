"""Which element a touch was meant for."""

from collections.abc import Sequence

from sideclaw.daemon.skills.layout import captions, front, is_adjuster, is_container, list_row_of, name_of, title_of
from sideclaw.daemon.skills.routine import TOUCHES, Verb
from sideclaw.daemon.skills.templates import fold, mention, names, parts_of_label
from sideclaw.daemon.skills.trace import Transition
from sideclaw.edge.devices.screen import Element, Screen


def anchor(transition: Transition, request: str) -> Element | None:
    """The element that a step should target in order to repeat `transition`.

    In a row, that is the label that the request names, or else the row's title, since the value beside a title changes.
    """
    screen, element = transition.before, transition.element
    if transition.verb in (Verb.SWIPE, Verb.DRAG):
        under = _smallest(screen, transition.points[0])
        return under and next((each for each in screen.lineage(under) if is_adjuster(each)), under)
    if transition.verb not in TOUCHES:
        return element
    finger = transition.points[0] if transition.points else None
    receiver = element and screen.receiver(element)
    if receiver is None or not receiver.touchable or is_container(receiver, screen):
        touched = _smallest(screen, finger) if finger else element
        if (row := _inert_row(transition)) is None:
            return touched
        # Such a row may really be a section of the page, with several controls that do not report being touchable.
        labels = [each for each in captions(row, screen) if screen.receiver(each) in (each, screen.receiver(row))]
        labels = [each for each in labels if not each.touchable]
        if touched and _is_icon(touched, row, screen):
            return touched
        return _named(labels, transition, request) or (touched if touched in labels else next(iter(labels), row))
    if receiver.editable or receiver.checked is not None or is_adjuster(receiver):
        return receiver
    title = title_of(receiver, screen)
    labelled = [each for each in screen.parts(receiver) if name_of(each)]
    touched = next((each for each in labelled if each.box.contains(*finger)), None) if finger else element
    if title and names(request, title.label):
        return title
    # Only a clickable row is known to take a tap anywhere on it.
    if touched and name_of(touched) and (names(request, touched.label) or not receiver.clickable):
        return touched
    return (_named(labelled, transition, request) if receiver.clickable else None) or title or receiver


def path(transition: Transition, element: Element) -> tuple[tuple[float, float], ...]:
    """The points of a touch, as fractions of `element`'s size. Empty where a touch on its middle does as well."""
    screen, box = transition.before, element.box
    if not transition.points:
        return ()
    is_surface = is_container(element, screen) and (not name_of(element) or bool(screen.children(element)))
    # OCR may read a row of controls as one line.
    is_row = (screen.from_pixels or element.from_pixels) and not element.editable and " " in element.text
    is_exact = is_adjuster(element) or is_surface or is_row or _may_have_reached_another(transition, element)
    if len(transition.points) == 1 and not is_exact:
        return ()
    return tuple(
        (round((x - box.left) / box.width, 3), round((y - box.top) / box.height, 3)) for x, y in transition.points
    )


def _may_have_reached_another(transition: Transition, element: Element) -> bool:
    """Whether another element may have taken the touch, and would not take one on the middle of `element`.

    Not every tree says what is drawn on top, and a view may take touches without saying so.
    """
    screen, receiver = transition.before, transition.before.receiver(element)
    under, knows_order = screen.under(*transition.points[0]), any(each.layer for each in screen.elements)
    hit = screen.element_at(*transition.points[0])
    if hit is not None and hit.touchable and hit is not receiver:
        return True
    above = under[: under.index(receiver)] if receiver in under and receiver.touchable else []
    rivals = [*(e for e in above if e.label), *(e for e in under if e.touchable and not knows_order)]
    unrelated = (e for e in rivals if not (screen.is_within(e, receiver) or screen.is_within(receiver, e)))
    return any(not each.box.contains(*element.box.centre) for each in unrelated)


def named_in(labels: Sequence[Element], transition: Transition, request: str) -> list[tuple[str, Element]]:
    """The `labels` of a row that the request names, each with the words that name it, longest first.

    A single letter is taken for an avatar, and the request's first word for its verb, so neither counts. Nor does a
    summary that only lists what the row leads to, as "Dark theme, font size" does under "Display": the next page is
    then about the row's title.
    """
    after, rest = transition.after, request.partition(" ")[2] or request
    told = {fold(each.label) for each in front(after) if not after.receiver(each).touchable}
    found = []
    for each in labels:
        text, is_first = mention(request, name_of(each)), each is labels[0]
        is_listed = text != name_of(each) and len(parts_of_label(name_of(each))) > 1
        lies_behind = fold(labels[0].label) in told and not told & {fold(text), fold(each.label)}
        if len(text) > 1 and names(rest, text) and (is_first or not (is_listed or lies_behind)):
            found.append((text, each))
    return sorted(found, key=lambda pair: -len(pair[0]))


def _named(labels: Sequence[Element], transition: Transition, request: str) -> Element | None:
    """The label that the request names best. A bare number does not count, since it could match by chance."""
    return next((each for text, each in named_in(labels, transition, request) if not text.isdecimal()), None)


def _inert_row(transition: Transition) -> Element | None:
    """The row that was touched, in a list that takes the touches for its rows."""
    screen = transition.before
    under = screen.under(*transition.points[0]) if transition.points else filter(None, [transition.element])
    # An empty container may cover the whole list without taking any touch.
    rows = (list_row_of(each, screen) for each in under if not is_container(each, screen) or each.touchable)
    row = next(rows, None)
    return row if row and not is_container(row, screen) else None


def _is_icon(element: Element, row: Element, screen: Screen) -> bool:
    return screen.is_within(element, row) and element.kind.startswith("Image") and bool(element.id)


def _smallest(screen: Screen, point: tuple[int, int]) -> Element | None:
    """The smallest element with a name under `point`, in the window that is on top there."""
    under = screen.under(*point)
    window = max((each.index for each in under if each.parent is None), default=0)
    under = [each for each in under if each.index >= window]
    # What lies beneath the topmost control is out of reach.
    reached = next((at for at, each in enumerate(under) if each.touchable), len(under))
    under = under[: reached + 1] if any(each.layer for each in under) else under
    small = (each for each in under if 4 * each.box.area <= screen.geometry.box.area)
    named = [each for each in small if each.label or each.touchable] or [e for e in under if e.id or e.touchable]
    return min(named or under, key=lambda each: each.box.area, default=None)
