"""Gives a workspace task to the host where there is one, and otherwise to the local models."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sideclaw.daemon.agent.meaning import Metered
from sideclaw.daemon.agent.moves import Who
from sideclaw.daemon.agent.workspace.hosted import HostedAgent
from sideclaw.daemon.agent.workspace.local_agent import LocalAgent
from sideclaw.daemon.agent.workspace.order import read_order
from sideclaw.daemon.agent.workspace.task import Task, TaskContext, TaskResult
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.models.chat import ChatModel
from sideclaw.models.errors import ModelError
from sideclaw.models.text import Embedder


@dataclass(frozen=True)
class WorkspaceAgent:
    text: ChatModel
    vision: ChatModel
    embedder: Embedder
    """The multilingual embedder."""
    find_planner: Callable[[], ChatModel | None]

    def carry_out(self, task: Task, context: TaskContext) -> TaskResult:
        """Do the task. The changes to files are left in the context's draft."""
        if (planner := self.find_planner()) is None:
            return self._locally(task, context)
        try:
            return HostedAgent(Metered(planner, context.spend), context, task).carry_out()
        except ModelError as error:
            reraise_if_cancelled(error)
            context.draft.changes.clear()
            context.caller.report(note := f"The host could not do this, so the local models took over. {error}")
            return replace(self._locally(task, context), note=note)

    def _locally(self, task: Task, context: TaskContext) -> TaskResult:
        text, vision = Metered(self.text, context.spend), Metered(self.vision, context.spend)
        if context.order is None:
            names = context.draft.names()
            context.order = read_order(text, task.text, names, context.caller, is_question=bool(task.options))
            context.step(f"read the task as: {context.order}", Who.LOCAL)
        return LocalAgent(text, vision, self.embedder, context, task, context.order).carry_out()
