"""Steps that need no weighing up, because the request or the screen spells them out."""

from sideclaw.daemon.agent.local import apps, wheels
from sideclaw.daemon.agent.local.clause import Intent, Part
from sideclaw.daemon.agent.local.control import Role
from sideclaw.daemon.agent.local.evidence import Progress
from sideclaw.daemon.agent.local.words import squeezed, words
from sideclaw.daemon.agent.moves import Done, GiveUp, Move, Perform, Scroll, Situation, TouchElement, Wait
from sideclaw.edge.devices.actions import CloseApp, OpenApp, OpenLink

MAX_WAITS = 5
Step = tuple[Move, str]


def plain_step(progress: Progress, situation: Situation) -> Step | None:
    rules = (_deferred, _done, _app_or_link, _no_default, _wait, _wheel, _keypad, _bare)
    return next((step for rule in rules if (step := rule(progress, situation))), None)


def _deferred(progress: Progress, situation: Situation) -> Step | None:
    if not progress.stretch.clause.is_deferred:
        return None
    return GiveUp("A run acts at once, and cannot wait for a time or a condition. Ask when it is due."), "it is not due"


def _done(progress: Progress, situation: Situation) -> Step | None:
    return None if progress.shortfall else (Done(), "the screen shows it done")


def _app_or_link(progress: Progress, situation: Situation) -> Step | None:
    clause, step = progress.stretch.clause, None
    app = apps.only_names(clause, situation.apps, progress.stretch.page)
    if clause.link:
        step = Perform(OpenLink(clause.link)), "open the request's link"
    elif app and clause.closes:
        step = Perform(CloseApp(app.id)), f"close {app.name}"
    elif app and clause.intent is Intent.VIEW:
        step = Perform(OpenApp(app.handle)), f"open {app.name}"
    if not step or not progress.missing:
        return None
    if any(deed.move == step[0] for deed in progress.stretch.deeds):
        return GiveUp(progress.missing), f"it did not work to {step[1]}"
    return step


def _no_default(progress: Progress, situation: Situation) -> Step | None:
    """Where the default app is out of bounds, or there is none, another is not put in its place."""
    clause, held = progress.stretch.clause, {role for app in situation.apps for role in app.roles}
    role = apps.role_asked(clause)
    # A device that tells no defaults shows no roles at all, and a subtask is offered only its own app.
    if not role or role in held or not held or len({app.id for app in situation.apps}) < 2:
        return None
    if progress.earlier or progress.deeds or apps.named_as_place(clause, situation.apps):
        return None
    return GiveUp(f"There is no default {role} app that may be used. Say which app to use."), "it has no app for that"


def _wait(progress: Progress, situation: Situation) -> Step | None:
    waited = sum(isinstance(deed.move, Wait) for deed in progress.deeds[-MAX_WAITS:])
    return (Wait(), "the screen is loading") if progress.stretch.page.loading and waited < MAX_WAITS else None


def _wheel(progress: Progress, situation: Situation) -> Step | None:
    stretch = progress.stretch
    targets = [slot for slot in stretch.pending if slot.part is Part.TARGET]
    if not (stretch.page.wheels and targets):
        return None
    if any(deed.before.wheels and deed.before.state == stretch.page.state for deed in progress.deeds):
        return GiveUp(
            f"The wheel picker does not turn to {targets[-1].text}. Set it by hand.", by_hand=True
        ), "the wheel is stuck"
    return wheels.turn(stretch.page, stretch.clause, targets[-1]), f"turn the wheel towards {targets[-1].text}"


def _keypad(progress: Progress, situation: Situation) -> Step | None:
    stretch = progress.stretch
    keys = {word: each for each in stretch.page.having(Role.PLAIN) for word in words(f"{each.label} {each.detail}")[:2]}
    numbers = [squeezed(slot.text) for slot in stretch.pending if squeezed(slot.text).isdecimal()]
    if not numbers or not all(digit in keys for digit in "0123456789"):
        return None
    digits = {keys[digit].key: digit for digit in "0123456789"}
    keyed = "".join(digits.get(each.key, "") for each in stretch.touched)
    if keyed == numbers[0] or not numbers[0].startswith(keyed):
        return None
    digit = numbers[0][len(keyed)]
    return TouchElement(keys[digit].element), f"key in {digit} of {numbers[0]}"


def _bare(progress: Progress, situation: Situation) -> Step | None:
    clause, page = progress.stretch.clause, progress.stretch.page
    if progress.missing and clause.key:
        return Perform(clause.key), f"press {clause.key.key}"
    if progress.missing and clause.scrolls and page.elements:
        return Scroll(page.scroller or page.elements[0], clause.scrolls), f"scroll {clause.scrolls}"
    return None
