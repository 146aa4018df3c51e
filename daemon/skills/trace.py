"""What a run or a demonstration did, and which of it mattered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sideclaw.daemon.skills.layout import front, is_adjuster, name_of, switch_of
from sideclaw.daemon.skills.routine import TOUCHES, Verb
from sideclaw.daemon.skills.vocabulary import WAY_BACK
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
    """The blackboard's name for what was read."""
    app: str = ""
    """The app that was to open a link."""
    risks: tuple[str, ...] = ()
    step: int | None = None
    """The step of a routine that it carried out."""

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
            and (transition.element or _goes_back(transition, taught))
            and not _only_scrolls(transition)
        ):
            kept.pop()
        last = kept[-1] if kept else None
        if last and number < len(transitions) - 1 and _undoes(last, transition, taught):
            kept.pop()
        elif last and _retypes(last, transition):
            kept[-1] = replace(transition, before=last.before, element=last.element)
        else:
            kept.append(transition)
    return kept


def _only_scrolls(transition: Transition) -> bool:
    is_upright = transition.verb is Verb.SCROLL and transition.text in ("up", "down")
    return is_upright and transition.element is not None and not is_adjuster(transition.element)


def _goes_back(transition: Transition, taught: bool) -> bool:
    # What a person tapped on purpose stays: in many apps the arrow in the corner is also what saves.
    is_arrow = (
        not taught and transition.element is not None and WAY_BACK.fullmatch(name_of(transition.element)) is not None
    )
    return (transition.verb, transition.text) == (Verb.KEY, Key.BACK) or (transition.verb is Verb.TAP and is_arrow)


def _undoes(first: Transition, second: Transition, taught: bool) -> bool:
    """Being back where it began proves nothing by itself: a message may have been sent on the way."""
    if first.verb not in TOUCHES or first.element is None or first.risky or second.risky:
        return False
    if not looks_alike(first.before, second.after) or looks_alike(first.before, first.after):
        return False
    if switch := switch_of(first.element, first.before):
        again = second.verb is Verb.TAP and second.element and switch_of(second.element, second.before)
        return not taught and bool(again and again.index == switch.index)
    return _goes_back(second, taught)


def _retypes(first: Transition, second: Transition) -> bool:
    if first.verb is not Verb.TYPE or second.verb is not Verb.TYPE or second.append:
        return False
    one, other = first.element, second.element
    same_page = first.before.activity == second.before.activity and len(first.before.elements) > 0
    return bool(
        same_page and one and other and (one.id, one.index) == (other.id, other.index) and other.text == first.text
    )
