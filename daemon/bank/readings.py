"""What was read and seen in each picture, and which pictures still wait for that."""

import json
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass
from enum import IntEnum

from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.text.words import spaced


class Indexed(IntEnum):
    WAITING = 0
    DONE = 1
    OWED = 2
    """A model failed, so a part is to be made up later."""


@dataclass(frozen=True)
class TextLine:
    """Its edges are in thousandths of the picture."""

    text: str
    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Reading:
    picture_id: int
    path: str
    lines: tuple[TextLine, ...] | None
    """None until the picture is read."""
    caption: str | None
    """None until the picture is described."""

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines or ())


def get(bank: Bank, picture_ids: Collection[int]) -> dict[int, Reading]:
    """Pictures that were forgotten in the meantime are left out."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT id, path, lines, caption FROM pictures LEFT JOIN readings ON picture_id = id"
            " WHERE id IN (SELECT value FROM json_each(?))",
            (json.dumps(list(picture_ids)),),
        ).fetchall()
    return {identity: Reading(identity, path, _lines(lines), caption) for identity, path, lines, caption in rows}


def newest_waiting(bank: Bank, *, unread: bool = False, sources: Collection[int] | None = None) -> int | None:
    # `+ 0` keeps SQLite to the small index of waiting pictures, where it would walk back through all of them.
    query = "SELECT max(id + 0) FROM pictures WHERE indexed = 0"
    if unread:
        query += " AND NOT EXISTS (SELECT 1 FROM readings WHERE picture_id = id)"
    if sources is not None:
        query += " AND source_id IN (SELECT value FROM json_each(:sources))"
    with bank.read() as db:
        found: int | None = db.execute(query, {"sources": json.dumps(list(sources or ()))}).fetchone()[0]
    return found


def any_owed(bank: Bank) -> int | None:
    """One at random, so that a picture on which a model always fails does not hold up the others."""
    with bank.read() as db:
        rows = db.execute("SELECT id FROM pictures WHERE indexed = 2 ORDER BY random() LIMIT 1").fetchall()
    return rows[0][0] if rows else None


def store(bank: Bank, picture_id: int, *, lines: Sequence[TextLine] | None = None, caption: str | None = None) -> None:
    """Add the parts that are given to those that the picture has, unless it was forgotten in the meantime."""
    packed = None if lines is None else json.dumps([astuple(line) for line in lines], ensure_ascii=False)
    with bank.write() as db:
        merged = db.execute(
            "INSERT INTO readings SELECT id, :lines, :caption FROM pictures WHERE id = :id ON CONFLICT DO UPDATE"
            " SET lines = coalesce(:lines, lines), caption = coalesce(:caption, caption) RETURNING lines, caption",
            {"id": picture_id, "lines": packed, "caption": caption},
        ).fetchall()
        for all_lines, description in merged:
            text = "\n".join(line.text for line in _lines(all_lines) or ())
            db.execute(
                "INSERT OR REPLACE INTO picture_words (rowid, text, caption, app)"
                " SELECT :id, :text, :caption, group_concat(DISTINCT app) FROM keyframes WHERE picture_id = :id",
                {"id": picture_id, "text": spaced(text), "caption": spaced(description or "")},
            )


def mark(bank: Bank, picture_id: int, state: Indexed) -> None:
    with bank.write() as db:
        db.execute("UPDATE pictures SET indexed = ? WHERE id = ?", (state, picture_id))


def _lines(packed: str | None) -> tuple[TextLine, ...] | None:
    return None if packed is None else tuple(TextLine(*line) for line in json.loads(packed))
