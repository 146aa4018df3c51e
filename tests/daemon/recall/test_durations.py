"""One camera shows a parked car, a sign and an open gate together, so each kind of answer must give the same time."""

import numpy as np
import pytest

from sideclaw.daemon.bank import gaps, sightings, sources, zones
from sideclaw.daemon.bank.exemplars import Exemplar
from sideclaw.daemon.bank.gaps import GapRow, Moment
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.bank.zones import Zone
from sideclaw.daemon.recall import retrieval, states
from sideclaw.daemon.recall.answering import Answerer
from sideclaw.daemon.recall.digest import digest
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.question import Edge, Question, Wants
from sideclaw.daemon.recall.subjects import Group, Subject
from sideclaw.models.chat import Caller
from sideclaw.models.images import WHOLE
from support.recall import Recording, page, thing

BEGAN = 1_000_000
SUBJECTS = {
    "track": Subject(Group.VEHICLE, "car"),
    "words": Subject(Group.THING, "roadworks"),
    "state": Subject(Group.THING, "gate"),
}


class Drive(Recording):
    def __init__(self, index):
        super().__init__(index, "drive", began=BEGAN)
        self.gate = {}

    def film(self, *keyframes, until=0):
        """Each keyframe is a time, and whether the things are there. None means that the gate's state is unsure."""
        for self.t, there in keyframes:
            shown = {"lines": page("Roadworks"), "things": [thing("car")]} if there else {}
            self.gate[self.show("A drive.", **shown)] = {True: "open", False: "shut", None: None}[there]
        until = max(until, self.t - 1)
        sources.set_progress(self.index.bank, self.id, sources.SourceProgress(9, BEGAN, until, BEGAN + until))

    def gap(self, start, end):
        gaps.add(self.index.bank, self.id, GapRow(Moment(start, BEGAN + start), end and Moment(end, BEGAN + end), ""))

    def ask(self, subject, wants=Wants.DURATION, until_t=np.inf, **more):
        text = f"{wants} of the {subject}?"
        question = Question(text, text, wants, subject, **more)
        return Answerer(self.index, None, Caller(), print).answer(question, (), Scope(until_t=until_t))


@pytest.fixture
def drive(index, monkeypatch, meanings):
    drive = Drive(index)
    taught = states.States([Exemplar("drive", None, "gate", each, WHOLE, np.empty(0)) for each in ("open", "shut")])
    monkeypatch.setattr(states, "known", lambda bank: [taught])
    monkeypatch.setattr(states, "values_of", lambda bank, taught, pictures: drive.gate)
    for call in ("duration", "arrival", "departure"):
        meanings["state", f"{call} of the gate?"] = f'{call}("open")'
    return drive


@pytest.mark.parametrize(
    ("keyframes", "unseen", "expected"),
    [
        ([(0, False), (60, True), (360, True), (660, False)], [], "About 10 minutes"),
        ([(0, False), (30, False), (60, True), (660, False)], [(5, 30), (660, None)], "About 10 minutes"),
        ([(0, False), (60, True), (7560, True), (7860, False)], [(360, 7560)], "At least 10 minutes"),
        ([(0, False), (60, True), (7860, False)], [(360, 5000), (900, 1000), (4000, 7560)], "At least 10 minutes"),
        ([(0, False), (60, True), (7860, False)], [(660, 7860)], "At least 10 minutes"),
        ([(0, False), (7200, True), (7800, False)], [(60, 7200)], "At least 10 minutes"),
        ([(0, False), (60, True)], [(660, None)], "At least 10 minutes"),
        ([(0, True), (600, False)], [], "At least 10 minutes"),
    ],
)
def test_only_the_time_that_was_seen_is_counted(drive, keyframes, unseen, expected):
    for each in unseen:
        drive.gap(*each)
    drive.film(*keyframes)
    assert {kind: drive.ask(subject).text for kind, subject in SUBJECTS.items()} == dict.fromkeys(SUBJECTS, expected)
    (visit,) = (each for each in digest(drive.index, Scope(), ZoneFilter(), 9).events if each.label)
    assert visit.what == f"A car, for {expected.lower().removeprefix('about ')}"


def test_what_is_still_there_counts_up_to_the_latest_frame_and_the_gap_is_named(drive):
    drive.gap(360, 7560)
    drive.film((0, False), (60, True), until=7860)
    for answer in map(drive.ask, SUBJECTS.values()):
        assert (answer.text, "leaves out 2 hours" in answer.note) == ("At least 10 minutes", True)


@pytest.mark.parametrize("kind", ["words", "state"])
def test_the_time_after_it_went_is_not_counted_when_the_question_ends_before_that(drive, kind):
    drive.film((0, False), (60, True), (660, False), until=9000)
    assert drive.ask(SUBJECTS[kind], until_t=100).text == "At least 10 minutes"


def test_the_state_at_the_start_does_not_last_to_the_end(drive):
    drive.film((0, True), (600, False), until=9000)
    assert drive.ask(SUBJECTS["state"], edge=Edge.START).text == "At least 10 minutes"


def test_a_stretch_in_which_the_state_is_unsure_is_not_counted(drive):
    drive.film((0, False), (60, True), (360, None), (7560, True), (7860, False))
    assert drive.ask(SUBJECTS["state"]).text == "At least 10 minutes"


def test_two_appearances_that_only_the_index_reaches_are_not_one_long_one(drive, monkeypatch):
    monkeypatch.setattr(retrieval, "WINDOW", 1)
    monkeypatch.setattr(retrieval, "_SHORTLIST", 2)
    monkeypatch.setattr(retrieval.embeddings, "get", lambda *_: {})
    drive.film((0, False), (60, True), (360, False), (7560, True), (7860, False))
    assert drive.ask(SUBJECTS["words"]).text == "At least 10 minutes"


def test_the_time_outside_a_zone_is_not_counted(drive):
    zones.put(drive.index.bank, Zone("drive", "porch", ((0, 0), (0.5, 0), (0.5, 1), (0, 1))))
    for drive.t, lefts in [(0, []), (60, [0.1]), (360, [0.7]), (7560, [0.1]), (7860, [])]:
        drive.show("A drive.", things=[thing("person", left) for left in lefts])
    assert drive.ask(Subject(Group.PERSON)).text == "About 2 hours"
    assert drive.ask(Subject(Group.PERSON), place="porch").text == "At least 10 minutes"


@pytest.mark.parametrize(("unseen", "word"), [([], "At"), ([(10, 60), (70, 660)], "By")])
def test_a_change_that_a_gap_hides_has_only_a_latest_time(drive, unseen, word):
    for each in unseen:
        drive.gap(*each)
    drive.film((0, False), (60, True), (660, False))
    for wants, t in ((Wants.ARRIVAL, 60), (Wants.DEPARTURE, 660)):
        assert {drive.ask(each, wants).text for each in SUBJECTS.values()} == {f"{word} {sightings.clock(BEGAN + t)}"}
