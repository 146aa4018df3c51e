from dataclasses import replace
from datetime import datetime

import pytest

from sideclaw.daemon.bank import gaps, sightings
from sideclaw.daemon.bank.gaps import GapRow, Moment
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.recall import finding
from sideclaw.daemon.recall.answering import Answerer
from sideclaw.daemon.recall.caveats import caveats
from sideclaw.daemon.recall.question import parse
from sideclaw.models.chat import Caller, Reply, Usage
from sideclaw.models.errors import Code, ModelError
from support.clips import screen
from support.models import ScriptedModel
from support.recall import Recording, jpeg, line, page

EMPTY = "An empty porch with a doormat."
PORCH = [
    EMPTY,
    "A woman in a red coat stands on a porch.",
    EMPTY,
    "A man stands on a porch with a box.",
    "A man walks away from a porch.",
    EMPTY,
    "A dog sits on a porch.",
    "A girl with a bicycle is on a porch.",
    EMPTY,
]


def question(text):
    return parse(text, datetime.now().astimezone())


def ask(index, text, *script, host=None, options=()):
    """The answer and the times of its evidence. The vision model says `script`, and then "unsure"."""
    index.vision.answers.extend([*script, *["unsure"] * 6])
    answer = Answerer(index, host, Caller(), lambda usage: None).answer(question(text), options, Scope())
    return answer.text, [each.t for each in answer.evidence]


def film(index, captions, **how):
    recording = Recording(index, **how)
    for caption in captions:
        recording.show(caption)
    return recording


def phone(index, *screens):
    recording = Recording(index)
    for lines in screens:
        recording.show("A screenshot of an app.", lines)


@pytest.mark.parametrize(
    ("text", "t"),
    [
        ("What colour is the dog?", 6),
        ("What animal came?", 6),
        ("What colour is the bike?", 7),
        ("What does the first person wear?", 1),
        ("What is in the second person's box?", 3),
        ("What does the last person wear?", 7),
        ("What is on the porch at the start?", 0),
        ("What is on the porch now?", 8),
        ("What did the person wear after the dog came?", 7),
        ("What did the person wear before the dog came?", 4),
    ],
)
def test_the_right_keyframe_is_looked_at_first(index, text, t):
    film(index, PORCH)
    answer, evidence = ask(index, text)
    assert (answer, evidence[0]) == ("unsure", t)
    assert index.vision.calls[0].messages[0].images[0].endswith(b"%d" % t)
    assert len(index.vision.calls) <= 3


@pytest.mark.parametrize(
    "text", ["What colour is the cat?", "Is the dog there now?", "What does the fourth person wear?"]
)
def test_what_was_not_seen_is_never_put_to_the_model(index, text):
    film(index, PORCH)
    assert ask(index, text) == (None, [])
    assert not any(word in call.text for call in index.vision.calls for word in ("cat", "dog", "wear"))


def test_a_fuller_description_finds_what_the_caption_left_out(index):
    film(index, [EMPTY])
    assert ask(index, "What colour is the umbrella?", " a porch and an umbrella.", "Green.") == ("Green", [0])


def test_the_index_reaches_keyframes_beyond_those_that_are_followed(index, monkeypatch):
    monkeypatch.setattr(finding, "WINDOW", 3)
    film(index, [*[EMPTY] * 4, *PORCH, *[EMPTY] * 4])
    assert ask(index, "What colour is the dog?")[1] == [10]
    assert ask(index, "What does the first person wear?")[1] == [5]
    assert ask(index, "What does the last person wear?")[1] == [11]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("When did the dog come?", ("At 6.0 s", [6])),
        ("How many people came?", ("3", [1, 3, 7])),
    ],
)
def test_times_and_visits_come_from_the_index(index, text, expected):
    film(index, PORCH)
    assert ask(index, text) == expected
    assert not index.vision.calls


def test_the_fewest_and_the_most_are_counted_from_captions(index):
    film(index, ["Two white cups on a tray.", "A white cup on a tray.", "Four cups on a tray."])
    assert ask(index, "What is the smallest number of cups?") == ("1", [1])
    assert ask(index, "What is the largest number of cups?") == ("4", [2])


def test_toasts_are_known_by_how_they_come_and_go(index):
    files = [*page("Files", "Holiday plans"), line("Show more", 930, None)]
    phone(index, files, [*files, line("File moved", 850, None)], files, [*files, line("No network", 850, None)], files)
    assert ask(index, "What did the first toast say?") == ("File moved", [1])
    assert ask(index, "What did the second toast say?") == ("No network", [3])
    assert ask(index, "What did the third toast say?") == (None, [])
    assert not index.vision.calls


def test_a_mail_is_quoted_from_where_it_was_open(index):
    inbox = [line("Inbox", 50), line("Ana Ruiz", 200), line("Keys", 228), line("Li Wei", 300), line("Rent is due", 328)]
    mail = [line("Ana Ruiz", 200), line("ana@example.com", 228), line("They are under", 300), line("the pot.", 325)]
    recording = Recording(index)
    for lines in (inbox, mail, inbox):
        recording.show("A screenshot.", lines, app="org.example.mail")
    assert ask(index, "What did Ana's mail say?")[0] == "Ana Ruiz: They are under the pot."
    assert ask(index, "What did Li's mail say?")[0] == "Li Wei: Rent is due"
    assert ask(index, "What did Joe's mail say?") == (None, [])


def test_the_message_on_the_topic_is_quoted_from_a_conversation(index):
    phone(index, page("Ana Ruiz", "Good morning", "The keys are under the pot", "See you"))
    assert ask(index, "What did Ana Ruiz say about the keys?")[0] == "Ana Ruiz: The keys are under the pot"


def test_a_price_is_taken_from_beside_the_words_of_the_question(index):
    phone(index, page("Your order", "Shipping: $4.50", "Total: $31.20"))
    assert ask(index, "How much is the shipping?") == ("$4.50", [0])
    assert ask(index, "How much is the total?", options=["$4.50", "$31.20"]) == ("$31.20", [0])
    assert ask(index, "How much is the insurance?") == (None, [])
    assert not index.vision.calls


def test_a_tracking_number_is_read_off_the_thing_that_bears_it(index):
    Recording(index).show("A parcel on a porch.", page("1Z4417", "FRAGILE"))
    for question in ("What was the parcel's tracking number?", "What is the tracking number that was on the parcel?"):
        assert ask(index, question) == ("1Z4417", [0])
    assert ask(index, "What is the serial number on the bicycle?") == (None, [])


def test_on_a_live_screen_the_latest_value_wins(index):
    recording = Recording(index, began=1000)
    for lines in (page("Account balance", "$80.00"), page("Account balance", "$12.50", "Low funds")):
        recording.show("A screenshot of an app.", lines)
    assert ask(index, "What is the account balance?") == ("$12.50", [1])


def test_now_reaches_a_quiet_source_behind_a_busy_one(index, monkeypatch):
    monkeypatch.setattr(finding, "WINDOW", 3)
    film(index, ["A van in a garage."], name="garage", began=1000)
    film(index, PORCH, began=2000)
    assert ask(index, "Is the van there now?") == ("unsure", [0])


def test_a_part_that_a_page_does_not_name_is_answered_only_from_its_text(index):
    phone(index, page("Pancake recipe", "Two eggs and some flour"))
    assert ask(index, "What are the ingredients of the recipe?", "Eggs and flour")[0] == "Eggs and flour"
    assert ask(index, "Who is the author of the recipe?") == (None, [])


def test_a_page_must_have_the_main_word_of_the_subject(index):
    phone(index, page("Settings", "Wi-Fi and airplane mode"))
    assert ask(index, "What is the Wi-Fi password?") == (None, [])


def test_typed_text_is_taken_once_it_is_whole(index):
    phone(index, *(page("New note", "Save", text) for text in ("Type here", "Buy mi", "Buy milk and eggs")))
    assert ask(index, "What did I type?") == ("Buy milk and eggs", [2])


def test_the_last_option_is_a_place_in_a_menu(index):
    files = page("Files", "Holiday plans")
    phone(index, files, [*files, *(line(text, 300 + 70 * n, 600) for n, text in enumerate(["Name", "Date", "Size"]))])
    assert ask(index, "What is the last option in the menu?") == ("Size", [1])


def test_a_picture_that_still_waits_is_read_for_the_question(index):
    Recording(index).store(jpeg(screen("Your order", "Total: $31.20")))
    assert ask(index, "How much is the total?") == ("$31.20", [0])


def test_options_are_chosen_among(index):
    film(index, PORCH)
    assert ask(index, "What colour is the woman's coat?", "red", "red", options=["blue", "red"]) == ("red", [1, 7])
    assert index.vision.calls[0].options == ("blue", "red")


def test_a_picture_whose_file_is_gone_is_passed_over(index):
    film(index, PORCH)
    (index.frames / "1-3.jpg").unlink()
    assert ask(index, "What does the man wear?")[1] == [4]


def test_a_sure_local_answer_is_not_sent_to_the_host(index):
    film(index, PORCH)
    host = ScriptedModel(local=False)
    assert ask(index, "What colour is the woman's coat?", Reply("Red.", Usage(), -0.01), host=host)[0] == "Red"
    assert not host.calls


def test_the_host_gets_the_same_few_pictures_in_time_order(index):
    film(index, PORCH)
    host = ScriptedModel("A ladder", local=False)
    answer, evidence = ask(index, "What does the person with the bicycle carry?", host=host)
    assert (answer, evidence[0], len(evidence)) == ("A ladder", 7, 3)
    assert [int(image[3:]) for image in host.calls[0].messages[-1].images] == sorted(evidence)


@pytest.mark.parametrize("options", [(), ("brown", "black")])
def test_the_host_may_say_not_seen(index, options):
    film(index, PORCH)
    host = ScriptedModel("NOT SEEN", local=False)
    assert ask(index, "What colour is the dog?", "brown", host=host, options=options) == (None, [])


def test_either_model_answers_when_the_other_fails(index):
    film(index, PORCH)
    down = ModelError(Code.MODEL_UNREACHABLE, "It is down.")
    assert ask(index, "What colour is the dog?", down, host=ScriptedModel("Black", local=False))[0] == "Black"
    assert ask(index, "What colour is the dog?", host=ScriptedModel(down, local=False))[0] == "unsure"


def test_a_local_model_that_does_not_finish_gives_no_answer(index):
    film(index, PORCH)
    unfinished = ModelError(Code.BAD_REPLY, "It did not finish.")
    assert ask(index, "What colour is the dog?", *[unfinished] * 3)[0] is None


def test_a_vision_role_at_an_endpoint_is_asked_once(index):
    film(index, PORCH)
    remote = replace(index, vision=ScriptedModel(local=False))
    assert ask(remote, "What does the person wear?", "A coat")[0] == "A coat"
    assert len(remote.vision.calls) == 1


@pytest.mark.parametrize(
    ("text", "evidence", "mentioned"),
    [
        ("Was there a cat?", None, True),
        ("Who came first?", 7, True),
        ("Who came first?", 1, False),
        ("Who came last?", 1, True),
        ("Who came last?", 7, False),
        ("Who is there now?", None, False),
    ],
)
def test_a_gap_is_mentioned_where_it_could_hide_the_answer(index, text, evidence, mentioned):
    recording = film(index, PORCH, began=1000)
    gaps.add(index.bank, recording.id, GapRow(Moment(4.2, 1004.2), Moment(4.8, 1004.8), "It timed out."))
    best = evidence and sightings.earliest(index.bank, Scope(), 10)[evidence]
    assert any("It timed out" in said for said in caveats(index.bank, question(text), Scope(), best)) == mentioned


def test_a_backlog_is_mentioned(index):
    film(index, [EMPTY]).store()
    assert caveats(index.bank, question("Was there a cat?"), Scope(), None) == ["1 picture is not fully indexed yet."]


@pytest.mark.parametrize(
    ("caption", "lines"), [("A white taxi in traffic.", [line("TAXI", 100)]), ('A taxi with "TAXI" on it.', [])]
)
@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("What word is on the car's roof sign?", True),
        ("What does the sign on the roof of the car say?", True),
        ("What is written on the sign on top of the car?", True),
        ("What does the street sign say?", True),
        ("What does the sign on the horse say?", False),
        ("What does the exit sign say?", False),
        ("What is on the bicycle's sticker?", False),
    ],
)
def test_lettering_stands_for_a_sign_on_the_thing_that_is_named(index, caption, lines, text, seen):
    recording = film(index, ["A car on a road.", "A bicycle by a wall."])
    recording.show(caption, lines)
    recording.show("A screenshot of an app.", page("Rent a car", "or a horse today"))
    answer, times = ask(index, text, *["TAXI"] * seen)
    assert (answer, times[:1]) == (("TAXI", [2]) if seen else (None, []))
