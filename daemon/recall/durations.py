"""How long something was seen, and whether its source saw it begin and end. Time that was not seen is never counted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sideclaw.daemon.bank import sightings
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.sightings import KeyframeRange, Scope, Sighting, SourceGap


@dataclass(frozen=True)
class Duration:
    seconds: float
    left_out: float
    """The seconds between its start and its end that are not counted."""
    is_whole: bool
    """False if it may have lasted longer, so that `seconds` is only a lower bound."""


def measure(bank: Bank, ranges: Sequence[KeyframeRange], before: Sighting | None, after: Sighting | None) -> Duration:
    """The time in the `ranges` of one source, without its gaps.

    `before` and `after` are the nearest keyframes on either side that are known not to show the thing.
    """
    first, end = ranges[0].first, ranges[-1].end
    gaps = sightings.gaps(bank, Scope(first.source_id, since_t=first.t, until_t=end.t if end else math.inf))
    # A source's progress is saved only now and then, so a gap may be the latest that is known of it.
    until = end.t if end else max([sightings.seen_until(bank, first), *(each.t for each in gaps)])
    times = [(each.first.t, each.end.t if each.end else until) for each in ranges]
    unseen = sum(_covered(gaps, *each) for each in times)
    seconds = sum(stop - start for start, stop in times) - unseen
    is_unbroken = not unseen and not ranges[1:] and end is not None and end == after
    return Duration(seconds, until - first.t - seconds, is_unbroken and directly_follows(bank, first, before))


def directly_follows(bank: Bank, keyframe: Sighting, earlier: Sighting | None) -> bool:
    """Whether no keyframe and no gap lies between the two, so that what changed did so at `keyframe`."""
    if earlier is None or earlier != sightings.beside(bank, keyframe.source_id, keyframe.id, later=False):
        return False
    gaps = sightings.gaps(bank, Scope(keyframe.source_id, since_t=earlier.t, until_t=keyframe.t))
    return not _covered(gaps, earlier.t, keyframe.t)


def _covered(gaps: Iterable[SourceGap], start: float, stop: float) -> float:
    """The seconds from `start` to `stop` that lie in a gap. Gaps may overlap, since forgetting a time adds one."""
    seconds = 0.0
    for gap in sorted(gaps, key=lambda each: each.t):
        since, until = max(start, gap.t), stop if gap.end_t is None else min(stop, gap.end_t)
        if since < until:
            seconds, start = seconds + until - since, until
    return seconds
