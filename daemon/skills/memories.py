"""Memories: adding them without duplicates and within a cap, and finding them by words and by meaning."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Lock

from sideclaw.daemon.bank import erasing, exemplars, memories, spares
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.exemplars import Exemplar
from sideclaw.daemon.bank.memories import Among, Author, Memory, MemoryKind, NewMemory
from sideclaw.daemon.bank.sightings import Sighting
from sideclaw.daemon.bank.transcripts import Said
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.daemon.skills.english import STOP_WORDS
from sideclaw.models.errors import ModelError
from sideclaw.models.text import Embedder, Vectors

__all__ = ["Added", "Among", "Author", "Memory", "MemoryKind", "MemoryStore", "NewMemory"]

MAX_CHARACTERS = 1000
MAX_OF_A_KIND, MAX_OF_AN_APP = 1000, 40
"""Caps on the memories that the person did not write. The oldest go first, and learning one again renews it."""

_RELATED, _ALIKE, _SAME = 0.3, 0.75, 0.85
"""The least cosines at which a memory is relevant to a query, is worth showing beside a new one, and is a duplicate."""
_WORD_BONUS, _APP_BONUS = 0.2, 0.15
_QUERY_WORDS = 32


@dataclass(frozen=True)
class Added:
    memory: Memory
    new: bool
    """False where it was known already."""
    alike: tuple[Memory, ...] = ()
    """Similar memories that were kept, though they may say the same or be out of date now."""


class MemoryStore:
    """Safe from any thread."""

    def __init__(self, bank: Bank, embedder: Embedder, mask: Callable[[str], str]) -> None:
        """`mask` takes the secrets out of a text."""
        self._bank, self._embedder, self._mask = bank, embedder, mask
        self._adding = Lock()

    def add(self, draft: NewMemory) -> Added:
        return self.add_all([draft])[0]

    def add_exemplar(
        self, kind: MemoryKind, text: str, exemplar: Exemplar, moment: Sighting | Said, moved: Sequence[Exemplar] = ()
    ) -> Memory:
        """Store what the person said of a frame, replacing what they said of the same subject in that frame.

        `moved` are earlier examples whose box has changed.
        """
        ((draft, vector),) = self.prepared([NewMemory(kind, f"{text} ({moment.source}, {moment.when})", Author.PERSON)])
        with self._adding, self._bank.write():
            kept = exemplars.listed(self._bank, kind)
            duplicates = [each.memory for each in kept if each.about == exemplar.about]
            if len(kept) - len(duplicates) >= MAX_OF_A_KIND:
                fix = "Remove some with `sideclaw memories remove`."
                raise DaemonError(Code.BUSY, f"There are {MAX_OF_A_KIND:,} memories of the kind {kind} already. {fix}")
            memories.delete(self._bank, duplicates)
            for each in moved:
                exemplars.update(self._bank, each)
            if not exemplars.attach(self._bank, key := memories.add(self._bank, draft, vector) or 0, exemplar, moment):
                raise DaemonError(Code.BAD_REQUEST, "The frame that this came from is forgotten, so it is not kept.")
        return self._get([key])[0]

    def add_all(self, drafts: Sequence[NewMemory]) -> list[Added]:
        """Add the drafts. If one is refused or the embedder fails, none is stored."""
        prepared = self.prepared(drafts)
        with self._adding:
            return [self._store(draft, vector) for draft, vector in prepared]

    def prepared(self, drafts: Sequence[NewMemory]) -> list[tuple[NewMemory, Vectors]]:
        drafts = [self._tidy(draft) for draft in drafts]
        vectors = self._embedder.embed([draft.text for draft in drafts]) if drafts else ()
        return list(zip(drafts, vectors, strict=True))

    def take_in(self, prepared: Sequence[tuple[NewMemory, Vectors]]) -> int:
        """Import memories, and return how many were new. A known one is left alone, and so stays tied to its frames."""
        with self._adding:
            return sum(self._store(draft, vector, renew=False).new for draft, vector in prepared)

    def newest(self, among: Among, limit: int = -1) -> list[Memory]:
        return self._get(memories.newest(self._bank, among, limit))

    def count(self, among: Among) -> int:
        return memories.count(self._bank, among)

    def search(self, query: str, among: Among, limit: int) -> list[Memory]:
        """The memories that are relevant to `query`, best first. If the embedder fails, word matches alone decide."""
        if not memories.newest(self._bank, among, 1):
            return []
        words = [word for word in dict.fromkeys(_words(query)) if not STOP_WORDS.fullmatch(word)]
        matching = memories.by_words(self._bank, among, words[:_QUERY_WORDS], limit)
        try:
            scores = memories.cosines(self._bank, among, self._embedder.embed([query])[0], matching)
        except ModelError as error:
            reraise_if_cancelled(error)
            return self._get(matching)
        for place, key in enumerate(matching):
            scores[key] = max(scores.get(key, 0) + _WORD_BONUS * 0.8**place, _RELATED)
        found = self._get(sorted(scores, key=lambda key: (-scores[key], -key))[: 4 * limit])
        scores = {each.id: scores[each.id] + _APP_BONUS * (each.app == among.app) for each in found}
        related = (each for each in found if scores[each.id] >= _RELATED)
        return sorted(related, key=lambda each: -scores[each.id])[:limit]

    def delete(self, memory_id: int) -> None:
        """Delete a memory, from the spare copies of the bank too."""
        if not (found := memories.get(self._bank, [memory_id])):
            raise DaemonError(Code.NO_MEMORY, f"There is no memory {memory_id}. `sideclaw memories list` shows them.")
        for path in filter(spares.is_usable, spares.beside(self._bank.path)):
            with spares.opened(path) as spare:
                memories.delete_saying(spare, found[0].text)
                erasing.compact(spare)
        memories.delete(self._bank, [memory_id])
        memories.scrub(self._bank)

    def _get(self, memory_ids: Sequence[int]) -> list[Memory]:
        # A text may have been made a secret since it was stored.
        return [replace(each, text=self._mask(each.text)) for each in memories.get(self._bank, memory_ids)]

    def _tidy(self, draft: NewMemory) -> NewMemory:
        text = " ".join(self._mask(draft.text).split())
        if not _words(text) or len(text) > MAX_CHARACTERS:
            raise DaemonError(
                Code.BAD_REQUEST,
                f"A memory is words, of at most {MAX_CHARACTERS} characters. Keep to one thing.",
            )
        return replace(draft, text=text)

    def _store(self, draft: NewMemory, vector: Vectors, *, renew: bool = True) -> Added:
        bank = self._bank
        cosines = memories.cosines(bank, Among([draft.kind], draft.app), vector)
        near = sorted((key for key in cosines if cosines[key] >= _ALIKE), key=lambda key: -cosines[key])[:10]
        alike = [each for each in self._get(near) if each.app == draft.app]
        duplicates = [each for each in alike if _is_duplicate(draft, each, cosines[each.id])]
        own = next((each for each in duplicates if each.author is Author.PERSON or not renew), None)
        # Of two facts that disagree the later holds, so a fact that the person repeats must be stored again.
        is_overtaken = own and any(key > own.id and cosines[key] >= _RELATED for key in cosines)
        if own and not (is_overtaken and renew and draft.author is Author.PERSON):
            return Added(own, False)
        with bank.write():
            if (memory_id := memories.add(bank, draft, vector)) is None:
                raise DaemonError(Code.BAD_REQUEST, "The frames that this came from are forgotten, so it is not kept.")
            memories.delete(bank, (each.id for each in duplicates))
            if draft.author is not Author.PERSON:
                if draft.app:
                    memories.trim(bank, draft.kind, draft.app, MAX_OF_AN_APP)
                memories.trim(bank, draft.kind, None, MAX_OF_A_KIND)
        return Added(
            self._get([memory_id])[0], not duplicates, tuple(each for each in alike if each not in duplicates)[:3]
        )


def _is_duplicate(draft: NewMemory, old: Memory, cosine: float) -> bool:
    """Whether `draft` duplicates `old`. Facts must match word for word: an embedding cannot tell two numbers apart."""
    if draft.kind is MemoryKind.FACT or draft.author is old.author is Author.PERSON:
        # After the first letter, case counts: it may be all that was corrected in a key or a code.
        return len({text[0].casefold() + text[1:].rstrip(".") for text in (draft.text, old.text)}) == 1
    return cosine >= _SAME


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
