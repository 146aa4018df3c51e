"""A question about what was seen, as it was read. Its phrases are English, whatever it was asked in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Protocol

from sideclaw.daemon.recall.condition import TriggerCondition
from sideclaw.daemon.recall.subjects import Subject
from sideclaw.models.chat import Caller, Usage

Spend = Callable[[Usage], None]


class Wants(StrEnum):
    SEEN = auto()
    PRESENT = auto()
    COUNT = auto()
    """How many were in view at once."""
    FEWEST = auto()
    VISITS = auto()
    """How many came, or how often."""
    ARRIVAL = auto()
    DEPARTURE = auto()
    DURATION = auto()
    WHERE = auto()
    COLOUR = auto()
    LOOKS = auto()
    WEARING = auto()
    DOING = auto()
    NEAR = auto()
    """What is on, in or beside the subject."""
    WHO = auto()
    WHAT = auto()
    TEXT = auto()
    TOAST = auto()
    TYPED = auto()
    MENU = auto()
    SAID = auto()
    EVENTS = auto()


OF_TEXT = (Wants.TEXT, Wants.TOAST, Wants.TYPED, Wants.MENU)


class Edge(StrEnum):
    START = auto()
    END = auto()
    NOW = auto()


@dataclass(frozen=True)
class Anchor:
    """Something that happened, which the question looks before or after."""

    text: str
    after: bool


@dataclass(frozen=True)
class Question:
    text: str
    """The question as it was asked."""
    english: str
    """The question in English. It stands on its own, even if the original was a follow-up."""
    wants: Wants = Wants.WHAT
    subject: Subject | None = None
    """What the question assumes to be there. If that was not seen, there is no answer."""
    part: str = ""
    """What the question assumes the subject to wear, hold or have."""
    premise: str = ""
    """What the question assumes to have happened."""
    place: str = ""
    time: str = ""
    """The time that it asks about, in one of the forms of `text.ranges`."""
    time_words: str = ""
    time_may_be_text: bool = False
    """The reader first took `time_words` for part of what is asked about, as in "the alarm at 7:30"."""
    edge: Edge | None = None
    ordinal: int | None = None
    """Which appearance of the subject, or which entry of a menu: 0 for the first, -1 for the last."""
    anchor: Anchor | None = None
    is_doubtful: bool = False
    """`wants` may have been misread."""

    @property
    def counts_from_start(self) -> bool:
        """Whether it asks about the start, or about an appearance that is counted from the first."""
        return self.edge is Edge.START or (self.ordinal is not None and self.ordinal >= 0)

    @property
    def phrases(self) -> list[str]:
        """The things that the question names."""
        return list(filter(None, (str(self.subject or ""), self.part, self.premise, self.place)))


class QuotationForm(StrEnum):
    """How a quotation answers: by its own words, as proof of a yes or a no, or by when it was said."""

    WORDS = auto()
    YES = auto()
    NO = auto()
    WHEN = auto()


@dataclass(frozen=True)
class Quotation:
    text: str
    confidence: float
    form: QuotationForm = QuotationForm.WORDS


class Language(Protocol):
    """What recall needs of a language model. Each call's cost is passed to `spend`."""

    def question(self, text: str, earlier: str, caller: Caller, spend: Spend) -> Question:
        """Read a question, which may follow up on an `earlier` one. Raises DaemonError if it cannot be read."""

    def timing(self, text: str, caller: Caller, spend: Spend) -> Question:
        """Read only the time that a task names, if any. It never fails, since a task need not be a question."""

    def unwritten(self, question: Question, caller: Caller, spend: Spend) -> Question:
        """Read `question` again, on the assumption that its answer is not written text."""

    def visible(self, description: str, caller: Caller, spend: Spend) -> str:
        """What a picture shows of a description: "person" of "visitor", and "person in a uniform" of "officer".

        A description that cannot be read comes back as it is.
        """

    def condition(self, text: str, caller: Caller, spend: Spend) -> TriggerCondition:
        """Read a trigger's condition. Raises DaemonError if it cannot be read, or if no picture could show it."""

    def heard(self, question: str, said: Sequence[str], caller: Caller, spend: Spend) -> Quotation | None:
        """The words of some conversations that answer `question`, if any do."""

    def quote(
        self, question: str, screens: Sequence[Sequence[str]], caller: Caller, spend: Spend, advice: str = ""
    ) -> Quotation | None:
        """The words that answer `question`, if any do. A screen is its paragraphs, and `advice` a card's text."""


@dataclass(frozen=True)
class Naming:
    """What the person says of a frame."""

    thing: str
    value: str
    """The thing's state, or else what kind of thing it is, if the person says so."""
    is_state: bool


class NameLanguage(Protocol):
    """What names, states and corrections need of a language model."""

    def naming(self, text: str, caller: Caller, spend: Spend) -> Naming:
        """Read what the person says of a frame. Raises DaemonError if it cannot be read, or if it names a person."""

    def state(
        self, sentence: str, thing: str, values: Sequence[str], caller: Caller, spend: Spend
    ) -> tuple[Wants, str] | None:
        """What `sentence` asks, and about which of the thing's states `values`. None if it is not about them."""

    def same(self, one: str, other: str, caller: Caller, spend: Spend) -> float:
        """The chance that two questions have the same answer."""
