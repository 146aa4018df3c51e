"""Utterances: what was said in a source's sound, and when. Deleting and masking also work on an old bank."""

import math
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass

from sideclaw.daemon.bank import embeddings
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.retention import Span
from sideclaw.daemon.bank.search import RANKED, matching
from sideclaw.daemon.bank.sightings import Scope, time_in_words
from sideclaw.daemon.text.words import spaced
from sideclaw.models.arrays import np
from sideclaw.models.text import Vectors

_COLUMNS = "utterances.id, source_id, name, t, end_t, wall, text, language, confidence"
_TABLES = "utterances JOIN sources ON sources.id = source_id"
_IN_ORDER = "coalesce(wall, added) {0}, t {0}, utterances.id {0}".format
_VECTORS_AT_ONCE = 4096


@dataclass(frozen=True)
class NewUtterance:
    """An utterance that is yet to be stored."""

    t: float
    end_t: float
    wall: float | None
    """The Unix time of its start. None for a file."""
    text: str
    language: str
    confidence: float


@dataclass(frozen=True)
class Said:
    """An utterance. Ids rise in the order of storing, which within one source is that of time."""

    id: int
    source_id: int
    source: str
    t: float
    end_t: float
    wall: float | None
    text: str
    language: str
    confidence: float

    @property
    def when(self) -> str:
        return time_in_words(self.t, self.wall)


def overlapping(scope: Scope, wall: str = "wall") -> str:
    """The SQL condition that a row with a `t` and an `end_t` overlaps `scope`. It needs the scope's `arguments`.

    The scope's bounds on keyframe ids say nothing about sound, and are ignored. Sound belongs to no app.
    """
    parts = ["TRUE" if scope.source_id is None else "source_id = :source_id"]
    if math.isfinite(scope.since) or math.isfinite(scope.until):
        parts.append(f"iif(live, {wall} <= :until AND {wall} + end_t - t >= :since, added BETWEEN :since AND :until)")
    if math.isfinite(scope.since_t) or math.isfinite(scope.until_t):
        parts.append("t <= :until_t AND end_t >= :since_t")
    if scope.views is not None:
        parts.append("source_id || ' ' IN (SELECT value FROM json_each(:views))")
    return " AND ".join(parts)


def add(bank: Bank, source_id: int, utterance: NewUtterance) -> int:
    with bank.write() as db:
        key = db.execute(
            "INSERT INTO utterances (source_id, t, end_t, wall, stored, text, language, confidence)"
            " VALUES (:source_id, :t, :end_t, :wall, :stored, :text, :language, :confidence)",
            {**asdict(utterance), "source_id": source_id, "stored": time.time()},
        ).lastrowid
        db.execute("INSERT INTO utterance_words (rowid, text) VALUES (?, ?)", (key, spaced(utterance.text)))
    return key or 0


def earliest(bank: Bank, scope: Scope, limit: int) -> list[Said]:
    return _select(bank, scope, f"ORDER BY {_IN_ORDER('ASC')} LIMIT {limit:d}")


def latest(bank: Bank, scope: Scope, limit: int) -> list[Said]:
    """The latest utterances in `scope`, in time order."""
    return _select(bank, scope, f"ORDER BY {_IN_ORDER('DESC')} LIMIT {limit:d}")[::-1]


def after(bank: Bank, scope: Scope, utterance_id: int, limit: int) -> list[Said]:
    """The utterances that were stored after `utterance_id`, in the order of storing."""
    return _select(bank, scope, f"AND utterances.id > {utterance_id:d} ORDER BY utterances.id LIMIT {limit:d}")


def newest(bank: Bank) -> int:
    """The highest id of an utterance, or 0."""
    with bank.read() as db:
        return int(db.execute("SELECT coalesce(max(id), 0) FROM utterances").fetchall()[0][0])


def get(bank: Bank, utterance_ids: Iterable[int]) -> list[Said]:
    """The utterances, in the order given. Any that were forgotten in the meantime are left out."""
    keys = list(utterance_ids)
    chosen = f"AND utterances.id IN ({', '.join(f'{key:d}' for key in keys)})"
    found = {each.id: each for each in _select(bank, Scope(), chosen)}
    return [found[key] for key in keys if key in found]


def by_words(bank: Bank, scope: Scope, words: Iterable[str], limit: int, *, any_word: bool = False) -> list[Said]:
    """The utterances that hold all of `words`, or any, best first."""
    if not (query := matching(words, any_word=any_word)):
        return []
    with bank.read() as db:
        rows = db.execute(
            "SELECT id FROM (SELECT utterances.id, bm25(utterance_words) AS score FROM utterance_words CROSS JOIN"
            f" {_TABLES} WHERE utterance_words MATCH :query AND utterances.id = utterance_words.rowid"
            f" AND {overlapping(scope)} ORDER BY utterance_words.rowid DESC LIMIT {RANKED})"
            " ORDER BY score, id DESC LIMIT :limit",
            {**scope.arguments, "query": query, "limit": limit},
        ).fetchall()
    return get(bank, (key for (key,) in rows))


def by_meaning(bank: Bank, scope: Scope, vector: Vectors, limit: int) -> dict[Said, float]:
    """The utterances nearest to a vector of the multilingual embedder, with their cosines, best first."""
    best: list[tuple[float, int]] = []
    with bank.read() as db:
        query = f"SELECT utterances.id, vector FROM {_TABLES} WHERE vector IS NOT NULL AND {overlapping(scope)}"
        cursor = db.execute(query, scope.arguments)
        while rows := cursor.fetchmany(_VECTORS_AT_ONCE):
            matrix = np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(len(rows), -1).astype(np.float32)
            cosines = matrix @ vector / np.linalg.norm(matrix, axis=1)
            best = sorted([*best, *((float(cosines[n]), rows[n][0]) for n in cosines.argsort()[-limit:])])[-limit:]
    cosine_of = {key: cosine for cosine, key in reversed(best)}
    return {each: cosine_of[each.id] for each in get(bank, cosine_of)}


def unembedded(bank: Bank, limit: int) -> list[Said]:
    return _select(bank, Scope(), f"AND vector IS NULL ORDER BY utterances.id LIMIT {limit:d}")


def set_vectors(bank: Bank, utterances: Collection[Said], vectors: Vectors) -> None:
    """Store the utterances' embeddings. An utterance whose text was masked in the meantime gets none."""
    with bank.write() as db:
        for each, vector in zip(utterances, vectors, strict=True):
            row = (embeddings.pack(vector), each.id, each.text)
            db.execute("UPDATE utterances SET vector = ? WHERE id = ? AND text = ?", row)


def delete_within(bank: Bank, span: Span) -> int:
    """Delete the utterances that overlap `span`, and return how many. A file's are dated by their transcription."""
    if not bank.has("utterances"):
        return 0
    with bank.write() as db:
        return db.execute(
            "DELETE FROM utterances WHERE coalesce(source_id = :source_id, TRUE)"
            " AND coalesce(wall, stored) <= :until AND coalesce(wall + end_t - t, stored) >= :since",
            asdict(span),
        ).rowcount


def reword(bank: Bank, mask: Callable[[str], str]) -> int:
    """Put every text through `mask`, and return how many were changed."""
    changed, last = 0, 0
    while bank.has("utterances") and (batch := after(bank, Scope(), last, _VECTORS_AT_ONCE)):
        last = batch[-1].id
        for each in batch:
            if (text := mask(each.text)) != each.text:
                changed += 1
                with bank.write() as db:
                    db.execute("UPDATE utterances SET text = ?, vector = NULL WHERE id = ?", (text, each.id))
                    db.execute("UPDATE utterance_words SET text = ? WHERE rowid = ?", (spaced(text), each.id))
    return changed


def _select(bank: Bank, scope: Scope, ending: str) -> list[Said]:
    with bank.read() as db:
        rows = db.execute(f"SELECT {_COLUMNS} FROM {_TABLES} WHERE {overlapping(scope)} {ending}", scope.arguments)
        return [Said(*row) for row in rows]
