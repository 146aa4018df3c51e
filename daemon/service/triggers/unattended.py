"""Unattended runs: each waits in the bank until its device is free, or until it is too late."""

import time

from sideclaw.daemon import clocks
from sideclaw.daemon.agent.terms import Origin
from sideclaw.daemon.bank import answer_evidence, queued_runs, runs, triggers
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.queued_runs import WaitingRow
from sideclaw.daemon.bank.runs import Outcome, RunStatus
from sideclaw.daemon.bank.triggers import TriggerRow
from sideclaw.daemon.clocks import Deadline
from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.service.chore import Chore
from sideclaw.daemon.service.devices import DeviceRegistry, DeviceWorker
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.presence import AWAY
from sideclaw.daemon.service.tasks import Tasks
from sideclaw.edge.devices.device import DeviceState
from sideclaw.edge.errors import DeviceError

LOOK_SECONDS = 3.0
QUIET_SECONDS = 60.0
"""A device that was touched more recently than this is in use."""
_OWN_TOUCH_SLACK = 1.0
_MISSED = "The daemon was not running at its time, or was far behind."
_REBOOTED = "The machine was restarted, so it is not known how long the run has waited."
_REPLACED = Outcome(RunStatus.CANCELLED, "Its trigger fired again, and the later run took its place.")
_OVERTAKEN = Outcome(
    RunStatus.FAILED, "It expired: its device was not free before the schedule's next time.", "expired"
)


class UnattendedRuns:
    def __init__(self, bank: Bank, events: EventLog, tasks: Tasks, devices: DeviceRegistry) -> None:
        self._bank, self._events, self._tasks, self._devices = bank, events, tasks, devices
        self.chore = Chore("unattended runs", self._review)

    def add(self, trigger: TriggerRow, late: float, keyframe: int | None = None) -> int:
        """Queue a trigger's request, within the caller's transaction. Call `chore.wake` once that is committed.

        It was due `late` seconds ago. A run of the same trigger that has not begun gives way, so that a phone that
        comes back does the thing once.
        """
        spec = trigger.spec
        assert spec.task is not None
        self.withdraw(trigger.id, _OVERTAKEN if spec.cron else _REPLACED)
        run = runs.create(self._bank, "do", spec.task, Origin.TRIGGER, spec.device, spec.terms)
        self._events.emit(RunStatus.QUEUED, spec.task, run=run)
        answer_evidence.cite(self._bank, run, [keyframe] if keyframe else [])
        queued_runs.add(self._bank, WaitingRow(run, trigger.id, Deadline.after(spec.expires - late)))
        if spec.once:
            triggers.remove(self._bank, trigger.id)
        return run

    def withdraw(self, trigger: int, outcome: Outcome) -> None:
        with self._bank.write():
            for row in queued_runs.listed(self._bank):
                if row.trigger == trigger:
                    self._end(row, outcome)

    def _review(self) -> float | None:
        for row in queued_runs.listed(self._bank):
            self._start_or_expire(row)
        return LOOK_SECONDS if queued_runs.listed(self._bank) else None

    def _start_or_expire(self, row: WaitingRow) -> None:
        run = runs.get(self._bank, row.run)
        if run.outcome.status is not RunStatus.QUEUED:  # The person cancelled it.
            return queued_runs.remove(self._bank, row.run)
        try:
            worker = self._devices.get(run.device)
            self._tasks.require_secrets(run.task)
        except DaemonError as error:
            return self._end(row, Outcome(RunStatus.FAILED, str(error), error.code))
        obstacle = None if row.deadline.passed else self._obstacle(worker)
        if row.deadline.passed:
            why = _REBOOTED if row.deadline.boot != clocks.boot() else run.outcome.reason or _MISSED
            return self._end(row, Outcome(RunStatus.FAILED, f"It expired before it could begin. {why}", "expired"))
        if obstacle is None:
            queued_runs.remove(self._bank, row.run)
            self._tasks.begin(worker, row.run)
        elif (reason := f"{worker.name} {obstacle}.") != run.outcome.reason:
            self._events.advance(row.run, Outcome(RunStatus.QUEUED, reason), [RunStatus.QUEUED])
        return None

    def _obstacle(self, worker: DeviceWorker) -> str | None:
        if worker.runner.current is None:
            if (state := worker.state()) in AWAY:
                return "is away" if state is DeviceState.OFFLINE else "does not trust this computer"
            try:
                activity = worker.device.activity()
            except DeviceError:
                return "is away"
            if activity.in_call:
                return "is in a call"
            if activity.playing:
                return "is in use: an app keeps its screen on"
            # The device counts a run's touches as a person's.
            since_run = time.monotonic() - self._tasks.operator.operated.get(worker.name, float("-inf"))
            idle = activity.idle_seconds
            if idle is not None and idle < min(QUIET_SECONDS, since_run - _OWN_TOUCH_SLACK):
                return "is in use"
        # Checked last, so that the run does not then wait in the device's queue, where it could grow stale.
        return "is busy with another request" if worker.runner.current is not None or worker.teaching else None

    def _end(self, row: WaitingRow, outcome: Outcome) -> None:
        with self._bank.write():
            self._events.advance(row.run, outcome, [RunStatus.QUEUED])
            queued_runs.remove(self._bank, row.run)
