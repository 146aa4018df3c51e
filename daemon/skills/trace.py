"""What a run or a demonstration did, and which of it mattered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sideclaw.daemon.skills.layout import front, is_adjuster, name_of, switch_of
from sideclaw.daemon.skills.routine import TOUCHES, Verb
from sideclaw.daemon.skills.vocabulary import WAY_BACK
from sideclaw.edge.devices.actions import Key
from sideclaw.edge.devices.screen import Element, Screen


@dataclass(frozen=True)
class Deed:
    verb: Verb
    before: Screen
    after: Screen
    element: Element | None = None
    points: tuple[tuple[int, int], ...] = ()
    """Where a finger went down and, if it moved, where it came up."""
    text: str = ""
    append: bool = False
    value: str = ""
    """The blackboard's name for what was read."""
    app: str = ""
    """The app that was to open a link."""
    risky: bool = False
    step: int | None = None
    """The step of a routine that it carried out."""


def looks_alike(one: Screen, other: Screen) -> bool:
    def content(screen: Screen) -> object:
        return screen.activity, [(each.id, each.label, each.checked, each.selected) for each in front(screen)]

    return content(one) == content(other)


def essence(deeds: Sequence[Deed], *, taught: bool) -> list[Deed]:
    """`deeds` without detours, second thoughts and the scrolling that a routine does for itself."""
    kept: list[Deed] = []
    for number, deed in enumerate(deeds):
        while (
            kept and _only_scrolls(kept[-1]) and (deed.element or _goes_back(deed, taught)) and not _only_scrolls(deed)
        ):
            kept.pop()
        last = kept[-1] if kept else None
        if last and number < len(deeds) - 1 and _undoes(last, deed, taught):
            kept.pop()
        elif last and _retypes(last, deed):
            kept[-1] = replace(deed, before=last.before, element=last.element)
        else:
            kept.append(deed)
    return kept


def _only_scrolls(deed: Deed) -> bool:
    is_upright = deed.verb is Verb.SCROLL and deed.text in ("up", "down")
    return is_upright and deed.element is not None and not is_adjuster(deed.element)


def _goes_back(deed: Deed, taught: bool) -> bool:
    # What a person tapped on purpose stays: in many apps the arrow in the corner is also what saves.
    is_arrow = not taught and deed.element is not None and WAY_BACK.fullmatch(name_of(deed.element)) is not None
    return (deed.verb, deed.text) == (Verb.KEY, Key.BACK) or (deed.verb is Verb.TAP and is_arrow)


def _undoes(first: Deed, second: Deed, taught: bool) -> bool:
    """Being back where it began proves nothing by itself: a message may have been sent on the way."""
    if first.verb not in TOUCHES or first.element is None or first.risky or second.risky:
        return False
    if not looks_alike(first.before, second.after) or looks_alike(first.before, first.after):
        return False
    if switch := switch_of(first.element, first.before):
        again = second.verb is Verb.TAP and second.element and switch_of(second.element, second.before)
        return not taught and bool(again and again.index == switch.index)
    return _goes_back(second, taught)


def _retypes(first: Deed, second: Deed) -> bool:
    if first.verb is not Verb.TYPE or second.verb is not Verb.TYPE or second.append:
        return False
    one, other = first.element, second.element
    same_page = first.before.activity == second.before.activity and len(first.before.elements) > 0
    return bool(
        same_page and one and other and (one.id, one.index) == (other.id, other.index) and other.text == first.text
    )
