"""Makes and removes triggers and schedules, and holds the threads that serve them."""

from dataclasses import replace
from functools import partial

from sideclaw.daemon import clocks
from sideclaw.daemon.agent.guard.secrets import Vault
from sideclaw.daemon.agent.terms import Terms
from sideclaw.daemon.bank import hearing, queued_runs, sightings, sources, transcripts, triggers
from sideclaw.daemon.bank.runs import Outcome, RunStatus
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.bank.sources import SourceRow, WatchState
from sideclaw.daemon.bank.triggers import TriggerRow, TriggerSpec
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.recall.condition import TriggerCondition
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.reading import read_condition
from sideclaw.daemon.service.devices import DeviceRegistry
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.runner import Runner
from sideclaw.daemon.service.tasks import Tasks
from sideclaw.daemon.service.timekeeper import Timekeeper
from sideclaw.daemon.service.triggers import cron
from sideclaw.daemon.service.triggers.deferring import defer
from sideclaw.daemon.service.triggers.monitor import ConditionMonitor
from sideclaw.daemon.service.triggers.scheduler import Scheduler, done_up_to
from sideclaw.daemon.service.triggers.unattended import UnattendedRuns
from sideclaw.daemon.service.watching.watching import Watching
from sideclaw.daemon.text.words import mentions
from sideclaw.models.chat import Priority

MOST_TRIGGERS = 100


class TriggerService:
    def __init__(
        self,
        index: Index,
        events: EventLog,
        timekeeper: Timekeeper,
        tasks: Tasks,
        devices: DeviceRegistry,
        watching: Watching,
        vault: Vault,
    ) -> None:
        self._bank, self._tasks, self._devices, self._vault = index.bank, tasks, devices, vault
        self._timekeeper, self._index = timekeeper, index
        self._unattended = UnattendedRuns(index.bank, events, tasks, devices)
        self._scheduler = Scheduler(index.bank, timekeeper, tasks, self._unattended, events)
        self._monitor = ConditionMonitor(index, events, timekeeper, self._unattended, lambda: bool(vault.names()))
        self.tests = Runner("trigger tests", events, Priority.QUESTION)
        """Runs `when --test`, apart from the questions, which a long clip would hold up."""
        self.chores = (self._unattended.chore, self._scheduler.chore, *self._monitor.chores)
        tasks.defer = partial(defer, self, index.bank)
        watching.on_kept.append(self._monitor.wake)
        for chore in self.chores:
            chore.start()

    def when(self, spec: TriggerSpec) -> TriggerRow:
        """Make a trigger. A live source is judged from its present scene, and a file from its start."""
        source = sources.named(self._bank, spec.source) if spec.source else self.only_source()
        text = " ".join(self._vault.mask(spec.condition or "").split())
        spec = self._checked(replace(spec, condition=text, source=source.name))
        return self._add(spec, read_condition(self._index, text, source.name, self._monitor.caller, lambda usage: None))

    def reconsider(self, thing: str) -> None:
        """The person has named a thing, so the conditions that mention it may mean something else now."""
        for row in triggers.listed(self._bank):
            # A spoken condition's position counts utterances, not keyframes, so it is not read again.
            if (
                mentions(row.spec.condition or "", thing)
                and row.reading
                and not TriggerCondition.load(row.reading).spoken
            ):
                self._monitor.read_again(row.id)

    def schedule(self, spec: TriggerSpec) -> TriggerRow:
        line = " ".join((spec.cron or "").split())
        cron.upcoming(line, self._timekeeper.now().wall, cron.local_zone())
        return self._add(self._checked(replace(spec, cron=line)), None)

    def resume(self, trigger: int | None) -> None:
        """Let a trigger that a restore has held, or all of them, go on from now."""
        with self._bank.write(durable=True):
            for row in triggers.listed(self._bank) if trigger is None else [triggers.get(self._bank, trigger)]:
                if row.held:
                    triggers.release(self._bank, row.id)
                    self._begin(
                        row.id, row.spec, TriggerCondition.load(row.reading) if row.reading else None, files_too=False
                    )
        self.wake()

    def remove(self, trigger: int) -> None:
        """Remove a trigger, and cancel its run if that still waits.

        This also works for a one-time trigger that has fired and is gone.
        """
        with self._bank.write(durable=True):
            if all(row.trigger != trigger for row in queued_runs.listed(self._bank)):
                triggers.get(self._bank, trigger)
            triggers.remove(self._bank, trigger)
            self._unattended.withdraw(trigger, Outcome(RunStatus.CANCELLED, "Its trigger was removed."))

    def next_due(self, row: TriggerRow) -> float | None:
        if not row.spec.cron or row.held:
            return None
        line, zone = row.spec.cron, cron.local_zone()
        return row.spec.at or cron.upcoming(line, done_up_to(row, line, self._timekeeper.last, zone), zone)

    def problem(self, row: TriggerRow) -> str | None:
        spec = row.spec
        if row.held:
            return f"It is held since a restore. If you still want it, run `sideclaw triggers resume {row.id}`."
        if spec.device and not self._devices.find(spec.device):
            return f"No device is named {spec.device!r}. Pair it again, with that --name."
        if spec.source:
            if (source := sources.find(self._bank, spec.source)) is None:
                return f"No source is named {spec.source!r}. Watch it again, with that --name."
            if source.live and source.state is not WatchState.ACTIVE:
                return f"{source.name} is {'paused' if source.state is WatchState.PAUSED else 'no longer watched'}."
            if (
                row.reading
                and TriggerCondition.load(row.reading).spoken
                and not hearing.of_source(self._bank, source.id).wanted
            ):
                return f"{source.name} is not heard. `sideclaw hear {source.name}` turns a live source's sound on."
        return self._monitor.problems.get(row.id)

    def close(self) -> None:
        self.tests.stop()
        for chore in self.chores:
            chore.stop()

    def only_source(self, preface: str = "") -> SourceRow:
        live = [row for row in sources.listed(self._bank) if row.live and not row.over]
        if len(live) == 1:
            return live[0]
        if live:
            names = ", ".join(row.name for row in live)
            raise DaemonError(Code.NO_SOURCE, f"{preface}Several sources are watched. Give --source one of: {names}.")
        raise DaemonError(
            Code.NO_SOURCE, f"{preface}No live source is watched. Start one with `sideclaw pair camera URL`."
        )

    def _checked(self, spec: TriggerSpec) -> TriggerSpec:
        if spec.task:
            self._tasks.require_secrets(spec.task)
            self._tasks.operator.require_actions(Terms.load(spec.terms).allowed)
            spec = replace(spec, task=self._vault.mask(spec.task), device=self._devices.get(spec.device).name)
        return spec

    def _add(self, spec: TriggerSpec, condition: TriggerCondition | None) -> TriggerRow:
        with self._bank.write(durable=True):
            known = triggers.listed(self._bank)
            # A setup script that runs twice must not have everything done twice.
            if same := next((row for row in known if row.spec == spec), None):
                return same
            if len(known) >= MOST_TRIGGERS:
                fix = "Remove one with `sideclaw triggers remove`."
                raise DaemonError(Code.BUSY, f"There are {MOST_TRIGGERS} triggers and schedules already. {fix}")
            added = triggers.add(self._bank, spec)
            if condition:
                triggers.keep_reading(self._bank, added, condition.dump())
            self._begin(added, spec, condition, files_too=True)
        self.wake()
        return triggers.get(self._bank, added)

    def _begin(self, trigger: int, spec: TriggerSpec, condition: TriggerCondition | None, *, files_too: bool) -> None:
        """Set where a trigger starts: from now, or with `files_too` from the start of a source that is a file."""
        if spec.cron:
            now = self._timekeeper.now()
            triggers.reach(self._bank, trigger, now.wall, now.wall - now.steady, clocks.boot())
            return
        source = sources.find(self._bank, spec.source or "")
        if condition and condition.spoken:
            is_from_start = source and not source.live and files_too
            triggers.advance(self._bank, trigger, 0 if is_from_start else transcripts.newest(self._bank))
            return
        present = sightings.latest(self._bank, Scope(source.id), 1) if source and (source.live or not files_too) else []
        unknown = present or not condition or condition.needs_a_before
        triggers.advance(self._bank, trigger, present[0].id - 1 if present else 0, None if unknown else False)

    def wake(self) -> None:
        for chore in self.chores:
            chore.wake()
