"""The events of a stretch of time, in order, and the gaps among them. No language model is used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from sideclaw.daemon.bank import embeddings, sightings, transcripts
from sideclaw.daemon.bank.embeddings import Space
from sideclaw.daemon.bank.sightings import Scope, Sighting, SourceGap
from sideclaw.daemon.bank.transcripts import Said
from sideclaw.daemon.recall import text_layout, tracks
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.names import Names
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.prompts import PROMPTS
from sideclaw.daemon.recall.speech import conversations, joined
from sideclaw.daemon.recall.subjects import MOVING, Group, group_of
from sideclaw.daemon.recall.tracks import Track
from sideclaw.daemon.recall.wording import length

COLOURS = ("black", "white", "grey", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")
_MOST_KEYFRAMES = 5000
_SAME_SCENE = 0.9
"""The cosine from which two keyframes are of one event."""
_CHARACTERS = 100
QUOTED = 3
"""How many of a conversation's utterances are told."""


@dataclass(frozen=True)
class DigestEvent:
    start: Sighting
    shown: Sighting
    """The keyframe that shows the event best."""
    what: str
    end: Sighting | None = None
    label: str | None = None
    colour: str | None = None
    zones: tuple[str, ...] = ()


@dataclass(frozen=True)
class Digest:
    events: list[DigestEvent]
    """The latest events, in time order."""
    gaps: list[SourceGap]
    talk: list[list[Said]]
    """The latest conversations, in time order."""
    earlier: int
    """How many events came before these."""
    whole: bool
    """False if the period has more keyframes than are looked at, so that there may be more events than `earlier` says.
    """


def digest(index: Index, scope: Scope, place: ZoneFilter, limit: int) -> Digest:
    """The latest `limit` events in `scope`: visits of people, animals and vehicles, and changes of app or of scene."""
    found = tracks.find(index.bank, scope, place, MOVING)
    keyframes = [each for each in sightings.latest(index.bank, scope, _MOST_KEYFRAMES) if place.covers(each.source)]
    came = [each for each in found.tracks if each.arrival == each.points[0].sighting]
    stayed = [each for each in found.tracks if each.arrival != each.points[0].sighting]
    gone = [each for each in stayed if each.departure and scope.holds(each.departure)]
    explained = {seen for e in came + gone for seen in (*(point.sighting for point in e.points), e.departure)}
    changes = [] if place.zones else list(_changes(index, keyframes, explained))
    starts: list[tuple[Sighting, Track | None]] = [(each.arrival, each) for each in came]
    starts += [(each.departure, each) for each in gone if each.departure] + [(each, None) for each in changes]
    starts.sort(key=lambda each: each[0].id)
    names = Names.load(index.bank)
    events = [
        _visit(index, place, names, track, start) if track else _change(index, start)
        for start, track in starts[-limit:]
    ]
    gaps = [each for each in sightings.gaps(index.bank, scope) if place.covers(each.source)]
    whole = found.whole and len(keyframes) < _MOST_KEYFRAMES
    said = transcripts.latest(index.bank, scope, _MOST_KEYFRAMES)
    talk = conversations([each for each in said if place.covers(each.source)])
    earlier = len(starts) - len(events) + len(talk[:-limit])
    return Digest(events, gaps[-limit:], talk[-limit:], earlier, whole and len(said) < _MOST_KEYFRAMES)


def _visit(index: Index, place: ZoneFilter, names: Names, track: Track, start: Sighting) -> DigestEvent:
    zones = tuple(dict.fromkeys(name for e in track.points for name in place.names(start.source, e.detection.box)))
    colour = _colour(index, track)
    vector = track.best.detection.vector
    name = None if vector is None else names.of(track.label, vector)
    called = name.text[0].upper() + name.text[1:] if name else f"A {_coloured(track.label, colour)}"
    who = f"{called}{' at ' * bool(zones)}{', '.join(zones)}"
    if start == track.departure:
        return DigestEvent(start, track.points[-1].sighting, f"{who} left", start, track.label, colour, zones)
    return DigestEvent(
        start, track.best.sighting, f"{who}, {_stay(track)}", track.departure, track.label, colour, zones
    )


def _stay(track: Track) -> str:
    """How long it stayed, as far as the source can tell."""
    if track.departure or sightings.gap_after(track.bank, track.points[-1].sighting):
        return f"for {'' if track.duration.is_whole else 'at least '}{length(track.duration.seconds)}"
    return "until the end" if track.arrival.wall is None else "still there"


def _colour(index: Index, track: Track) -> str | None:
    """The colour of what a track follows. For a person, it is the colour of their clothes."""
    if not (vectors := [each.detection.vector for each in track.points if each.detection.vector is not None]):
        return None
    named = index.images.texts.embed([PROMPTS["photo"].format(thing=f"a {_coloured(track.label, c)}") for c in COLOURS])
    return COLOURS[int((named @ sum(vectors)).argmax())]


def _coloured(label: str, colour: str | None) -> str:
    return label if not colour else f"{label} in {colour}" if group_of(label) is Group.PERSON else f"{colour} {label}"


def _changes(index: Index, keyframes: list[Sighting], explained: set[Sighting | None]) -> Iterator[Sighting]:
    """The keyframes with another app than the one before, or that look unlike the last event of their source."""
    vectors = embeddings.get(index.bank, Space.IMAGE, {each.picture_id for each in keyframes})
    for _, own in groupby(sorted(keyframes, key=lambda each: each.source_id), lambda each: each.source_id):
        last = None
        for each in own:
            if last and (each.app or last.app):
                is_news = each.app != last.app
            elif last and each.picture_id in vectors and last.picture_id in vectors:
                is_news = float(vectors[each.picture_id] @ vectors[last.picture_id]) < _SAME_SCENE
            else:
                is_news = True
            if is_news or each in explained:
                last = each
            if is_news and each not in explained:
                yield each


def _change(index: Index, keyframe: Sighting) -> DigestEvent:
    reading = index.reading(keyframe.picture_id)
    lines = text_layout.legible(reading.lines) if reading else ()
    text = (
        text_layout.joined([each for each in lines if not text_layout.is_in_margin(each)])
        if text_layout.is_page(lines)
        else ""
    )
    what = ": ".join(filter(None, (keyframe.app, text or (reading.caption if reading else "")))) or "A new view"
    return DigestEvent(keyframe, keyframe, what if len(what) <= _CHARACTERS else f"{what[: _CHARACTERS - 1]}…")


def opening(talk: Sequence[Said]) -> str:
    """How a conversation began."""
    text = joined(talk[:QUOTED])
    return text if len(text) <= 2 * _CHARACTERS and not talk[QUOTED:] else f"{text[: 2 * _CHARACTERS - 1]}…"


def lines_of(found: Digest) -> list[str]:
    """A digest as lines for a person to read, in time order."""
    told: list[tuple[Sighting | Said, str]] = [(each.start, each.what) for each in found.events]
    told += [(own[0], f'Said: "{opening(own)}"') for own in found.talk]
    entries = [((at.wall or 0, at.source_id, at.t), f"{at.when}, {at.source}: {what}") for at, what in told]
    for gap in found.gaps:
        end = f"until {sightings.clock(gap.end_wall)}" if gap.end_wall else "since"
        entries.append(((gap.wall, 0, 0), f"{sightings.clock(gap.wall)}, {gap.source}: Not seen {end}. {gap.reason}"))
    before = [f"{'' if found.whole else 'Over '}{found.earlier} earlier events."] if found.earlier else []
    return [*before, *(line for _, line in sorted(entries, key=lambda each: each[0]))]
