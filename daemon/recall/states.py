"""The states that the person has shown of a thing, such as open and shut, and which of them a picture is in.

No model is trained. The examples tell which part of the picture the states differ in. A picture is in the state whose
examples that part is nearest to, by its embedding and by its pattern of light and dark.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sideclaw.daemon.bank import exemplars, sightings, sources
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.exemplars import JUDGED, Exemplar
from sideclaw.daemon.bank.memories import MemoryKind
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.likeness import pattern, thumbnail
from sideclaw.daemon.recall.subjects import Group, Subject
from sideclaw.daemon.text.words import mentions, most_specific
from sideclaw.models.arrays import np
from sideclaw.models.chat import Caller
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.images import Box
from sideclaw.models.text import Vectors

_SCATTER = 0.02
"""The squared distance that two features of an unchanged view are taken to have at least."""
_LEAD = 0.1
"""How much nearer a picture must be to one state than to another, as a share of the distance between the two."""
_RELATED = 0.7
"""The cosine below which a picture shows something else than the examples."""


@dataclass(frozen=True)
class States:
    """The examples of one thing's states, as one source sees it."""

    examples: Sequence[Exemplar]

    @property
    def source(self) -> str:
        return self.examples[0].source

    @property
    def thing(self) -> str:
        return self.examples[0].subject

    @cached_property
    def values(self) -> list[str]:
        return list(dict.fromkeys(each.value for each in self.examples))

    @cached_property
    def by_memory(self) -> dict[int, Exemplar]:
        return {each.memory: each for each in self.examples}

    @property
    def box(self) -> Box:
        return self.examples[0].box

    def nearest(self, vector: Vectors, small: bytes) -> tuple[Exemplar, bool]:
        """The example that a picture is most like, and whether that is sure.

        The arguments are the `features` of its `box`.
        """
        own = vector, pattern(small)
        leads = {one: min(self._lead(own, one, other) for other in self.values if other != one) for one in self.values}
        value = max(leads, key=leads.__getitem__)
        best = max((each for each in self.examples if each.value == value), key=lambda each: each.vector @ vector)
        return best, bool(leads[value] > _LEAD and best.vector @ vector >= _RELATED)

    def _lead(self, own: Sequence[Vectors], one: str, other: str) -> float:
        """1 at the centre of the state `one`, and -1 at that of `other`.

        Each feature is weighted by how well it separates them.
        """
        leads, weights = [], []
        for feature, examples in zip(own, self._features, strict=True):
            here, there = examples[one].mean(axis=0), examples[other].mean(axis=0)
            between = float(_apart(here, there)) + 1e-6
            within = np.concatenate([_apart(examples[one], here), _apart(examples[other], there)]).mean()
            leads.append(np.clip((_apart(feature, there) - _apart(feature, here)) / between, -1, 1))
            weights.append(between / (between + within + _SCATTER))
        return float(np.average(leads, weights=weights))

    @cached_property
    def _features(self) -> list[dict[str, Vectors]]:
        grouped = {value: [each for each in self.examples if each.value == value] for value in self.values}
        return [
            {value: np.array([each.vector for each in own]) for value, own in grouped.items()},
            {value: np.array([pattern(each.thumbnail) for each in own]) for value, own in grouped.items()},
        ]


def _apart(one: Vectors, other: Vectors) -> Vectors:
    squares: Vectors = ((one - other) ** 2).sum(axis=-1)
    return squares


def listed(bank: Bank) -> list[States]:
    """The states of every thing, including things with examples of only one state, which cannot be judged yet."""
    grouped: dict[tuple[str, str], list[Exemplar]] = {}
    for each in exemplars.listed(bank, MemoryKind.STATE):
        grouped.setdefault((each.source.casefold(), each.subject), []).append(each)
    return [States(own) for own in grouped.values()]


def known(bank: Bank, source: str | None = None) -> list[States]:
    """The states of the things that have examples of at least two."""
    return [e for e in listed(bank) if e.values[1:] and e.source.casefold() == (source or e.source).casefold()]


def within(taught: Sequence[States], *sentences: str) -> list[States]:
    """The things of `taught` that the sentences mention. "The back gate" does not also count as "gate"."""
    found = [each for each in taught if any(mentions(sentence, each.thing) for sentence in sentences)]
    return most_specific(found, lambda each: each.thing)


def is_about_another(states: States, subject: Subject | None) -> bool:
    """Whether the subject is something else than the thing, as in "Did anyone come through the gate?"."""
    return bool(subject and subject.group is not Group.THING and not mentions(subject.words, states.thing))


def features(index: Index, picture: bytes, box: Box, caller: Caller) -> tuple[Vectors, bytes]:
    return index.images.embed(picture, [box], caller)[0], thumbnail(picture, box)


def judge(index: Index, states: States, picture_id: int, caller: Caller) -> None:
    """Store which state a picture is in.

    An example keeps the state that the person gave it; an unreadable picture gets none.
    """
    best, sure = next(((e, True) for e in states.examples if e.picture_id == picture_id), (states.examples[0], False))
    if not sure:
        try:
            best, sure = states.nearest(*features(index, index.picture_of(picture_id), states.box, caller))
        except (OSError, ModelError) as error:
            if isinstance(error, ModelError) and error.code is not Code.BAD_INPUT:
                raise
    exemplars.keep_match(index.bank, picture_id, best.memory, states.by_memory, sure=sure)


def values_of(bank: Bank, states: States, picture_ids: Iterable[int]) -> dict[int, str | None]:
    """The state of each of the pictures that has been judged. None where the judgement was not sure."""
    found = exemplars.matches(bank, set(picture_ids), states.by_memory)
    return {picture: states.by_memory[memory].value if memory else None for picture, memory in found.items()}


def newest_unjudged(bank: Bank) -> tuple[States, int] | None:
    waiting = []
    for states in known(bank):
        if source := sources.find(bank, states.source):
            pictures = {each.picture_id for each in sightings.latest(bank, Scope(source.id), JUDGED)}
            waiting += [(states, each) for each in pictures - values_of(bank, states, pictures).keys()]
    return max(waiting, key=lambda each: each[1], default=None)
