"""Judges each trigger's keyframes or utterances in order, ahead of indexing, and fires it.

Conditions that need no language or vision model have a thread of their own, so their notices never wait for one.
"""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sideclaw.daemon.bank import answer_evidence, notices, sightings, sources, transcripts, triggers
from sideclaw.daemon.bank.sightings import Scope, Sighting
from sideclaw.daemon.bank.sources import SourceRow, WatchState
from sideclaw.daemon.bank.transcripts import Said
from sideclaw.daemon.bank.triggers import TriggerRow
from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.recall import scenes, speech
from sideclaw.daemon.recall.condition import Claim, KnownState, PresenceClaim, SpeechClaim, TextClaim, TriggerCondition
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.judging import Judge
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.reading import read_condition
from sideclaw.daemon.recall.showing import showing
from sideclaw.daemon.recall.subjects import MOVING, Group, Subject
from sideclaw.daemon.service.chore import Chore
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.notices.notifier import FIRED, TRIGGER_FAILED
from sideclaw.daemon.service.timekeeper import Timekeeper
from sideclaw.daemon.service.triggers.latch import Latch
from sideclaw.daemon.service.triggers.unattended import UnattendedRuns
from sideclaw.daemon.service.watching.targets import SourceKind
from sideclaw.daemon.skills.contracts import CheckResult
from sideclaw.daemon.text.words import stems
from sideclaw.models.chat import Caller, Priority
from sideclaw.models.errors import Code, ModelError

log = logging.getLogger(__name__)

RETRY_SECONDS = 30.0
_WARM_SECONDS, _DAY = 30.0, 86_400
_BEHIND = 8
"""One waiting keyframe in this many is skipped at each round, so a slow machine sees less but does not fall far behind.
"""
_MOST_WAITING = 4000
_AFTERMATH = 3.0
"""Seconds for which a screen still changes because of a run that has ended."""


class ConditionMonitor:
    def __init__(
        self,
        index: Index,
        events: EventLog,
        timekeeper: Timekeeper,
        unattended: UnattendedRuns,
        has_secrets: Callable[[], bool],
    ) -> None:
        self._index, self._bank, self._events, self._unattended = index, index.bank, events, unattended
        self._has_secrets, self._timekeeper = has_secrets, timekeeper
        self.problems: dict[int, str] = {}
        """For each trigger that cannot judge its keyframes, the reason."""
        self._retry_at: dict[int, float] = {}
        self.chores = (
            Chore("triggers", partial(self._take_round, prompt=True)),
            Chore("triggers with a model", partial(self._take_round, prompt=False)),
        )
        self.caller = Caller(Priority.QUESTION, self.chores[0].stopping, lambda line: events.emit("progress", line))

    def wake(self) -> None:
        for chore in self.chores:
            chore.wake()

    def read_again(self, trigger: int) -> None:
        triggers.keep_reading(self._bank, trigger, None)
        self._retry_at.pop(trigger, None)
        self.wake()

    def _take_round(self, *, prompt: bool) -> float | None:
        """Judge one keyframe for each trigger, so that the triggers on one source share the model's reading of it.

        With `prompt` it takes the triggers that need no language or vision model, and otherwise the rest.
        """
        waits, needs_detector = [], False
        for row in triggers.listed(self._bank):
            if row.held or not (source := row.spec.source and sources.find(self._bank, row.spec.source)):
                continue
            if prompt != (row.reading is not None and _needs_no_model(TriggerCondition.load(row.reading))):
                continue
            if (rest := self._retry_at.get(row.id, 0) - time.monotonic()) > 0:
                waits.append(rest)
            elif row.reading is None:
                self._try(row, source, partial(self._read, row))
                waits.append(0)
            elif TriggerCondition.load(row.reading).spoken:
                for said in transcripts.after(self._bank, Scope(source.id), int(row.reached), 1):
                    self._try(row, source, partial(self._hear, row, source, said))
                    waits.append(0)
            elif behind := sightings.earliest(self._bank, Scope(source.id, after_id=row.reached), _MOST_WAITING):
                skipped = len(behind) // _BEHIND if source.live and row.holds is not None else 0
                self._try(row, source, partial(self._take, row, source, behind[skipped]))
                waits.append(0)
            elif (
                source.live
                and source.state is WatchState.ACTIVE
                and source.kind not in (SourceKind.SCREEN, SourceKind.DISPLAY)
            ):
                needs_detector |= any(
                    isinstance(each, PresenceClaim) for each in TriggerCondition.load(row.reading).claims
                )
        if needs_detector and 0 not in waits:
            # Keep the detector loaded, since starting it would take as long as all the rest of a notice.
            with suppress(ModelError):
                self._index.detector.labels(self.caller)
            waits.append(_WARM_SECONDS)
        return min(waits, default=None)

    def _read(self, row: TriggerRow) -> None:
        """Read a condition that has only its words: one from an earlier release, or one that is to be read again."""
        text, source = row.spec.condition or "", row.spec.source or ""
        condition = read_condition(self._index, text, source, self.caller, lambda usage: None)
        with self._bank.write():
            triggers.keep_reading(self._bank, row.id, condition.dump())
            if condition.spoken:
                triggers.advance(self._bank, row.id, transcripts.newest(self._bank))
        self.wake()

    def _try(self, row: TriggerRow, source: SourceRow, work: Callable[[], None]) -> None:
        try:
            work()
        except (DaemonError, ModelError) as error:
            if error.code is Code.CANCELLED:
                return
            if row.id not in self.problems:
                message = f'Trigger {row.id} cannot tell whether "{row.spec.condition}", and keeps trying. {error}'
                with self._bank.write():
                    seq = self._events.record(TRIGGER_FAILED, message, source=source.name)
                    notices.attach(self._bank, seq, row.id, None)
            # A model may recover soon, but a condition that is not understood stays so.
            rest = RETRY_SECONDS if isinstance(error, ModelError) else _DAY
            self.problems[row.id], self._retry_at[row.id] = str(error), time.monotonic() + rest
        else:
            self.problems.pop(row.id, None)

    def _take(self, row: TriggerRow, source: SourceRow, keyframe: Sighting) -> None:
        fires, holds, seen, age = self._latched(row, source, keyframe, self._verdict(row, keyframe))
        fires = fires and not self._is_own_doing(row, source, keyframe)
        if fires and row.spec.notify:
            self._screen_for_secrets(keyframe)
        # One transaction: after a crash the keyframe has either fired, or is judged again.
        with self._bank.write(durable=fires):
            if self._is_current(row) and triggers.advance(self._bank, row.id, keyframe.id, holds) and fires:
                self._fire(row, keyframe, keyframe, seen, age)
        if fires:
            self._unattended.chore.wake()

    def _hear(self, row: TriggerRow, source: SourceRow, said: Said) -> None:
        """Each utterance is an event of its own. Any other claim is judged on the keyframe that was showing."""
        condition = TriggerCondition.load(row.reading or "")
        keyframe = next(iter(sightings.latest(self._bank, Scope(source.id, until_t=said.end_t), 1)), None)
        holds = all(speech.is_said(self._index, each, said, self.caller) for each in condition.spoken)
        if holds and len(condition.spoken) < len(condition.claims):
            holds = keyframe is not None and self._verdict(row, keyframe) is CheckResult.HOLDS
        fires, _, seen, age = self._latched(
            replace(row, holds=False), source, said, CheckResult.HOLDS if holds else CheckResult.BROKEN
        )
        if fires and row.spec.notify and keyframe:
            self._screen_for_secrets(keyframe)
        with self._bank.write(durable=fires):
            if triggers.advance(self._bank, row.id, said.id) and fires:
                seq, run = self._fire(row, said, keyframe, seen, age)
                answer_evidence.tells_of(self._bank, seq, said.id)
                if run:
                    answer_evidence.cite_utterances(self._bank, run, [said.id])
        if fires:
            self._unattended.chore.wake()

    def _latched(
        self, row: TriggerRow, source: SourceRow, moment: Sighting | Said, verdict: CheckResult
    ) -> tuple[bool, bool | None, float, float]:
        """Whether it fires, whether it holds now, the moment's steady time, and how long ago that was."""
        age = 0 if moment.wall is None else self._timekeeper.since(moment.wall)
        seen = self._timekeeper.now().steady - (age or 0)
        # A live source's `t` takes in the clock's jumps whenever watching begins again.
        last, t = (row.last_steady, seen) if source.live else (row.last_t, moment.t)
        latch = Latch(row.spec.cooldown, row.holds, last)
        fires = latch.fires(verdict, max(t, last or t) if source.live else t)
        return fires, latch.holds, seen, math.inf if age is None else age

    def _verdict(self, row: TriggerRow, keyframe: Sighting) -> CheckResult:
        caller = showing(self._bank, self.caller, [keyframe])
        place = ZoneFilter.anywhere(self._bank, keyframe.source).inside(keyframe.source, row.spec.region)
        try:
            judge = Judge(self._index, scenes.stored(self._index, keyframe, caller), place, caller)
            return judge.judge(TriggerCondition.load(row.reading or "")).verdict
        except (OSError, ModelError) as error:
            if isinstance(error, ModelError) and error.code not in (Code.BAD_INPUT, Code.BAD_REPLY):
                raise
            log.warning("trigger %d: keyframe %d cannot be judged: %s", row.id, keyframe.id, error)
        return CheckResult.UNKNOWN

    def _is_current(self, row: TriggerRow) -> bool:
        """Whether the trigger's reading is still the same.

        If it was read again meanwhile, it may now be the other thread's.
        """
        return any((each.id, each.reading) == (row.id, row.reading) for each in triggers.listed(self._bank))

    def _is_own_doing(self, row: TriggerRow, source: SourceRow, keyframe: Sighting) -> bool:
        """Whether the trigger's own run caused this keyframe.

        A trigger on the screen that it operates would otherwise fire for ever.
        """
        same = source.kind == SourceKind.SCREEN and source.location.casefold() == (row.spec.device or "").casefold()
        if not (same and keyframe.wall and (span := triggers.last_run_span(self._bank, row.id))):
            return False
        return span[0] <= keyframe.wall <= (span[1] or keyframe.wall) + _AFTERMATH

    def _screen_for_secrets(self, keyframe: Sighting) -> None:
        """Read a picture's text now, which deletes it if it shows a secret.

        The indexer would come too late for one that is about to be sent.
        """
        reading = self._index.reading(keyframe.picture_id)
        if self._has_secrets() and reading and self._index.has(reading):
            self._index.read(reading, self.caller)

    def _fire(
        self, row: TriggerRow, moment: Sighting | Said, shown: Sighting | None, seen: float, age: float
    ) -> tuple[int, int | None]:
        """Fire a trigger, and return its event and its run, if it has a task.

        What was heard is no part of that task.
        """
        spec, keyframe = row.spec, shown.id if shown else None
        triggers.count_firing(self._bank, row.id, moment.wall or time.time(), moment.t, seen)
        run = self._unattended.add(row, age, keyframe) if spec.task else None
        sensed = "heard" if isinstance(moment, Said) else "saw"
        message = f'Trigger {row.id} {sensed} "{spec.condition}" on {moment.source} at {moment.when}.'
        seq = self._events.record(FIRED, message, run=run, source=moment.source)
        notices.attach(self._bank, seq, row.id, keyframe if spec.notify else None)
        return seq, run


def _needs_no_model(condition: TriggerCondition) -> bool:
    """Whether the detector, OCR, the person's examples or an utterance's words can settle every claim."""

    def is_plain(claim: Claim) -> bool:
        if isinstance(claim, PresenceClaim):
            known = all(not each.name and _is_detected(each) for each in claim.subjects)
            return known and claim.most != 0 and not (claim.doing or claim.without)
        return isinstance(claim, TextClaim | KnownState) or (isinstance(claim, SpeechClaim) and not claim.topic)

    return all(map(is_plain, condition.claims))


def _is_detected(subject: Subject) -> bool:
    return subject.group is not Group.THING and (not subject.words or stems(subject.words) in map(stems, MOVING))
