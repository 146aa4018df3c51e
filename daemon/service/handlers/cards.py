"""`feedback`, `evolve`, `changes`, and the cards' files."""

from collections.abc import Callable
from pathlib import Path

from sideclaw.daemon.agent.learning.verdict import take_verdict
from sideclaw.daemon.bank import cards, runs, verdicts
from sideclaw.daemon.bank.cards import ChangeRow
from sideclaw.daemon.bank.runs import RunStatus
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.service.daemon import Daemon
from sideclaw.daemon.service.events import local_time
from sideclaw.daemon.service.handlers.naming import correct
from sideclaw.daemon.service.handlers.runs import run_to_wire
from sideclaw.daemon.skills import card_folder
from sideclaw.daemon.skills.cards import CardOrigin
from sideclaw.daemon.skills.evolver import Mode
from sideclaw.ipc import Run
from sideclaw.ipc import cards as wire


def feedback(daemon: Daemon, request: wire.Feedback) -> wire.Judged:
    if (status := runs.get(daemon.bank, request.run).outcome.status) in (*runs.ACTIVE, RunStatus.BLOCKED):
        raise DaemonError(Code.BAD_REQUEST, f"Run {request.run} is {status}. Judge it when it has ended.")
    correction = correct(daemon, request.run, request.answer) if request.answer and not request.right else None
    judged = daemon.evolution.feedback.record(
        request.run, request.right, request.answer, request.note, None, correction
    )
    waiting = sum(map(len, verdicts.waiting(daemon.bank).values()))
    effect = take_verdict(daemon.bank, daemon.library, daemon.tasks.plans, request.run, right=request.right)
    return wire.Judged(run=request.run, right=request.right, waiting=waiting, **vars(judged), **vars(effect))


def evolve(daemon: Daemon, request: wire.Evolve) -> Run:
    return run_to_wire(daemon, daemon.evolution.start(Mode(request.mode) if request.mode else None, request.origin))


def list_changes(daemon: Daemon, request: wire.ListChanges) -> wire.Changes:
    found = cards.changes(daemon.bank, run=request.run, limit=request.limit)
    return wire.Changes(changes=[_to_wire(each, daemon.vault.mask) for each in found])


def undo(daemon: Daemon, request: wire.Undo) -> wire.Change:
    return _to_wire(daemon.evolution.cards.undo(request.change), daemon.vault.mask)


def import_cards(daemon: Daemon, request: wire.ImportCards) -> wire.CardsImported:
    found = card_folder.read(Path(request.path))
    added, updated = daemon.evolution.cards.take_in([(card, CardOrigin.WRITTEN) for card in found], update=True)
    return wire.CardsImported(added=added, updated=updated, known=len(found) - added - updated)


def export_cards(daemon: Daemon, request: wire.ExportCards) -> wire.CardsExported:
    texts = {each.name: daemon.vault.mask(each.text) for each in daemon.evolution.cards.active()}
    card_folder.write(Path(request.path), texts, overwrite=request.overwrite)
    daemon.eraser.ledger.exported(Path(request.path))
    return wire.CardsExported(path=request.path, cards=len(texts))


def _to_wire(row: ChangeRow, mask: Callable[[str], str]) -> wire.Change:
    return wire.Change(
        change=row.id,
        time=local_time(row.at),
        action=row.action,
        card=row.name,
        skill=row.card_id,
        why=row.why,
        text=mask(row.text),
        run=row.run_id,
        undone=row.undone,
    )


HANDLERS = (feedback, evolve, list_changes, undo, import_cards, export_cards)
