"""A person, an animal, a vehicle or a thing in one source, from its arrival to its departure."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from sideclaw.daemon.bank import sightings, tracks
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.sightings import KeyframeRange, Scope, Sighting
from sideclaw.daemon.bank.tracks import Point
from sideclaw.daemon.recall.durations import Duration, measure
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.subjects import Group, group_of, kin
from sideclaw.models.images import SURE, area

MOST_POINTS = 50_000
"""The most points that one question follows, which is about a day of a busy camera."""
CLEAR = 0.85
"""The score that a detection of `Group.THING` needs. A detector invents far more of those than of the other groups."""


@dataclass(frozen=True, eq=False)
class Track:
    bank: Bank
    points: Sequence[Point]
    """The points that lie in the time and the place that were asked about, in time order."""
    is_of_a_zone: bool = False

    @cached_property
    def label(self) -> str:
        votes = Counter[str]()
        for each in self.points:
            votes[each.detection.label] += round(100 * each.detection.score)
        return votes.most_common(1)[0][0]

    @cached_property
    def score(self) -> float:
        return max(each.detection.score for each in self.points)

    @property
    def is_clear(self) -> bool:
        return self.score >= (CLEAR if group_of(self.label) is Group.THING else SURE)

    @cached_property
    def best(self) -> Point:
        """The point at which it is best seen."""
        return max(self.points, key=lambda each: (bool(each.detection.packed), clarity(each)))

    @cached_property
    def arrival(self) -> Sighting:
        """The first keyframe with it, which may be from before the time that was asked about."""
        first = self.points[0].sighting
        return (
            first
            if self.is_of_a_zone or self._ends[0] == first.id
            else sightings.get(self.bank, self._ends[0]) or first
        )

    @cached_property
    def departure(self) -> Sighting | None:
        """The first keyframe without it. None if it is in the source's latest keyframe."""
        last = self.points[-1].sighting
        return sightings.beside(self.bank, last.source_id, last.id if self.is_of_a_zone else self._ends[1], later=True)

    @cached_property
    def duration(self) -> Duration:
        """How long it was seen. It may leave a zone and come back, and the time outside does not count."""
        ranges = [KeyframeRange(self.arrival, self.departure)]
        if self.is_of_a_zone:
            ranges = sightings.ranges(self.bank, [each.sighting for each in self.points])
        before = sightings.beside(self.bank, self.arrival.source_id, self.arrival.id, later=False)
        return measure(self.bank, ranges, before, self.departure)

    @cached_property
    def _ends(self) -> tuple[int, int]:
        return tracks.ends(self.bank, self.points[0].track)


@dataclass(frozen=True)
class FoundTracks:
    tracks: list[Track]
    """In the order of their arrival."""
    whole: bool
    """False if there were more than `MOST_POINTS` points, so that some tracks may be missing."""


def find(
    bank: Bank, scope: Scope, place: ZoneFilter, labels: Collection[str], *, earliest: bool = False
) -> FoundTracks:
    points, grouped = tracks.within(bank, scope, kin(labels), MOST_POINTS, earliest=earliest), defaultdict(list)
    for each in points:
        if place.holds(each.sighting.source, each.detection.box):
            grouped[each.track].append(each)
    found = (Track(bank, own, bool(place.zones)) for own in grouped.values())
    return FoundTracks(
        [each for each in found if each.score >= SURE and each.label in labels], len(points) < MOST_POINTS
    )


def clarity(point: Point) -> float:
    """How well a point shows its subject. A box that the picture's edge cuts may be large, and yet shows little."""
    box = point.detection.box
    cut = sum(edge < 0.01 or edge > 0.99 for edge in box)
    return float(point.detection.score * area(box) ** 0.25 * 0.8**cut)
