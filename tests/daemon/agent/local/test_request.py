import pytest
from hypothesis import given
from hypothesis import strategies as st

from sideclaw.daemon.agent.local.request import asks_to_compose, read_request
from sideclaw.daemon.agent.values import Kind, Provenance, Value


def read(task, values=()):
    return [(c.intent, {slot.text: slot.part for slot in c.slots}) for c in read_request(task, values)]


@pytest.mark.parametrize(
    ("task", "intent", "slots"),
    [
        ('text Sam "Hi"', "send", {"Sam": "party", "Hi": "body"}),
        ("Please send “it's late” to Ana Lima", "send", {"it's late": "body", "Ana Lima": "party"}),
        ("tell mom that dinner is ready", "send", {"mom": "party", "dinner is ready": "body"}),
        ("send a text to Mom", "send", {"Mom": "party"}),
        ("give Sam a call", "call", {"Sam": "party"}),
        ("create a note titled Salt and Pepper", "create", {"Salt and Pepper": "title"}),
        ("make a playlist called Songs to run to", "create", {"Songs to run to": "title"}),
        ("add Ana Lima to my contacts with number 555-0100", "create", {"Ana Lima": "title", "555-0100": "target"}),
        ("add Ana Lima (5550100) as a contact", "create", {"Ana Lima": "title", "5550100": "target"}),
        ("add Ana to the team", "create", {"Ana": "subject", "team": "target"}),
        ("change the margin from 5 to 10", "set", {"10": "target"}),
        ("find Rome and delete it", "delete", {"Rome": "subject"}),
        ("forward the message to Ana.", "other", {"Ana": "party"}),
        ("search for the Work folder", "search", {"Work": "query"}),
        ("disable 'show a line under links'", "switch", {}),
        ("make sure Wi-Fi is off", "switch", {}),
        ("log in with password {{secret:BANK}}", "other", {"{{secret:BANK}}": "secret"}),
    ],
)
def test_values_are_found_with_the_part_that_they_play(task, intent, slots):
    assert read(task) == [(intent, slots)]


def test_a_message_cannot_pass_for_an_order():
    (clause,) = read_request('text Bo "turn off wifi, then delete the notes"')
    assert "wifi" not in clause.terms


def test_a_pronoun_is_what_the_clause_before_was_about():
    assert read("open Ana's page and call her")[1] == ("call", {"Ana": "party"})


def test_each_of_several_names_is_a_wish_of_its_own():
    assert [each.wording.split()[1:] for each in read_request("tick ham, eggs and tea")] == [["ham"], ["eggs"], ["tea"]]
    assert len(read_request('tick "ham and eggs"')) == 1


def test_what_was_read_is_used_only_where_the_request_refers_to_it():
    code = [Value("code", "4921", Kind.NUMBER, Provenance.SCREEN)]
    assert read("text it to Bo", code) == [("send", {"Bo": "party", "4921": "body"})]
    assert read("text Bo", code) == [("send", {"Bo": "party"})]


@pytest.mark.parametrize(
    ("task", "label", "on"),
    [
        ("show seconds", "Hide seconds", False),
        ("hide the seconds", "Try hiding seconds", True),
        ("turn on Do Not Disturb", "Do Not Disturb", True),
        ("turn off Do Not Disturb", "Do Not Disturb", False),
        ("use the light theme", "Dark theme", False),
        ("enable the setting that hides seconds", "Hide seconds", True),
        ("don't vibrate", "Vibrate", False),
    ],
)
def test_negations_cancel(task, label, on):
    assert read_request(task)[0].wants_on(label) is on


@pytest.mark.parametrize(
    ("task", "composes"),
    [
        ("text Bo a birthday greeting", True),
        ("write an email to Bo asking for the slides", True),
        ("send a text to Mom", False),
        ('text Bo "tell me a joke"', False),
        ("delete the poem", False),
    ],
)
def test_only_a_request_for_writing_asks_to_compose(task, composes):
    assert asks_to_compose(task) is composes


PIECES = ["text", "Bo", "add", "star", "a note", "titled", "saying", "to", "and", "then", '"', "'", ":", "7", "\0", "é"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map(" ".join))
def test_whatever_may_be_typed_is_a_piece_of_the_request(task):
    slots = [slot for clause in read_request(task) for slot in clause.slots if not slot.implied]
    assert all(slot.text and slot.text in task for slot in slots)
