"""Says whether a condition holds in a picture."""

from collections.abc import Callable
from dataclasses import dataclass

from sideclaw.daemon.agent.conditions.condition import Condition
from sideclaw.daemon.bank.triggers import Region
from sideclaw.daemon.skills.contracts import Verdict
from sideclaw.models.chat import Caller, ChatModel, Usage
from sideclaw.models.text import Reader


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    seen: str = ""

    @property
    def word(self) -> str:
        return {Verdict.HOLDS: "holds", Verdict.BROKEN: "no", Verdict.UNKNOWN: "unsure"}[self.verdict]


class Judge:
    def __init__(self, model: ChatModel, reader: Reader, spend: Callable[[Usage], None] = lambda usage: None) -> None:
        self._model, self._reader, self._spend = model, reader, spend

    def judge(self, condition: Condition, picture: bytes, region: Region | None, caller: Caller) -> Finding:
        raise NotImplementedError
