"""The embeddings of each picture. None is held in memory, so a deleted one is gone at once."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import islice

from sqlite_utils import Database

from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.sightings import PictureFilter, Scope, picture_filter
from sideclaw.models.arrays import Ids, np
from sideclaw.models.text import Vectors

_BLOCK_BITS = 13
"""A block holds the picture ids that agree above this many bits. The SQL triggers on `sketches` use the same number."""
_WORTH_COUNTING = 0.6
"""A dimension counts if its weight is this share of the mean weight. That cut loses least of a normal distribution."""
_COMPARED = 2000
"""How many of the nearest sketches have their whole vectors compared."""
_UNPACKED = 128
"""How many whole vectors are unpacked at a time, so that they fit the processor's cache."""


class Space(StrEnum):
    TEXT = "text_embeddings"
    """The embedding of a picture's caption and text."""
    IMAGE = "image_embeddings"


def pack(vector: Vectors) -> bytes:
    """A vector as one signed byte for each dimension."""
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def unpack(packed: Sequence[bytes]) -> Vectors:
    """Packed vectors as rows of unit length. There must be at least one."""
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1).astype(np.float32)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows


def store(bank: Bank, space: Space, picture_id: int, vector: Vectors) -> None:
    with bank.write() as db:
        db.execute(
            f"INSERT OR REPLACE INTO {space} SELECT id, source_id, ? FROM pictures WHERE id = ?",
            (pack(vector), picture_id),
        )


def get(bank: Bank, space: Space, picture_ids: Collection[int]) -> dict[int, Vectors]:
    """The embedding of each of the pictures that has one."""
    with bank.read() as db:
        rows = db.execute(
            f"SELECT picture_id, vector FROM {space} WHERE picture_id IN (SELECT value FROM json_each(?))",
            (json.dumps(list(picture_ids)),),
        ).fetchall()
    return dict(zip((row[0] for row in rows), unpack([row[1] for row in rows]), strict=True)) if rows else {}


def nearest(bank: Bank, scope: Scope, vectors: Mapping[Space, Vectors], limit: int) -> dict[Space, dict[int, float]]:
    """For each space, the ids of the pictures that are nearest to its vector, with their cosines, best first."""
    within = picture_filter(bank, scope) if scope.timed else None
    return {space: _nearest_in(bank, space, scope, within, vector, limit) for space, vector in vectors.items()}


def _nearest_in(
    bank: Bank, space: Space, scope: Scope, within: PictureFilter | None, vector: Vectors, limit: int
) -> dict[int, float]:
    if within and within.listed is not None:
        shortlist = within.listed
    else:
        with bank.read() as db:
            low, high = (within.low, within.high) if within else _ends(db, space)
            blocks = range(low >> _BLOCK_BITS, (high >> _BLOCK_BITS) + 1)
            scanned = [each for block in blocks for each in _scan(db, space, block, scope.source_id, vector)]
            if not scanned:
                return {}
            ids, scores = (np.concatenate(each) for each in zip(*scanned, strict=True))
            scores[(ids < low) | (ids > high)] = -np.inf
            count = min(len(ids), max(limit, _COMPARED))
            rows = db.execute(
                "SELECT picture_id FROM (SELECT value AS picture_id FROM json_each(:ids)) AS near"
                f" WHERE {within.condition('near.picture_id') if within else 'TRUE'}",
                {**scope.arguments, "ids": json.dumps(ids[np.argpartition(-scores, count - 1)[:count]].tolist())},
            )
            shortlist = [picture_id for (picture_id,) in rows]
    cosines = {picture: float(each @ vector) for picture, each in get(bank, space, shortlist).items()}
    return {picture: cosines[picture] for picture in sorted(cosines, key=lambda picture: -cosines[picture])[:limit]}


def sketch_a_block(bank: Bank) -> bool:
    """Make the sketches of a block that lacks them, and say whether there was one.

    The first block and the last have none, since retention and indexing keep changing them.
    """
    for space in Space:
        with bank.read() as db:
            low, high = (each >> _BLOCK_BITS for each in _ends(db, space))
            made = {block for (block,) in db.execute("SELECT block FROM sketches WHERE space = ?", (space,))}
        for block in sorted(set(range(low + 1, high)) - made):
            with bank.write() as db:
                if not (rows := list(_rows(db, space, block, None))):
                    continue
                for source in {row[1] for row in rows}:
                    own = [row for row in rows if row[1] == source]
                    db.execute("INSERT INTO sketches VALUES (?, ?, ?, ?, ?, ?)", (space, block, source, *_sketch(own)))
            return True
    return False


def _sketch(rows: Sequence[tuple[int, int, bytes]]) -> tuple[bytes, bytes, bytes]:
    """A block's sketch: its mean and spread, its ids, and for each picture one bit for each dimension.

    One camera's pictures are much alike, so a bit says on which side of their mean a picture lies.
    """
    vectors = unpack([row[2] for row in rows])
    apart = vectors - (mean := vectors.mean(axis=0))
    signs = np.packbits(apart > 0, axis=1).view(np.uint64).T
    centre = np.stack([mean, np.abs(apart).mean(axis=0)])
    return centre.tobytes(), np.array([row[0] for row in rows], np.int64).tobytes(), signs.tobytes()


def _scan(db: Database, space: Space, block: int, source: int | None, vector: Vectors) -> Iterator[tuple[Ids, Vectors]]:
    """The block's pictures, with their cosines or an estimate of them."""
    query = "SELECT source_id, rowid FROM sketches WHERE space = ? AND block = ?"
    if not (sketches := db.execute(query, (space, block)).fetchall()):
        unsketched = _rows(db, space, block, source)
        while rows := list(islice(unsketched, _UNPACKED)):
            ids, _, packed = zip(*rows, strict=True)
            yield np.array(ids, np.int64), np.einsum("ij,j->i", unpack(packed), vector)
    for rowid in (rowid for of, rowid in sketches if source in (None, of)):
        for centre, ids, signs in db.execute("SELECT centre, ids, signs FROM sketches WHERE rowid = ?", (rowid,)):
            yield np.frombuffer(ids, np.int64), _estimates(centre, signs, vector)


def _estimates(centre: bytes, signs: bytes, vector: Vectors) -> Vectors:
    """Estimate cosines from a sketch. Dimensions that weigh little are left out, and the others count equally."""
    mean, spread = np.frombuffer(centre, np.float32).reshape(2, -1)
    weights = np.abs(vector) * spread
    counted = weights >= _WORTH_COUNTING * weights.mean()
    wanted, mask = (np.packbits(each).view(np.uint64)[:, None] for each in (vector > 0, counted))
    differing = np.frombuffer(signs, np.uint64).reshape(len(mask), -1) ^ wanted
    differing &= mask
    wrong = np.bitwise_count(differing).sum(axis=0, dtype=np.float32)
    estimates: Vectors = mean @ vector + weights[counted].mean() * (np.float32(counted.sum()) - 2 * wrong)
    return estimates


def _rows(db: Database, space: Space, block: int, source: int | None) -> Iterator[tuple[int, int, bytes]]:
    return db.execute(
        f"SELECT * FROM {space} WHERE picture_id >= ? AND picture_id < ? AND coalesce(source_id = ?, TRUE)",
        (block << _BLOCK_BITS, block + 1 << _BLOCK_BITS, source),
    )


def _ends(db: Database, space: Space) -> tuple[int, int]:
    query = f"SELECT (SELECT min(picture_id) FROM {space}), (SELECT max(picture_id) FROM {space})"
    low, high = db.execute(query).fetchone()
    return low or 0, high or 0
