"""Keyframes as questions and searches see them, and the gaps in which a source was not seen."""

import json
import math
import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from sqlite_utils import Database

from sideclaw.daemon.bank import sources
from sideclaw.daemon.bank.bank import Bank

COLUMNS = "keyframes.id, keyframes.picture_id, source_id, name, t, wall, app"
TABLES = "keyframes JOIN sources ON sources.id = source_id"
_SHOWING = "SELECT 1 FROM keyframes INDEXED BY keyframes_by_picture WHERE keyframes.picture_id"
_LISTED = 10_000
"""Up to this many keyframes, listing a scope's pictures is quicker than testing each picture."""
_SAMPLED = 64


@dataclass(frozen=True)
class Scope:
    """Which keyframes to look at. A file has no clock, so all of it counts as seen when it was watched."""

    source_id: int | None = None
    since: float = -math.inf
    until: float = math.inf
    since_t: float = -math.inf
    until_t: float = math.inf
    after_id: float = -math.inf
    before_id: float = math.inf
    views: str | None = None
    """If set, only these pairs of source and app are looked at. It is a JSON list of "SOURCE_ID APP" strings."""
    showing: str | None = None
    """A JSON list of the keyframes from before the scope that belong to it, because nothing had changed since."""

    @property
    def arguments(self) -> dict[str, float | str | None]:
        return asdict(self)

    @property
    def timed(self) -> bool:
        """Whether the scope has any limit but its source."""
        return self != Scope(self.source_id)

    def holds(self, keyframe: "Sighting") -> bool:
        """Whether `keyframe` lies within the scope's times."""
        on_the_clock = keyframe.wall is None or self.since <= keyframe.wall <= self.until
        return on_the_clock and self.since_t <= keyframe.t <= self.until_t

    @property
    def condition(self) -> str:
        """An SQL condition on `keyframes`. It names only the limits that are set, so SQLite picks the right index."""
        parts = ["TRUE" if self.source_id is None else "source_id = :source_id"]
        showing = "" if self.showing is None else " OR keyframes.id IN (SELECT value FROM json_each(:showing))"
        if math.isfinite(self.since) or math.isfinite(self.until):
            parts.append(
                f"(wall BETWEEN :since AND :until{showing}"
                " OR source_id IN (SELECT id FROM sources WHERE NOT live AND added BETWEEN :since AND :until))"
            )
        if math.isfinite(self.since_t) or math.isfinite(self.until_t):
            parts.append(f"(t BETWEEN :since_t AND :until_t{showing})")
        if math.isfinite(self.after_id) or math.isfinite(self.before_id):
            parts.append("keyframes.id > :after_id AND keyframes.id < :before_id")
        if self.views is not None:
            parts.append("source_id || ' ' || coalesce(app, '') IN (SELECT value FROM json_each(:views))")
        return " AND ".join(parts)


@dataclass(frozen=True)
class Sighting:
    """A keyframe. Ids rise with time."""

    id: int
    picture_id: int
    source_id: int
    source: str
    t: float
    wall: float | None
    app: str | None

    @property
    def when(self) -> str:
        return time_in_words(self.t, self.wall)


@dataclass(frozen=True)
class KeyframeRange:
    """Consecutive keyframes of one source."""

    first: Sighting
    end: Sighting | None
    """The keyframe that follows them. None if they are the source's latest."""


@dataclass(frozen=True)
class SourceGap:
    """A gap, with the name of its source. It has no end while it lasts."""

    source: str
    t: float
    wall: float
    end_t: float | None
    end_wall: float | None
    reason: str


@dataclass(frozen=True)
class PictureFilter:
    """Which pictures a scope shows."""

    scope: Scope
    low: int
    high: int
    listed: list[int] | None
    """The ids of all those pictures, or None if there are too many to list."""

    def condition(self, column: str) -> str:
        """An SQL condition on `column`, which holds a picture's id. It needs the scope's `arguments`."""
        if self.listed is None:
            shown = f"EXISTS ({_SHOWING} = {column} AND {self.scope.condition})"
        else:
            shown = f"+{column} IN (SELECT picture_id FROM keyframes WHERE {self.scope.condition})"
        return f"{column} BETWEEN {self.low} AND {self.high} AND {shown}"


def clock(wall: float) -> str:
    return f"{datetime.fromtimestamp(wall).astimezone():%Y-%m-%d %H:%M:%S}"


def time_in_words(t: float, wall: float | None) -> str:
    """The date and time for a live source, and the seconds from its start for a file."""
    return f"{t:.1f} s" if wall is None else clock(wall)


def latest(bank: Bank, scope: Scope, limit: int) -> list[Sighting]:
    """The latest keyframes in `scope`, in time order."""
    return _select(bank, scope, "ORDER BY keyframes.id DESC LIMIT :more", limit)[::-1]


def earliest(bank: Bank, scope: Scope, limit: int) -> list[Sighting]:
    return _select(bank, scope, "ORDER BY keyframes.id LIMIT :more", limit)


def of_pictures(bank: Bank, scope: Scope, picture_ids: Collection[int], *, first: bool = False) -> list[Sighting]:
    """The last time, or the first, that each picture was seen; in time order."""
    chosen = (
        f"SELECT (SELECT {'min' if first else 'max'}(id) FROM keyframes INDEXED BY keyframes_by_picture"
        f" WHERE picture_id = value AND {scope.condition}) FROM json_each(:pictures)"
    )
    with bank.read() as db:
        rows = db.execute(
            f"SELECT {COLUMNS} FROM {TABLES} WHERE keyframes.id IN ({chosen}) ORDER BY keyframes.id",
            {**scope.arguments, "pictures": json.dumps(list(picture_ids))},
        )
        return [Sighting(*row) for row in rows]


def picture_filter(bank: Bank, scope: Scope) -> PictureFilter:
    listed = f"SELECT picture_id FROM keyframes WHERE {scope.condition}"
    ends = f"SELECT picture_id FROM keyframes INDEXED BY keyframes_by_picture WHERE {scope.condition} ORDER BY 1"
    with bank.read() as db:
        some = [picture_id for (picture_id,) in db.execute(f"{listed} LIMIT {_LISTED + 1}", scope.arguments)]
        if len(some) <= _LISTED:
            return PictureFilter(scope, min(some, default=0), max(some, default=0), some)
        # Searching from both ends costs as much as lies outside the scope, and a scan as much as lies inside it.
        walking_in = f"SELECT ({ends} LIMIT 1), ({ends} DESC LIMIT 1)"
        going_through = f"SELECT min(+picture_id), max(+picture_id) FROM ({listed})"
        low, high = db.execute(walking_in if _holds_most(db, scope) else going_through, scope.arguments).fetchone()
    return PictureFilter(scope, low or 0, high or 0, None)


def _holds_most(db: Database, scope: Scope) -> bool:
    """Whether most keyframes are in `scope`, judged from an evenly spaced sample."""
    first, last = db.execute("SELECT (SELECT min(id) FROM keyframes), (SELECT max(id) FROM keyframes)").fetchone()
    sample = json.dumps([first + (last - first) * each // _SAMPLED for each in range(_SAMPLED)])
    inside, found = db.execute(
        f"SELECT count(*) FILTER (WHERE {scope.condition}), count(*) FROM keyframes"
        " WHERE id IN (SELECT value FROM json_each(:sample))",
        {**scope.arguments, "sample": sample},
    ).fetchone()
    return bool(2 * inside > found)


def with_what_was_showing(bank: Bank, scope: Scope) -> Scope:
    """`scope` with each source's last keyframe before it, unless a gap came between.

    A still scene gives no new keyframes.
    """
    with bank.read() as db:
        rows = db.execute(
            "SELECT keyframes.id FROM sources JOIN keyframes ON keyframes.id = ("
            "  SELECT id FROM keyframes INDEXED BY keyframes_by_source WHERE source_id = sources.id"
            "  AND (wall < :since OR t < :since_t) ORDER BY id DESC LIMIT 1)"
            " WHERE coalesce(source_id = :source_id, TRUE) AND last_t >= :since_t AND :since <= :now"
            " AND (state = 'active' OR NOT live OR last_wall >= :since) AND NOT EXISTS (SELECT 1 FROM gaps"
            "  WHERE source_id = sources.id AND gaps.t >= keyframes.t AND (gaps.wall <= :since OR gaps.t <= :since_t))",
            {**scope.arguments, "now": time.time()},
        ).fetchall()
    return replace(scope, showing=json.dumps([key for (key,) in rows])) if rows else scope


def beside(bank: Bank, source_id: int, keyframe_id: int, *, later: bool) -> Sighting | None:
    """The source's next keyframe, or the one before."""
    scope = Scope(source_id, after_id=keyframe_id) if later else Scope(source_id, before_id=keyframe_id)
    return next(iter((earliest if later else latest)(bank, scope, 1)), None)


def ranges(bank: Bank, keyframes: Sequence[Sighting]) -> list[KeyframeRange]:
    """Split some keyframes of one source, given in time order, wherever the source has another between them."""
    given = "FROM json_each(:more)"
    following = f"SELECT (SELECT min(id) FROM keyframes WHERE source_id = :source_id AND id > value) {given}"
    ending = f"AND keyframes.id IN ({following} EXCEPT SELECT value {given}) ORDER BY keyframes.id"
    ends = iter(_select(bank, Scope(keyframes[0].source_id), ending, json.dumps([each.id for each in keyframes])))
    found = [KeyframeRange(keyframes[0], next(ends, None))]
    for each in keyframes:
        if (end := found[-1].end) and each.id > end.id:
            found.append(KeyframeRange(each, next(ends, None)))
    return found


def get(bank: Bank, keyframe_id: int) -> Sighting | None:
    return next(iter(latest(bank, Scope(after_id=keyframe_id - 1, before_id=keyframe_id + 1), 1)), None)


def unindexed(bank: Bank, scope: Scope) -> int:
    """How many pictures in `scope` are not fully indexed yet. A caption is no part of that."""
    with bank.read() as db:
        row = db.execute(
            "SELECT count(*) FROM (SELECT id AS picture FROM pictures WHERE indexed = 0"
            " UNION ALL SELECT id FROM pictures WHERE indexed = 2)"
            f" WHERE EXISTS ({_SHOWING} = picture AND {scope.condition})",
            scope.arguments,
        ).fetchone()
    return int(row[0])


def gaps(bank: Bank, scope: Scope) -> list[SourceGap]:
    """The gaps that overlap `scope`, in time order."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT name, t, wall, end_t, end_wall, reason FROM gaps JOIN sources ON sources.id = source_id"
            " WHERE coalesce(source_id = :source_id, TRUE) AND wall <= :until AND t <= :until_t"
            " AND (:views IS NULL OR source_id IN (SELECT CAST(value AS INTEGER) FROM json_each(:views)))"
            " AND coalesce(end_wall >= :since, TRUE) AND coalesce(end_t >= :since_t, TRUE) ORDER BY wall",
            scope.arguments,
        )
        return [SourceGap(*row) for row in rows]


def seen_until(bank: Bank, keyframe: Sighting) -> float:
    """The `t` of the latest frame of the keyframe's source, whether or not that frame was kept."""
    return max(keyframe.t, sources.named(bank, keyframe.source).progress.last_t)


def gap_after(bank: Bank, keyframe: Sighting) -> SourceGap | None:
    """The first gap after `keyframe`, if its source is not being seen now."""
    found = [each for each in gaps(bank, Scope(keyframe.source_id, since_t=keyframe.t)) if each.t >= keyframe.t]
    return found[0] if found and found[-1].end_wall is None else None


def _select(bank: Bank, scope: Scope, ending: str, more: int | str) -> list[Sighting]:
    with bank.read() as db:
        rows = db.execute(
            f"SELECT {COLUMNS} FROM {TABLES} WHERE {scope.condition} {ending}", {**scope.arguments, "more": more}
        )
        return [Sighting(*row) for row in rows]
