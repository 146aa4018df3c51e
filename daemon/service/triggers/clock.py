"""A thread for all that is due at a time of day: schedules, and the end of approvals."""

import logging
import time

from sideclaw.daemon.bank import runs, triggers
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.runs import Status
from sideclaw.daemon.bank.triggers import TriggerRow
from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.service.chore import Chore
from sideclaw.daemon.service.tasks import Tasks
from sideclaw.daemon.service.triggers import cron
from sideclaw.daemon.service.triggers.errands import Errands

log = logging.getLogger(__name__)

_LONGEST_WAIT = 20.0
"""A wait does not notice that the clock was set, or that the machine slept."""


class Clock:
    def __init__(self, bank: Bank, tasks: Tasks, errands: Errands) -> None:
        self._bank, self._tasks, self._errands = bank, tasks, errands
        self.chore = Chore("clock", self._tick)

    def _tick(self) -> float:
        for run in runs.with_status(self._bank, Status.BLOCKED):
            self._tasks.expire(run)
        waits = [_LONGEST_WAIT]
        for row in triggers.listed(self._bank):
            try:
                waits += [self._keep_to(row, row.order.cron)] if row.order.cron else []
            except DaemonError as error:
                log.warning("schedule %d: %s", row.id, error)
        return min(waits)

    def _keep_to(self, row: TriggerRow, line: str) -> float:
        """Start a run if one is due, and return the seconds until the next look.

        Of the times that were missed only the last is made up. If that too is stale, its run expires at once, which
        tells the person. A clock that is set back repeats nothing.
        """
        now, zone = time.time(), cron.local_zone()
        if (due := cron.upcoming(line, row.reached, zone)) > now:
            return due - now
        due = cron.latest(line, max(row.reached, now - row.order.expires), now, zone) or due
        with self._bank.write():
            if triggers.advance(self._bank, row.id, now):
                triggers.count_firing(self._bank, row.id, now, None)
                self._errands.add(row, due)
        self._errands.chore.wake()
        return 0
