"""An embedding of each picture's caption and text. None is held in memory, so a deleted one is gone at once."""

import json
from collections.abc import Collection

import numpy as np

from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.sightings import Scope, picture_filter
from sideclaw.models.text import Vectors

_COMPARED = 500
"""How many of the nearest sketches have their whole vectors compared."""


def store(bank: Bank, picture_id: int, vector: Vectors) -> None:
    sketch = picture_id.to_bytes(8, "big") + np.packbits(vector > 0).tobytes()
    coarse = np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()
    with bank.write() as db:
        db.execute(
            "INSERT OR REPLACE INTO embeddings SELECT id, source_id, ?, ? FROM pictures WHERE id = ?",
            (sketch, coarse, picture_id),
        )


def nearest(bank: Bank, scope: Scope, vector: Vectors, limit: int) -> dict[int, float]:
    """Picture ids and their cosines, best first."""
    signs = np.packbits(vector > 0).view(np.uint64)
    rough, exact = picture_filter(bank, scope, "embeddings.picture_id") if scope.timed else ("TRUE", "TRUE")
    with bank.read() as db:
        # One blob for all, because making a Python row of each would take longer than the rest of the search.
        (joined,) = db.execute(
            "SELECT CAST(group_concat(sketch, '') AS BLOB) FROM embeddings INDEXED BY embeddings_sketches"
            f" WHERE {Scope(scope.source_id).condition} AND {rough}",
            scope.arguments,
        ).fetchone()
        sketches = np.frombuffer(joined or b"", [("id", ">i8"), ("signs", np.uint64, signs.shape)])
        distances = sum(
            np.bitwise_count(sketches["signs"][:, n] ^ signs[n]).astype(np.uint16) for n in range(len(signs))
        )
        closest = sketches["id"][np.argsort(distances, kind="stable")[: max(limit, _COMPARED)]]
        rows = db.execute(
            f"SELECT picture_id FROM embeddings WHERE picture_id IN (SELECT value FROM json_each(:ids)) AND {exact}",
            {**scope.arguments, "ids": json.dumps(closest.tolist())},
        ).fetchall()
    near = cosines(bank, [picture_id for (picture_id,) in rows], vector)
    return {picture: near[picture] for picture in sorted(near, key=lambda picture: -near[picture])[:limit]}


def cosines(bank: Bank, picture_ids: Collection[int], vector: Vectors) -> dict[int, float]:
    """For those of the pictures that have an embedding."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT picture_id, vector FROM embeddings WHERE picture_id IN (SELECT value FROM json_each(?))",
            (json.dumps(list(picture_ids)),),
        ).fetchall()
    vectors = np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(-1, len(vector)).astype(np.float32)
    found = (vectors * vector).sum(axis=1) / np.linalg.norm(vectors, axis=1)
    return {row[0]: float(cosine) for row, cosine in zip(rows, found, strict=True)}
