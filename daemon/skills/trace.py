"""What a run or a demonstration did, and which of it mattered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sideclaw.daemon.skills.english import DISMISSAL, WAY_BACK
from sideclaw.daemon.skills.layout import front, is_adjuster, is_button, is_dialog, name_of, switch_of
from sideclaw.daemon.skills.moments import Moment
from sideclaw.daemon.skills.routine import ANYWHERE, TOUCHES, Verb
from sideclaw.edge.devices.actions import Key
from sideclaw.edge.devices.screen import Element, Screen


@dataclass(frozen=True)
class Transition:
    verb: Verb
    before: Screen
    after: Screen
    element: Element | None = None
    points: tuple[tuple[int, int], ...] = ()
    """Where a finger went down and, if it moved, where it came up."""
    text: str = ""
    append: bool = False
    value: str = ""
    """The blackboard's name for what was read. Or the name of the parameter that was typed, where two have this text.
    """
    app: str = ""
    """The app that was to open a link."""
    risks: tuple[str, ...] = ()
    step: int | None = None
    """The number of the routine's step that this carried out."""
    noticed: bool = False
    """A toast followed it, which may be the only sign of what it did."""
    searches: bool = False
    """The transition typed into a search field."""
    for_newest: bool = False
    """The request that it served asks for the newest of something."""
    moment: Moment | None = None
    """What a PICK set."""

    @property
    def risky(self) -> bool:
        return bool(self.risks)


def looks_alike(one: Screen, other: Screen) -> bool:
    def content(screen: Screen) -> object:
        return screen.activity, [(each.id, each.label, each.checked, each.selected) for each in front(screen)]

    return content(one) == content(other)


def without_detours(transitions: Sequence[Transition], *, taught: bool) -> list[Transition]:
    """`transitions` without detours, second thoughts and the scrolling that a routine does for itself."""
    kept: list[Transition] = []
    for number, transition in enumerate(transitions):
        while (
            kept
            and _only_scrolls(kept[-1])
            and (transition.element or transition.verb in (Verb.KEY, *ANYWHERE))
            and not _only_scrolls(transition)
        ):
            kept.pop()
        if not taught and _is_idle_swipe(transition):
            continue
        last, is_last = kept[-1] if kept else None, number == len(transitions) - 1
        if not (is_last and taught) and (start := _round_trip_start(kept, transition, taught)) is not None:
            del kept[start:]
        elif last and not is_last and _undoes(last, transition, taught):
            kept.pop()
        elif last and not taught and (direct := _skipping_tab(last, transition)):
            kept[-1:] = [] if _selects(last.before, direct.element) and not is_last else [direct]
        elif last and _retypes(last, transition):
            kept[-1] = replace(transition, before=last.before, element=last.element)
        else:
            kept.append(transition)
    return kept


def without_last_scrolls(transitions: Sequence[Transition], end: Screen) -> tuple[list[Transition], Screen]:
    """`transitions` without the scrolls at their end, and the screen before those scrolls.

    A run that has done its work scrolls on only to check the result.
    """
    count = next((n for n, each in enumerate(reversed(transitions)) if not _moves_the_view(each)), 0)
    return (list(transitions[:-count]), transitions[-count].before) if count else (list(transitions), end)


def only_look(transitions: Sequence[Transition]) -> bool:
    """Whether the screens show that each transition did nothing but navigate."""
    return all(_only_looks(each, transitions[:number]) for number, each in enumerate(transitions))


def _only_looks(transition: Transition, earlier: Sequence[Transition]) -> bool:
    before, after, element = transition.before, transition.after, transition.element
    if transition.risky or transition.noticed:
        return False
    if transition.verb in (Verb.KEY, Verb.OPEN) or transition.searches or _moves_the_view(transition):
        return True
    if transition.verb is not Verb.TAP or element is None or switch_of(element, before):
        return False
    if element.editable or _goes_back(transition, taught=False) or _opens_tab(transition):
        return True
    # A command in a menu, or a choice on a page of its own, comes back to where it was called from.
    if any(is_same_page(each.before, after) for each in (*earlier, transition)):
        return False
    return not is_dialog(before) or before.activity != after.activity


def is_same_page(one: Screen, other: Screen) -> bool:
    """Whether two screens show the same page, perhaps with changes. `looks_alike` allows no change at all."""
    was, now = ({each.label for each in front(screen) if each.label} for screen in (one, other))
    return one.activity == other.activity and 2 * len(was & now) >= len(was | now)


def _round_trip_start(kept: Sequence[Transition], transition: Transition, taught: bool) -> int | None:
    """Where a round trip began that `transition` ends: scrolls that cancel out, or a look into another app."""
    is_scroll = _moves_the_view(transition)
    if not is_scroll and (taught or transition.verb is not Verb.OPEN):
        return None
    way = [*kept, transition]
    for start in (at for at, each in enumerate(way) if looks_alike(each.before, transition.after)):
        is_idle = all(map(_moves_the_view, way[start:])) if is_scroll else only_look(way[start:])
        # A pull at the top of a list refreshes it, which may not show.
        is_pull = start == len(kept) and transition.text == "up" and (taught or not kept)
        if is_idle and not is_pull:
            return start
    return None


def _is_idle_swipe(transition: Transition) -> bool:
    """Whether `transition` tried to scroll down a page that has no more to show."""
    if transition.verb is not Verb.SWIPE or transition.risky or transition.noticed:
        return False
    (x, y), (to_x, to_y) = transition.points
    is_blind = transition.before.from_pixels or any(map(is_adjuster, transition.before.under(x, y)))
    return x == to_x and to_y < y and not is_blind and looks_alike(transition.before, transition.after)


def _moves_the_view(transition: Transition) -> bool:
    return transition.verb is Verb.SCROLL and transition.element is not None and not is_adjuster(transition.element)


def twin_of(element: Element, screen: Screen) -> Element | None:
    """The element of `screen` that looks the same as `element` and lies in the same place."""
    looks = element.kind, element.id, element.label, element.box
    return next((each for each in front(screen) if (each.kind, each.id, each.label, each.box) == looks), None)


def _selects(screen: Screen, element: Element | None) -> bool:
    twin = element and twin_of(element, screen)
    return bool(twin and (twin.selected or screen.receiver(twin).selected))


def _opens_tab(transition: Transition) -> bool:
    """Whether a tap selected its element in place of another. A "like" button gets selected too, but deselects none."""
    before, after, element = transition.before, transition.after, transition.element
    if transition.verb is not Verb.TAP or _selects(before, element) or not _selects(after, element):
        return False
    return any(each.selected and twin_of(each, after) and not _selects(after, each) for each in front(before))


def _skipping_tab(first: Transition, second: Transition) -> Transition | None:
    """`second` from where `first` began, if that opened a tab which `second` leaves for another."""
    if first.risky or first.noticed or not (_opens_tab(first) and _opens_tab(second)):
        return None
    twin = second.element and twin_of(second.element, first.before)
    is_left = first.element and twin_of(first.element, second.after) and not _selects(second.after, first.element)
    return replace(second, before=first.before, element=twin) if twin and is_left else None


def _only_scrolls(transition: Transition) -> bool:
    return _moves_the_view(transition) and transition.text in ("up", "down")


def _goes_back(transition: Transition, taught: bool) -> bool:
    # What a person tapped on purpose stays: in many apps the arrow in the corner is also what saves.
    is_arrow = (
        not taught and transition.element is not None and WAY_BACK.fullmatch(name_of(transition.element)) is not None
    )
    return (transition.verb, transition.text) == (Verb.KEY, Key.BACK) or (transition.verb is Verb.TAP and is_arrow)


def _undoes(first: Transition, second: Transition, taught: bool) -> bool:
    """Whether `second` only takes back `first`. The same screen is no proof: a message may have been sent."""
    if first.verb not in TOUCHES or first.element is None or first.risky or second.risky or first.noticed:
        return False
    if not looks_alike(first.before, second.after) or looks_alike(first.before, first.after):
        return False
    if switch := switch_of(first.element, first.before):
        again = second.verb is Verb.TAP and second.element and switch_of(second.element, second.before)
        return not taught and bool(again and again.index == switch.index)
    # A button's dialog may tell what it has done, as "Added to your basket" does. Only declining that undoes it.
    may_tell = is_button(first.element) and bool(first.element.text) and is_dialog(first.after)
    is_asked = not taught and is_dialog(first.after) and second.verb is Verb.TAP
    if is_asked and second.element and DISMISSAL.fullmatch(name_of(second.element)) and not may_tell:
        return True
    return _goes_back(second, taught) and not (may_tell and second.verb is Verb.KEY)


def _retypes(first: Transition, second: Transition) -> bool:
    if first.verb is not Verb.TYPE or second.verb is not Verb.TYPE or second.append:
        return False
    one, other = first.element, second.element
    same_page = first.before.activity == second.before.activity and len(first.before.elements) > 0
    return bool(
        same_page and one and other and (one.id, one.index) == (other.id, other.index) and other.text == first.text
    )
