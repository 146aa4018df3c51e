"""Finds the element that a selector names, and makes the selector that names an element."""

from collections.abc import Sequence

from sideclaw.daemon.skills.layout import is_button, list_of, name_of, row_of
from sideclaw.daemon.skills.routine import Selector
from sideclaw.daemon.skills.templates import Arguments, abstract, fits, fold, literal, names
from sideclaw.edge.devices.screen import Element, Screen

CONTROL = "control"
"""How the name of a parameter begins that says which button or link to touch."""


def find(selector: Selector, screen: Screen, among: Sequence[Element], arguments: Arguments) -> list[Element]:
    found = [each for each in among if _is_like(each, selector, arguments)]
    if selector.near:
        found = [
            each
            for each in found
            if any(fits(selector.near, arguments, other.label) for other in _around(each, selector.reach, screen))
        ]
    if selector.place:
        number, count = selector.place
        found = found[number : number + 1] if len(found) == count else []
    return [each for each in found if not selector.edge or selector.edge in edges(each, screen)]


def plain(element: Element, arguments: Arguments) -> Selector:
    """What `element` is, without telling it from its twins."""
    name = name_of(element)
    # A note that is called "Save" does not make the Save button a parameter.
    others = (fold(value) for parameter, value in arguments.items() if not parameter.startswith(CONTROL))
    is_fixed = element.editable or (is_button(element) and fold(name) in others)
    return Selector(kind=element.kind, id=element.id, label=literal(name) if is_fixed else abstract(name, arguments))


def single_out(
    element: Element,
    screen: Screen,
    among: Sequence[Element],
    arguments: Arguments,
    request: str,
    *,
    named: bool = True,
) -> Selector:
    """A selector that finds `element` alone. Unless `named`, it does so whatever the element says."""
    selector = plain(element, arguments) if named else Selector(kind=element.kind, id=element.id)
    twins = [each for each in find(selector, screen, among, arguments) if each is not element]
    # A bare switch, or the one row's Delete button, would be found in whichever row took its place.
    is_bare = not selector.label and (element.checked is not None or not named)
    for reach, neighbour in _neighbours(element, screen, twins, request):
        is_subject = names(request, neighbour.label) and row_of(element, screen) in list(screen.lineage(neighbour))
        if twins or (is_bare and (element.checked is not None or not element.id)) or is_subject:
            nearby = selector.model_copy(update={"near": abstract(neighbour.label, arguments), "reach": reach})
            if find(nearby, screen, among, arguments) == [element]:
                return nearby
    if not twins and (selector.label or selector.id):
        return selector
    place = sum(each.index < element.index for each in twins), len(twins) + 1
    return selector.model_copy(update={"place": place})


def peers(element: Element, screen: Screen) -> list[Element]:
    """The like labels in the other rows of its list, or the other buttons of its radio group."""
    holder = list_of(element, screen)
    if holder is None and element.kind == "RadioButton" and element.parent is not None:
        holder = screen.elements[element.parent]
    like = (
        (each for each in screen.subtree(holder) if (each.kind, each.id) == (element.kind, element.id))
        if holder
        else ()
    )
    return [each for each in like if each.label and each.label != element.label]


def edges(element: Element, screen: Screen) -> list[str]:
    """The ends of its list that `element` is at."""
    others = peers(element, screen)
    ends = {"first": any(e.index < element.index for e in others), "last": any(e.index > element.index for e in others)}
    return [end for end, is_passed in ends.items() if not is_passed]


def _is_like(element: Element, selector: Selector, arguments: Arguments) -> bool:
    if (selector.kind and element.kind != selector.kind) or (selector.id and element.id != selector.id):
        return False
    return not selector.label or fits(selector.label, arguments, name_of(element))


def _around(element: Element, reach: int, screen: Screen) -> list[Element]:
    """The labels that `near` may mean."""
    if not reach:
        earlier = (each for each in reversed(screen.elements[: element.index]) if each.label and not each.editable)
        return [before] if (before := next(earlier, None)) else []
    parents = list(screen.lineage(element))
    inside = screen.subtree(parents[reach]) if reach < len(parents) else ()
    return [each for each in inside if each.label and each is not element and not each.editable]


def _neighbours(element: Element, screen: Screen, twins: Sequence[Element], request: str) -> list[tuple[int, Element]]:
    """The labels in the smallest part of the screen that holds any and no twin: first those that the request names."""
    for reach, holder in enumerate(screen.lineage(element)):
        if holder is list_of(element, screen) or any(holder in screen.lineage(twin) for twin in twins):
            break
        if reach and (labels := _around(element, reach, screen)):
            return [(reach, each) for each in sorted(labels, key=lambda each: not names(request, each.label))[:3]]
    return [(0, each) for each in _around(element, 0, screen)]
