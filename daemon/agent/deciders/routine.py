"""The first decider: a routine whose contract holds."""

from collections.abc import Sequence
from dataclasses import replace

from sideclaw.daemon.agent.aiming import Sendable, aim
from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.guard.risk import Judge
from sideclaw.daemon.agent.guard.secrets import secret_names
from sideclaw.daemon.agent.local.evidence import shortfall
from sideclaw.daemon.agent.local.words import SIGNS, says
from sideclaw.daemon.agent.moves import (
    Ask,
    Decision,
    Done,
    GiveUp,
    HideKeyboard,
    Mark,
    Move,
    Past,
    Perform,
    Scroll,
    Situation,
    TouchElement,
    Wait,
    Who,
)
from sideclaw.daemon.agent.routines import picking
from sideclaw.daemon.agent.routines.course import Course, Fit, Leg, Repertoire
from sideclaw.daemon.agent.routines.paraphrase import by_meaning
from sideclaw.daemon.agent.learning.short_names import shortened
from sideclaw.daemon.agent.learning.steps import transitions_of, move_of
from sideclaw.daemon.skills.layout import is_dialog
from sideclaw.daemon.skills.library import Skill, Source, State
from sideclaw.daemon.skills.replay import Advice, Arrived, Enter, Linger, Replay, Reveal, Seek, Stuck, Take
from sideclaw.daemon.skills.routine import Step, Verb
from sideclaw.daemon.skills.selectors import bears_name
from sideclaw.daemon.skills.templates import Arguments, fill, slots
from sideclaw.daemon.skills.vocabulary import PRONOUN
from sideclaw.edge.devices.actions import OpenApp
from sideclaw.edge.devices.screen import Element
from sideclaw.edge.errors import DeviceError
from sideclaw.models.chat import Caller
from sideclaw.models.errors import Code, ModelError

_CLEARING_MOVES = 3


class Follower:
    def __init__(self, repertoire: Repertoire, gateway: Gateway, caller: Caller) -> None:
        self._repertoire, self._gateway, self._caller = repertoire, gateway, caller
        self.course = Course.load(gateway.journal.progress)
        self._walk: tuple[Leg, Skill, Replay] | None = None

    @property
    def replay(self) -> Replay | None:
        """Of the last leg."""
        return self._walk[2] if self._walk else None

    def decide(self, situation: Situation) -> Decision | None:
        """None leaves the step to the other deciders. With `skills_only` it is never None."""
        before = self.course.dump()
        decision = self._decide(situation)
        if self.course.dump() != before:
            self._gateway.journal.keep(self.course.dump())
        if decision is None and self._gateway.terms.skills_only:
            broke = self.course.legs[-1].broke if self.course.legs else ""
            why = f"The routine stopped: {broke}." if broke else "No routine matches the whole request. Teach it one."
            return Decision(GiveUp(why), Who.ROUTINE, None, True, why)
        return decision

    def remainder(self, situation: Situation) -> Situation:
        """What the other deciders are to do: the part of the request that no routine has done."""
        done = [leg for leg in self.course.legs if leg.arrived and leg.rest]
        if not done or PRONOUN.search(done[-1].rest):
            return situation
        marked = [n for n, past in enumerate(situation.history, 1) if past.mark and past.mark.skill == done[-1].skill]
        return replace(situation, task=done[-1].rest, history=situation.history[max(marked, default=0) :])

    def extend(self, decision: Decision, situation: Situation) -> Decision:
        """Where another decider's move begins a fragment that leads where the request points, take all of it."""
        if any(leg.fit is Fit.FRAGMENT or not leg.arrived for leg in self.course.legs):
            return decision
        leg = picking.fragment_from(self._repertoire, self.remainder(situation).task, situation.screen, decision.move)
        if leg is None:
            return decision
        self.course.legs.append(replace(leg, start=len(situation.history)))
        self._gateway.journal.keep(self.course.dump())
        return replace(decision, mark=Mark(leg.skill, 0))

    def _decide(self, situation: Situation) -> Decision | None:
        course = self.course
        if not course.matched:
            leg = self._pick(course.legs[-1].rest if course.legs else situation.task, situation)
            course.matched = True
            course.legs += [replace(leg, start=len(situation.history))] if leg else []
        if (
            not course.legs
            or course.legs[-1].arrived
            or (walk := self._resume(course.legs[-1], situation.history)) is None
        ):
            return None
        (leg, skill, replay), screen = walk, situation.screen
        is_broken = bool(leg.broke) and not any(past.mark for past in situation.history[leg.broke_after :])
        if is_broken and not _only_cleared(situation.history[leg.broke_after :], situation, self._gateway.judge):
            return None
        arguments = self._arguments(leg, skill, situation)
        if ask := _lacking(skill, arguments):
            return Decision(ask, Who.ROUTINE, None, True, "the routine needs it")
        advice = replay.advise(shortened(situation.screen, self._gateway.names), arguments, patient=not is_broken)
        if isinstance(advice, Take) and advice.target:
            advice = replace(advice, target=situation.screen.elements[advice.target.index])
        advice = _within_reach(advice, situation)
        if isinstance(advice, Take) and (why := self._gateway.mismatch(_decision(advice, skill, arguments), screen)):
            advice = Stuck(f"{why[0].lower()}{why[1:].removesuffix('.')}")
        if isinstance(advice, Stuck):
            if not is_broken:
                leg.broke, leg.broke_at, leg.broke_after = advice.why, replay.position, len(situation.history)
                self._caller.report(f"Routine {skill.id} stops at step {replay.position + 1}: {advice.why}.")
            return None
        if isinstance(advice, Arrived):
            return self._arrive(leg, situation)
        return _decision(advice, skill, arguments)

    def _pick(self, request: str, situation: Situation) -> Leg | None:
        library, terms = self._repertoire.library, self._gateway.terms
        if terms.skill is not None:
            skill = library.get(terms.skill)
            return Leg(skill.id, skill.version, Fit.SENTENCE, dict(terms.arguments), changes=1)
        leg = self._match(request, situation)
        return None if leg and picking.is_for_another_app(leg, library.get(leg.skill), request, situation) else leg

    def _match(self, request: str, situation: Situation) -> Leg | None:
        library, terms, screen = self._repertoire.library, self._gateway.terms, situation.screen
        apps = [app.id for app in situation.apps]
        leg = picking.by_sentence(library, request, screen, apps)
        if leg or terms.skills_only:
            return leg
        if leg := picking.by_beginning(library, request, screen, apps):
            return leg
        try:
            return by_meaning(
                self._repertoire, request, situation.apps, screen.app, self._caller, self._gateway.journal.spend
            )
        except ModelError as error:
            if error.code not in (Code.BAD_REPLY, Code.CONTEXT_OVERFLOW):
                raise
            return None

    def _resume(self, leg: Leg, history: Sequence[Past]) -> tuple[Leg, Skill, Replay] | None:
        if self._walk is None or self._walk[0] is not leg:
            skill = self._repertoire.library.find(leg.skill)
            if skill is None or skill.version != leg.version or skill.state != State.ACTIVE:
                leg.broke = leg.broke or "it was changed, disabled or deleted in the meantime"
                return None
            self._walk = leg, skill, Replay(skill.routine, entered=bool(leg.broke) or leg.fit is Fit.FRAGMENT)
        for past in history[leg.start :]:
            if past.mark and past.mark.skill == leg.skill and past.mark.step is not None:
                self._walk[2].taken(past.mark.step)
        return self._walk

    def _arguments(self, leg: Leg, skill: Skill, situation: Situation) -> Arguments:
        values = {each.name.casefold(): each.text for each in situation.values}
        given = {e.name: values[e.value.casefold()] for e in skill.routine.parameters if e.value.casefold() in values}
        return given | leg.arguments

    def _complaint(self, situation: Situation) -> str | None:
        """A toast may be the only sign that the last step failed."""
        known = [*(past.before for past in situation.history[-1:]), situation.screen]
        notices = self._gateway.observer.notices(known) if situation.history else []
        self._gateway.journal.add_notices(notices)
        return next((each for each in notices if says(each, SIGNS["error"])), None)

    def _arrive(self, leg: Leg, situation: Situation) -> Decision | None:
        if complaint := self._complaint(situation):
            leg.broke = f'the screen said "{complaint}"'
            return Decision(GiveUp(f"The routine ran, but {leg.broke}."), Who.ROUTINE, None, True, leg.broke)
        leg.arrived = True
        if leg.rest:
            self.course.matched = False
            return self._decide(situation)
        # A paraphrase may have been misread, so the screen must also bear out the request's own words.
        if leg.fit is Fit.FRAGMENT or (leg.fit is Fit.PARAPHRASE and shortfall(self.remainder(situation))):
            return None
        return Decision(Done(), Who.ROUTINE, 1.0, True, "its end contract holds", mark=Mark(leg.skill, None))


def _only_cleared(since: Sequence[Past], situation: Situation, judge: Judge) -> bool:
    """Whether no more was done than to get a dialog out of the way. After more, the routine might do it all twice."""
    transitions = transitions_of(since, situation.screen, judge)
    harmless = (is_dialog(each.before) and each.verb in (Verb.TAP, Verb.KEY) and not each.risky for each in transitions)
    return len(transitions) <= _CLEARING_MOVES and all(harmless)


def _lacking(skill: Skill, arguments: Arguments) -> Ask | None:
    """Asked for before the first step, so that nothing is left half done."""
    read = {name for step in skill.routine.steps if step.verb is Verb.READ for name in slots(step.text)}
    missing = (each for each in skill.routine.parameters if each.name not in (*arguments, *read))
    return next((Ask(each.value, f"The routine needs the {each.value}. What is it?") for each in missing), None)


def _within_reach(advice: Advice, situation: Situation) -> Advice:
    if isinstance(advice, Take) and advice.target and advice.step.verb is not Verb.READ:
        move = move_of(advice.step, advice.target, {}, {})
        try:
            if isinstance(move, Sendable):
                aim(move, situation.screen)
        except DeviceError:
            return Stuck("something covers its target")
    return advice


def _shows_no_name(step: Step, field: Element, arguments: Arguments) -> bool:
    named = step.target if step.verb is Verb.TYPE and not field.focused else None
    return bool(named and named.label and not bears_name(field, named, arguments))


def _decision(advice: Take | Enter | Seek | Linger | Reveal, skill: Skill, arguments: Arguments) -> Decision:
    move: Move
    number: int | None = None
    shown = ""
    match advice:
        case Enter(fresh):
            move, reason = Perform(OpenApp(skill.app, fresh)), "the routine begins there"
        case Seek(scroller, direction):
            move, reason = Scroll(scroller, direction), "the target is out of sight"
        case Linger(reason):
            move = Wait()
        case Reveal():
            move, reason = HideKeyboard(), "the next step may lie behind it"
        case Take(step, _, target) if target and _shows_no_name(step, target, arguments):
            move, reason = TouchElement(target), "a field that holds text tells its name once it has the focus"
        case Take(step, number, target):
            move = move_of(step, target, arguments, {each.name: each.value for each in skill.routine.parameters})
            reason, shown = (
                "its contract holds" if number is not None else "it is in the way",
                fill(step.text, arguments),
            )
            # A routine may type the secrets that this person showed it: none that came in a value, or in an import.
            if secret_names(shown) - (set() if skill.origin == Source.IMPORTED else secret_names(step.text)):
                shown = ""
    return Decision(move, Who.ROUTINE, 1.0, True, reason, mark=Mark(skill.id, number), shown=(shown,) if shown else ())
