"""Questions about what was seen, searches of it, and its timeline."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, ClassVar

from pydantic import AwareDatetime, Field, StringConstraints, field_validator

from sideclaw.ipc.connection import Connection
from sideclaw.ipc.runs import Evidence, Origin, Run
from sideclaw.ipc.wire import Message, Name, Request

Moment = Annotated[float, Field(strict=True, ge=0)] | AwareDatetime
"""Seconds since the source's first frame, or a time on the clock."""
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Limit = Annotated[int, Field(ge=1, le=1000)]

_EMBEDDER_SECONDS = 300
"""Its first use downloads it."""


class Seen(Evidence):
    """A keyframe, and what was read and seen in it. Text and caption are null until it is indexed."""

    app: str | None
    text: str | None
    caption: str | None


class Unseen(Message):
    """A gap in a source. It has no end while it lasts."""

    source: str
    t: float
    time: datetime
    end_time: datetime | None
    reason: str


class Found(Message):
    keyframes: list[Seen]
    """Best first."""
    unindexed: int
    """How many pictures could not be searched in full yet."""


class Timeline(Message):
    keyframes: list[Seen]
    """The latest, in time order."""
    gaps: list[Unseen]
    more: bool
    """There are earlier keyframes than these."""


class Scoped(Request):
    source: Name | None = None
    since: Moment | None = None
    until: Moment | None = None


class Ask(Scoped):
    op: ClassVar[str] = "ask"
    once: ClassVar[bool] = True
    question: Phrase
    options: list[Phrase] = Field(default_factory=list, max_length=25)
    origin: Origin = "person"

    @field_validator("options")
    @classmethod
    def _a_choice(cls, options: list[str]) -> list[str]:
        if len(set(options)) == 1:
            raise ValueError("give at least two different options, or none")
        return list(dict.fromkeys(options))


class Search(Scoped):
    op: ClassVar[str] = "search"
    words: Phrase
    similar: bool = False
    limit: Limit = 20


class GetTimeline(Scoped):
    op: ClassVar[str] = "timeline"
    limit: Limit = 50


class RecallCalls(Connection):
    def ask(
        self,
        question: str,
        *,
        source: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        options: Sequence[str] = (),
        origin: Origin = "person",
        request_id: str | None = None,
    ) -> Run:
        """Start a question and return at once; `wait` gives its answer, which is None for what was not seen."""
        request = Ask(question=question, source=source, since=since, until=until, options=list(options), origin=origin)
        return self._call(request, Run, request_id)

    def search(
        self,
        words: str,
        *,
        source: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        similar: bool = False,
        limit: int = 20,
    ) -> Found:
        """The keyframes that hold all of `words`; or, with `similar`, those nearest to them in meaning."""
        request = Search(words=words, source=source, since=since, until=until, similar=similar, limit=limit)
        return self._call(request, Found, work_seconds=_EMBEDDER_SECONDS if similar else 0)

    def timeline(
        self, *, source: str | None = None, since: Moment | None = None, until: Moment | None = None, limit: int = 50
    ) -> Timeline:
        return self._call(GetTimeline(source=source, since=since, until=until, limit=limit), Timeline)
