"""Decides whether a request takes a plan, and gets one: from the bank, the host, the rules or the local model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.remote.asking import UnusableReplyError
from sideclaw.daemon.agent.routines.course import Repertoire
from sideclaw.daemon.agent.routing import rules
from sideclaw.daemon.agent.routing.checking import Grounds, fault
from sideclaw.daemon.agent.routing.planner import Planner
from sideclaw.daemon.agent.routing.route import Author, Route, Stage
from sideclaw.daemon.agent.terms import Terms
from sideclaw.daemon.agent.tools.toolbox import Tool, Toolbox
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.host.errors import WithheldError
from sideclaw.daemon.skills.injection import Injector, Knowledge
from sideclaw.daemon.skills.library import Match
from sideclaw.daemon.skills.plans import Subtask
from sideclaw.daemon.skills.plans_library import Plans
from sideclaw.daemon.skills.routine import Verb
from sideclaw.daemon.skills.templates import slots
from sideclaw.edge.devices.device import App
from sideclaw.models.chat import Caller, ChatModel
from sideclaw.models.errors import Code as ModelCode
from sideclaw.models.errors import ModelError

_THINKING_TOOLS = ("ask",)
"""These may call a model."""


@dataclass(frozen=True)
class Means:
    """What routing works with."""

    bank: Bank
    repertoire: Repertoire
    plans: Plans
    injector: Injector
    toolbox: Toolbox
    find_planner: Callable[[], ChatModel | None]


@dataclass(frozen=True)
class Planning:
    means: Means
    request: str
    terms: Terms
    journal: Journal
    route: Route
    find_apps: Callable[[], Sequence[App]]
    """Those that are installed and permitted."""
    caller: Caller

    def plan(self) -> None:
        """Give the route its stages, or none for a request that needs no plan. Raises DaemonError for no valid one."""
        if self.terms.skill is not None or any(map(self._is_ready, self.means.repertoire.library.match(self.request))):
            return
        for stored, binding in self.means.plans.match(self.request):
            subtasks = stored.plan.subtasks_for(binding.arguments)
            if not self._fault(subtasks):
                self.route.plan, self.route.stages = stored.id, _stages(subtasks, Author.SKILL)
                return
        if self.terms.skills_only:
            return
        why = ""
        for attempt in self._attempts():
            try:
                self.route.stages = attempt()
            except (UnusableReplyError, ModelError) as error:
                why = why or self._excuse(error)
            if self.route.stages:
                return
        if rules.carries(self.request):
            advice = "Say where the value is and what to do with it, in apps that the policy allows."
            raise DaemonError(Code.BAD_REQUEST, f"Nothing was done, for want of a plan: {why.rstrip('.')}. {advice}")

    def replan(self, failed: Subtask) -> list[Stage]:
        """Another way to do the rest, where a host knows one."""
        if self.terms.skills_only or (host := self.means.find_planner()) is None:
            return []
        try:
            stages = self._ask(host, Author.HOST, failed)
        except (UnusableReplyError, ModelError) as error:
            self._excuse(error)
            return []
        return [] if stages[0].subtask == failed else stages

    @cached_property
    def _apps(self) -> Sequence[App]:
        return self.find_apps()

    @cached_property
    def _knowledge(self) -> Knowledge:
        return self._known(local=False)

    def _known(self, *, local: bool) -> Knowledge:
        permitted = {app.id for app in self._apps}
        return self.means.injector.inject(self.request, permits=permitted.__contains__, local=local)

    def _attempts(self) -> Iterator[Callable[[], list[Stage]]]:
        host, carries = self.means.find_planner(), rules.carries(self.request)
        if host and (self.route.said or rules.may_need_planning(self.request, self._apps)):
            yield lambda: self._ask(host, Author.HOST)
        if rules.points_at_a_value(self.request):
            yield self._by_rules
        if carries and not host:
            yield lambda: self._ask(self.means.repertoire.model, Author.LOCAL)

    def _by_rules(self) -> list[Stage]:
        subtasks = rules.plan_by_rules(self.request, self._apps)
        if subtasks is None:
            raise UnusableReplyError("no app is plainly the one for each part of it")
        if why := self._fault(subtasks):
            raise UnusableReplyError(why)
        return _stages(subtasks, Author.RULES)

    def _ask(self, model: ChatModel, author: Author, failed: Subtask | None = None) -> list[Stage]:
        # The planner has its own way to read a skill, and a small model is only confused by tools.
        tools = [] if model.abilities.local else [each for each in self._tools() if each.name != "skill"]
        knowledge = self._known(local=True) if author is Author.LOCAL else self._knowledge
        grounds = replace(self._grounds(), tools=[each.name for each in tools], facts=knowledge.facts)
        planner = Planner(model, self.means.injector, knowledge, tools, grounds, self.journal.spend)
        done = [each.subtask for each in self.route.done]
        try:
            subtasks = planner.plan(self.caller, done, failed)
        except WithheldError:
            # It may not see what is known of some app, and can plan without.
            return _stages(replace(planner, knowledge=Knowledge()).plan(self.caller, done, failed), author)
        self.means.injector.shown(self.journal.run, knowledge)
        return _stages(subtasks, author)

    def _fault(self, subtasks: Sequence[Subtask]) -> str | None:
        tools = [each.name for each in self._tools()] if any(each.tool for each in subtasks) else []
        tools = [name for name in tools if not (self.terms.skills_only and name in _THINKING_TOOLS)]
        grounds = replace(self._grounds(), tools=tools)
        # The facts are searched only for a plan that needs them.
        return fault(subtasks, grounds) and fault(subtasks, replace(grounds, facts=self._knowledge.facts))

    def _tools(self) -> list[Tool]:
        return self.means.toolbox.tools(self.caller)

    def _grounds(self) -> Grounds:
        made = {output.name for stage in self.route.done for output in stage.subtask.outputs}
        values = [each.name for each in self.journal.values if each.name not in made]
        return Grounds(self.request, self._apps, values=values, said=self.route.said)

    def _is_ready(self, match: Match) -> bool:
        """A subtask's routine may fit a whole request's words too, and yet lack the value that is to be fetched."""
        routine, at_hand = match.skill.routine, {each.name.casefold() for each in self.journal.values}
        read = {name for step in routine.steps if step.verb is Verb.READ for name in slots(step.text)}
        needs = {each.value.casefold() for each in routine.parameters if each.value and each.name not in read}
        swallowed = match.binding.changes and rules.carries(self.request) and not rules.carries(match.skill.title)
        return not rules.points_at_a_value(self.request) or (needs <= at_hand and not swallowed)

    def _excuse(self, error: UnusableReplyError | ModelError) -> str:
        if isinstance(error, ModelError) and error.code is ModelCode.CANCELLED:
            raise error
        self.caller.report(f"No plan: {str(error).rstrip('.')}.")
        return str(error)


def _stages(subtasks: Sequence[Subtask], author: Author) -> list[Stage]:
    return [Stage(each, author) for each in subtasks]
