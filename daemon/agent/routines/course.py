"""The routine that a run follows, and how that has gone. It is stored with the run, which may have to resume."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from pydantic import TypeAdapter

from sideclaw.daemon.skills.atlas import Atlas
from sideclaw.daemon.skills.library import Library
from sideclaw.models.chat import ChatModel


@dataclass(frozen=True)
class Repertoire:
    """What the daemon has learned, and the model that reads values out of a paraphrase."""

    library: Library
    atlas: Atlas
    model: ChatModel


class Fit(StrEnum):
    SENTENCE = auto()
    PARAPHRASE = auto()
    FRAGMENT = auto()


@dataclass
class Leg:
    skill: int
    version: int
    fit: Fit
    arguments: dict[str, str] = field(default_factory=dict)
    changes: int = 0
    rest: str = ""
    """What the request wants after this routine."""
    start: int = 0
    """How many moves the run had made when this began."""
    arrived: bool = False
    broke: str = ""
    """Why it broke, if it ever did."""
    broke_at: int = 0
    broke_after: int = 0
    """How many moves the run had made by then."""


@dataclass
class Course:
    legs: list[Leg] = field(default_factory=list)
    matched: bool = False
    """Routines have been looked for, for all of the request that is left."""
    helped: bool = False
    """The person did something by hand, so the steps do not tell the whole story."""
    trusted: list[int] = field(default_factory=list)
    """The routines that the run made, or took to have done their job, in any of its subtasks."""

    def dump(self) -> str:
        return _JSON.dump_json(self).decode()

    @staticmethod
    def load(stored: str | None) -> "Course":
        return _JSON.validate_json(stored) if stored else Course()


_JSON = TypeAdapter(Course)
