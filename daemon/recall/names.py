"""The things that the person has named, and whether an embedding is of one of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from sideclaw.daemon.bank import exemplars
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.exemplars import Exemplar
from sideclaw.daemon.bank.memories import MemoryKind
from sideclaw.daemon.recall.subjects import Subject, group_of, kin
from sideclaw.daemon.skills.templates import whole
from sideclaw.daemon.text.words import mentions, stems
from sideclaw.models.arrays import np
from sideclaw.models.text import Vectors

_SAME = 0.83
"""The cosine from which two crops are of one thing."""


@dataclass(frozen=True, eq=False)
class Name:
    text: str
    what: str
    """What kind of thing it is: the detector's label, or else plain words."""
    is_detected: bool
    examples: Vectors

    @property
    def subject(self) -> Subject:
        return Subject(group_of(self.what), self.what, self.text)

    def likeness(self, vector: Vectors) -> float:
        return float((self.examples @ vector).max())


@dataclass(frozen=True)
class Names:
    all: Sequence[Name] = ()

    @classmethod
    def load(cls, bank: Bank) -> Self:
        grouped: dict[str, list[Exemplar]] = {}
        for each in exemplars.listed(bank, MemoryKind.NAME):
            grouped.setdefault(each.subject, []).append(each)
        return cls([_name(own) for own in grouped.values()])

    def get(self, text: str) -> Name | None:
        return next((each for each in self.all if stems(each.text) == stems(text)), None)

    def within(self, sentence: str) -> list[Name]:
        """The names that `sentence` mentions. "Milo's bowl" does not also count as "Milo"."""
        found = [each for each in self.all if mentions(sentence, each.text)]
        return [e for e in found if not any(other is not e and mentions(other.text, e.text) for other in found)]

    def of(self, label: str, vector: Vectors) -> Name | None:
        """The name of a detected thing, if it has one. Of two cats that look alike, the nearer one wins."""
        return _nearest([each for each in self.all if label == each.what or label in kin([each.what])], vector)

    def fits(self, text: str, vector: Vectors) -> bool:
        name = self.get(text)
        rivals = [each for each in self.all if name and (each.what == name.what or each.what in kin([name.what]))]
        return name is not None and _nearest(rivals, vector) is name

    def explained(self, sentence: str) -> str:
        """`sentence` with the kind of thing before each name, as in "the cat Milo".

        A model would take "Milo" for a man.
        """
        for each in self.within(sentence):
            if not mentions(each.text, each.what):
                sentence = _replaced(sentence, each.text, f"the {each.what} {each.text}")
        return sentence

    def plain(self, sentence: str) -> str:
        """An `explained` sentence with the names taken out again, since no picture shows a name."""
        for each in self.within(sentence):
            sentence = _replaced(sentence, f"{each.what} {each.text}", each.what)
        return sentence

    def bound(self, subject: Subject, sentence: str) -> Subject:
        """The named thing that `subject` stands for, if `sentence` has one.

        The reader may have kept the name or the kind.
        """
        said = set(stems(subject.words))
        found = self.within(sentence)
        named = [each for each in found if mentions(subject.words, each.text)]
        named += [each for each in found if said and said <= set(stems(f"{each.what} {each.text}"))]
        return named[0].subject if named else replace(subject, words=self.plain(subject.words))


def _name(own: Sequence[Exemplar]) -> Name:
    telling = next((each for each in reversed(own) if each.details["detected"]), own[-1])
    return Name(telling.subject, telling.value, telling.details["detected"], np.array([each.vector for each in own]))


def _nearest(names: Sequence[Name], vector: Vectors) -> Name | None:
    best = max(names, key=lambda each: each.likeness(vector), default=None)
    return best if best and best.likeness(vector) >= _SAME else None


def _replaced(sentence: str, words: str, others: str) -> str:
    return re.sub(whole(words), lambda _: others, sentence, flags=re.IGNORECASE)
