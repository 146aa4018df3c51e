"""The loop of one intent: look, decide, act, until it is met or cannot go on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from sideclaw.daemon.agent.cascade import Cascade
from sideclaw.daemon.agent.deciders.apps import AppChooser, WithSecondStart
from sideclaw.daemon.agent.deciders.direct import DirectDecider
from sideclaw.daemon.agent.deciders.host.decider import HostDecider
from sideclaw.daemon.agent.deciders.local.decider import LocalDecider
from sideclaw.daemon.agent.deciders.map import MapDecider
from sideclaw.daemon.agent.deciders.routine import RoutineDecider
from sideclaw.daemon.agent.deciders.values import ValueDecider, place_read
from sideclaw.daemon.agent.deciders.vision.decider import VisionDecider
from sideclaw.daemon.agent.goal import Goal, GoalAuthor, IntentRun, IntentState
from sideclaw.daemon.agent.guard.clearing import clear_leftover
from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.guard.secrets import secret_names
from sideclaw.daemon.agent.learning.reflection import Reflection
from sideclaw.daemon.agent.meaning import Meaning, Metered
from sideclaw.daemon.agent.means import Means
from sideclaw.daemon.agent.moves import (
    Ask,
    Decider,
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
from sideclaw.daemon.agent.referee.evidence import loose_ends
from sideclaw.daemon.agent.signature import same_field
from sideclaw.daemon.agent.uncovering import Uncovering
from sideclaw.daemon.agent.values import Provenance
from sideclaw.daemon.bank.runs import Outcome, RunStatus
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.plurals import counted
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled, stopped_by_person
from sideclaw.daemon.skills.injection import Knowledge
from sideclaw.daemon.skills.intents import ON_THE_SPOT, Act, Intent
from sideclaw.daemon.skills.library import SkillState
from sideclaw.daemon.skills.routine import Parameter
from sideclaw.daemon.skills.templates import names
from sideclaw.edge.devices.actions import Type
from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.screen import Screen
from sideclaw.edge.errors import Code as EdgeCode
from sideclaw.edge.errors import DeviceError
from sideclaw.models.chat import Caller
from sideclaw.models.errors import Code as ModelCode
from sideclaw.models.errors import ModelError

WAIT_SECONDS = 0.7
MAX_STALE = 3
"""How often a screen may move on between the look and the touch."""
_SETTING_THE_SCENE = (Act.LAUNCH, Act.SHOW, Act.SEARCH, Act.VISIT, Act.SCROLL, Act.TAP, Act.PRESS)
"""The intent after one of these acts begins on the page that the act led to."""


@dataclass(frozen=True)
class RunBudget:
    steps: int
    """The steps allowed for each intent, unless the request sets its own limit. A routine's steps do not count."""
    tokens: int


class UnreadError(Exception):
    """A request was matched to a routine without being read. The routine cannot finish, so it must be read now."""


class Loop:
    def __init__(
        self, means: Means, gateway: Gateway, goal: Goal, stage: IntentRun, budget: RunBudget, caller: Caller
    ) -> None:
        self._means, self._base, self._journal = means, gateway, gateway.journal
        self._goal, self._stage, self._budget, self._caller = goal, stage, budget, caller
        self._meaning = means.meaning(self._journal, caller, thinks=not gateway.terms.skills_only)
        self._routine = RoutineDecider(means, goal, lambda: self._gateway)
        self._map = MapDecider(means.atlas, self._meaning)
        self._uncovering = Uncovering(gateway)
        self._stale = 0
        self._known: dict[str, Knowledge] = {}
        self._host: HostDecider | VisionDecider | None = None
        self._host_is_away = self._host_has_led = False

    def run(self, consent: Consent | None = None) -> Outcome:
        """Carry out the intent. Raises BlockedError where the person is needed; a new Loop then resumes it."""
        is_first = True
        while not self._caller.cancel.is_set():
            screen = self._look()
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
                self._stage.met_in = screen.app if any(app.id == screen.app for app in self._apps) else ""
                reflection = Reflection(
                    self._means, self._gateway, self._goal, self._stage, screen, self._caller.report
                )
                reflection.learn(self._routine.replay, done=outcome.status is RunStatus.DONE)
                return outcome
        raise stopped_by_person()

    def _look(self) -> Screen:
        means = self._means
        by_sight = bool(means.vision_executor or means.planner_profile) and not self._gateway.terms.skills_only
        screen = self._gateway.look(picture=by_sight)
        attempt = self._goal.attempt
        host = None if by_sight or (attempt and not attempt.broke and not attempt.arrived) else self._leader()
        return (
            self._gateway.look(picture=True) if host and host.wants_picture(screen) and not screen.picture else screen
        )

    def _decide(self, screen: Screen) -> Decision:
        journal, gateway = self._journal, self._gateway
        history = journal.history(screen)
        caller = self._caller.showing(apps=[*screen.apps, *(app for past in history for app in past.before.apps)])
        meaning = replace(self._meaning, caller=caller)
        situation = Situation(self._intent, screen, history, journal.values, self._apps)
        situation = replace(situation, request=gateway.request if gateway.request != gateway.task else "")
        if decision := self._routine.decide(situation, meaning):
            return decision
        if history and not gateway.terms.skills_only:
            journal.add_notices(gateway.observer.notices([history[-1].before, screen]))
        situation = replace(situation, history=journal.history(screen), can_type=gateway.can_type)
        if (app_map := self._means.atlas.of(screen.app)).pages:
            behind = app_map.behind(screen, self._means.atlas.survey(screen))
            situation = replace(situation, app_map=app_map, behind=behind)
        if decision := Cascade(self._deciders(meaning), gateway, meaning).decide(situation, caller):
            return decision
        if not gateway.terms.skills_only:
            if self._stage.subtask.act is None:
                raise UnreadError
            raise BlockedError(Pending(Need.HELP, "It finds no next step. Take it on the device yourself."))
        broke = self._goal.attempt.broke if self._goal.attempt else ""
        why = f"The routine stopped: {broke}." if broke else _why_no_skill(self._means, gateway.task)
        return Decision(GiveUp(why), Who.ROUTINE, None, True, why)

    def _deciders(self, meaning: Meaning) -> list[Decider]:
        """The deciders that come after the routine.

        Where there is a host it leads, and the cheaper deciders stand in only while it is unreachable.
        """
        stage, before = self._stage, self._before
        is_loop = stage.line is not None
        goes_on = before is not None and before.act in _SETTING_THE_SCENE
        afresh = is_loop or (before is not None and not goes_on and _starts_at_the_top(stage.subtask))
        deciders: list[Decider] = [DirectDecider(afresh)]
        for_loop = any(each.subtask.each == out.name for each in self._goal.stages for out in stage.subtask.outputs)
        arrived = self._goal.attempt is not None and self._goal.attempt.arrived
        values = [ValueDecider(meaning, for_loop=for_loop, arrived=arrived)] if stage.subtask.outputs else []
        # If the request was not read, only its routine knows which page is meant.
        knows_page = stage.subtask.act or arrived
        if values and stage.author is GoalAuthor.SKILL and knows_page and not self._host_has_led:
            deciders.append(replace(values[0], defers=self._leader() is not None))
        if self._gateway.terms.skills_only or stage.subtask.act is None:
            return deciders
        seer = self._means.vision_executor
        local = VisionDecider(Metered(seer[0], self._journal.spend), seer[1]) if seer else LocalDecider(meaning)
        chooser = AppChooser(meaning, afresh, launched=before is not None and before.act is Act.LAUNCH)
        deciders += [_Asking(self._ask_host), *([] if seer else [chooser]), *values]
        return [*deciders, self._map, WithSecondStart(local, meaning)]

    def _leader(self) -> HostDecider | VisionDecider | None:
        if self._host_is_away or self._gateway.terms.skills_only or not (model := self._means.host(self._journal)):
            return None
        profile = self._means.planner_profile
        if self._host is None:
            unfinished = partial(loose_ends, meaning=replace(self._meaning, model=None))
            self._host = VisionDecider(model, profile) if profile else HostDecider(model, unfinished)
        return self._host

    def _ask_host(self, situation: Situation, caller: Caller) -> Decision | None:
        if (host := self._leader()) is None:
            return None
        known = self._knowledge(situation.screen.app)
        try:
            showing = caller.showing(apps=known.apps, sources=known.sources)
            decision = host.decide(replace(situation, known=known.text), showing)
        except ModelError as error:
            reraise_if_cancelled(error)
            # An unreachable host is not asked again, since every further step would wait for it.
            self._host, self._host_is_away = None, error.code is not ModelCode.BAD_REPLY
            caller.report(f"Going on without the host. {error}")
            return None
        self._means.injector.shown(self._journal.run, known)
        self._host_has_led = True
        return decision

    @property
    def _gateway(self) -> Gateway:
        return gateway_for(self._base, self._goal, self._stage)

    @property
    def _intent(self) -> Intent:
        return self._stage.subtask.filled({each.name: each.text for each in self._journal.values})

    @cached_property
    def _before(self) -> Intent | None:
        """The last intent that this run has met on the device."""
        met = (each.subtask for each in reversed(self._goal.stages) if each.state is IntentState.DONE)
        return next((each for each in met if each.needs_device), None)

    @cached_property
    def _apps(self) -> Sequence[App]:
        """The apps that this intent may use.

        An app whose label cannot be read gets the name that the request gave it.
        """
        gateway, named, said = self._gateway, self._stage.subtask.app.partition("/")[0], self._goal.app_names
        apps = (app for app in gateway.device.apps() if gateway.policy.permits(app.id) and named in ("", app.id))
        return [app if app.labelled else replace(app, name=said.get(app.handle, app.name)) for app in apps]

    def _knowledge(self, app: str) -> Knowledge:
        """What the bank knows of the task in `app` alone, so that a host that may see this screen may see all of it."""
        if app not in self._known:
            gateway, inject = self._gateway, self._means.injector.inject
            self._known[app] = inject(gateway.task, app=app, cold=0, permits=gateway.policy.permits)
        return self._known[app]

    def _over_budget(self, decision: Decision, screen: Screen) -> Outcome | None:
        asked = self._gateway.terms.max_steps
        if isinstance(decision.move, Done | GiveUp) or (decision.bounded and not asked):
            return None
        steps = sum(bool(asked) or past.mark is None for past in self._journal.history(screen))
        steps += self._journal.earlier - self._goal.redone if asked else 0
        if steps >= (asked or self._budget.steps):
            return out_of_steps(steps)
        if self._journal.usage.tokens >= self._budget.tokens:
            return Outcome(
                RunStatus.FAILED, f"It was not done within {self._budget.tokens} tokens ([runs] max_tokens)."
            )
        return None

    def _carry_out(self, decision: Decision, screen: Screen, approved: bool) -> Outcome | None:
        match decision.move:
            case Done(_, answer):
                known = {each.name for each in self._journal.values}
                unread = [each.name for each in self._stage.subtask.outputs if each.name not in known]
                if answer and unread:
                    self._keep(unread[0], answer, screen, is_shown=False)
                self._journal.note(decision, screen)
                return Outcome(RunStatus.DONE, answer=None if unread else answer or None)
            case GiveUp(reason, by_hand=True):
                raise BlockedError(Pending(Need.HELP, reason))
            case GiveUp(reason):
                return Outcome(RunStatus.FAILED, reason)
            case Ask(name, question):
                raise BlockedError(Pending(Need.ANSWER, question, name=name))
            case Read(name, text):
                self._keep(name, text, screen)
                self._journal.note(decision, screen)
            case Wait():
                self._journal.note(decision, screen)
                self._caller.cancel.wait(WAIT_SECONDS)
            case _:
                self._send(decision, screen, approved)
        return None

    def _keep(self, name: str, text: str, screen: Screen, *, is_shown: bool = True) -> None:
        journal, goal = self._journal, self._goal
        output = next((each for each in self._stage.subtask.outputs if each.name == name), None)
        # A secret on the screen appears as its placeholder, which must not become a value that could be typed.
        if output and secret_names(text):
            raise DaemonError(Code.NOT_SEEN, f"The {output.spoken} is a secret, so the rest was not done.")
        journal.put(name, text, Provenance.SCREEN, output.type if output else None)
        place = place_read(text, self._intent, journal.history(screen), screen) if output and is_shown else None
        # A plan stores the words before a value, and must not store an excluded app's words.
        if place and not (journal.private and place.lead):
            self._stage.places[name] = place
        app = next((each.name for each in self._apps if each.id == screen.app), screen.app)
        goal.origins[name] = f"{app}, step {journal.next_step}"
        goal.apps.add(screen.app)
        goal.save(self._means.bank, journal.run)

    def _send(self, decision: Decision, screen: Screen, approved: bool) -> None:
        gateway = self._gateway
        if isinstance(decision.move, Fill) and not decision.shown:
            gateway = self._with_facts(gateway, decision.move, screen.app)
        try:
            if isinstance(decision.move, Fill) and not decision.move.element.focused:
                _focus_and_fill(gateway, decision, decision.move, screen, approved)
            else:
                gateway.send(decision, screen, approved=approved)
        except DeviceError as error:
            # Nothing was sent, so looking again repeats nothing.
            self._stale += 1
            if error.code is not EdgeCode.STALE_SCREEN or self._stale > MAX_STALE:
                raise

    def _with_facts(self, gateway: Gateway, fill: Fill, app: str) -> Gateway:
        """The gateway, allowed to type from a remembered fact if `fill` needs one.

        No routine is then learned, since it would outlive the fact.
        """
        given = (gateway.request or gateway.task, *(each.text for each in self._journal.values))
        if any(names(each, fill.text) for each in given):
            return gateway
        facts = self._knowledge(app).facts
        if not any(names(fact, fill.text) for fact in facts):
            return gateway
        self._goal.helped = True
        self._goal.save(self._means.bank, self._journal.run)
        return replace(gateway, facts=facts)


def out_of_steps(steps: int) -> Outcome:
    return Outcome(RunStatus.FAILED, f"It was not done within {counted(steps, 'step')}. Allow more with --max-steps.")


def gateway_for(gateway: Gateway, goal: Goal, stage: IntentRun) -> Gateway:
    """The gateway with the stage's commitment and names, which the commit check needs."""
    values = gateway.journal.values
    intent = stage.subtask.filled({each.name: each.text for each in values})
    answers = {each.name: each.text for each in values if each.provenance is not Provenance.SCREEN}
    # An option is picked by its whole label, and a person may be picked by a first name.
    said = [*stage.names, *([intent.item] if intent.act else []), *(goal.attempt.short_names if goal.attempt else [])]
    return replace(gateway, commitment=goal.commitment(intent, answers), names=tuple(filter(None, said)))


@dataclass(frozen=True)
class _Asking:
    ask: Callable[[Situation, Caller], Decision | None]

    def decide(self, situation: Situation, caller: Caller) -> Decision | None:
        return self.ask(situation, caller)


def _why_no_skill(means: Means, request: str) -> str:
    """Why `--skills-only` has nothing to follow, and what the person can do about it."""
    library = means.library

    def is_off(state: str, sentences: Sequence[str], parameters: Sequence[Parameter]) -> bool:
        return state != SkillState.ACTIVE and any(library.bind(each, parameters, request) for each in sentences)

    def advice(kind: str, number: int, state: str) -> str:
        return f"{kind} {number} matches, but is {state}. `sideclaw skills enable {number}` brings it back."

    for skill in library.listed(kind="routine"):
        if is_off(skill.state, skill.routine.requests, skill.routine.parameters):
            return advice("Routine", skill.id, skill.state)
    for stored in means.plans.listed():
        if is_off(stored.state, [stored.plan.request], stored.plan.parameters):
            return advice("Plan", stored.id, stored.state)
    return "No routine matches the whole request. Put its values in quotes, or teach it one."


def _starts_at_the_top(intent: Intent) -> bool:
    """Whether the intent must find or create something, which is done from an app's first page."""
    return intent.act not in ON_THE_SPOT and (bool(intent.item or intent.outputs) or intent.act in (Act.CREATE, None))


def _focus_and_fill(gateway: Gateway, decision: Decision, fill: Fill, screen: Screen, approved: bool) -> None:
    """Tap the field, then type. If the tap leads to another field, as in some search bars, nothing is typed."""
    gateway.vet(decision, screen)
    text = gateway.vault.resolve(fill.text)
    gateway.device.check(Type(text, secret=text != fill.text or fill.element.password))
    on_the_way = decision.mark and Mark(decision.mark.skill, None)
    gateway.send(replace(decision, move=TouchElement(fill.element), reason="focus the field", mark=on_the_way), screen)
    after = gateway.look()
    if field := same_field(fill.element, screen, after):
        gateway.send(replace(decision, move=replace(fill, element=field)), after, approved=approved)
