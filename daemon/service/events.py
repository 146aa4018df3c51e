"""Stores each event, then wakes the clients who are waiting for one."""

import logging
from collections.abc import Callable, Collection
from datetime import datetime

from sideclaw.daemon.bank import events, runs
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.runs import ACTIVE, Outcome, Status
from sideclaw.ipc import Event

log = logging.getLogger(__name__)


def local_time(unix: float) -> datetime:
    return datetime.fromtimestamp(unix).astimezone()


def to_wire(row: events.EventRow) -> Event:
    time = local_time(row.at)
    return Event(seq=row.seq, time=time, type=row.type, message=row.message, run=row.run_id, source=row.source)


class EventLog:
    def __init__(self, bank: Bank, publish: Callable[[Event], None]) -> None:
        self._bank, self._publish = bank, publish

    def emit(self, type: str, message: str, *, run: int | None = None, source: str | None = None) -> None:
        self._publish(to_wire(events.add(self._bank, type, message, run, source)))

    def advance(self, run: int, outcome: Outcome, only_from: Collection[Status] = ACTIVE) -> bool:
        """Change a run's status together with the event that says so, unless it has moved on in the meantime."""
        with self._bank.write():
            if not runs.advance(self._bank, run, outcome, only_from):
                return False
            row = events.add(self._bank, outcome.status, outcome.reason, run)
        log.info("run %d: %s%s", run, outcome.status, f" ({outcome.error})" if outcome.error else "")
        self._publish(to_wire(row))
        return True
