"""Turns the part of a request that is for later into a schedule or a trigger."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from sideclaw.daemon.agent.goal import Goal
from sideclaw.daemon.agent.pending import BlockedError, Consent, Need, Pending
from sideclaw.daemon.agent.terms import Origin, Terms
from sideclaw.daemon.agent.values import Provenance
from sideclaw.daemon.bank import runs
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.triggers import TriggerSpec
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.service.triggers import cron
from sideclaw.daemon.skills.intents import Intent, summary
from sideclaw.daemon.text.later import due

if TYPE_CHECKING:
    from sideclaw.daemon.service.triggers.triggers import TriggerService

TRIGGER_EXPIRES, SCHEDULE_EXPIRES = 600.0, 3600.0


def require_deferrable(bank: Bank, run: runs.RunRow, goal: Goal) -> None:
    """Refuse a goal whose later part cannot be kept."""
    intents = [each.subtask for each in goal.stages]
    if run.origin != Origin.PERSON and any(each.later for each in intents):
        raise DaemonError(Code.FORBIDDEN, "Only the person can put something off until later. Ask when it is due.")
    # In a stored request, what was seen would pass for the person's own words, and would outlast `forget`.
    given = {each.name for each in runs.values(bank, run.id) if each.provenance != Provenance.SCREEN}
    for intent in (each for each in intents if each.later):
        found_then = {output.name for each in intents if each.later == intent.later for output in each.outputs}
        if name := next((each for each in intent.inputs if each not in given | found_then), None):
            why = f"The {name.replace('_', ' ')} is found now, and is not kept for later."
            raise DaemonError(Code.BAD_REQUEST, f"{why} Put it into the request, or have it looked up at that time.")


def defer(
    triggers: "TriggerService",
    bank: Bank,
    run: runs.RunRow,
    later: str,
    intents: Sequence[Intent],
    consent: Consent | None,
) -> str:
    """Make the schedule or the trigger for `intents`, and return what to tell the person.

    Its runs get the request's own approvals, and the intents as they were read: nothing is read again.
    """
    require_deferrable(bank, run, Goal.load(bank, run.id))  # It may have been read anew since the run began.
    task = "; ".join(summary(intents))
    terms = replace(Terms.load(run.terms), origin=Origin.TRIGGER, intents=tuple(intents))
    try:
        when = due(later, datetime.fromtimestamp(time.time(), cron.local_zone()))
    except ValueError as error:
        raise DaemonError(Code.NOT_UNDERSTOOD, f'"{later}" cannot be waited for: {error}.') from None
    spec = TriggerSpec(task, run.device, terms.dump(), SCHEDULE_EXPIRES)
    if when.once:
        row = triggers.schedule(replace(spec, cron=when.cron, once=True, at=when.once.timestamp()))
        told = f"on {when.once:%a %Y-%m-%d at %H:%M}"
    elif when.cron:
        row, told = triggers.schedule(replace(spec, cron=when.cron)), later
    else:
        # Only the person knows whether a camera can see such a thing, so they are asked.
        source = triggers.only_source(f'It cannot tell when "{when.condition}", so that was not set up. ').name
        question = f'It would watch {source}, and the first time that it sees "{when.condition}", {task}.'
        if not (consent and consent.pending.question == question):
            raise BlockedError(Pending(Need.APPROVAL, question))
        spec = replace(spec, expires=TRIGGER_EXPIRES, condition=when.condition, source=source, once=True)
        row, told = triggers.when(spec), f'when {source} shows "{when.condition}"'
    kinds = {Goal().commitment(each, {}).kind for each in intents} - {None, *terms.allowed}
    asks = " It will ask you first; `--allow KIND` spares that." if kinds else ""
    return f"It will {task} {told}.{asks} To call that off: `sideclaw triggers remove {row.id}`."
