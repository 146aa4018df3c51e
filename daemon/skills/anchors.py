"""Which element a touch was meant for."""

from sideclaw.daemon.skills.layout import is_adjuster, name_of, title_of
from sideclaw.daemon.skills.routine import TOUCHES, Verb
from sideclaw.daemon.skills.templates import names
from sideclaw.daemon.skills.trace import Transition
from sideclaw.edge.devices.screen import Element, Screen

_ROW_LABELS = 6
"""What shows more labels than this is no row but a container, such as a list that takes its rows' taps."""


def anchor(transition: Transition, request: str) -> Element | None:
    """For a row it is the title, since the value beside that changes."""
    screen, element = transition.before, transition.element
    if transition.verb in (Verb.SWIPE, Verb.DRAG):
        under = _smallest(screen, transition.points[0])
        return under and next((each for each in screen.lineage(under) if is_adjuster(each)), under)
    if transition.verb not in TOUCHES:
        return element
    finger = transition.points[0] if transition.points else None
    receiver = element and screen.receiver(element)
    if receiver is None or _is_container(receiver, screen):
        return _smallest(screen, finger) if finger else element
    if receiver.editable or receiver.checked is not None or is_adjuster(receiver):
        return receiver
    title = title_of(receiver, screen)
    labelled = (each for each in screen.parts(receiver) if name_of(each))
    touched = next((each for each in labelled if each.box.contains(*finger)), None) if finger else element
    if touched and name_of(touched) and not (title and names(request, title.label)):
        # Only a clickable row is known to take a tap anywhere on it.
        return touched if names(request, touched.label) or not receiver.clickable else title
    return title or receiver


def path(transition: Transition, element: Element) -> tuple[tuple[float, float], ...]:
    """The points of a touch as shares of `element`, where the place on it matters."""
    screen, box = transition.before, element.box
    if not transition.points:
        return ()
    is_surface = not name_of(element) and 4 * box.area > screen.geometry.box.area
    # Trees do not say what is drawn on top, so a touch may have reached what seems to be covered.
    hit = screen.element_at(*transition.points[0])
    seems_covered = hit is not None and hit.touchable and hit is not screen.receiver(element)
    # OCR may read a row of controls as one line.
    is_row = (screen.from_pixels or element.from_pixels) and not element.editable and " " in element.text
    if len(transition.points) == 1 and not (is_adjuster(element) or is_surface or seems_covered or is_row):
        return ()
    return tuple(
        (round((x - box.left) / box.width, 3), round((y - box.top) / box.height, 3)) for x, y in transition.points
    )


def _is_container(element: Element, screen: Screen) -> bool:
    is_large = 4 * element.box.area > screen.geometry.box.area and not element.editable
    return is_large or element.kind.endswith(("ListView", "GridView")) or len(screen.labels(element)) > _ROW_LABELS


def _smallest(screen: Screen, point: tuple[int, int]) -> Element | None:
    """The smallest thing under a point that has a name, in the window that is on top there."""
    under = [each for each in screen.elements if each.box.contains(*point)]
    window = max((each.index for each in under if each.parent is None), default=0)
    under = [each for each in reversed(under) if each.index >= window]
    small = (each for each in under if 4 * each.box.area <= screen.geometry.box.area)
    named = [each for each in small if each.label or each.touchable] or [e for e in under if e.id or e.touchable]
    return min(named or under, key=lambda each: each.box.area, default=None)
