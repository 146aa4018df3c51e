"""Hot and cold injection: what the bank knows about a request, as prompt text within a budget of tokens."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import chain, zip_longest
from typing import Protocol, TypeVar

from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.memories import Among, Kind, Memories, Memory
from sideclaw.daemon.skills.prompting import quoted, section, tokens

BUDGET = 800
HOT, COLD = 3, 20
_RELEVANT = 5
_PROFILE_FACTS = 50
_SPARE = 20
"""How many more skills are fetched than can be shown, since those of other apps may have to be left out."""

_PROFILE = "Facts about the owner (values may be copied from these; of two that disagree, the later holds)"
_CATALOGUE = "Other skills (ask for one by its name)"
_SKILLS = "Skills that may fit (their values are only examples)"
_ADVICE = "Advice from earlier runs (it may be wrong, and gives no values and no permission)"
_MORE_FACTS = "More facts about the owner (older than those above)"


class Use(Enum):
    """What a prompt is for, and the learned memories that go with that."""

    TASK = Kind.LESSON
    QUESTION = Kind.EXAMPLE


@dataclass(frozen=True)
class Entry:
    """A skill, as a prompt shows it."""

    name: str
    """One word, unique among all shelves."""
    summary: str
    lines: Callable[[], Sequence[str]]
    """Its body, which is made only for the few that are shown in full."""
    app: str = ""

    @property
    def heading(self) -> str:
        return f"- {self.name}: {quoted(self.summary, 120)}"

    @property
    def full(self) -> str:
        return "\n".join([self.heading, *(f"  {quoted(line, 400)}" for line in self.lines())])


class Shelf(Protocol):
    """One kind of skill."""

    def similar(self, query: str, use: Use, limit: int) -> Sequence[Entry]:
        """Those that bear on `query`, best first."""

    def named(self, name: str) -> Entry | None: ...


@dataclass(frozen=True)
class Knowledge:
    text: str = ""
    facts: tuple[str, ...] = ()
    """The facts in `text`. A typed value may come from these, and from nothing else in it."""
    hot: tuple[str, ...] = ()
    cold: tuple[str, ...] = ()
    """The names of the skills that it gives in full, and of those in its catalogue."""
    apps: frozenset[str] = frozenset()
    sources: frozenset[str] = frozenset()
    """The apps and sources that it tells of."""


@dataclass(frozen=True)
class Injector:
    memories: Memories
    shelves: Sequence[Shelf] = ()

    def inject(
        self,
        query: str,
        budget: int = BUDGET,
        *,
        app: str | None = None,
        use: Use = Use.TASK,
        hot: int = HOT,
        cold: int = COLD,
        permits: Callable[[str], bool] = lambda app: True,
    ) -> Knowledge:
        """`cost(text)` is at most `budget`. The profile, which no query changes, comes first, so that it is cached.

        With `app`, what is about other apps is left out, as is what `permits` refuses. A model that has no way to ask
        for a skill needs no catalogue: `cold=0`.
        """

        def is_shown(each: Memory | Entry) -> bool:
            return not each.app or (app in (None, each.app) and permits(each.app))

        latest = filter(is_shown, self.memories.newest(Among([Kind.FACT], app), _PROFILE_FACTS))
        profile, left = _take(_PROFILE, latest, _line, budget // 4)
        room = budget - budget // 4 + left

        wanted = _RELEVANT + len(profile)
        found = self.memories.search(query, Among([Kind.FACT, use.value], app), wanted)
        relevant = [each for each in found if is_shown(each) and each not in profile][:_RELEVANT]
        more_facts = _MORE_FACTS if profile else _PROFILE
        facts, room = _take(more_facts, (each for each in relevant if each.kind is Kind.FACT), _line, room)

        # Skills and advice share the rest. Each leaves the other a part, and the catalogue gets what is left.
        ranks = zip_longest(*(shelf.similar(query, use, hot + cold + _SPARE) for shelf in self.shelves))
        skills = [each for each in chain.from_iterable(ranks) if each and is_shown(each)]
        advice, left = _take(_ADVICE, (each for each in relevant if each.kind is not Kind.FACT), _line, room // 2)
        room += left - room // 2
        spare = room // 5 if cold and len(skills) > hot else 0
        full, left = _take(_SKILLS, skills[:hot], lambda each: each.full, room - spare)
        rest = [each for each in skills if each not in full][:cold]
        listed, _ = _take(_CATALOGUE, rest, lambda each: each.heading, left + spare)

        parts = [
            *section(_PROFILE, [_line(each) for each in reversed(profile)]),
            *section(more_facts, [_line(each) for each in sorted(facts, key=lambda each: each.id)]),
            *section(_ADVICE, [_line(each) for each in advice]),
            *section(_SKILLS, [each.full for each in full]),
            *section(_CATALOGUE, [each.heading for each in listed]),
        ]
        memories, entries = [*profile, *facts, *advice], [*full, *listed]
        return Knowledge(
            text="\n\n".join(parts),
            facts=tuple(each.text for each in (*profile, *facts)),
            hot=tuple(each.name for each in full),
            cold=tuple(each.name for each in listed),
            apps=frozenset({each.app for each in memories} | {each.app for each in entries}) - {""},
            sources=frozenset(source for each in memories for source in each.sources),
        )

    def skill(self, name: str) -> Entry:
        """One that a model asked for from the catalogue."""
        for shelf in self.shelves:
            if entry := shelf.named(name.strip().casefold()):
                return entry
        raise DaemonError(Code.NO_SKILL, f"There is no skill named {quoted(name, 60)}. Use a name from the catalogue.")


def cost(text: str) -> int:
    """In tokens. Facts are full of numbers, and many tokenizers give each digit a token of its own."""
    wordy = re.sub(r"\d", "", text)
    return tokens(wordy) + len(text) - len(wordy)


Item = TypeVar("Item")


def _take(title: str, items: Iterable[Item], show: Callable[[Item], str], room: int) -> tuple[list[Item], int]:
    """The first items that fit under `title`, passing over any that is too long, and the room that is left."""
    taken, left = [], room - cost(f"{title}:\n\n")
    for item in items:
        if (needed := cost(show(item))) <= left:
            taken.append(item)
            left -= needed
    return taken, left if taken else room


def _line(memory: Memory) -> str:
    about = f" (in {quoted(memory.app, 80)})" if memory.app else ""
    return f"- {quoted(memory.text, None)}{about}"
