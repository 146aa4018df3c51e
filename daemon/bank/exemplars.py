"""What the person has said of single frames: names, states and corrections. And the states that pictures are in."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from sideclaw.daemon.bank import embeddings, sightings
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.memories import MemoryKind
from sideclaw.daemon.bank.sightings import Scope, Sighting
from sideclaw.daemon.bank.transcripts import Said
from sideclaw.models.arrays import np
from sideclaw.models.images import Box
from sideclaw.models.text import Vectors

JUDGED = 500
"""How many of a source's latest keyframes are judged again when an example changes. The schema has the same number."""
_WHEN_SAID = "SELECT coalesce(wall, stored), coalesce(wall + end_t - t, stored) FROM utterances WHERE id = :id"
# A picture was taken at its first keyframe, so it is forgotten with that moment too.
_WHEN_SEEN = (
    "SELECT coalesce(wall, stored), coalesce(wall, stored) FROM keyframes JOIN pictures ON pictures.id = picture_id"
    " WHERE keyframes.id IN (:id, (SELECT min(id) FROM keyframes WHERE picture_id = :picture))"
    " AND EXISTS (SELECT 1 FROM keyframes WHERE id = :id)"
)
_GIVEN = "(SELECT value FROM json_each(:memories))"


@dataclass(frozen=True, eq=False)
class Exemplar:
    source: str
    picture_id: int | None
    """None once the frame is gone."""
    subject: str
    value: str
    box: Box
    vector: Vectors
    """The image embedding of `box`. Empty for a correction of what was heard."""
    details: Mapping[str, Any] = field(default_factory=dict)
    thumbnail: bytes = b""
    memory: int = 0

    @property
    def about(self) -> tuple[object, ...]:
        """An exemplar replaces an earlier one for which this is equal."""
        return self.subject, self.picture_id, self.details.get("said")


def attach(bank: Bank, memory: int, exemplar: Exemplar, moment: Sighting | Said) -> bool:
    """Store `exemplar`, and tie its memory to `moment`, to be forgotten with it. False if that is forgotten already."""
    given = {"memory": memory, "source": moment.source, "id": moment.id, "picture": exemplar.picture_id}
    times = _WHEN_SAID if isinstance(moment, Said) else _WHEN_SEEN
    with bank.write() as db:
        query = f"INSERT INTO derivations SELECT 'memory', :memory, NULL, :source, NULL, * FROM ({times})"
        if is_there := db.execute(query, given).rowcount:
            row = (memory, moment.source, exemplar.picture_id, exemplar.subject, exemplar.value, *_looks(exemplar))
            db.execute("INSERT INTO exemplars VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    return bool(is_there)


def update(bank: Bank, exemplar: Exemplar) -> None:
    with bank.write() as db:
        row = (*_looks(exemplar), exemplar.memory)
        db.execute("UPDATE exemplars SET details = ?, vector = ?, thumbnail = ? WHERE memory_id = ?", row)


def _looks(exemplar: Exemplar) -> tuple[str, bytes, bytes]:
    packed = embeddings.pack(exemplar.vector) if exemplar.vector.size else b""
    return json.dumps({**exemplar.details, "box": exemplar.box}), packed, exemplar.thumbnail


def listed(bank: Bank, kind: MemoryKind) -> list[Exemplar]:
    """The exemplars of one kind, oldest first."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT source, picture_id, subject, value, details, own.vector, thumbnail, memory_id FROM exemplars AS own"
            " CROSS JOIN memories ON id = memory_id WHERE kind = ? ORDER BY memory_id",
            (kind,),
        ).fetchall()
    found = []
    for source, picture, subject, value, stored, packed, thumbnail, memory in rows:
        details = json.loads(stored)
        box, vector = tuple(details.pop("box")), embeddings.unpack([packed])[0] if packed else np.empty(0, np.float32)
        found.append(Exemplar(source, picture, subject, value, box, vector, details, thumbnail, memory))
    return found


def keep_match(bank: Bank, picture_id: int, memory: int, among: Collection[int], *, sure: bool) -> None:
    """Record the example that a picture is most like, unless the examples are no longer those it was chosen `among`."""
    with bank.write() as db:
        now = db.execute(
            "SELECT other.memory_id FROM exemplars AS own JOIN exemplars AS other USING (source, subject)"
            " JOIN memories ON id = other.memory_id WHERE own.memory_id = ? AND kind = ?",
            (memory, MemoryKind.STATE),
        ).fetchall()
        if {key for (key,) in now} == set(among):
            row = (memory, sure, picture_id)
            db.execute("INSERT OR IGNORE INTO state_matches SELECT id, ?, ? FROM pictures WHERE id = ?", row)


def matches(bank: Bank, picture_ids: Collection[int], among: Collection[int]) -> dict[int, int | None]:
    """For each picture that has been judged, the example that it is like, if that is sure."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT picture_id, iif(sure, memory_id, NULL) FROM state_matches"
            f" WHERE picture_id IN (SELECT value FROM json_each(:pictures)) AND +memory_id IN {_GIVEN}",
            {"pictures": json.dumps(list(picture_ids)), "memories": json.dumps(list(among))},
        )
        return dict(rows.fetchall())


def pictures_like(bank: Bank, scope: Scope, among: Collection[int], limit: int) -> list[int]:
    """The pictures that are surely like one of these examples, latest first."""
    with bank.read() as db:
        rows = db.execute(
            f"SELECT picture_id FROM state_matches WHERE memory_id IN {_GIVEN} AND sure"
            f" AND {sightings.picture_filter(bank, scope).condition('state_matches.picture_id')}"
            " ORDER BY picture_id DESC LIMIT :limit",
            {**scope.arguments, "memories": json.dumps(list(among)), "limit": limit},
        )
        return [key for (key,) in rows]
