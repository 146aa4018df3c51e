"""`when`, `schedule` and `triggers`."""

from functools import partial
from pathlib import Path

from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.terms import Origin, Terms
from sideclaw.daemon.bank import notices, runs, sources, triggers
from sideclaw.daemon.bank.runs import Outcome, RunStatus
from sideclaw.daemon.bank.triggers import TriggerRow, TriggerSpec
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.plurals import counted
from sideclaw.daemon.recall.condition import PresenceClaim, StateClaim, TriggerCondition
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.reading import read_condition
from sideclaw.daemon.service.daemon import Daemon
from sideclaw.daemon.service.events import local_time
from sideclaw.daemon.service.handlers.runs import run_to_wire
from sideclaw.daemon.service.triggers.deferring import SCHEDULE_EXPIRES, TRIGGER_EXPIRES
from sideclaw.daemon.service.watching.targets import SourceKind
from sideclaw.daemon.skills.cancellation import stopped_by_person
from sideclaw.ipc import triggers as wire
from sideclaw.ipc.runs import Run
from sideclaw.ipc.wire import Ok
from sideclaw.models.chat import Caller

_TEST = "test"


def when(daemon: Daemon, request: wire.When) -> wire.Trigger:
    spec = TriggerSpec(
        task=request.task,
        device=request.device,
        terms=_terms(request),
        expires=request.expires or TRIGGER_EXPIRES,
        condition=request.condition,
        source=request.source,
        region=request.region,
        notify=request.notify,
        cooldown=request.cooldown,
    )
    return _with_notes(daemon, daemon.triggers.when(spec))


def schedule(daemon: Daemon, request: wire.Schedule) -> wire.Trigger:
    expires = request.expires or SCHEDULE_EXPIRES
    spec = TriggerSpec(request.task, request.device, _terms(request), expires, cron=request.cron, digest=request.digest)
    return _with_notes(daemon, daemon.triggers.schedule(spec))


def list_triggers(daemon: Daemon, request: wire.ListTriggers) -> wire.Triggers:
    channels = [
        wire.Channel(
            kind=each.channel.kind,
            to=each.channel.name,
            waiting=notices.count(daemon.bank, each.channel.kind),
            problem=each.problem,
        )
        for each in daemon.notifier.couriers
    ]
    return wire.Triggers(triggers=[_to_wire(daemon, row) for row in triggers.listed(daemon.bank)], channels=channels)


def remove_trigger(daemon: Daemon, request: wire.RemoveTrigger) -> Ok:
    daemon.triggers.remove(request.trigger)
    return Ok()


def resume_triggers(daemon: Daemon, request: wire.ResumeTriggers) -> wire.Triggers:
    daemon.triggers.resume(request.trigger)
    return list_triggers(daemon, wire.ListTriggers())


def try_when(daemon: Daemon, request: wire.TryWhen) -> Run:
    from sideclaw.edge.streams.files import FileSource

    text = " ".join(daemon.vault.mask(request.condition).split())
    if not Path(request.clip).is_absolute():
        raise DaemonError(Code.BAD_REQUEST, "`clip` is not an absolute path. Give that of a video file.")
    FileSource(request.clip)  # Refuses what is no video.
    daemon.triggers.tests.check_room()
    run = runs.create(daemon.bank, _TEST, text, Origin.PERSON)
    daemon.events.emit(RunStatus.QUEUED, text, run=run)
    daemon.triggers.tests.submit(run, partial(_rehearse, daemon, run, request))
    return run_to_wire(daemon, run)


def tested(daemon: Daemon, request: wire.GetTested) -> wire.Tested:
    if runs.get(daemon.bank, request.run).kind != _TEST:
        raise DaemonError(Code.BAD_REQUEST, f"Run {request.run} is no test. Start one with `sideclaw when --test`.")
    stored = runs.progress(daemon.bank, request.run)
    return wire.Tested.model_validate_json(stored) if stored else wire.Tested(run=request.run, keyframes=0, firings=[])


def _rehearse(daemon: Daemon, run: int, request: wire.TryWhen, caller: Caller) -> Outcome:
    from sideclaw.daemon.service.triggers.rehearsal import RehearsedTrigger, rehearse
    from sideclaw.edge.streams.files import FileSource
    from sideclaw.edge.streams.keyframes import DEFAULT_PER_MINUTE, Watcher

    bank, mask, firings, count = daemon.bank, daemon.vault.mask, [], 0
    index, spend = daemon.indexer.index, partial(runs.spend, bank, run)
    name = request.source or Path(request.clip).stem
    condition = read_condition(index, mask(request.condition), name, caller, spend)
    if condition.spoken:
        fix = "Watch the file, and make the trigger with its --source: a file is judged from its start."
        raise DaemonError(Code.BAD_REQUEST, f"A test does not hear the clip. {fix}")
    caller.report(f"It looks for: {condition}.")
    candidate = RehearsedTrigger(
        condition, ZoneFilter.anywhere(bank, name).inside(name, request.region), request.cooldown
    )
    per_minute = daemon.config.watch.keyframes_per_minute or DEFAULT_PER_MINUTE
    clip = Watcher(FileSource(request.clip), per_minute=per_minute, areas=partial(daemon.watching.zoning.areas, name))
    for (judged,) in rehearse(clip, name, [candidate], index, caller.showing(sources=[Path(request.clip).stem]), spend):
        if runs.get(bank, run).outcome.status is not RunStatus.RUNNING:
            raise stopped_by_person()
        count, seen = count + 1, mask(judged.finding.seen)
        firings += [wire.Firing(t=judged.t, seen=seen)] if judged.fires else []
        runs.set_progress(bank, run, wire.Tested(run=run, keyframes=count, firings=firings).model_dump_json())
        caller.report(f"{judged.t:7.1f} s  {'FIRES' if judged.fires else judged.finding.word:6}  {seen}".rstrip())
    times = ", ".join(f"{each.t:.1f} s" for each in firings)
    return Outcome(
        RunStatus.DONE, f"In {counted(count, 'keyframe')} it would {f'fire at {times}' if firings else 'never fire'}."
    )


def _terms(request: wire.When | wire.Schedule) -> str:
    return Terms(Origin.TRIGGER, frozenset(map(Risk, request.allow)), request.skills_only).dump()


def _with_notes(daemon: Daemon, row: TriggerRow) -> wire.Trigger:
    spec, notes = row.spec, []
    source = sources.named(daemon.bank, spec.source) if spec.source else None
    claims = TriggerCondition.load(row.reading).claims if row.reading else ()
    seen = [each for each in claims if isinstance(each, PresenceClaim | StateClaim)]
    for named in dict.fromkeys(each.place for each in seen if each.place and not spec.region):
        if not ZoneFilter.anywhere(daemon.bank, spec.source).named(named, daemon.runtime.embedder).zones:
            fix = f"`sideclaw zones add {spec.source} NAME L,T,R,B` draws one."
            notes.append(f'{spec.source} has no zone for "{named}", so all of its picture counts. {fix}')
    if source and source.kind in (SourceKind.SCREEN, SourceKind.DISPLAY) and seen:
        notes.append("A small model misses most things on a screen. Quote words instead: 'it says \"Delivered\"'.")
    if source and not source.lasting:
        notes.append(
            f"{source.name} is not watched after a restart. `sideclaw pair camera` makes a camera last."
            if source.live
            else f"{source.name} is a file, and is judged once, from its start."
        )
    if spec.task and not Terms.load(spec.terms).allowed:
        notes.append("A step that sends, pays, deletes or calls will wait for you. `--allow KIND` approves one kind.")
    if daemon.notifier.silence:
        notes.append(f"You will not be told of it, except by `sideclaw events`. {daemon.notifier.silence}")
    return _to_wire(daemon, row).model_copy(update={"notes": notes})


def _to_wire(daemon: Daemon, row: TriggerRow) -> wire.Trigger:
    spec, terms, problem, due = row.spec, Terms.load(row.spec.terms), daemon.triggers.problem(row), None
    try:
        due = local_time(upcoming) if (upcoming := daemon.triggers.next_due(row)) else None
    except DaemonError as error:
        problem = str(error)
    return wire.Trigger(
        trigger=row.id,
        condition=spec.condition,
        source=spec.source,
        region=spec.region,
        cron=spec.cron,
        task=spec.task,
        device=spec.device,
        allow=sorted(terms.allowed),
        skills_only=terms.skills_only,
        notify=spec.notify,
        cooldown=spec.cooldown,
        expires=spec.expires,
        once=spec.once,
        digest=spec.digest,
        reading=row.reading and str(TriggerCondition.load(row.reading)),
        holds=row.holds,
        next=due,
        fired=row.fired,
        last_fired=local_time(row.last_fired) if row.last_fired else None,
        last_run=row.last_run,
        problem=problem,
    )


HANDLERS = (when, schedule, list_triggers, remove_trigger, resume_triggers, try_when, tested)
