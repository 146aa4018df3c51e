"""Triggers and schedules, and how far each has got."""

import json
import time
from dataclasses import asdict, dataclass

from sideclaw.daemon.bank import steady
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.errors import Code, DaemonError

Region = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the picture."""


@dataclass(frozen=True)
class TriggerSpec:
    """What the person asked for. It has either a `condition` and a `source`, or a `cron` line."""

    task: str | None
    device: str | None
    terms: str
    expires: float
    condition: str | None = None
    source: str | None = None
    region: Region | None = None
    cron: str | None = None
    notify: bool = False
    cooldown: float = 0
    once: bool = False
    """The trigger is removed when it fires."""
    at: float | None = None
    """The Unix time of a schedule that is for once. Its `cron` line is then only for the person to read."""
    digest: bool = False
    """A schedule that sends a digest."""


@dataclass(frozen=True)
class TriggerRow:
    id: int
    spec: TriggerSpec
    added: float
    reached: float
    """The id of the last keyframe that was judged, or the time up to which a schedule is done."""
    holds: bool | None
    """Whether the condition held at the last keyframe. None until the first scene is judged."""
    fired: int
    last_fired: float | None
    last_t: float | None
    last_run: int | None
    epoch: float | None
    """With `boot`, the clock by which a schedule's `reached` was read."""
    boot: str | None
    last_steady: float | None
    held: bool
    """The trigger does nothing until the person resumes it."""
    reading: str | None
    """The condition as it was read, in JSON. None for a schedule, and until it has been read."""


def add(bank: Bank, spec: TriggerSpec) -> int:
    row = {**asdict(spec), "region": json.dumps(spec.region), "added": time.time()}
    with bank.write(durable=True) as db:
        return int(db.table("triggers").insert({**row, "reached": 0}).last_pk or 0)


def listed(bank: Bank) -> list[TriggerRow]:
    with bank.read() as db:
        rows = list(db.query("SELECT * FROM triggers ORDER BY id"))
    found = []
    for row in rows:
        region, holds = json.loads(row["region"]), row["holds"]
        row |= {"region": region and tuple(region), "notify": bool(row["notify"]), "held": bool(row["held"])}
        row |= {"once": bool(row["once"]), "digest": bool(row["digest"])}
        row["holds"] = None if holds is None else bool(holds)
        spec = TriggerSpec(**{name: row.pop(name) for name in TriggerSpec.__dataclass_fields__})
        found.append(TriggerRow(spec=spec, **row))
    return found


def get(bank: Bank, trigger_id: int) -> TriggerRow:
    if row := next((each for each in listed(bank) if each.id == trigger_id), None):
        return row
    raise DaemonError(Code.NO_TRIGGER, f"There is no trigger {trigger_id}. `sideclaw triggers list` shows them all.")


def keep_reading(bank: Bank, trigger_id: int, reading: str | None) -> None:
    with bank.write() as db:
        db.execute("UPDATE triggers SET reading = ? WHERE id = ?", (reading, trigger_id))


def advance(bank: Bank, trigger_id: int, reached: float, holds: bool | None = None) -> bool:
    """Record how far a trigger has been judged. False if it was removed in the meantime."""
    with bank.write() as db:
        row = (reached, holds, trigger_id)
        return bool(db.execute("UPDATE triggers SET reached = ?, holds = ? WHERE id = ?", row).rowcount)


def reach(bank: Bank, trigger_id: int, reached: float, epoch: float, boot: str) -> bool:
    """Advance a schedule. False if it was removed in the meantime."""
    with bank.write() as db:
        row = (reached, epoch, boot, trigger_id)
        return bool(db.execute("UPDATE triggers SET reached = ?, epoch = ?, boot = ? WHERE id = ?", row).rowcount)


def count_firing(bank: Bank, trigger_id: int, at: float, t: float | None, at_steady: float) -> None:
    with bank.write() as db:
        steady.stamp(bank)
        db.execute(
            "UPDATE triggers SET fired = fired + 1, last_fired = ?, last_t = ?, last_steady = ? WHERE id = ?",
            (at, t, at_steady, trigger_id),
        )


def release(bank: Bank, trigger_id: int) -> None:
    with bank.write() as db:
        db.execute("UPDATE triggers SET held = 0, last_steady = NULL WHERE id = ?", (trigger_id,))


def remove(bank: Bank, trigger_id: int) -> None:
    with bank.write(durable=True) as db:
        db.execute("DELETE FROM triggers WHERE id = ?", (trigger_id,))


def last_run_span(bank: Bank, trigger_id: int) -> tuple[float, float | None] | None:
    """When the trigger's last run was made, and when it ended or was blocked."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT started, ended FROM runs JOIN triggers ON runs.id = last_run WHERE triggers.id = ?", (trigger_id,)
        ).fetchall()
    return tuple(rows[0]) if rows else None
