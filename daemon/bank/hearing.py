"""Which sources are to be heard, and what became of each stretch of their sound."""

import time
from dataclasses import asdict, dataclass, replace
from enum import StrEnum, auto

from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.retention import Span
from sideclaw.daemon.bank.sightings import Scope, SourceGap
from sideclaw.daemon.bank.transcripts import overlapping

WHOLE_FILE = 1e9
"""The `end_t` of a file's span, while its length is not known."""


class HearingState(StrEnum):
    LISTENING = auto()
    """The span is still growing."""
    HEARD = auto()
    WAITING = auto()
    """The span is yet to be transcribed. A waiting or a lost span may lie within one that was heard."""
    LOST = auto()


@dataclass(frozen=True)
class HearingRow:
    wanted: bool = False
    problem: str | None = None
    said: int = 0
    """How many utterances the source has."""
    heard_t: float | None = None
    """The `t` up to which the source has been heard. None if it has had no sound."""


@dataclass(frozen=True)
class Coverage:
    """How much of a scope was heard. Silence and music count as heard."""

    heard: tuple[str, ...]
    """The sources that were listened to for some of the scope. With none, nothing is known of what was said."""
    waiting: tuple[str, ...]
    """The sources with sound in the scope that is yet to be transcribed."""
    gaps: tuple[SourceGap, ...]
    """The sound that was not transcribed, in time order. A file's gap has no end, and is dated when it was watched."""


def of_sources(bank: Bank) -> dict[int, HearingRow]:
    """The row of each source for which hearing was ever turned on or off."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT source_id, wanted, problem, said, (SELECT max(end_t) FROM sound_spans"
            " WHERE source_id = hearing.source_id AND state IN ('listening', 'heard')) FROM hearing"
        )
        return {key: HearingRow(bool(wanted), *rest) for key, wanted, *rest in rows}


def of_source(bank: Bank, source_id: int) -> HearingRow:
    return of_sources(bank).get(source_id, HearingRow())


def set_wanted(bank: Bank, source_id: int, wanted: bool) -> None:
    # Durable, because a power cut must not turn a microphone back on.
    with bank.write(durable=True) as db:
        db.execute(
            "INSERT INTO hearing (source_id, wanted) VALUES (:id, :wanted)"
            " ON CONFLICT DO UPDATE SET wanted = :wanted, problem = NULL",
            {"id": source_id, "wanted": wanted},
        )


def set_problem(bank: Bank, source_id: int, problem: str | None) -> None:
    with bank.write() as db:
        db.execute("UPDATE hearing SET problem = ? WHERE source_id = ?", (problem, source_id))


def begin(bank: Bank, source_id: int, state: HearingState, t: float, end_t: float, wall: float) -> int:
    """Add a span of sound, and return its id."""
    with bank.write() as db:
        query = "INSERT INTO sound_spans (source_id, state, t, end_t, wall) VALUES (?, ?, ?, ?, ?)"
        return db.execute(query, (source_id, state, t, end_t, wall)).lastrowid or 0


def extend(bank: Bank, span_id: int, end_t: float, state: HearingState = HearingState.LISTENING) -> None:
    with bank.write() as db:
        db.execute("UPDATE sound_spans SET end_t = max(t, ?), state = ? WHERE id = ?", (end_t, state, span_id))


def shorten(bank: Bank, span_id: int, t: float) -> None:
    """Move the start of a file's waiting span forward to `t`."""
    with bank.write() as db:
        db.execute("UPDATE sound_spans SET t = ? WHERE id = ?", (t, span_id))


def lose(bank: Bank, span_id: int, reason: str) -> None:
    with bank.write() as db:
        db.execute("UPDATE sound_spans SET state = 'lost', reason = ? WHERE id = ?", (reason, span_id))


def drop(bank: Bank, span_id: int) -> None:
    with bank.write() as db:
        db.execute("DELETE FROM sound_spans WHERE id = ?", (span_id,))


def settle(bank: Bank, source_id: int, reason: str) -> bool:
    """Close a source's spans when listening stops, and say whether any waiting sound was lost for `reason`."""
    with bank.write() as db:
        db.execute("UPDATE sound_spans SET state = 'heard' WHERE source_id = ? AND state = 'listening'", (source_id,))
        query = "UPDATE sound_spans SET state = 'lost', reason = ? WHERE source_id = ? AND state = 'waiting'"
        return bool(db.execute(query, (reason, source_id)).rowcount)


def clear(bank: Bank, source_id: int) -> None:
    with bank.write() as db:
        db.execute("DELETE FROM utterances WHERE source_id = ?", (source_id,))
        db.execute("DELETE FROM sound_spans WHERE source_id = ?", (source_id,))


def forget(bank: Bank, span: Span) -> None:
    """Delete a live source's waiting and lost spans, which tell when somebody spoke. It also works on an old bank."""
    if bank.has("sound_spans"):
        with bank.write() as db:
            db.execute(
                "DELETE FROM sound_spans WHERE state IN ('waiting', 'lost') AND coalesce(source_id = :source_id, TRUE)"
                " AND source_id IN (SELECT id FROM sources WHERE live)"
                " AND wall <= :until AND wall + end_t - t >= :since",
                asdict(span),
            )


def coverage(bank: Bank, scope: Scope) -> Coverage:
    with bank.read() as db:
        rows = db.execute(
            "SELECT * FROM (SELECT source_id, live, added, name, sound_spans.state, t, wall, reason,"
            " iif(live AND sound_spans.state = 'listening', max(end_t, t + :now - wall), end_t) AS end_t"
            f" FROM sound_spans JOIN sources ON sources.id = source_id) WHERE {overlapping(scope)} ORDER BY wall, t",
            {**scope.arguments, "now": time.time()},
        ).fetchall()
    names, gaps = {state: dict[str, None]() for state in HearingState}, list[SourceGap]()
    last: dict[str, int] = {}
    for _, live, _, name, state, t, wall, reason, end_t in rows:
        names[HearingState(state)][name] = None
        if state == HearingState.LOST:
            gap = SourceGap(name, t, wall, end_t, wall + end_t - t if live else None, reason)
            if name in last and _runs_on(gaps[last[name]], gap):
                gaps[last[name]] = replace(gaps[last[name]], end_t=end_t, end_wall=gap.end_wall)
            else:
                last[name] = len(gaps)
                gaps.append(gap)
    return Coverage(
        tuple(names[HearingState.HEARD] | names[HearingState.LISTENING]),
        tuple(names[HearingState.WAITING]),
        tuple(gaps),
    )


def _runs_on(earlier: SourceGap, later: SourceGap) -> bool:
    """Whether two lost spans are one gap. Speech is lost a span at a time, with pauses of a few seconds between."""
    return earlier.reason == later.reason and earlier.end_wall is not None and later.wall - earlier.end_wall < 5
