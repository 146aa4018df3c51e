"""Memories as an export holds them."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, Field

from sideclaw.daemon.skills.memories import MAX_CHARACTERS, Author, Draft, Kind, Memory


class MemoryEntry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    kind: Kind
    text: str = Field(max_length=MAX_CHARACTERS, pattern=r"[^\W_]")
    author: Author
    app: str = Field(default="", max_length=300)


def dump_memories(memories: Iterable[Memory]) -> list[MemoryEntry]:
    """The oldest first. What came from frames is left out, since a copy could not be forgotten with them."""
    kept = sorted((each for each in memories if not each.sources), key=lambda each: each.id)
    return [MemoryEntry.model_validate(each, from_attributes=True) for each in kept]


def load_memories(entries: Iterable[MemoryEntry]) -> list[Draft]:
    """For `Memories.add_all`, which adds nothing twice."""
    return [Draft(each.kind, each.text, each.author, each.app) for each in entries]
