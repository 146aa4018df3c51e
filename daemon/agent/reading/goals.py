"""Gives a run its goal: from what the bank knows of the sentence, else from the host, else from the local model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from sideclaw.daemon.agent.goal import Goal, GoalAuthor, IntentRun, IntentState
from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.means import Means
from sideclaw.daemon.agent.reading import checks
from sideclaw.daemon.agent.reading.calls import Misread
from sideclaw.daemon.agent.reading.language import Reading
from sideclaw.daemon.agent.reading.reader import MAX_REQUEST, Briefing, RequestToRead, read_by_host, read_locally
from sideclaw.daemon.agent.reading.restating import restated, with_places
from sideclaw.daemon.agent.terms import Terms
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.host.errors import WithheldError
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.daemon.skills.injection import Knowledge
from sideclaw.daemon.skills.intents import ON_THE_SPOT, Act, Intent
from sideclaw.daemon.skills.library import SkillMatch, SkillState
from sideclaw.daemon.skills.plans_library import StoredPlan
from sideclaw.daemon.skills.prompting import quoted, section
from sideclaw.daemon.skills.templates import Arguments, literal, names
from sideclaw.daemon.text.words import quoted_texts
from sideclaw.edge.devices.device import App
from sideclaw.models.chat import Caller, ChatModel
from sideclaw.models.errors import ModelError

_LOCAL_TOOLS = ("memory", "ask")
"""The tools that the local model is offered. More would only confuse a small model."""


@dataclass(frozen=True)
class Reader:
    means: Means
    request: str
    terms: Terms
    journal: Journal
    goal: Goal
    find_apps: Callable[[], Sequence[App]]
    """Returns the apps that are installed and permitted."""
    caller: Caller

    def settle(self) -> None:
        """Give the goal its stages. Raises DaemonError where the request is not understood."""
        if self.terms.intents:
            self.goal.stages = [IntentRun(each, GoalAuthor.SKILL) for each in self.terms.intents]
        elif not (self._known() or self._restated()):
            self.goal.stages = self.read(self.request)

    def read(self, text: str) -> list[IntentRun]:
        """Have a model read `text` into stages. Any doubt about the reading is recorded in the goal."""
        if len(text) > MAX_REQUEST:
            raise DaemonError(Code.BAD_REQUEST, f"The request is over {MAX_REQUEST} characters long. Shorten it.")
        try:
            reading, author = self._by_anyone(text)
        except Misread as fault:
            raise _not_understood(str(fault)) from None
        if reading.unclear or not reading.intents:
            left = (
                f"it only says to leave {' and '.join(reading.left)} alone" if reading.left else "it asks for nothing"
            )
            raise _not_understood("; ".join(reading.unclear) or left)
        # A host's reading is not checked by the smaller local model.
        meaning = self.means.meaning(self.journal, self.caller.showing(), thinks=author is GoalAuthor.LOCAL)
        self.goal.doubt = checks.doubt(text, self.goal.said, reading, meaning)
        self.goal.unplaced, self.goal.general = reading.unplaced, self.goal.general and not reading.from_facts
        intents, self.goal.app_names = reading.intents, reading.apps
        intents = [self._placed(each) if each.outputs and author is GoalAuthor.LOCAL else each for each in intents]
        if len(intents) == 1 and intents[0].act and self.goal.general and not (intents[0].later or reading.left):
            intents = [intents[0].model_copy(update={"goal": literal(text)})]
        return [IntentRun(each, author) for each in intents]

    def another_way(self, failed: IntentRun) -> list[IntentRun]:
        """New stages for the rest of the request after `failed`, where a host knows another way."""
        if self.terms.skills_only or (host := self._host) is None:
            return []
        done = [quoted(each.words, 300) for each in self.goal.stages if each.state is IntentState.DONE]
        progress = [
            *section("Done already, and not to be written again", done),
            *section("This failed, so write the rest in another way", [quoted(failed.words, 300)]),
        ]
        try:
            reading = self._by_host(host, self._request(self.request, local=False), progress)
        except (Misread, ModelError) as error:
            self._go_on_without(error)
            return []
        self.goal.general = self.goal.general and not reading.from_facts
        is_new = reading.intents and not reading.unclear and _way(reading.intents[0]) != _way(failed.subtask)
        return [IntentRun(each, GoalAuthor.HOST) for each in reading.intents] if is_new else []

    def _known(self) -> bool:
        """Take the goal from a routine or plan that has this sentence, and return whether there is one.

        A routine's sentence is not read unless the routine fails.
        """
        unread = [IntentRun(Intent(goal=literal(self.request)), GoalAuthor.SKILL)]
        routines = [each for each in self.means.library.match(self.request) if self._is_ready(each)]
        # A routine for a touch or a text serves one page, where its plan serves any.
        bindings = (each.binding for each in routines if each.skill.routine.act not in ON_THE_SPOT)
        best = min(((each.changes, -len(each.skeleton)) for each in bindings), default=None)
        for stored, binding in () if self.terms.skill is not None else self.means.plans.match(self.request):
            intents = [each.bound(binding.arguments) for each in stored.plan.subtasks]
            if (best is None or (binding.changes, -len(binding.skeleton)) < best) and self._can_run(intents):
                self.goal.plan, self.goal.stages = stored.id, [_kept(each, binding.arguments) for each in intents]
                return True
        if routines or self.terms.skills_only or self.terms.skill is not None:
            self.goal.stages = unread
        return bool(self.goal.stages)

    def _restated(self) -> bool:
        """Take the goal from a plan that has this request in other words, and return whether there is one.

        With a host this is skipped, since the host reads better than the local model compares.
        """
        if self.goal.said or len(self.request) > MAX_REQUEST or self._host:
            return False
        means = self.means
        meaning = means.meaning(self.journal, self.caller.showing(), thinks=True)
        if not (found := restated(self.request, self._plans, means.library, meaning)):
            return False
        stored, arguments = found
        if not self._can_run(intents := [each.bound(arguments) for each in stored.plan.subtasks]):
            return False
        self.caller.report(f"That is plan {stored.id} in other words.")
        self.goal.plan, self.goal.stages = stored.id, [_kept(each, arguments) for each in intents]
        return True

    def _placed(self, intent: Intent) -> Intent:
        placed = with_places(intent, self._plans)
        return placed if placed.app == intent.app or any(placed.app == app.id for app in self._apps) else intent

    @cached_property
    def _plans(self) -> list[StoredPlan]:
        return [each for each in self.means.plans.listed() if each.state == SkillState.ACTIVE]

    def _is_ready(self, match: SkillMatch) -> bool:
        """Whether the routine has all its inputs.

        One that serves a part of a plan has a sentence too, but lacks the value that the plan fetches.
        """
        at_hand = {each.name.casefold() for each in self.journal.values}
        return not match.binding.changes or {e.casefold() for e in match.skill.routine.inputs} <= at_hand

    def _can_run(self, intents: Sequence[Intent]) -> bool:
        apps = {name for app in self._apps for name in (app.id, app.handle)} if any(e.app for e in intents) else set()
        tools = {e.name for e in self.means.toolbox.tools(self.caller)} if any(e.tool for e in intents) else set()
        at_hand = {each.name for each in self.journal.values} | {o.name for each in intents for o in each.outputs}
        # A plan of 0.1.0 may spell out what a fact said, and lasts only while that is remembered.
        spelt = [text for each in intents if not each.act for text in quoted_texts(each.task)]
        if lacking := [text for text in spelt if not names(self.request, text)]:
            facts = "\n".join(self.means.injector.inject(self.request, cold=0).facts)
            if not all(names(facts, text) for text in lacking):
                return False
        needs_model = any(each.tool == "ask" or each.act is Act.WRITE for each in intents)
        return not (needs_model and self.terms.skills_only) and all(
            each.app in ("", *apps) and each.tool in ("", *tools) and at_hand.issuperset(each.inputs)
            for each in intents
        )

    def _by_anyone(self, text: str) -> tuple[Reading, GoalAuthor]:
        if host := self._host:
            try:
                return self._by_host(host, self._request(text, local=False)), GoalAuthor.HOST
            except ModelError as error:
                self._go_on_without(error)
        request, model = self._request(text, local=True), self.means.local(self.journal)
        return read_locally(request, model, self.means.embedder, self.caller.showing()), GoalAuthor.LOCAL

    def _by_host(self, host: ChatModel, request: RequestToRead, progress: Sequence[str] = ()) -> Reading:
        def read(knowledge: Knowledge) -> Reading:
            briefing = Briefing(datetime.now().astimezone(), knowledge.text, knowledge.facts, progress)
            caller = self.caller.showing(apps=knowledge.apps, sources=knowledge.sources)
            reading = read_by_host(request, briefing, host, caller)
            # Only skills in the catalogue can be asked for, since the caller has declared only their apps.
            if (name := reading.skill.casefold()) in knowledge.cold:
                shown = f"The skill that you asked for:\n{self.means.injector.skill(name).full}"
                return read_by_host(request, replace(briefing, progress=[*progress, shown]), host, caller)
            return reading

        known = self.means.injector.inject(request.text, permits={app.id for app in self._apps}.__contains__)
        try:
            reading = read(known)
        except WithheldError:
            # The host may not see what is known about some app, so it reads without that knowledge.
            return read(Knowledge())
        self.means.injector.shown(self.journal.run, known)
        return reading

    def _request(self, text: str, *, local: bool) -> RequestToRead:
        toolbox = self.means.toolbox
        tools = [e for e in toolbox.own if e.name in _LOCAL_TOOLS] if local else toolbox.tools(self.caller)
        request = RequestToRead(text, self._apps, self.goal.said, [each.name for each in self.journal.values])
        return replace(request, tools=[each for each in tools if each.name != "skill"])

    @property
    def _host(self) -> ChatModel | None:
        return None if self.means.planner_profile else self.means.host(self.journal)

    @cached_property
    def _apps(self) -> Sequence[App]:
        return self.find_apps()

    def _go_on_without(self, error: Misread | ModelError) -> None:
        reraise_if_cancelled(error)
        self.caller.report(f"Going on without the host. {error}")


def _way(intent: Intent) -> tuple[str, str]:
    return intent.goal, intent.app


def _kept(intent: Intent, arguments: Arguments) -> IntentRun:
    said = [text for text in arguments.values() if intent.act is None and names(intent.task, text)]
    return IntentRun(intent, GoalAuthor.SKILL, names=said)


def _not_understood(why: str) -> DaemonError:
    return DaemonError(Code.NOT_UNDERSTOOD, f"Nothing was done: {why.rstrip('.')}.")
