"""Turns what a verified run did into a routine, with no model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import ValidationError

from sideclaw.daemon.skills.anchors import anchor, path
from sideclaw.daemon.skills.contracts import reachable
from sideclaw.daemon.skills.deriving import Deriver, confirmation
from sideclaw.daemon.skills.layout import front, is_button, is_dialog, is_disabled, name_of, row_of, switch_of
from sideclaw.daemon.skills.parameters import read_parameters
from sideclaw.daemon.skills.routine import ANYWHERE, MAX_STEPS, TOUCHES, Routine, Selector, Step, Verb
from sideclaw.daemon.skills.selectors import edges, find, single_out
from sideclaw.daemon.skills.templates import abstract, fold, literal, names, slot
from sideclaw.daemon.skills.trace import Transition, without_detours
from sideclaw.daemon.skills.vocabulary import DISMISSAL, LATEST
from sideclaw.edge.devices.formats import shows
from sideclaw.edge.devices.screen import Element, Screen


class UnlearnableError(Exception):
    """The message says why no routine can do this again."""


@dataclass(frozen=True)
class Lesson:
    request: str
    app: str
    """The app that the transitions begin in. How it was opened is not among them."""
    transitions: Sequence[Transition]
    end: Screen
    blackboard: Mapping[str, str]
    taught: bool = False


def learn(lesson: Lesson) -> Routine:
    transitions = without_detours([_as_typed(transition) for transition in lesson.transitions], taught=lesson.taught)
    if len(transitions) > MAX_STEPS:
        raise UnlearnableError(f"A routine has at most {MAX_STEPS} steps. Teach it in parts.")
    sentence = read_parameters(lesson.request, transitions, lesson.blackboard)
    deriver = Deriver(lesson.request, sentence.arguments)
    steps: list[Step] = []
    popups: list[Step] = []
    for number, transition in enumerate(transitions):
        step = make_step(transitions, number, deriver)
        (popups if _dismisses(transition, transitions[number + 1 :], lesson.request) else steps).append(step)
    parts = {"app": lesson.app, "requests": [sentence.template], "parameters": sentence.parameters}
    risks = sorted({risk for each in transitions for risk in each.risks})
    return assemble(**parts, risks=risks, steps=steps, popups=popups, end=deriver.end(lesson.end, transitions))


def assemble(**parts: object) -> Routine:
    try:
        return Routine.model_validate(parts)
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise UnlearnableError(f"No routine can be made of this: {why}.") from error


def make_step(transitions: Sequence[Transition], number: int, deriver: Deriver) -> Step:
    """The step that does `transitions[number]` again."""
    transition, arguments, request = transitions[number], deriver.arguments, deriver.request
    if transition.verb in ANYWHERE:
        text = abstract(transition.text, arguments) if transition.verb is Verb.LINK else literal(transition.text)
        return Step(verb=transition.verb, text=text, app=transition.app)
    screen, element, contract = (
        transition.before,
        anchor(transition, request),
        deriver.before(transition, transitions[:number]),
    )
    if transition.verb is Verb.KEY:
        return Step(verb=transition.verb, text=transition.text, contract=contract)
    if element is None:
        raise UnlearnableError(f"Step {number + 1} landed on nothing that can be found again. Aim at an element.")
    among = reachable(contract, screen)
    target = single_out(element, screen, among, arguments, request, named=transition.verb is not Verb.READ)
    if transition.verb in TOUCHES and _is_latest(element, screen, request) and (ends := edges(element, screen)):
        target = Selector.model_validate(target.model_dump() | {"edge": ends[0]})
    return Step(
        verb=transition.verb,
        target=target,
        text=_text(transition, element, deriver),
        append=transition.append,
        want=_want(transitions[number:], target, deriver) if transition.verb is Verb.TAP else None,
        optional=number > 0 and _answers_switch(transitions[number - 1], transition, request),
        disabled=is_disabled(element, screen),
        path=path(transition, element),
        contract=contract,
    )


def _as_typed(transition: Transition) -> Transition:
    """Typing added to what a field held only if the next screen shows both."""
    if transition.verb is not Verb.TYPE or not transition.append or transition.element is None:
        return transition
    held = transition.element.text
    return replace(
        transition,
        append=bool(held) and any(shows(each.text, held + transition.text) for each in transition.after.elements),
    )


def _text(transition: Transition, element: Element, deriver: Deriver) -> str:
    if transition.verb is Verb.READ:
        before, _, after = element.label.partition(transition.text)
        name = next(name for name, text in deriver.arguments.items() if fold(text) == fold(transition.text))
        return literal(before) + slot(name) + literal(after)
    if transition.verb is not Verb.TYPE:
        return transition.text
    # The space that sets an addition apart belongs to the step, and not to its value.
    value = transition.text.lstrip() if transition.append else transition.text
    return transition.text.removesuffix(value) + abstract(value, deriver.arguments)


def _want(transitions: Sequence[Transition], target: Selector, deriver: Deriver) -> bool | None:
    """The state that the first transition's tap gave its switch, when that was next in sight."""

    def state(screen: Screen) -> bool | None:
        found = find(target, screen, front(screen), deriver.arguments)
        switch = switch_of(found[0], screen) if len(found) == 1 else None
        return switch.checked if switch else None

    first, was = transitions[0], state(transitions[0].before)
    if was is None or (now := state(first.after)) not in (None, was):
        return None if was is None else now
    element = anchor(first, deriver.request)
    switch = element and switch_of(element, first.before)
    # A radio button whose tap closes its dialog must be tapped even when it is already chosen.
    if now is not None or switch is None or not re.search("Switch|CheckBox|Toggle", switch.kind):
        return None
    return not was


def _answers_switch(earlier: Transition, transition: Transition, request: str) -> bool:
    """As in "Turn off location?"."""
    touched, button = anchor(earlier, request), anchor(transition, request)
    flipped = earlier.verb is Verb.TAP and touched and switch_of(touched, earlier.before)
    return bool(flipped and button and not is_dialog(earlier.before) and confirmation(button, transition.before))


def _dismisses(transition: Transition, later: Sequence[Transition], request: str) -> bool:
    """It waves away a dialog that is no part of the task, and that may not come again."""
    button = anchor(transition, request)
    if (
        not later
        or transition.verb is not Verb.TAP
        or transition.risky
        or button is None
        or not is_dialog(transition.before)
    ):
        return False
    if not confirmation(button, transition.before) or names(request, name_of(button)) or is_dialog(later[0].before):
        return False
    controls = [
        each for each in front(transition.before) if is_button(each) or each.editable or each.checked is not None
    ]
    return DISMISSAL.fullmatch(name_of(button)) is not None or (
        len(controls) == 1 and len(front(transition.before)) < 25
    )


def _is_latest(element: Element, screen: Screen, request: str) -> bool:
    """The request picks this row by its age. By the next time, the same words may be on an older row."""
    row = row_of(element, screen)
    if row is None or is_dialog(screen) or len(screen.labels(row)) < 2 or not LATEST.search(request):
        return False
    return not any(len(word) > 3 and names(request, word) for word in element.label.split())
