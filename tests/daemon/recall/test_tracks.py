"""The vision model has no answers here, so a question that reached it would fail."""

from datetime import datetime
from itertools import permutations

import pytest

from sideclaw.daemon.bank import detections, gaps, retention, sightings, sources, tracks, zones
from sideclaw.daemon.bank.gaps import GapRow, Moment
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.bank.zones import Zone
from sideclaw.daemon.recall import tracking
from sideclaw.daemon.recall.digest import digest, lines_of
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.tracks import find
from sideclaw.daemon.recall.wording import still
from support.recall import Recording, ask, thing

LEFT, RIGHT, CAR = thing("person"), thing("person", 0.7), thing("car", 0.4)
PORCH = [[], [LEFT], [], [LEFT], [RIGHT], [LEFT, RIGHT], [], [thing("dog")], [], []]
NOON = datetime(2026, 3, 4, 12).astimezone()


def film(index, frames, **how):
    recording = Recording(index, **how)
    for things in frames:
        recording.show("A porch.", things=things)
    return recording


def stays(index, label):
    found = find(index.bank, Scope(), ZoneFilter(), [label]).tracks
    return [(each.arrival.t, each.departure and each.departure.t) for each in found]


def draw(index, name, left, right, mask=False):
    zones.put(index.bank, Zone("clip", name, ((left, 0), (right, 0), (right, 1), (left, 1)), mask))


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("seen(person())", ("Yes", [5, 3, 1])),
        ("seen(vehicle())", (None, [])),
        ('seen(animal("cat"))', (None, [])),
        ("visits(person())", ("3", [1, 3, 5])),
        ("count(person())", ("2", [5])),
        ("fewest(person())", ("0", [2])),
        ("arrival(person(), nth=2)", ("At 3.0 s", [3])),
        ("arrival(person(), nth=4)", (None, [])),
        ('departure(animal("dog"))', ("At 8.0 s", [7, 8])),
        ("duration(person(), nth=2)", ("About 3 seconds", [3, 6])),
    ],
)
def test_presence_counts_and_times_come_from_tracks(index, calls, expected):
    film(index, PORCH)
    assert ask(index, calls) == expected


def test_keyframes_may_be_tracked_in_any_order(index):
    for number, order in enumerate(permutations(range(4))):
        recording = Recording(index, f"clip {number}")
        pictures = [recording.store() for _ in order]
        for at in order:
            detections.store(index.bank, pictures[at], [[LEFT], [RIGHT], [], [LEFT]][at])
            tracking.follow(index.bank, *tracks.untracked(index.bank, pictures[at]))
    assert stays(index, "person") == [(0, 2), (3, None)] * 24


def test_a_parked_car_outlasts_being_hidden_doubted_and_mistaken_but_not_a_long_absence(index):
    recording = film(index, [[CAR], [LEFT], [CAR], [thing("car", 0.4, 0.2)], [thing("truck", 0.4)], [CAR], []])
    recording.t += 3600
    recording.show("A drive.", things=[CAR])
    assert (stays(index, "car"), stays(index, "truck")) == ([(0, 6), (3607, None)], [])


def test_a_doubtful_detection_is_no_visit(index):
    film(index, [[], [thing("person", score=0.4)], []])
    assert ask(index, "seen(person())") == (None, [])


def test_across_a_gap_only_what_stands_still_is_the_same_and_a_time_is_only_a_bound(index):
    recording = Recording(index, began=NOON.timestamp())
    gaps.add(
        index.bank, recording.id, GapRow(Moment(0.2, recording.began + 0.2), Moment(0.8, recording.began + 0.8), "")
    )
    for things in ([CAR, LEFT], [CAR, RIGHT]):
        recording.show("A drive.", things=things)
    assert (stays(index, "car"), stays(index, "person")) == ([(0, None)], [(0, 1), (1, None)])
    assert ask(index, "departure(person())")[0] == "By 2026-03-04 12:00:01"


def test_a_place_is_its_zone_and_a_mask_hides_what_is_in_it(index):
    film(index, PORCH)
    draw(index, "front door", 0.6, 1)
    draw(index, "gate", 0.35, 0.55)
    assert ask(index, 'visits(person(), at="the front door")') == ("1", [4])
    assert ask(index, 'arrival(person(), at="door")')[0] == "At 4.0 s"
    assert ask(index, "seen(person())", "Was anyone at the gate?") == (None, [])
    draw(index, "street", 0, 0.35, mask=True)
    assert (ask(index, "count(person())")[0], ask(index, "seen(animal())")[0]) == ("1", None)


def test_a_time_takes_in_who_was_there_already_but_not_as_a_visit(index):
    recording = film(index, [[], [LEFT]], began=NOON.timestamp())
    recording.t = 4 * 3600
    recording.show("A porch.")
    sources.set_progress(
        index.bank, recording.id, sources.SourceProgress(3, recording.began, 9e4, recording.began + 9e4)
    )

    def during(time, call):
        return ask(index, f'time("{time}")\n{call}(person())', f"Who, {time}?", now=NOON.replace(hour=23))[0]

    assert [during("13:00 to 14:00", call) for call in ("seen", "visits", "departure")] == ["Yes", None, None]
    assert [during(time, "seen") for time in ("17:00 to 18:00", "yesterday")] == [None, None]
    assert (during("today", "visits"), during("afternoon", "duration")) == ("1", "About 4 hours")
    assert ask(index, "present(person())")[0] is None


def test_a_description_is_told_from_the_crop(index):
    recording = Recording(index)
    for looks in ("a photo of a red car", "a photo of a blue car"):
        picture = recording.show("A road.", things=[CAR])
        (found,) = detections.of_pictures(index.bank, [picture])[picture]
        detections.add_vectors(index.bank, picture, {found.id: index.images.texts.embed([looks])[0]})
        recording.t += 60
        recording.show("A road.")
        recording.t += 60
    assert ask(index, 'arrival(vehicle("red car"))')[0] == "By 0.0 s"
    assert ask(index, 'seen(vehicle("yellow car"))')[0] is None
    assert [e.what for e in digest(index, Scope(), ZoneFilter(), 9).events] == [
        "A red car, for at least 61 seconds",
        "A blue car, for 61 seconds",
    ]


def test_a_forgotten_keyframe_takes_its_part_of_the_track(index):
    film(index, PORCH, began=1000)
    retention.delete_pictures(index.bank, retention.taken_in(index.bank, retention.Span(1001, 1003)))
    assert stays(index, "person") == [(4, 6), (5, 6)]


def test_the_digest_has_visits_changes_and_gaps_in_order(index):
    draw(index, "gate", 0.6, 1)
    recording = film(index, PORCH[:7], began=NOON.timestamp())
    recording.show("A parcel on a step.")
    gaps.add(
        index.bank, recording.id, GapRow(Moment(2.2, recording.began + 2.2), Moment(2.8, recording.began + 3), "Off.")
    )
    assert [each[17:] for each in lines_of(digest(index, Scope(), ZoneFilter.anywhere(index.bank), 9))] == [
        "00, clip: A porch.",
        "01, clip: A person, for 1 second",
        "02, clip: Not seen until 2026-03-04 12:00:03. Off.",
        "03, clip: A person at gate, for at least 3 seconds",
        "05, clip: A person, for 1 second",
        "07, clip: A parcel on a step.",
    ]
    assert lines_of(digest(index, Scope(), ZoneFilter(), 1))[0] == "4 earlier events."
    assert ask(index, "events()")[1] == [0, 1, 3, 5, 7]


def test_nobody_is_said_to_have_stayed_while_the_camera_was_offline(index):
    recording = film(index, [[], [LEFT]], began=NOON.timestamp())

    def at(t):
        return Moment(t, recording.began + t)

    def told():
        return digest(index, Scope(), ZoneFilter(), 9).events[1].what, ask(index, "duration(person())")[0]

    def remark():
        return still(index.bank, sightings.latest(index.bank, Scope(), 1)[0], "open")

    assert (told()[0], remark()) == ("A person, still there", "It is still open.")
    gaps.begin(index.bank, recording.id, at(301), "No signal.")
    gaps.begin(index.bank, recording.id, at(900), "The daemon was not running.")
    assert told() == ("A person, for at least 5 minutes", "At least 5 minutes")
    assert remark() == "It was still open at 2026-03-04 12:05:01, and clip has not been seen since."
    gaps.end(index.bank, recording.id, at(7200))
    assert told()[0] == "A person, still there"
    recording.t = 7200
    recording.show("A porch.")
    assert told() == ("A person, for at least 5 minutes", "At least 5 minutes")
