"""Memories, their word index and their embeddings."""

import json
import re
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from sideclaw.daemon.bank import derivations
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.text.words import spaced
from sideclaw.models.arrays import np
from sideclaw.models.text import Vectors

_COMPARED = 300
"""How many of the memories with the nearest signs have their whole vectors compared."""
_WITHIN = "kind IN (SELECT value FROM json_each(:kinds)) AND (:app IS NULL OR app IN ('', :app))"
_FRAMES = (
    "FROM memory_keyframes JOIN keyframes ON keyframes.id = keyframe_id JOIN sources ON sources.id = source_id"
    " WHERE memory_id = memories.id"
)


class MemoryKind(StrEnum):
    FACT = auto()
    LESSON = auto()
    EXAMPLE = auto()
    NAME = auto()
    STATE = auto()
    CORRECTION = auto()


OF_WORDS = (MemoryKind.FACT, MemoryKind.LESSON, MemoryKind.EXAMPLE)
"""The kinds that are only text. The other kinds are about a frame, and mean nothing without their row in `exemplars`.
"""


class Author(StrEnum):
    PERSON = auto()
    AGENT = auto()
    MODEL = auto()


@dataclass(frozen=True)
class NewMemory:
    kind: MemoryKind
    text: str
    author: Author
    app: str = ""
    keyframes: tuple[int, ...] = ()
    """The keyframes that the memory came from. It is deleted with any of them."""
    run: int | None = None
    """The run that the memory came from. It is forgotten with what that run saw."""


@dataclass(frozen=True)
class Memory:
    id: int
    kind: MemoryKind
    text: str
    author: Author
    app: str
    created: float
    sources: tuple[str, ...]
    """The sources whose frames it came from."""
    seen_in: tuple[str, ...] = ()
    """The apps that those frames show; an empty one stands for an app that could not be named."""


@dataclass(frozen=True)
class Among:
    """Which memories to look among."""

    kinds: Collection[MemoryKind] = tuple(MemoryKind)
    app: str | None = None
    """Leaves out the memories about other apps."""

    @property
    def arguments(self) -> dict[str, str | None]:
        return {"kinds": json.dumps(list(self.kinds)), "app": self.app}


def add(bank: Bank, draft: NewMemory, vector: Vectors) -> int | None:
    """Store a memory, and return its id. None if its run or one of its keyframes has gone in the meantime."""
    with bank.write() as db:
        keyframes = json.dumps(draft.keyframes)
        if db.execute("SELECT value FROM json_each(?) EXCEPT SELECT id FROM keyframes", (keyframes,)).fetchall():
            return None
        if draft.run and not db.execute("SELECT 1 FROM runs WHERE id = ?", (draft.run,)).fetchall():
            return None
        packed = np.packbits(vector > 0).tobytes(), vector.astype(np.float16).tobytes()
        memory_id = db.execute(
            "INSERT INTO memories (kind, text, app, author, created, signs, vector) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (draft.kind, draft.text, draft.app, draft.author, time.time(), *packed),
        ).lastrowid
        db.execute("INSERT INTO memory_words (rowid, text) VALUES (?, ?)", (memory_id, spaced(draft.text)))
        db.execute("INSERT INTO memory_keyframes SELECT DISTINCT ?, value FROM json_each(?)", (memory_id, keyframes))
        derivations.inherit(bank, derivations.DerivedKind.MEMORY, memory_id or 0, runs=filter(None, [draft.run]))
        return memory_id


def get(bank: Bank, memory_ids: Iterable[int]) -> list[Memory]:
    """The memories that exist, in the order given."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT memories.id, kind, text, author, app, created,"
            f" (SELECT json_group_array(DISTINCT name) {_FRAMES}),"
            f" (SELECT json_group_array(DISTINCT coalesce(keyframes.app, '')) {_FRAMES}"
            "   AND (keyframes.app IS NOT NULL OR sources.kind IN ('screen', 'display')))"
            " FROM json_each(?) AS wanted JOIN memories ON memories.id = wanted.value ORDER BY wanted.key",
            (json.dumps(list(memory_ids)),),
        )
        return [
            Memory(
                key,
                MemoryKind(kind),
                text,
                Author(author),
                app,
                created,
                tuple(json.loads(sources)),
                tuple(json.loads(apps)),
            )
            for key, kind, text, author, app, created, sources, apps in rows
        ]


def newest(bank: Bank, among: Among, limit: int = -1) -> list[int]:
    with bank.read() as db:
        query = f"SELECT id FROM memories NOT INDEXED WHERE {_WITHIN} ORDER BY id DESC LIMIT :limit"
        return [key for (key,) in db.execute(query, {**among.arguments, "limit": limit})]


def count(bank: Bank, among: Among) -> int:
    with bank.read() as db:
        return int(db.execute(f"SELECT count(*) FROM memories WHERE {_WITHIN}", among.arguments).fetchall()[0][0])


def by_words(bank: Bank, among: Among, words: Iterable[str], limit: int) -> list[int]:
    """The memories that hold any of `words`, best first."""
    # Quoting the runs of letters and digits leaves nothing that FTS5 could take for syntax.
    phrases = {" ".join(re.findall(r"[^\W_]+", spaced(word))) for word in words} - {""}
    if not phrases:
        return []
    with bank.read() as db:
        rows = db.execute(
            # Ranked before the join, which then reads only as many rows as it takes to reach the limit.
            "SELECT id FROM (SELECT rowid AS hit FROM memory_words WHERE memory_words MATCH :query"
            " ORDER BY bm25(memory_words), rowid DESC LIMIT -1)"
            f" CROSS JOIN memories ON id = hit WHERE {_WITHIN} LIMIT :limit",
            {**among.arguments, "query": " OR ".join(f'"{phrase}"' for phrase in phrases), "limit": limit},
        )
        return [key for (key,) in rows]


def cosines(bank: Bank, among: Among, vector: Vectors, also: Iterable[int] = ()) -> dict[int, float]:
    """The cosine with `vector` of the memories that are nearest to it, and of those in `also`."""
    signs = np.packbits(vector > 0).view(np.uint64)
    with bank.read() as db:
        ((listed, joined),) = db.execute(
            "SELECT json_group_array(id), CAST(group_concat(signs, '') AS BLOB)"
            f" FROM memories INDEXED BY memories_signs WHERE {_WITHIN}",
            among.arguments,
        ).fetchall()
        apart = np.bitwise_count(np.frombuffer(joined or b"", np.uint64).reshape(-1, len(signs)) ^ signs).sum(axis=1)
        near = np.array(json.loads(listed), np.int64)[np.argsort(apart)[:_COMPARED]].tolist()
        rows = db.execute(
            "SELECT id, vector FROM memories WHERE id IN (SELECT value FROM json_each(?))",
            (json.dumps([*near, *also]),),
        ).fetchall()
    vectors = np.frombuffer(b"".join(row[1] for row in rows), np.float16).reshape(-1, len(vector))
    return dict(zip((row[0] for row in rows), (vectors * vector).sum(axis=1).tolist(), strict=True))


def delete(bank: Bank, memory_ids: Iterable[int]) -> None:
    with bank.write() as db:
        db.execute("DELETE FROM memories WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(list(memory_ids)),))


def delete_saying(bank: Bank, text: str) -> None:
    """Delete memories by their text. It is for another copy of the bank, where they may have other ids."""
    with bank.write() as db:
        db.execute("DELETE FROM memories WHERE text = ?", (text,))


def trim(bank: Bank, kind: MemoryKind, app: str | None, keep: int) -> None:
    """Keep only the newest `keep` memories of a kind, about one app or any. The person's own neither count nor go."""
    with bank.write() as db:
        db.execute(
            "DELETE FROM memories WHERE id IN (SELECT id FROM memories WHERE kind = ? AND coalesce(app = ?, 1)"
            " AND author != ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (kind, app, Author.PERSON, keep),
        )


def scrub(bank: Bank) -> None:
    """Leave nothing of deleted memories in the bank's files."""
    with bank.write() as db:
        db.execute("INSERT INTO memory_words (memory_words) VALUES ('optimize')")
    bank.checkpoint()
