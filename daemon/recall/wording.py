"""Times and tracks, as a reply words them."""

from sideclaw.daemon.bank import sightings
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.sightings import Sighting, clock
from sideclaw.daemon.plurals import counted
from sideclaw.daemon.recall.durations import Duration, directly_follows
from sideclaw.daemon.recall.tracks import Track

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def stay(track: Track) -> str:
    """From when to when a track was in view."""
    if not (departure := track.departure):
        return f"from {track.arrival.when} on"
    day = track.arrival.when.partition(" ")[0] if departure.wall else ""
    return f"from {track.arrival.when} to {departure.when.removeprefix(f'{day} ')}"


def still(bank: Bank, last: Sighting, state: str) -> str:
    """Say that a thing has been in `state` since the keyframe `last`, for as long as its source has been seen."""
    if gap := sightings.gap_after(bank, last):
        return f"It was still {state} at {clock(gap.wall)}, and {gap.source} has not been seen since."
    return f"It is still {state}."


def when_changed(bank: Bank, keyframe: Sighting, before: Sighting | None) -> str:
    """When something changed that `keyframe` is the first to show. `before` is the last that is known not to."""
    return f"{'At' if directly_follows(bank, keyframe, before) else 'By'} {keyframe.when}"


def how_long(duration: Duration) -> str:
    return f"{'About' if duration.is_whole else 'At least'} {length(duration.seconds)}"


def left_out(duration: Duration) -> str:
    """A sentence on the time that was not counted, with a space before it. Empty if that is under a second."""
    return f" That leaves out {length(duration.left_out)} in which it was not seen." * (duration.left_out >= 1)


def length(seconds: float) -> str:
    """A duration in the largest unit of which it has at least two, such as "90 seconds" or "3 hours"."""
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), ("second", 1))
    return counted(max(1, round(seconds / size)), unit)
