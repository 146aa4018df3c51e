"""What the person could still pick where the decider would give up: the words of a request are not all understood."""

from sideclaw.daemon.agent.local.clause import Intent
from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.outlook import Outlook
from sideclaw.daemon.agent.local.stretch import MOST
from sideclaw.daemon.agent.local.words import KINDS, VAGUE, found, share, terms
from sideclaw.daemon.agent.moves import Done, Move, TouchElement

_FEW = 5


def worth_asking(outlook: Outlook, task: str) -> list[Move]:
    """Empty where nothing here bears on the request, so that the run fails rather than ask in vain."""
    touched = [deed.touched.key for deed in outlook.progress.deeds if deed.touched]
    fresh = [each for each in outlook.controls if each.key not in touched]
    named = [each for each in fresh if _named(each, task)]
    # A touch was asked for, and there is little to touch: the request only calls it something else.
    if outlook.clause.intent is Intent.TOUCH and outlook.progress.missing and len(outlook.page.controls) <= _FEW:
        named += sorted((each for each in fresh if each not in named), key=lambda each: not each.caption)
    return [*([Done()] if _may_be_done(outlook, task) else []), *(TouchElement(each.element) for each in named)]


def _named(control: Control, task: str) -> bool:
    telling = found(control.terms, terms(task)) - {*KINDS, *VAGUE}
    return bool(telling) and share(control.terms, terms(task)) > MOST


def _may_be_done(outlook: Outlook, task: str) -> bool:
    """The last touch had an effect, and was the request's own or left nothing more to touch."""
    deeds = outlook.progress.deeds
    if not deeds or not deeds[-1].touched or not deeds[-1].changed or outlook.progress.error:
        return False
    # A touch that leaves a form to be saved has only begun something.
    meant = deeds[-1].commits or (_named(deeds[-1].touched, task) and not outlook.page.having(Role.CONFIRM))
    return not outlook.page.controls or (meant and not outlook.stretch.pending)
