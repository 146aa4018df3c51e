"""Chooses who does a workspace task: the host where there is one, and otherwise the local models."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sideclaw.daemon.agent.workspace.clerk import Clerk
from sideclaw.daemon.agent.workspace.desk import Desk, Finding, Task
from sideclaw.daemon.agent.workspace.hosted import Hosted
from sideclaw.models.chat import ChatModel
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.text import Embedder


@dataclass(frozen=True)
class Staff:
    text: ChatModel
    vision: ChatModel
    embedder: Embedder
    find_planner: Callable[[], ChatModel | None]

    def carry_out(self, task: Task, desk: Desk) -> Finding:
        """Its changes are left in the desk's draft."""
        clerk = Clerk(self.text, self.vision, self.embedder, desk)
        if (planner := self.find_planner()) is None:
            return clerk.carry_out(task)
        try:
            return Hosted(planner, desk, task).carry_out()
        except ModelError as error:
            desk.spend(error.usage)
            if error.code is Code.CANCELLED:
                raise
            desk.draft.changes.clear()
            desk.caller.report(note := f"The host could not do this, so the local models took over. {error}")
            return replace(clerk.carry_out(task), note=note)
