"""Finds the element that a selector names, and makes the selector that names an element."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, islice, takewhile
from string import digits

from sideclaw.daemon.skills.layout import captions, enclosing_row, is_button, list_of, name_of
from sideclaw.daemon.skills.routine import Selector
from sideclaw.daemon.skills.templates import (
    Arguments,
    abstract,
    fits,
    fold,
    literal,
    mention,
    names,
    parts_of_label,
    slot,
    slots,
)
from sideclaw.edge.devices.screen import Element, Screen, per_screen

CONTROL = "control"
"""The prefix of the name of a parameter that says which button or link to touch."""
_MAX_REACH = 50
"""The greatest `reach` that a stored `Selector` may have."""


def find(selector: Selector, screen: Screen, among: Sequence[Element], arguments: Arguments) -> list[Element]:
    found = [each for each in among if _is_like(each, selector, arguments)]
    if selector.near and found:
        found = _near(found, selector, screen, arguments)
    if selector.place:
        number, count = selector.place
        found = found[number : number + 1] if len(found) == count else []
    return [each for each in found if not selector.edge or selector.edge in edges(each, screen)]


def plain(element: Element, arguments: Arguments) -> Selector:
    """A selector for `element` by its kind, id and name alone. It may find other elements too."""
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
    """A selector that finds only `element`. Unless `named`, it does not use the element's own label."""
    selector = plain(element, arguments) if named else Selector(kind=element.kind, id=element.id)
    if slots(selector.label) and _is_numbered(element, among):
        selector = selector.model_copy(update={"id": ""})
    by_part = _by_part(selector, "label", name_of(element), arguments) if named and not element.editable else None
    if by_part and find(by_part, screen, among, arguments) == [element]:
        return by_part
    twins = [each for each in find(selector, screen, among, arguments) if each is not element]
    # A bare switch, or the one row's Delete button, would be found in whichever row took its place.
    is_bare = not selector.label and (element.checked is not None or not named)
    for reach, neighbour in _neighbours(element, screen, twins, request):
        nearby = selector.model_copy(update={"near": abstract(neighbour.label, arguments), "reach": reach})
        nearby = _by_part(nearby, "near", neighbour.label, arguments) or nearby
        is_value = nearby.near in map(slot, arguments) and mention(request, neighbour.label)
        is_named = is_value or (names(request, neighbour.label) and list_of(element, screen))
        is_subject = is_named and _shares_row(element, neighbour, screen)
        if twins or (is_bare and (element.checked is not None or not element.id)) or is_subject:
            if is_subject and not mention(request, element.label) and varies(element, screen):
                nearby = nearby.model_copy(update={"label": ""})
            if find(nearby, screen, among, arguments) == [element]:
                return nearby
    if not twins and (selector.label or selector.id):
        return selector
    place = sum(each.index < element.index for each in twins), len(twins) + 1
    return selector.model_copy(update={"place": place})


def _is_numbered(element: Element, among: Sequence[Element]) -> bool:
    """Whether the element's id ends in a serial number, as on many web pages. Another value has another id."""
    stem = element.id.rstrip(digits)
    others = (each for each in among if each.kind == element.kind and each.id not in (element.id, stem))
    return stem != element.id and any(each.id.rstrip(digits) == stem for each in others)


def _by_part(selector: Selector, field: str, label: str, arguments: Arguments) -> Selector | None:
    """`selector` narrowed to the part of `label` that is a parameter, since the rest differs from row to row."""
    known = {fold(value): name for name, value in arguments.items()}
    if fold(label) in known or (field == "near" and slots(selector.label)):
        return None
    found = ((at, known[fold(each)]) for at, each in enumerate(parts_of_label(label)) if fold(each) in known)
    return next((selector.model_copy(update={field: slot(name), "part": at}) for at, name in found), None)


def _shares_row(element: Element, other: Element, screen: Screen) -> bool:
    row = enclosing_row(element, screen)
    return row is not None and screen.is_within(other, row)


def varies(element: Element, screen: Screen) -> bool:
    """Whether each row has another text in this element's place, as for an author but not for "Follow"."""
    row = enclosing_row(element, screen)
    if row is None or row.parent is None or is_button(element) or not element.label:
        return False
    like, places = _alike(screen, screen.elements[row.parent], element.kind, element.id)
    labels = [like[at].label for at in places[:_MAX_REACH]]
    return len(set(labels)) == len(labels) > 2


def peers(element: Element, screen: Screen) -> list[Element]:
    """The matching labels in the other rows of the element's list, or the other buttons of its radio group."""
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
    """For each label of one kind and id, the range of neighbouring labels that have the same text."""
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
    """Whether `element` has the selector's label. Where hints are not reported, an empty field's text is its hint."""
    shown = (element.hint or element.text, element.description) if element.editable else (name_of(element),)
    return any(_says(selector.label, selector, arguments, name) for name in shown)


def _says(template: str, selector: Selector, arguments: Arguments, label: str) -> bool:
    if fits(template, arguments, label):
        return True
    if selector.part is None or not slots(template):
        return False
    return any(fits(template, arguments, each) for each in parts_of_label(label)[selector.part : selector.part + 1])


def _is_caption(element: Element) -> bool:
    return bool(element.label) and not element.editable


def _near(found: Sequence[Element], selector: Selector, screen: Screen, arguments: Arguments) -> list[Element]:
    """The elements of `found` that have the label `selector.near` beside them. It takes one pass over the screen."""
    says = [_is_caption(each) and _says(selector.near, selector, arguments, each.label) for each in screen.elements]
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
    """The labels that could tell `element` from its `twins`, best first, each with its reach.

    First come those in its row that the request names. Then come those of its smallest ancestor that has labels and no
    twin, or else the label just before it.
    """
    row, lineage = enclosing_row(element, screen), list(islice(screen.lineage(element), _MAX_REACH + 1))
    others = [each for each in captions(row, screen) if each is not element] if row in lineage and row else []
    found = [
        (next(at for at, holder in enumerate(lineage) if at and screen.is_within(each, holder)), each)
        for each in sorted(others, key=lambda each: -len(mention(request, each.label)))[:3]
        if mention(request, each.label) and not screen.is_within(each, element)
    ]
    for reach, holder in enumerate(lineage):
        if holder is list_of(element, screen) or any(screen.is_within(twin, holder) for twin in twins):
            break
        if reach and (labels := [each for each in screen.subtree(holder) if _is_caption(each) and each is not element]):
            return [*found, *((reach, e) for e in sorted(labels, key=lambda e: not mention(request, e.label))[:3])]
    earlier = (each for each in reversed(screen.elements[: element.index]) if each.from_pixels == element.from_pixels)
    # A label before another field is that field's caption, so the search stops there.
    before = islice(filter(_is_caption, takewhile(lambda each: element.editable or not each.editable, earlier)), 1)
    # A label further off is page content and not a caption, as the last message above a Send button is.
    return [*found, *((0, each) for each in before if element.box.top - each.box.bottom < 2 * element.box.height)]
