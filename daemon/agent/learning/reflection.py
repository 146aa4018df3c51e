"""What a run that has ended teaches, with no model: the app map, counters, and a routine mined or repaired."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.local.clause import Intent
from sideclaw.daemon.agent.local.request import read_request
from sideclaw.daemon.agent.moves import Done, Past
from sideclaw.daemon.agent.routines.course import Course, Fit, Leg, Repertoire
from sideclaw.daemon.agent.learning.mining import lesson_of, repeatable
from sideclaw.daemon.agent.learning.short_names import retold, shortened
from sideclaw.daemon.agent.learning.steps import transitions_of
from sideclaw.daemon.skills.deriving import Deriver
from sideclaw.daemon.text.kinds import Kind, kind_of
from sideclaw.daemon.skills.learning import UnlearnableError, assemble, learn
from sideclaw.daemon.skills.library import Skill, Source, State
from sideclaw.daemon.skills.merging import loosened
from sideclaw.daemon.skills.parameters import reworded
from sideclaw.daemon.skills.repairing import repaired
from sideclaw.daemon.skills.replay import Replay
from sideclaw.daemon.skills.routine import Routine, Verb
from sideclaw.daemon.skills.templates import fill, names, slots
from sideclaw.edge.devices.screen import Screen
from sideclaw.edge.errors import DeviceError


class Reflection:
    def __init__(self, repertoire: Repertoire, gateway: Gateway, end: Screen, report: Callable[[str], None]) -> None:
        self._library, self._atlas, self._gateway = repertoire.library, repertoire.atlas, gateway
        history, self._report = gateway.journal.history(end), report
        self._transitions = transitions_of(history, end, gateway.judge)
        self._end, self._history = shortened(end, gateway.names), [retold(each, gateway.names) for each in history]
        self._made: list[int] = []

    def learn_from(self, course: Course, replay: Replay | None, *, done: bool) -> None:
        """`replay` is the last leg's."""
        self._atlas.chart(self._transitions)
        for leg in course.legs:
            self._count(leg, done)
        whole = [leg for leg in course.legs if leg.fit is not Fit.FRAGMENT]
        if done and not course.helped:
            # The task is done, and stays so whether or not a routine comes of it.
            with suppress(UnlearnableError, DeviceError):
                if len(whole) == 1 and not whole[0].rest:
                    self._improve(whole[0], replay)
                elif not any(map(self._skipped, whole)):
                    self._mine()
        if trusted := [*(leg.skill for leg in whole if leg.arrived), *self._made]:
            course.trusted += trusted
            self._gateway.journal.keep(course.dump())

    def _count(self, leg: Leg, done: bool) -> None:
        if leg.broke and (skill := self._unchanged(leg)):
            self._library.failed(skill.id, leg.broke, at_fault=not done and not _picks_new_value(leg, skill.routine))
        elif leg.arrived:
            self._library.succeeded(leg.skill)

    def _improve(self, leg: Leg, replay: Replay | None) -> None:
        if (skill := self._unchanged(leg)) is None:
            return
        # The routine is sound, and this run gets one of its own: it was no paraphrase, or its value lies elsewhere.
        is_other = leg.broke_at == 0 if leg.fit is Fit.PARAPHRASE else _picks_new_value(leg, skill.routine)
        if leg.broke and is_other:
            self._mine()
            return
        if leg.fit is Fit.PARAPHRASE:
            self._add_wording(leg, skill)
            return
        values = {each.name: each.text for each in self._gateway.journal.values}
        arguments = {e.name: values[e.value] for e in skill.routine.parameters if e.value in values} | leg.arguments
        if not leg.broke:
            if replay and (looser := loosened(skill.routine, replay.seen, arguments)) != skill.routine:
                self._library.rewrite(skill.id, looser)
            return
        since = repeatable(self._history[leg.broke_after :], self._end, self._gateway)
        stale = set(values.values()) - set(arguments.values())
        if any(transition.verb in (Verb.TYPE, Verb.READ) and transition.text in stale for transition in since):
            raise UnlearnableError("The new end needs a value that the routine has no parameter for.")
        deriver = Deriver(self._gateway.task, arguments)
        mended = repaired(skill.routine, leg.broke_at, since, self._end, deriver, recovered=leg.arrived)
        if mended != skill.routine and (leg.arrived or self._does_it_all(mended)):
            self._library.rewrite(skill.id, mended, f"repaired: {leg.broke}")
            self._made.append(skill.id)
            self._report(f"Repaired routine {skill.id}.")

    def _add_wording(self, leg: Leg, skill: Skill) -> None:
        """Only if the routine did all of it."""
        if not leg.broke and all(past.mark or isinstance(past.move, Done) for past in self._history):
            requests = [*skill.routine.requests, reworded(self._gateway.task, leg.arguments)]
            self._library.rewrite(skill.id, assemble(**dict(skill.routine) | {"requests": requests}))

    def _mine(self) -> None:
        gateway = self._gateway
        transitions = repeatable(self._history, self._end, gateway)
        routine = learn(lesson_of(gateway.task, transitions, self._end, gateway.journal.values, gateway.device, taught=False))
        if self._does_it_all(routine) and self._finds_its_subject(routine):
            skill = self._library.absorb(routine, Source.LEARNED)
            if skill.state == State.ACTIVE:
                self._made.append(skill.id)
                self._report(f"Kept as routine {skill.id}: next time this needs no model.")
            else:
                self._report(f"No routine is kept, since routine {skill.id} is {skill.state}.")

    def _does_it_all(self, routine: Routine) -> bool:
        """A run that found a setting as wanted only went to look. As a routine it would not set it."""
        settings = sum(each.intent in (Intent.SWITCH, Intent.SET) for each in read_request(self._gateway.task))
        changes = [
            step
            for step in routine.steps
            if step.want is not None or step.verb is not Verb.TAP or (step.target and _is_choice(step.target.kind))
            or (step.contract and step.contract.only)
        ]  # fmt: skip
        return len([step for step in changes if step.verb not in (Verb.KEY, Verb.OPEN, Verb.LINK)]) >= settings

    def _finds_its_subject(self, routine: Routine) -> bool:
        """A run that began on its subject's page never looked for it. Its routine would act on any that is open."""
        checked = (fact.element for step in routine.steps if step.contract for fact in step.contract.required)
        selectors = [*(step.target for step in routine.steps if step.target), *checked]
        only = (line for step in routine.steps if step.contract for line in step.contract.only or ())
        texts = [*(f"{each.label} {each.near}" for each in selectors), *(step.text for step in routine.steps), *only]
        shown = fill("\n".join(texts), routine.examples)
        aimed = (each.subjects for each in self._gateway.commitments if each.kind and each.subjects)
        # A number may have been keyed in, a digit at a time.
        is_given = any(each.value for each in routine.parameters)
        return is_given or all(
            any(names(shown, name) or kind_of(name) is not Kind.TEXT for name in each) for each in aimed
        )

    def _skipped(self, leg: Leg) -> bool:
        """A step that was not needed this time would be missing from a routine made of this run."""
        skill = self._unchanged(leg)
        return skill is None or len(_steps_taken(self._history, leg)) < len(skill.routine.steps)

    def _unchanged(self, leg: Leg) -> Skill | None:
        skill = self._library.find(leg.skill)
        return skill if skill and skill.version == leg.version else None


def _is_choice(kind: str) -> bool:
    return kind in ("RadioButton", "CheckedTextView")


def _steps_taken(history: Sequence[Past], leg: Leg) -> set[int]:
    marks = (past.mark for past in history if past.mark and past.mark.skill == leg.skill)
    return {mark.step for mark in marks if mark.step is not None}


def _picks_new_value(leg: Leg, routine: Routine) -> bool:
    target = routine.steps[leg.broke_at].target if leg.broke_at < len(routine.steps) else None
    return bool(leg.changes and target and slots(target.label + target.near))
