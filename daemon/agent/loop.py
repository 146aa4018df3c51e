"""The loop of a run: look, decide, act, until the request is done or cannot go on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sideclaw.daemon.agent.cascade import Cascade
from sideclaw.daemon.agent.guard.clearing import clear_leftover
from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.signature import same_field
from sideclaw.daemon.agent.moves import (
    Ask,
    Decision,
    Done,
    Fill,
    GiveUp,
    Mark,
    Read,
    Situation,
    TouchElement,
    Wait,
    Who,
)
from sideclaw.daemon.agent.pending import BlockedError, Consent, Need, Pending
from sideclaw.daemon.agent.routines.course import Repertoire
from sideclaw.daemon.agent.routines.following import Follower
from sideclaw.daemon.agent.learning.reflection import Reflection
from sideclaw.daemon.agent.uncovering import Uncovering
from sideclaw.daemon.agent.values import Provenance
from sideclaw.daemon.bank.runs import Outcome, Status
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.plurals import counted
from sideclaw.daemon.skills.injection import Injector, Knowledge
from sideclaw.daemon.skills.prompting import quoted, section
from sideclaw.daemon.skills.templates import names
from sideclaw.edge.devices.actions import Type
from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.screen import Screen
from sideclaw.edge.errors import Code as EdgeCode
from sideclaw.edge.errors import DeviceError
from sideclaw.models.chat import Caller

WAIT_SECONDS = 0.7
MAX_STALE = 3
"""How often a screen may move on between the look and the touch."""


@dataclass(frozen=True)
class Budget:
    steps: int
    """For a request that sets no limit of its own. A routine's steps do not count against it."""
    tokens: int
    redone: int = 0
    """The moves that a run lost when it had to begin again. No limit counts them."""


@dataclass(frozen=True)
class Knowing:
    """What the host is told beside the task."""

    injector: Injector
    hints: Sequence[str] = ()


class Executor:
    def __init__(
        self,
        gateway: Gateway,
        repertoire: Repertoire,
        cascade: Cascade,
        budget: Budget,
        knowing: Knowing,
        caller: Caller,
    ) -> None:
        self._gateway, self._journal, self._repertoire = gateway, gateway.journal, repertoire
        self._follower, self._cascade = Follower(repertoire, gateway, caller), cascade
        self._budget, self._knowing, self._caller = budget, knowing, caller
        self._uncovering = Uncovering(gateway)
        self._stale = 0
        self._known: dict[str, Knowledge] = {}

    def run(self, consent: Consent | None = None) -> Outcome:
        """Raises BlockedError where the person is needed. A new Executor goes on from there."""
        is_first = True
        while not self._caller.cancel.is_set():
            screen = self._gateway.look(picture=self._cascade.needs_picture and not self._gateway.terms.skills_only)
            # Consent is for one decision on one screen. A run that had to find that screen again decides afresh, and
            # the approval stands if it comes to the same move.
            held = consent.pending.release(consent.index, screen) if consent else None
            approves = bool(consent and consent.pending.need is Need.APPROVAL and not consent.pending.expired)
            try:
                if not (held and is_first) and (cleared := clear_leftover(self._gateway, screen)) != screen:
                    screen, held = cleared, None
                decision = held if held and is_first else self._uncovering.next_move(screen, self._decide)
                if self._uncovering.makes_way(decision, screen):
                    continue
                approved = bool(approves and held and held.move == decision.move)
                consent, is_first = consent if approves and not held else None, False
                outcome = self._over_budget(decision, screen) or self._carry_out(decision, screen, approved)
            except BlockedError as blocked:
                raise blocked if blocked.pending.place else BlockedError(blocked.pending.at(screen)) from None
            if outcome:
                reflection = Reflection(self._repertoire, self._gateway, screen, self._caller.report)
                reflection.learn_from(self._follower.course, self._follower.replay, done=outcome.status is Status.DONE)
                return outcome
        raise DaemonError(Code.CANCELLED, "The person stopped it.")

    @cached_property
    def _apps(self) -> list[App]:
        gateway = self._gateway
        return [app for app in gateway.device.apps() if gateway.policy.permits(app.id) and gateway.app in ("", app.id)]

    def _knowledge(self, app: str) -> Knowledge:
        """Of no app but the one in front, so that a host that may see this screen may see all of it."""
        if app not in self._known:
            gateway, inject = self._gateway, self._knowing.injector.inject
            self._known[app] = inject(gateway.task, app=app, cold=0, permits=gateway.policy.permits)
        return self._known[app]

    def _decide(self, screen: Screen) -> Decision:
        journal = self._journal
        situation = Situation(self._gateway.task, screen, journal.history(screen), journal.values, self._apps)
        if decision := self._follower.decide(situation):
            return decision
        if situation.history:
            journal.add_notices(self._gateway.observer.notices([situation.history[-1].before, screen]))
        leads = self._repertoire.atlas.of(screen.app).leads(screen)
        situation = replace(situation, history=journal.history(screen), leads=leads)
        caller = self._caller
        if self._cascade.find_host():
            knowledge = self._knowledge(screen.app)
            hints = section("Steps that the plan suggests, which may be wrong", [*map(quoted, self._knowing.hints)])
            situation = replace(situation, known="\n\n".join(filter(None, [*hints, knowledge.text])))
            caller = caller.showing(apps=knowledge.apps, sources=knowledge.sources)
        decision = self._cascade.decide(self._follower.remainder(situation), journal, caller, self._gateway.mismatch)
        if decision.who is Who.HOST and screen.app in self._known:
            self._knowing.injector.shown(journal.run, self._known[screen.app])
        return self._follower.extend(decision, situation)

    def _draw_on_facts(self, fill: Fill, app: str) -> None:
        """Let a remembered fact give a value. No routine is made of that, since it would outlive the fact."""
        gateway, course = self._gateway, self._follower.course
        if any(
            names(each, fill.text)
            for each in (gateway.request or gateway.task, *(e.text for e in self._journal.values))
        ):
            return
        facts = self._knowledge(app).facts
        if any(names(fact, fill.text) for fact in facts):
            self._gateway = replace(gateway, facts=facts)
            course.helped = course.helped or not names(gateway.task, fill.text)
            self._journal.keep(course.dump())

    def _over_budget(self, decision: Decision, screen: Screen) -> Outcome | None:
        if isinstance(decision.move, Done | GiveUp):
            return None
        asked = self._gateway.terms.max_steps
        steps = sum(bool(asked) or past.mark is None for past in self._journal.history(screen))
        steps += self._journal.earlier - self._budget.redone if asked else 0
        if steps >= (asked or self._budget.steps):
            return Outcome(
                Status.FAILED, f"It was not done within {counted(steps, 'step')}. Allow more with --max-steps."
            )
        if self._journal.usage.tokens >= self._budget.tokens:
            return Outcome(Status.FAILED, f"It was not done within {self._budget.tokens} tokens ([runs] max_tokens).")
        return None

    def _carry_out(self, decision: Decision, screen: Screen, approved: bool) -> Outcome | None:
        match decision.move:
            case Done():
                self._journal.note(decision, screen)
                return Outcome(Status.DONE)
            case GiveUp(reason, by_hand=True):
                raise BlockedError(Pending(Need.HELP, reason))
            case GiveUp(reason):
                return Outcome(Status.FAILED, reason)
            case Ask(name, question):
                raise BlockedError(Pending(Need.ANSWER, question, name=name))
            case Read(name, text):
                self._journal.note(decision, screen)
                self._journal.put(name, text, Provenance.SCREEN)
            case Wait():
                self._journal.note(decision, screen)
                self._caller.cancel.wait(WAIT_SECONDS)
            case _:
                self._send(decision, screen, approved)
        return None

    def _send(self, decision: Decision, screen: Screen, approved: bool) -> None:
        if isinstance(decision.move, Fill) and not decision.shown:
            self._draw_on_facts(decision.move, screen.app)
        try:
            if isinstance(decision.move, Fill) and not decision.move.element.focused:
                self._focus_and_fill(decision, decision.move, screen, approved)
            else:
                self._gateway.send(decision, screen, approved=approved)
        except DeviceError as error:
            # Nothing was sent, so looking again repeats nothing.
            self._stale += 1
            if error.code is not EdgeCode.STALE_SCREEN or self._stale > MAX_STALE:
                raise

    def _focus_and_fill(self, decision: Decision, fill: Fill, screen: Screen, approved: bool) -> None:
        """Where the tap leads to another field, as a search bar's may, typing there is a new decision."""
        gateway = self._gateway
        gateway.vet(decision, screen)
        text = gateway.vault.resolve(fill.text)
        gateway.device.check(Type(text, secret=text != fill.text or fill.element.password))
        on_the_way = decision.mark and Mark(decision.mark.skill, None)
        tap = TouchElement(fill.element)
        gateway.send(replace(decision, move=tap, reason="focus the field", mark=on_the_way), screen)
        after = gateway.look()
        if field := same_field(fill.element, screen, after):
            gateway.send(replace(decision, move=replace(fill, element=field)), after, approved=approved)
