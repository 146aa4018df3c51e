"""What the daemon remembers: facts about the person, lessons from runs, and correct examples."""

from datetime import datetime
from typing import ClassVar, Literal

from sideclaw.ipc.connection import Connection
from sideclaw.ipc.recall import Limit, Phrase
from sideclaw.ipc.runs import Origin
from sideclaw.ipc.wire import Id, Message, Ok, Request

MemoryKind = Literal["fact", "lesson", "example"]

_EMBEDDER_SECONDS = 300


class Memory(Message):
    memory: int
    kind: str
    text: str
    app: str | None
    author: str
    """`person`, `agent` or `model`."""
    time: datetime


class Remembered(Memory):
    new: bool
    """False where it was known already."""
    alike: list[Memory]
    """Earlier facts that were kept, though they may say the same or be out of date now."""


class Memories(Message):
    memories: list[Memory]
    more: bool
    """There are more than the limit let through."""


class Remember(Request):
    op: ClassVar[str] = "remember"
    text: Phrase
    origin: Origin = "person"


class ListMemories(Request):
    op: ClassVar[str] = "memories.list"
    kind: MemoryKind | None = None
    limit: Limit = 50


class SearchMemories(Request):
    op: ClassVar[str] = "memories.search"
    words: Phrase
    kind: MemoryKind | None = None
    limit: Limit = 10


class RemoveMemory(Request):
    op: ClassVar[str] = "memories.remove"
    once: ClassVar[bool] = True
    memory: Id


class MemoryCalls(Connection):
    def remember(self, text: str, *, origin: Origin = "person") -> Remembered:
        """Keep a fact about the person. Later requests may type values from it."""
        return self._call(Remember(text=text, origin=origin), Remembered, work_seconds=_EMBEDDER_SECONDS)

    def memories(self, *, kind: MemoryKind | None = None, limit: int = 50) -> Memories:
        """The newest first."""
        return self._call(ListMemories(kind=kind, limit=limit), Memories)

    def search_memories(self, words: str, *, kind: MemoryKind | None = None, limit: int = 10) -> Memories:
        """By words and by meaning, best first."""
        return self._call(SearchMemories(words=words, kind=kind, limit=limit), Memories, work_seconds=_EMBEDDER_SECONDS)

    def remove_memory(self, memory: int) -> Ok:
        return self._call(RemoveMemory(memory=memory), Ok)
