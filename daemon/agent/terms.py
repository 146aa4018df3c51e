"""What a request allows its run to do."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Annotated

from pydantic import PlainSerializer, TypeAdapter

from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.skills.intents import Intent


class Origin(StrEnum):
    PERSON = auto()
    AGENT = auto()
    TRIGGER = auto()


@dataclass(frozen=True)
class Terms:
    origin: Origin
    allowed: Annotated[frozenset[Risk], PlainSerializer(sorted, list[Risk])] = frozenset()
    """The kinds of risky action that need no further approval."""
    skills_only: bool = False
    max_steps: int | None = None
    skill: int | None = None
    """The routine to run, with these `arguments`, whatever the request says."""
    arguments: tuple[tuple[str, str], ...] = ()
    intents: tuple[Intent, ...] = ()
    """What a request that was put off was read as."""

    def dump(self) -> str:
        return _JSON.dump_json(self).decode()

    @staticmethod
    def load(stored: str) -> "Terms":
        return _JSON.validate_json(stored)


_JSON = TypeAdapter(Terms)
