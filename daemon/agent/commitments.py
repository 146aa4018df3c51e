"""Says, for the commit check, whom and what each clause of a request is about."""

import re
from collections.abc import Sequence

from sideclaw.daemon.agent.guard.commit import Commitment
from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.local.clause import Clause, Intent, Part
from sideclaw.daemon.agent.local.request import read_request
from sideclaw.daemon.agent.values import Kind, Value, kind_of
from sideclaw.daemon.skills.parameters import QUOTES
from sideclaw.daemon.skills.templates import fold, names
from sideclaw.edge.devices.device import App

_KINDS = {Intent.SEND: Risk.SEND, Intent.CALL: Risk.CALL, Intent.DELETE: Risk.DELETE}


def commitments_of(task: str, values: Sequence[Value], apps: Sequence[App]) -> tuple[Commitment, ...]:
    return tuple(_commitment(clause, apps) for clause in read_request(task, values))


def asks_to_send(task: str) -> bool:
    return any(each.kind is Risk.SEND for each in commitments_of(task, (), ()))


def _commitment(clause: Clause, apps: Sequence[App]) -> Commitment:
    def said(*parts: Part) -> tuple[str, ...]:
        return tuple(each.text for each in clause.slots_for(*parts) if not each.implied)

    kind = _KINDS.get(clause.intent, Risk.SEND if said(Part.PARTY) else None)
    subjects = said(Part.PARTY) or (said(Part.SUBJECT) if kind else said(Part.SUBJECT, Part.TARGET))
    # A lone quotation may be the message as well as the recipient.
    if kind is Risk.SEND and len(clause.slots) == 1:
        subjects = tuple(each for each in subjects if not re.search(f"[{QUOTES}]{re.escape(each)}", clause.text))
    # "On Signal" says where, and not to whom.
    places = {fold(name) for app in apps for name in app.names}
    subjects = tuple(each for each in subjects if fold(each) not in places) or (subjects if kind else ())
    # Beside a name, a number is a sum or a time.
    subjects = tuple(each for each in subjects if kind_of(each) is not Kind.NUMBER) or (subjects if kind else ())
    # A value that was carried here may be part of a longer message.
    dictated = (each for each in said(Part.BODY, Part.TITLE) if names(clause.text, each)) if kind is Risk.SEND else ()
    return Commitment(kind, subjects, tuple(dictated))
