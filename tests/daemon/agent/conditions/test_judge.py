"""The rules are tested with a scripted model. How well the real one does is measured by scripts/bench/triggers."""

import math

import pytest

from sideclaw.daemon.agent.conditions.condition import parse
from sideclaw.daemon.agent.conditions.entailment import entails, shows_quote
from sideclaw.daemon.agent.conditions.judge import Judge
from sideclaw.daemon.skills.contracts import Verdict
from sideclaw.models.chat import Caller, Reply, Usage
from support.cameras import grey_jpeg
from support.layouts import written
from support.models import ScriptedModel

HOLDS, BROKEN, UNKNOWN = Verdict.HOLDS, Verdict.BROKEN, Verdict.UNKNOWN
BARE, WOMAN = "A table stands by a white wall.", "A woman is standing by a table."


def verdict(condition, yes, caption, survey=None, closer="", grey=128):
    def answer(call):
        if "true that" in call.text:
            return Reply("Yes" if yes >= 0.5 else "No", Usage(), math.log(max(yes, 1 - yes)))
        return caption if "two sentences" in call.text else survey or caption if "we can see" in call.text else closer

    judge = Judge(ScriptedModel(*[answer] * 9), None)
    return judge.judge(parse(condition), grey_jpeg(grey), None, Caller()).verdict


@pytest.mark.parametrize(
    ("condition", "said", "expected"),
    [
        ("a person is in the garage", (0.85, BARE), BROKEN),
        ("a person is in the garage", (0.99, BARE), UNKNOWN),
        ("a person is in the garage", (0.85, BARE, WOMAN), HOLDS),
        ("a person is in the garage", (0.6, BARE, WOMAN), UNKNOWN),
        ("a person is in the garage", (0.6, WOMAN), HOLDS),
        ("a person is in the garage", (0.3, WOMAN), BROKEN),
        ("someone is wearing a hat", (0.9, WOMAN, WOMAN, "The person is wearing a hat."), HOLDS),
        ("someone is wearing a hat", (0.85, BARE, BARE, "The person is wearing a hat."), BROKEN),
        ("Nobody is in the room.", (0.7, BARE), HOLDS),
        ("the room is empty", (0.85, BARE), UNKNOWN),
        ("the person has left", (0.1, BARE, WOMAN), BROKEN),
        ("the red table is gone", (0.1, BARE), BROKEN),
        ("a person takes a parcel away", (0.7, BARE), BROKEN),
        ("a person without a helmet", (0.1, WOMAN), HOLDS),
        ("a person without a helmet", (0.1, BARE), BROKEN),
        ("a person isn't wearing a helmet", (0.4, WOMAN), UNKNOWN),
        ("two people are at the door", (0.99, WOMAN), BROKEN),
        ("two people are at the door", (0.99, "Two young men wait."), HOLDS),
        ("two people are at the door", (0.99, "Two young men wait.", "People wait."), UNKNOWN),
        ("at least 2 people are at the door", (0.5, "Three men wait.", "A man and a woman wait."), HOLDS),
        ("only one person is there", (0.99, "A man and a woman wait."), BROKEN),
        ("only one person is there", (0.99, WOMAN), HOLDS),
    ],
)
def test_a_yes_counts_only_with_a_description_that_was_not_led(condition, said, expected):
    assert verdict(condition, *said) is expected


@pytest.mark.parametrize(("second_look", "expected"), [("A woman is seated.", HOLDS), (WOMAN, UNKNOWN)])
def test_a_detail_must_be_seen_in_the_mirror_too(second_look, expected):
    model = ScriptedModel(Reply("Yes", Usage(), -0.05), "A woman is sitting.", *[second_look] * 3)
    picture = written((160, 120), {"x": (10, 10)}, 40)
    assert Judge(model, None).judge(parse("a person is sitting"), picture, None, Caller()).verdict is expected
    assert model.calls[-1].messages[0].images != model.calls[0].messages[0].images


def test_nothing_has_gone_just_because_it_is_dark():
    assert (verdict("the car is gone", 0.1, BARE, grey=5), verdict("the car is gone", 0.1, BARE)) == (UNKNOWN, HOLDS)


@pytest.mark.parametrize(
    ("condition", "description", "expected"),
    [
        ("a person is at the door", "An empty porch with no people, cars or pets.", False),
        ("a dog is in the room", "There is a painting of a dog on the wall.", False),
        ("a dog or a cat is in the garden", "A kitten sits on the grass.", True),
        ("a woman is in the hall", "A person stands there.", False),
        ("a white car is in the drive", "A black car in front of a white wall.", False),
        ("a white car is in the drive", "We can see a car. The car is white.", True),
        ("a person in a red shirt", "A man is walking. He is wearing a red T-shirt.", True),
        ("a person in a red shirt", "A man in a black shirt and red shoes.", False),
        ("a cat is on the sofa", "A cat lies on a rug. There is a couch behind.", False),
        ("the door is open", "A hall with an open door.", True),
        ("the door is open", "A closed door and an open window.", False),
        ("the light is on", "A light on the ceiling.", False),
    ],
)
def test_a_description_must_say_the_thing_itself(condition, description, expected):
    assert entails(description, parse(condition)) is expected


@pytest.mark.parametrize(
    ("quote", "text", "expected"),
    [
        ("Order delivered", "ORDER\ndelivered.", HOLDS),
        ("Order delivered", "Orderdelivered", HOLDS),
        ("Order delivered", "Order de1ivered", UNKNOWN),
        ("paid", "Unpaid", BROKEN),
        ("5%", "Battery 15%", BROKEN),
        ("已送达", "订单已送达了", HOLDS),
    ],
)
def test_quoted_words_are_found_whole(quote, text, expected):
    assert shows_quote(quote, text) is expected


def test_quoted_words_are_read_by_ocr_within_the_region_and_need_no_vision_model(reader):
    judge = Judge(ScriptedModel(), reader)
    picture = written((480, 240), {"Order delivered": (20, 30), "Try again": (20, 170)}, 32)

    def found(condition):
        return judge.judge(parse(condition), picture, (0, 0, 1, 0.5), Caller()).verdict

    assert (found("the screen says order delivered"), found("a dialog shows 'Try again'")) == (HOLDS, BROKEN)
    assert found("the screen no longer says “Try again”") is HOLDS


def test_a_model_on_a_server_is_held_to_the_same_rule():
    for description, expected in ((WOMAN, HOLDS), (BARE, UNKNOWN)):
        judge = Judge(ScriptedModel("Yes", description, description, local=False), None)
        assert judge.judge(parse("a person is there"), grey_jpeg(128), None, Caller()).verdict is expected
