"""Turns the part of a request that is for later into a schedule or a trigger."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from sideclaw.daemon.agent.pending import BlockedError, Consent, Need, Pending
from sideclaw.daemon.agent.terms import Origin, Terms
from sideclaw.daemon.bank.runs import RunRow
from sideclaw.daemon.bank.triggers import Order
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.service.triggers import cron
from sideclaw.daemon.skills.intents import Intent, summary
from sideclaw.daemon.text.later import due

if TYPE_CHECKING:
    from sideclaw.daemon.service.triggers.triggers import Triggers

TRIGGER_EXPIRES, SCHEDULE_EXPIRES = 600.0, 3600.0


def defer(triggers: "Triggers", run: RunRow, later: str, intents: Sequence[Intent], consent: Consent | None) -> str:
    """Its runs get the request's own approvals, and the intents as they were read: nothing is read again."""
    if run.origin != Origin.PERSON:
        raise DaemonError(Code.FORBIDDEN, "Only the person can put something off until later. Ask when it is due.")
    task = "; ".join(summary(intents))
    terms = replace(Terms.load(run.terms), origin=Origin.TRIGGER, intents=tuple(intents)).dump()
    when = due(later, datetime.now(cron.local_zone()))
    if not when.condition:
        row = triggers.schedule(Order(task, run.device, terms, SCHEDULE_EXPIRES, cron=when.cron, once=bool(when.once)))
        told = f"on {when.once:%a %Y-%m-%d at %H:%M}" if when.once else later
    else:
        # Whether a camera can tell such a thing, only the person knows.
        source = triggers.only_source(f'It cannot tell when "{when.condition}", so nothing was set up. ').name
        question = f'It would watch {source}, and the first time that it sees "{when.condition}", {task}.'
        if not (consent and consent.pending.question == question):
            raise BlockedError(Pending(Need.APPROVAL, question))
        order = Order(task, run.device, terms, TRIGGER_EXPIRES, condition=when.condition, source=source, once=True)
        row, told = triggers.when(order), f'when {source} shows "{when.condition}"'
    return f"It will {task} {told}. To call that off: `sideclaw triggers remove {row.id}`."
