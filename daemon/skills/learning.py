"""Turns what a verified run did into a routine, or into the repair of one, with no model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from pydantic import ValidationError

from sideclaw.daemon.skills.acts import Act
from sideclaw.daemon.skills.anchors import anchor, path
from sideclaw.daemon.skills.contracts import reachable
from sideclaw.daemon.skills.deriving import Deriver, is_confirmation
from sideclaw.daemon.skills.english import DISMISSAL
from sideclaw.daemon.skills.layout import front, is_button, is_dialog, is_disabled, list_row_of, name_of, switch_of
from sideclaw.daemon.skills.merging import merged
from sideclaw.daemon.skills.moments import Day
from sideclaw.daemon.skills.parameters import read_parameters
from sideclaw.daemon.skills.picking import dating, day_picked, is_unsaid_moment, with_picks, without_picker_values
from sideclaw.daemon.skills.routine import ANYWHERE, MAX_STEPS, TOUCHES, Routine, Selector, Step, Verb
from sideclaw.daemon.skills.selectors import edges, find, single_out
from sideclaw.daemon.skills.templates import abstract, fold, literal, mention, names, slot
from sideclaw.daemon.skills.trace import Transition, without_detours, without_last_scrolls
from sideclaw.edge.devices.formats import shows
from sideclaw.edge.devices.screen import Element, Screen


class UnlearnableError(Exception):
    """The message says why no routine can do this again."""


@dataclass(frozen=True)
class Lesson:
    """A run or a demonstration that a routine is to be learned from."""

    request: str
    app: str
    """The app that the transitions begin in. How it was opened is not among them."""
    transitions: Sequence[Transition]
    end: Screen
    blackboard: Mapping[str, str]
    taught: bool = False
    act: Act | None = None
    item: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    """`act`, `item` and `options` are the intent's, if the request was read. Each option maps to the label picked."""
    today: date = field(default_factory=date.today)


def learn(lesson: Lesson) -> Routine:
    transitions, end = _needed(lesson)
    if len(transitions) > MAX_STEPS:
        raise UnlearnableError(f"A routine has at most {MAX_STEPS} steps. Teach it in parts.")
    # The words for a date or a time must not be taken for a label's name, since the next date is written otherwise.
    request = lesson.request
    for pick in (each for each in transitions if each.verb is Verb.PICK):
        request = request.replace(pick.text, " ")
    sentence = read_parameters(lesson.request, transitions, lesson.blackboard, lesson.item, lesson.options)
    transitions = [replace(each, value=sentence.twins.get(n, each.value)) for n, each in enumerate(transitions)]
    deriver = Deriver(request, sentence.arguments)
    steps: list[Step] = []
    popups: list[Step] = []
    for number, transition in enumerate(transitions):
        step = make_step(transitions, number, deriver)
        if isinstance(transition.moment, Day):
            step = step.model_copy(update={"dating": dating(transition.text, transition.moment, lesson.today)})
        (popups if _dismisses(transition, transitions[number + 1 :], request) else steps).append(step)
    parts = {"app": lesson.app, "requests": [sentence.template], "parameters": sentence.parameters, "act": lesson.act}
    risks = sorted({risk for each in transitions for risk in each.risks})
    return assemble(**parts, risks=risks, steps=steps, popups=popups, end=deriver.end(end, transitions))


def repaired(
    old: Routine, broke_at: int, since: Sequence[Transition], end: Screen, deriver: Deriver, *, recovered: bool
) -> Routine:
    """`old`, mended with what was done `since` it broke at the step `broke_at`.

    If the routine `recovered` and went on, its steps stay, and the dialogs that were in its way become pop-ups.
    Otherwise the new steps replace everything from `broke_at` on.
    """
    own = next((number for number, transition in enumerate(since) if transition.step is not None), len(since))
    transitions = without_detours(since[:own] if recovered else since, taught=False)
    transitions, end = without_last_scrolls(transitions, end)
    new = [make_step(transitions, number, deriver) for number in range(len(transitions))]
    if not recovered:
        mended = assemble(**dict(old) | {"steps": [*old.steps[:broke_at], *new], "end": deriver.end(end, transitions)})
        return merged(old, mended) or mended
    # What stood in the way once may not be there next time, so it becomes a pop-up and not a step.
    popups = (
        step
        for step, transition in zip(new, transitions, strict=True)
        if step.verb is Verb.TAP and is_dialog(transition.before)
    )
    return assemble(**dict(old) | {"popups": list(dict.fromkeys([*old.popups, *popups]))})


def _needed(lesson: Lesson) -> tuple[list[Transition], Screen]:
    """The transitions that a routine repeats, and the screen that they end on."""
    request, end, given = lesson.request, lesson.end, [lesson.request, *lesson.blackboard.values()]
    transitions = with_picks(list(map(_as_typed, lesson.transitions)), given, lesson.today)
    transitions = without_detours(transitions, taught=lesson.taught)
    if not lesson.taught:
        days = [each.text for each in transitions if isinstance(each.moment, Day)]
        days += [name_of(each.element) for each in transitions if each.element and day_picked(each)]
        if not all(any(names(text, day) for text in given) for day in days):
            raise UnlearnableError("It picked a day that the request does not state, which may be another next time.")
        shorter, earlier = without_last_scrolls(transitions, end)
        sought = {each.label for each in front(end) if len(each.label) > 1 and names(request, each.label)}
        if lesson.act is not Act.SHOW or sought <= {each.label for each in front(earlier)}:
            transitions, end = shorter, earlier
    transitions = [_with_whole_query(each, transitions[n + 1 :], request) for n, each in enumerate(transitions)]
    return without_picker_values(transitions, end)


def _with_whole_query(transition: Transition, later: Sequence[Transition], request: str) -> Transition:
    """`transition`, typing the whole name where only a part was typed to find the row that the request names.

    The whole name becomes a parameter. The part would find no other row.
    """
    touch = next((each for each in later if each.verb is not Verb.KEY), None)
    row = touch and touch.verb in TOUCHES and transition.verb is Verb.TYPE and anchor(touch, request)
    if not row or row.editable or is_button(row) or transition.append or not (name := mention(request, name_of(row))):
        return transition
    query = fold(transition.text)
    is_piece = bool(query) and query != fold(name) and query in fold(name)
    is_own = names(fold(request).replace(fold(name), " "), query)
    return replace(transition, text=name) if is_piece and not is_own else transition


def assemble(**parts: object) -> Routine:
    """A routine made of `parts`. Raises UnlearnableError if they are not valid."""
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
    if transition.verb is Verb.PICK:
        return Step(verb=transition.verb, text=abstract(transition.text, arguments), contract=contract)
    if element is None:
        raise UnlearnableError(f"Step {number + 1} landed on nothing that can be found again. Aim at an element.")
    among = reachable(contract, screen)
    # The control that opens a picker shows the value that is about to change. So its label is not used to find it,
    # unless the request names it by that label.
    opens_picker = any(each.verb is Verb.PICK for each in transitions[number + 1 : number + 2])
    is_value = opens_picker and not element.editable and is_unsaid_moment(element.label, request)
    named = transition.verb is not Verb.READ and not is_value
    target = single_out(element, screen, among, arguments, request, named=named)
    is_by_age = transition.verb in TOUCHES and transition.for_newest and _is_unnamed_row(element, screen, request)
    if is_by_age and (ends := edges(element, screen)):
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
        risks=transition.risks,
        contract=contract,
    )


def _as_typed(transition: Transition) -> Transition:
    """`transition`, with `append` kept only if the next screen shows the field's old text followed by the new."""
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
    # The space before appended text belongs to the step, and not to the parameter's value.
    value = transition.text.lstrip() if transition.append else transition.text
    template = slot(transition.value) if transition.value else abstract(value, deriver.arguments)
    return transition.text.removesuffix(value) + template


def _want(transitions: Sequence[Transition], target: Selector, deriver: Deriver) -> bool | None:
    """The state in which the first transition's tap left its switch, or None if the step is no switch."""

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
    """Whether `transition` confirms a dialog that a switch raised just before, such as "Turn off location?"."""
    touched, button = anchor(earlier, request), anchor(transition, request)
    flipped = earlier.verb is Verb.TAP and touched and switch_of(touched, earlier.before)
    return bool(flipped and button and not is_dialog(earlier.before) and is_confirmation(button, transition.before))


def _dismisses(transition: Transition, later: Sequence[Transition], request: str) -> bool:
    """Whether `transition` dismisses a dialog that is no part of the task, and that may not come again."""
    button = anchor(transition, request)
    if (
        not later
        or transition.verb is not Verb.TAP
        or transition.risky
        or button is None
        or not is_dialog(transition.before)
    ):
        return False
    if not is_confirmation(button, transition.before) or names(request, name_of(button)) or is_dialog(later[0].before):
        return False
    controls = [
        each for each in front(transition.before) if is_button(each) or each.editable or each.checked is not None
    ]
    return DISMISSAL.fullmatch(name_of(button)) is not None or (
        len(controls) == 1 and len(front(transition.before)) < 25
    )


def _is_unnamed_row(element: Element, screen: Screen, request: str) -> bool:
    """Whether `element` is in a row that the request does not name. Next time, its words may be on an older row."""
    row = list_row_of(element, screen)
    if row is None or is_dialog(screen) or len(screen.labels(row)) < 2:
        return False
    return not any(len(word) > 3 and names(request, word) for word in element.label.split())
