"""Steps that need no ranking, because a part of the intent is on the page."""

from collections.abc import Iterator
from dataclasses import dataclass

from sideclaw.daemon.agent.deciders.local import forms
from sideclaw.daemon.agent.moves import GiveUp, Move, Scroll, TouchElement, Wait
from sideclaw.daemon.agent.page import Control, Role
from sideclaw.daemon.agent.page.wheels import plain_row, rows_for, wheels_of, wheels_show
from sideclaw.daemon.agent.referee.choices import Choices
from sideclaw.daemon.agent.referee.evidence import error
from sideclaw.daemon.agent.referee.matching import CLOSE, RELATED, share, squeezed
from sideclaw.daemon.agent.referee.progress import GESTURES, WRITING, Progress, keypad
from sideclaw.daemon.agent.referee.steps import ENTER, submitter
from sideclaw.daemon.skills.intents import Act
from sideclaw.daemon.skills.prompting import quoted

CERTAIN, LIKELY, DOUBTFUL = 0.97, 0.7, 0.2
"""The confidence of a step that rests on a fact, on a judgement, and on a guess."""
MAX_WAITS = 5


@dataclass(frozen=True)
class Proposal:
    move: Move
    reason: str
    confidence: float = CERTAIN
    others: tuple[Move, ...] = ()
    """What the person is offered beside it."""


def proposals(progress: Progress, choices: Choices) -> Iterator[Proposal]:
    """Most pressing first."""
    waited = sum(isinstance(step.move, Wait) for step in progress.tried[-MAX_WAITS:])
    if ask := forms.unsaid(progress):
        yield Proposal(ask, f"the request gives no {ask.name}")
    if progress.page.is_loading and waited < MAX_WAITS:
        yield Proposal(Wait(), "the screen is loading")
    if progress.act in GESTURES:
        yield from _named_control(progress)
        return
    yield from _wheel(progress, choices)
    yield from _keypad(progress, choices)
    yield from _item(progress, choices)
    yield from _form(progress, choices)
    if ask := forms.lacking(progress, choices):
        yield Proposal(ask, f"the request gives no {ask.name}")
    if (said := error(progress)) or progress.refused:
        yield Proposal(GiveUp(said or "The app did not accept the form."), "the app refused")
    yield from _confirmation(progress, choices)
    if progress.act is Act.SEARCH and progress.steps and progress.steps[-1].typed:
        yield Proposal(ENTER, "start the search")


def _tap(control: Control, confidence: float = CERTAIN) -> Proposal:
    return Proposal(TouchElement(control.element), f"tap {quoted(control.caption, 40)}", confidence)


def _named_control(progress: Progress) -> Iterator[Proposal]:
    page, name = progress.page, squeezed(progress.topic)
    named = [each.element for each in page.controls if squeezed(each.caption) == name]
    named = named or [each for each in page.elements if each.label and squeezed(each.label) == name][:6]
    moves = tuple(TouchElement(each, GESTURES[progress.act]) for each in named)
    if moves:
        yield Proposal(
            moves[0], f"it says {quoted(progress.topic, 40)}", CERTAIN if len(moves) == 1 else DOUBTFUL, moves
        )


def _wheel(progress: Progress, choices: Choices) -> Iterator[Proposal]:
    """A turn is a tap on a neighbouring row, because a fling lands nobody knows where."""
    screen = progress.page.screen
    wheels, pending = wheels_of(screen), [*choices.pending_options, *choices.pending_values.values()]
    if (
        not wheels
        or not pending
        or any(wheels_show(each, screen) for each in (*progress.intent.options, *progress.values.values()))
    ):
        return
    value = next((each for each in pending if rows_for(each, screen)), pending[0])
    stuck = Proposal(
        GiveUp(f"The wheel picker does not turn to {value}. Set it by hand.", by_hand=True), "the wheel is stuck"
    )
    rows, now = rows_for(value, screen), [each.shown for each in wheels]
    if (
        not rows
        or "" in now
        or any([each.shown for each in wheels_of(e.past.before)] == now for e in progress.steps if e.edits)
    ):
        yield stuck
        return
    wheel, goal = next(pair for pair in zip(wheels, rows, strict=True) if pair[0].shown != pair[1])
    reason = f"turn the wheel towards {value}"
    yield from (Proposal(TouchElement(each), reason) for each in wheel.neighbours if plain_row(each.label) == goal)
    if wheel.shown.isdecimal() and goal.isdecimal():
        rising = int(goal) > int(wheel.shown)
        ahead = [each for each in wheel.neighbours if (each.box.top > wheel.element.box.centre[1]) == rising]
        short = [each for each in ahead if each.label.isdecimal() and (int(each.label) < int(goal)) == rising]
        if short:
            yield Proposal(TouchElement(min(short, key=lambda each: abs(int(each.label) - int(goal)))), reason)
        elif not ahead:
            yield Proposal(Scroll(wheel.element, "down" if rising else "up"), reason)
    yield stuck


def _keypad(progress: Progress, choices: Choices) -> Iterator[Proposal]:
    keys, keyed = keypad(progress.page), progress.keyed
    wanted = [*choices.pending_values.values(), *choices.pending_options] if progress.at_item else [progress.item]
    for number in (squeezed(each) for each in wanted if keys and not {*"+.,"} & {*each}):
        if number.isdecimal() and number.isascii() and number.startswith(keyed) and number != keyed:
            yield Proposal(TouchElement(keys[number[len(keyed)]].element), "key in the number")


def _item(progress: Progress, choices: Choices) -> Iterator[Proposal]:
    page = progress.page
    rows = [each for each in progress.rows(page) if each.role is not Role.SWITCH]
    in_conversation = page.having(Role.SEND) and not progress.typed
    if progress.at_item or choices.switch or not rows or in_conversation:
        return
    exact, looks = squeezed(rows[0].label) == squeezed(progress.item), progress.act is Act.SHOW
    # Two mails from one sender are two things. One person who is listed twice is not.
    differ = {each.detail for each in rows} - {""} if progress.act not in (*WRITING, Act.CALL) and not looks else set()
    if len({each.label for each in rows}) > 1 or len(differ) > 1:
        moves = tuple(TouchElement(each.element) for each in rows)
        yield Proposal(moves[0], "several rows have that name", 0, moves)
    if not exact and progress.act is Act.DELETE and page.scroller and progress.unexplored == "down":
        yield Proposal(Scroll(page.scroller), "a row further on may have just that name", LIKELY)
    yield _tap(rows[0], CERTAIN if exact or rows[0].listed else LIKELY)
    if rows[0].receiver.long_clickable and not looks:
        yield Proposal(TouchElement(rows[0].element, "long_press"), "a tap on the row led nowhere", LIKELY)


def _form(progress: Progress, choices: Choices) -> Iterator[Proposal]:
    """The fields, options and switch on this page that are not yet right, from the top down."""
    page, work = progress.page, dict[int, Proposal]()
    for entry in forms.entries(progress, choices):
        reason = f"fill in {quoted(entry.field.name or entry.field.detail or 'the field', 40)}"
        work[entry.field.receiver.index] = Proposal(entry.move, reason, CERTAIN if entry.fit >= CLOSE else LIKELY)
    if progress.at_item and progress.act is not Act.SHOW:
        offered = {choices.option(each, page): each for each in choices.pending_options}
        for control in (*filter(None, offered), *choices.implied(page)):
            is_plain = share(offered.get(control, control.label), control.label) == 1
            if not control.on and (progress.on_topic or (control.on is not None and is_plain)):
                work[control.receiver.index] = _tap(control, CERTAIN if is_plain and progress.on_topic else LIKELY)
    if choices.switch and (switch := choices.switch[0]).control in page.controls:
        if choices.may_be_further_on and page.scroller:
            yield Proposal(Scroll(page.scroller), "a switch further on may fit better", LIKELY)
        elif switch.wanted != choices.switch[1]:
            work[switch.control.receiver.index] = _tap(switch.control, CERTAIN if switch.closeness >= CLOSE else LIKELY)
    yield from (work[index] for index in sorted(work))


def _confirmation(progress: Progress, choices: Choices) -> Iterator[Proposal]:
    page, act = progress.page, progress.act
    pending = bool(choices.pending_values or choices.pending_options)
    opened = bool(progress.touches) and progress.touches[-1].role is not Role.MENU
    if page.is_dialog and not page.confirmer and opened and not pending:
        # A list whose wanted option is chosen already closes on a second tap.
        options = (*(choices.option(each, page) for each in progress.intent.options), *choices.implied(page))
        yield from (_tap(each) for each in options if each and each.on and each.role is Role.OPTION)
    if not (button := submitter(page)) or act in (Act.DRAFT, Act.TYPE, Act.SEARCH) and not page.is_dialog:
        return
    edited = any(step.edits and step.before.place == page.place for step in progress.steps)
    if page.is_dialog:
        inputs = page.having(Role.FIELD, Role.OPTION, Role.SWITCH) or wheels_of(page.screen)
        if len(page.controls) == 1 and button.role is Role.CONFIRM:
            yield _tap(button, CERTAIN if opened else LIKELY)
        elif not opened or act in (Act.SHOW, Act.SEARCH, Act.TYPE, Act.DRAFT) or not progress.reached:
            return
        elif act is Act.DELETE:
            yield from [_tap(button)] if progress.did(Role.DELETE, Role.CLEAR) else []
        elif button.role in (Role.DELETE, Role.CLEAR, Role.DRASTIC) and not progress.did(button.role):
            return
        elif edited or (not inputs and (progress.on_topic or progress.item or any(e.edits for e in progress.steps))):
            yield _tap(button, LIKELY if pending else CERTAIN)
        elif not pending and (progress.on_topic or choices.switch):
            needs_choice = act in (Act.SWITCH, Act.CHOOSE) and not (
                progress.intent.options or choices.switch or choices.implied(page)
            )
            yield _tap(button, DOUBTFUL if needs_choice else CERTAIN if progress.intent.options else LIKELY)
    elif (
        button.role is Role.SEND
        and act is not Act.SEND
        and progress.topic_roles.get(Role.SEND, 0) < RELATED
        and act is not Act.CREATE
    ):
        return
    elif (
        not pending
        and progress.at_item
        and (progress.unsaved or (act is Act.CREATE and progress.did(Role.CREATE) and not progress.did(Role.CONFIRM)))
    ):
        yield _tap(button, CERTAIN if button is page.confirmer and progress.unsaved else LIKELY)
