"""One question as it is being answered, and its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sideclaw.daemon.bank.sightings import Scope, Sighting
from sideclaw.daemon.bank.transcripts import Said
from sideclaw.daemon.recall import tracks
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.looking import Looker
from sideclaw.daemon.recall.names import Names
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.question import Question, Spend
from sideclaw.daemon.recall.retrieval import Match, retrieve
from sideclaw.daemon.recall.showing import showing
from sideclaw.daemon.recall.spotting import Spotter
from sideclaw.daemon.recall.subjects import Classes, classes_of
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.models.chat import Caller
from sideclaw.models.errors import ModelError


@dataclass(frozen=True)
class Answer:
    text: str | None
    """None means "not seen"."""
    evidence: Sequence[Sighting] = ()
    """The keyframes that the answer rests on, best first."""
    note: str = ""
    sure: bool = True
    """If False, the host is asked to check the answer, where there is a host."""
    is_a_guess: bool = False
    """The text is the local vision model's own words."""
    said: Sequence[Said] = ()
    """The utterances that it rests on."""
    memory: int | None = None
    """The id of the correction that the text comes from."""


@dataclass(frozen=True)
class Inquiry:
    """A question with its scope. What the stages share is worked out once, and only if a stage asks for it."""

    index: Index
    question: Question
    options: Sequence[str]
    scope: Scope
    place: ZoneFilter
    caller: Caller
    spend: Spend

    @cached_property
    def matches(self) -> list[Match]:
        return retrieve(self.index, self.question, self.scope, self.place, self.options)

    @cached_property
    def classes(self) -> Classes:
        """The detector's classes for the subject. Empty if the detector fails: the vision model can still answer."""
        if subject := self.question.subject:
            try:
                return classes_of(subject, self.index.detector.labels(self.caller), self.index.embedder)
            except ModelError as error:
                reraise_if_cancelled(error)
        return Classes(frozenset(), exact=False)

    @cached_property
    def found(self) -> tracks.FoundTracks:
        """The tracks of the subject's classes."""
        if not self.classes.labels:
            return tracks.FoundTracks([], whole=True)
        earliest = self.question.counts_from_start
        return tracks.find(self.index.bank, self.scope, self.place, self.classes.labels, earliest=earliest)

    @cached_property
    def names(self) -> Names:
        return Names.load(self.index.bank)

    def picture(self, keyframe: Sighting) -> bytes:
        """The bytes of a keyframe's picture. Raises OSError if it is gone."""
        return self.index.picture_of(keyframe.picture_id)

    def spotter(self, *shown: Sighting) -> Spotter:
        caller = showing(self.index.bank, self.caller, shown)
        return Spotter(self.index.images, Looker(self.index.vision, caller, self.spend), self.names)
