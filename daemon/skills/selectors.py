"""Finds the element that a selector names, and makes the selector that names an element."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, islice

from sideclaw.daemon.skills.layout import is_button, list_of, name_of, row_of
from sideclaw.daemon.skills.routine import Selector
from sideclaw.daemon.skills.templates import Arguments, abstract, fits, fold, literal, names
from sideclaw.edge.devices.screen import Element, Screen, per_screen

CONTROL = "control"
"""How the name of a parameter begins that says which button or link to touch."""
_MAX_REACH = 50
"""A selector that reached further could be stored, but not read back."""


def find(selector: Selector, screen: Screen, among: Sequence[Element], arguments: Arguments) -> list[Element]:
    found = [each for each in among if _is_like(each, selector, arguments)]
    if selector.near and found:
        found = _near(found, selector, screen, arguments)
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
    like, places = _alike(screen, _group_of(element, screen), element.kind, element.id)
    return [like[at] for at in places if like[at].label != element.label]


def edges(element: Element, screen: Screen) -> list[str]:
    """The ends of its list that `element` is at."""
    like, places = _alike(screen, _group_of(element, screen), element.kind, element.id)
    at = bisect_left(like, element.index, key=lambda each: each.index)
    same = _repeats(screen, element.kind, element.id)[at] if element.label else range(at, at)
    ends = {"first": places.start < same.start, "last": same.stop < places.stop}
    return [end for end, is_passed in ends.items() if not (places and is_passed)]


def _group_of(element: Element, screen: Screen) -> Element | None:
    holder = list_of(element, screen)
    if holder is None and element.kind == "RadioButton" and element.parent is not None:
        return screen.elements[element.parent]
    return holder


def _alike(screen: Screen, holder: Element | None, kind: str, name: str) -> tuple[Sequence[Element], range]:
    """The labels of one kind and id, and the places among them of those that lie in `holder`."""
    like = _labels_by_kind(screen).get((kind, name), [])
    if holder is None:
        return like, range(0)
    start = bisect_left(like, holder.index, key=lambda each: each.index)
    return like, range(start, bisect_left(like, True, start, key=lambda each: not screen.is_within(each, holder)))


@per_screen
def _labels_by_kind(screen: Screen) -> dict[tuple[str, str], list[Element]]:
    groups: dict[tuple[str, str], list[Element]] = {}
    for each in (each for each in screen.elements if each.label):
        groups.setdefault((each.kind, each.id), []).append(each)
    return groups


@per_screen
def _repeats(screen: Screen, kind: str, name: str) -> list[range]:
    """For each place among the labels of one kind and id, the places around it that say the same."""
    found: list[range] = []
    for _, same in groupby(_labels_by_kind(screen)[kind, name], lambda each: each.label):
        places = range(len(found), len(found) + len(list(same)))
        found += [places] * len(places)
    return found


def _is_like(element: Element, selector: Selector, arguments: Arguments) -> bool:
    if (selector.kind and element.kind != selector.kind) or (selector.id and element.id != selector.id):
        return False
    # Where hints are not reported, a field that holds something shows no name, and only its id is left to go by.
    is_nameless = element.editable and bool(selector.id and element.text) and not element.hint
    return not selector.label or is_nameless or bears_name(element, selector, arguments)


def bears_name(element: Element, selector: Selector, arguments: Arguments) -> bool:
    """Where hints are not reported, an empty field gives its hint as its text."""
    shown = (element.hint or element.text, element.description) if element.editable else (name_of(element),)
    return any(fits(selector.label, arguments, name) for name in shown)


def _is_caption(element: Element) -> bool:
    return bool(element.label) and not element.editable


def _near(found: Sequence[Element], selector: Selector, screen: Screen, arguments: Arguments) -> list[Element]:
    """Those of `found` that have the label `selector.near` around them. One pass serves for all."""
    says = [_is_caption(each) and fits(selector.near, arguments, each.label) for each in screen.elements]
    if not selector.reach:
        # What OCR reads comes and goes, so it is no caption for a node of the tree.
        follows, last = [], {False: False, True: False}
        for each in screen.elements:
            follows.append(last[each.from_pixels])
            if _is_caption(each):
                last[each.from_pixels] = says[each.index]
        return [each for each in found if follows[each.index]]
    inside = list(map(int, says))
    for each in reversed(screen.elements):
        if each.parent is not None:
            inside[each.parent] += inside[each.index]
    rows = ((each, next(islice(screen.lineage(each), selector.reach, None), None)) for each in found)
    return [each for each, row in rows if row and inside[row.index] > says[each.index]]


def _neighbours(element: Element, screen: Screen, twins: Sequence[Element], request: str) -> list[tuple[int, Element]]:
    """The labels in the smallest part of the screen that holds any and no twin: first those that the request names."""
    for reach, holder in enumerate(islice(screen.lineage(element), _MAX_REACH + 1)):
        if holder is list_of(element, screen) or any(screen.is_within(twin, holder) for twin in twins):
            break
        if reach and (labels := [each for each in screen.subtree(holder) if _is_caption(each) and each is not element]):
            return [(reach, each) for each in sorted(labels, key=lambda each: not names(request, each.label))[:3]]
    earlier = (each for each in reversed(screen.elements[: element.index]) if each.from_pixels == element.from_pixels)
    return [(0, each) for each in islice(filter(_is_caption, earlier), 1)]
