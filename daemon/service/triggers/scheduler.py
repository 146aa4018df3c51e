"""A thread for all that is due at a time of day: schedules, and the end of approvals."""

import logging
from datetime import tzinfo

from sideclaw.daemon import clocks
from sideclaw.daemon.bank import notices, runs, triggers
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.runs import RunStatus
from sideclaw.daemon.bank.triggers import TriggerRow
from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.service.chore import Chore
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.notices.notifier import DIGEST
from sideclaw.daemon.service.tasks import Tasks
from sideclaw.daemon.service.timekeeper import JUMP_SECONDS, Now, Timekeeper
from sideclaw.daemon.service.triggers import cron
from sideclaw.daemon.service.triggers.unattended import UnattendedRuns
from sideclaw.daemon.text.ranges import Range

log = logging.getLogger(__name__)

_LONGEST_WAIT = 20.0
"""The longest sleep between two looks, since a sleep does not notice that the clock was set or the machine suspended.
"""
_MINUTE, _DAY = 60, 86_400


class Scheduler:
    def __init__(
        self, bank: Bank, timekeeper: Timekeeper, tasks: Tasks, unattended: UnattendedRuns, events: EventLog
    ) -> None:
        self._events = events
        self._bank, self._timekeeper, self._tasks, self._unattended = bank, timekeeper, tasks, unattended
        self.chore = Chore("clock", self.tick)

    def tick(self) -> float:
        for run in runs.with_status(self._bank, RunStatus.BLOCKED):
            self._tasks.replies.expire(run)
        # Read after the schedules, so that none was made later than this.
        rows, now, waits = triggers.listed(self._bank), self._timekeeper.now(), [_LONGEST_WAIT]
        for row in rows:
            try:
                waits += [self._keep_to(row, row.spec.cron, now)] if row.spec.cron and not row.held else []
            except DaemonError as error:
                log.warning("schedule %d: %s", row.id, error)
        return min(waits)

    def _keep_to(self, row: TriggerRow, line: str, now: Now) -> float:
        """Start a run if one is due, and return the seconds until the next look.

        Of the times that were missed only the last is made up. If that too is stale, its run expires at once, which
        tells the person. While the time of day is in doubt, a run must be due by both the old time and the new.
        """
        if row.spec.at is not None:
            return self._keep_once(row, row.spec.at, now)
        zone = cron.local_zone()
        reached = done_up_to(row, line, now, zone)
        # Keep the `reached` of an earlier boot as it is, since this boot's clock may yet be corrected.
        if row.epoch is None or (reached != row.reached and row.boot == clocks.boot()):
            triggers.reach(self._bank, row.id, reached, now.epoch, row.boot or "")
        if (due := cron.upcoming(line, reached, zone)) > now.trusted:
            return due - now.trusted
        if now.in_doubt and (also := cron.upcoming(line, now.wall - _MINUTE, zone)) > now.wall:
            return also - now.wall
        return self._fire(row, cron.last(line, now.trusted, zone) or due, now)

    def _keep_once(self, row: TriggerRow, due: float, now: Now) -> float:
        """The same for a schedule that is for one time.

        If that time was missed, it fires now and is never moved to another.
        """
        left = due - min(now.trusted, now.wall)
        return left if left > 0 else self._fire(row, due, now)

    def _fire(self, row: TriggerRow, due: float, now: Now) -> float:
        with self._bank.write(durable=True):
            if triggers.reach(self._bank, row.id, due, now.epoch, clocks.boot()):
                triggers.count_firing(self._bank, row.id, now.trusted, None, now.steady)
                if row.spec.task:
                    self._unattended.add(row, now.trusted - due)
                if row.spec.digest:
                    self._send_digest(row, now)
        self._unattended.chore.wake()
        return 0

    def _send_digest(self, row: TriggerRow, now: Now) -> None:
        """Send a digest of all that came since the last one, so that a missed time leaves nothing out."""
        since = min(row.last_fired or row.added, now.trusted)
        seq = self._events.record(DIGEST, f"What happened {Range(since, now.trusted)}:")
        notices.attach_digest(self._bank, seq, row.id, since, now.trusted)


def done_up_to(row: TriggerRow, line: str, now: Now, zone: tzinfo) -> float:
    """`row.reached`, by the clock that is trusted now.

    The last run counts for the schedule's time that is nearest to it by today's clock and zone. So a daily run is
    neither repeated when the clock goes back an hour, nor held up for months when it goes back by months.
    """
    if row.epoch is None:
        # It is not known by which clock it was reached.
        if row.reached > now.trusted + _DAY:
            return now.trusted
        return min(row.reached, max(now.trusted, cron.nearest(line, now.trusted, zone)))
    step = now.epoch - row.epoch
    was_off = step > 0 and row.boot != clocks.boot()
    then = row.reached if was_off or abs(step) <= JUMP_SECONDS else row.reached + step
    return max(then, cron.nearest(line, then, zone)) if row.boot and row.last_steady is not None else then
