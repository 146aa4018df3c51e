"""A keyframe that may hold an answer, with what was read and seen in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sideclaw.daemon.bank.readings import Reading
from sideclaw.daemon.bank.sightings import Sighting
from sideclaw.daemon.recall import layout
from sideclaw.daemon.recall.layout import Lines
from sideclaw.daemon.recall.words import FORMS, LAYERS, PAGE, stem, words

_WORDS_OF_A_PAGE = 4
_QUOTED = re.compile(r'["“]\w[^"”]*["”]')


@dataclass(frozen=True, eq=False)
class Candidate:
    sighting: Sighting
    reading: Reading
    before: Reading | None = None
    """The keyframe before it in its source, where that is known."""
    after: Reading | None = None

    @cached_property
    def lines(self) -> Lines:
        return layout.legible(self.reading.lines)

    @property
    def is_page(self) -> bool:
        """It is mostly to be read, as a screen is."""
        return len(words(layout.joined(self.lines))) >= _WORDS_OF_A_PAGE

    @property
    def has_lettering(self) -> bool:
        """A scene with some text in it. The caption may quote what is too blurred or slanted for OCR."""
        return not self.is_page and bool(self.lines or _QUOTED.search(self.reading.caption or ""))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words(f"{self.reading.caption or ''} {layout.joined(self.lines)} {self.sighting.app or ''}"))

    @cached_property
    def stems(self) -> frozenset[str]:
        """Those of its words, of the forms of text that it holds ("address"), and of a hint that was typed over."""
        text = "\n".join(line.text for line in self.lines)
        names = {form.name for form in FORMS if form.found.search(text)} | ({PAGE} if self.is_page else set())
        before = layout.legible(self.before.lines) if self.before else ()
        hints = words(layout.joined([hint for line in self.layer("typed") for hint in layout.beneath(line, before)]))
        return frozenset(map(stem, self.words.union(names, hints)))

    def shows(self, word: str) -> bool:
        layer = next((name for name, cues in LAYERS.items() if word in cues), None)
        return stem(word) in self.stems or bool(layer and self.layer(layer))

    def layer(self, name: str) -> Lines:
        """The lines of one of the vocabulary's layers."""
        return self._layers[name]

    @cached_property
    def _layers(self) -> dict[str, Lines]:
        before = layout.legible(self.before.lines) if self.before else ()
        after = layout.legible(self.after.lines) if self.after else None
        keyboard = layout.keyboard_top(self.reading.lines or ()) is not None
        typed = layout.typed(self.lines, before, keyboard=keyboard)
        still_typing = layout.typed(after or (), self.lines, keyboard=keyboard)
        return {
            "toast": layout.toast(self.lines, before, after),
            "overlay": () if typed else layout.added(self.lines, before),
            "typed": tuple(line for line in typed if not layout.beneath(line, still_typing)),
        }


def in_sequence(sightings: Sequence[Sighting], readings: Mapping[int, Reading]) -> list[Candidate]:
    """Candidates for keyframes that follow each other with none left out."""
    found = []
    for source in {each.source for each in sightings}:
        own = [each for each in sightings if each.source == source and each.picture_id in readings]
        pictures = [None, *(readings[each.picture_id] for each in own), None]
        found += [
            Candidate(each, readings[each.picture_id], pictures[place], pictures[place + 2])
            for place, each in enumerate(own)
        ]
    return found
