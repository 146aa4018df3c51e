import math
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sideclaw.daemon.recall.question import Anchor, Edge, parse
from sideclaw.daemon.recall.words import stem


def at(day, hour, minute=0):
    return datetime(2026, 3, day, hour, minute).astimezone()


NOW = at(11, 15)  # A Wednesday.


@pytest.mark.parametrize(
    ("phrase", "since", "until"),
    [
        ("this morning", at(11, 0), at(11, 12)),
        ("today", at(11, 0), at(12, 0)),
        ("yesterday evening", at(10, 17), at(11, 0)),
        ("last night", at(10, 18), at(11, 6)),
        ("last Monday", at(9, 0), at(10, 0)),
        ("since yesterday", at(10, 0), None),
        ("in the last ten minutes", at(11, 14, 50), None),
        ("in the past hour", at(11, 14), None),
        ("2 hours ago", at(11, 12), at(11, 14)),
        ("after 2 pm", at(11, 14), None),
        ("before noon", at(11, 0), at(11, 12)),
        ("yesterday at 9:30", at(10, 9, 15), at(10, 9, 45)),
        ("around 11 pm", at(10, 22, 45), at(10, 23, 15)),
    ],
)
def test_a_time_of_day_narrows_the_question_and_is_not_asked_of_the_picture(phrase, since, until):
    question = parse(f"Who was at the door {phrase}?", NOW)
    assert (question.window.since, question.window.until) == (
        since.timestamp(),
        until.timestamp() if until else math.inf,
    )
    assert (question.wording, question.occasion, question.anchor) == ("Who was at the door?", None, None)


@pytest.mark.parametrize("text", ["Where is the party on Saturday?", "What is today's date?", "Who is at 12 Oak Road?"])
def test_days_and_numbers_that_belong_to_the_subject_are_no_window(text):
    assert parse(text, NOW).wording == text


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("What colour is the woman's umbrella?", ("umbrella",)),
        ("What is the name of the ship?", ("ship",)),
        ("What is the child eating?", ("child",)),
        ("What does the driver hold?", ("driver",)),
        ("What is the largest number of cups on the tray?", ("cups",)),
        ("Was there a fox?", ("fox",)),
        ("What colour is the coat?", ("coat", "person")),
        ("Was anyone at the door?", ("anyone",)),
        ("Were there foxes in the garden?", ("foxes",)),
        ("What animal comes out of the hedge?", ("animal",)),
        ("What is the floor made of?", ()),
    ],
)
def test_the_subject_is_what_the_question_takes_for_granted(text, subject):
    assert parse(text, NOW).subject == subject


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("What did the second visitor carry?", "occasion", 1),
        ("When did I last see my keys?", "occasion", -1),
        ("What is the last item in the list?", "place", -1),
        ("What is her first name?", "occasion", None),
        ("Who is there right now?", "edge", Edge.NOW),
        ("What is shown at the end of the video?", "edge", Edge.END),
        ("What is at the end of the road?", "edge", None),
        ("After the van left, who came?", "anchor", Anchor(True, "the van left")),
        ("What did Ana's mail say?", "names", ("ana",)),
    ],
)
def test_words_of_order_are_understood(text, field, value):
    assert getattr(parse(text, NOW), field) == value


@pytest.mark.parametrize("forms", ["box boxes", "carry carries carried carrying", "type typed typing", "stop stopped"])
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


PIECES = [
    "the",
    "'s",
    "last",
    "LAST",
    "after",
    "ſince",
    "9999",
    "weeks",
    "ago",
    "at",
    "23",
    "pm",
    "İ",
    "?",
    "did",
    "中",
]


@settings(deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map(" ".join))
def test_any_text_can_be_read(text):
    assert parse(text, NOW).text == " ".join(text.split())
