"""The image embedder is real. A person's crop looks as its words read, and the language model is scripted."""

import pytest

from sideclaw.daemon.bank import detections
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.recall.answering import Answerer
from sideclaw.daemon.recall.question import Question, Wants
from sideclaw.daemon.recall.subjects import Group, Subject
from sideclaw.models.chat import Caller
from support.recall import Recording, thing


@pytest.fixture(autouse=True)
def visible(meanings):
    shown = {
        "visitor": "person",
        "courier": "person",
        "wife": "woman",
        "firefighter": "person in a firefighter's uniform",
        "guest in a red hat": "person in a red hat",
        "neighbour's dog": "dog",
        "neighbour's cat": "cat",
    }
    meanings |= {("visible", description): each for description, each in shown.items()}


def film(index, *visits):
    """Each visit is a label and its looks. They come at 1 s, 62 s and so on."""
    recording = Recording(index)
    recording.show("A porch.")
    for label, looks in visits:
        picture = recording.show("A porch.", things=[thing(label)])
        (found,) = detections.of_pictures(index.bank, [picture])[picture]
        vector = index.images.texts.embed([f"a photo of {looks}"])[0]
        detections.add_vectors(index.bank, picture, {found.id: vector})
        recording.show("A porch.")
        recording.t += 59


def ask(index, wants, words, group=Group.PERSON):
    question = Question("Who?", "Who?", wants, Subject(group, words))
    return Answerer(index, None, Caller(), print).answer(question, (), Scope())


def test_a_role_with_no_look_of_its_own_is_anyone_and_the_answer_says_so(index):
    film(index, ("person", "person"))
    answer = ask(index, Wants.ARRIVAL, "visitor")
    assert (answer.text, '"visitor" is taken as any person' in answer.note) == ("At 1.0 s", True)
    index.vision.answers.append("A coat")
    assert ask(index, Wants.COLOUR, "visitor").text == "A coat"


@pytest.mark.parametrize("words", ["firefighter", "guest in a red hat", "wife"])
def test_what_can_be_seen_of_a_description_must_still_fit(index, words):
    film(index, ("person", "person"))
    assert ask(index, Wants.ARRIVAL, words).text is None


@pytest.mark.parametrize("wants", [Wants.SEEN, Wants.PRESENT, Wants.COUNT, Wants.VISITS])
def test_that_someone_came_does_not_tell_that_a_courier_did(index, wants):
    film(index, ("person", "person"))
    assert ask(index, wants, "courier").text is None


def test_one_who_looks_the_part_is_preferred_to_the_latest(index):
    film(index, ("person", "courier"), ("person", "person"))
    assert [ask(index, Wants.ARRIVAL, each).text for each in ("courier", "")] == ["At 1.0 s", "At 62.0 s"]


def test_an_owner_is_left_out_and_the_kind_of_animal_is_not(index):
    film(index, ("dog", "dog"))
    found = [ask(index, Wants.ARRIVAL, f"neighbour's {each}", Group.ANIMAL).text for each in ("dog", "cat")]
    assert found == ["At 1.0 s", None]
