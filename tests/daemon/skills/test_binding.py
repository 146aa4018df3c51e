import pytest
from hypothesis import given
from hypothesis import strategies as st

from sideclaw.daemon.agent.unquoted import UnquotedCheck
from sideclaw.daemon.skills.binding import bind, keywords, words_of
from sideclaw.daemon.skills.routine import Parameter
from sideclaw.daemon.skills.templates import abstract, fill, fits
from sideclaw.daemon.text.kinds import kind_of

CONTACT = ("add ${first} ${last}, number ${phone}", {"first": "Ann", "last": "Lee", "phone": "5550100"})
SEARCH = ("search for ${words}", {"words": "eggs"})
MESSAGE = ("text ${who} that ${body}", {"who": "Al", "body": "hi"})
QUOTED = ('text ${who} "${body}"', {"who": "Al", "body": "hi"})
CALL = ("call ${who}", {"who": "Al"})
GERMAN = ("ruf ${wen} an", {"wen": "Al"})
NOTE = ("Create a note called '${title}'.", {"title": "Trip"})


@pytest.fixture
def check(multilingual):
    return UnquotedCheck(multilingual)


def read(sentence, request, check):
    template, examples = sentence
    parameters = [Parameter(name=name, type=kind_of(text), examples=(text,)) for name, text in examples.items()]
    binding = bind(template, parameters, request, check)
    assert binding is None or keywords(template) <= words_of(request)
    return binding and list(binding.arguments.values())


@pytest.mark.parametrize(
    ("sentence", "request_", "values"),
    [
        (CONTACT, "add Bo Day, number 555 0199", ["Bo", "Day", "555 0199"]),
        (CONTACT, "add Mary Jane Lee, number 5550100", ["Mary Jane", "Lee", "5550100"]),
        (CONTACT, "add Ann van der Berg, number 5550100", ["Ann", "van der Berg", "5550100"]),
        (SEARCH, "  Please SEARCH  for oat milk. ", ["oat milk"]),
        (SEARCH, "search for “fish and chips”", ["fish and chips"]),
        (SEARCH, "search for ラーメン", ["ラーメン"]),
        (MESSAGE, "text Bo that I'm late and hungry!", ["Bo", "I'm late and hungry!"]),
        (QUOTED, "text Bo Day 'a birthday greeting'", ["Bo Day", "a birthday greeting"]),
        (GERMAN, "ruf tom baker an", ["tom baker"]),
        (NOTE, "create a note called 'Tom's $5 ${x}'", ["Tom's $5 ${x}"]),
    ],
)
def test_the_same_sentence_with_other_values_binds(sentence, request_, values, check):
    assert read(sentence, request_, check) == values


@pytest.mark.parametrize(
    ("sentence", "request_"),
    [
        (CONTACT, "add Mary Jane Watson, number 5550100"),
        (CONTACT, "add Bo Day, number unknown"),
        (SEARCH, "search for eggs and delete it"),
        (SEARCH, "search for eggs in Mail"),
        (SEARCH, "do not search for eggs"),
        (SEARCH, "search for it"),
        (SEARCH, "search for my address"),
        (QUOTED, "text Al a birthday greeting"),
        (QUOTED, "text Al directions"),
        (SEARCH, "search for"),
        (CALL, "call Tom Baker in an hour"),
        (CALL, "call Tom Baker Monday"),
        (CALL, "CALL TOM IN AN HOUR"),
        (GERMAN, "ruf Tom morgen früh an"),
        (MESSAGE, "text Bo that hi, and create a note"),
        (MESSAGE, "text Bo that hi and then call him"),
        (NOTE, "create a note called 'Rome' and type 'book it'"),
        (("turn on dark theme", {}), "turn off dark theme"),
        (("turn on dark theme", {}), "turn on dark theme at sunset"),
    ],
)
def test_an_ambiguous_opposite_or_longer_request_does_not_bind(sentence, request_, check):
    assert read(sentence, request_, check) is None


@pytest.mark.parametrize(
    ("sentence", "request_", "values"),
    [
        (MESSAGE, "Text al that hi", ["al", "hi"]),
        (MESSAGE, "text Bo that 'go and call him'", ["Bo", "go and call him"]),
        (NOTE, "create a note called O'Hara & Co $5", ["O'Hara & Co $5"]),
        (SEARCH, "search for 5550142", ["5550142"]),
        (("wake me at ${time}", {"time": "7 am"}), "wake me at 8:30 pm", ["8:30 pm"]),
    ],
)
def test_examples_quotes_names_and_shapes_need_no_embedding(sentence, request_, values):
    assert read(sentence, request_, lambda *_: pytest.fail("The check was asked.")) == values


@given(st.text(max_size=40), st.text(min_size=1, max_size=10))
def test_a_label_fits_its_own_template_whatever_it_holds(label, value):
    assert fits(abstract(label, {"value": value}), {"value": value}, label)


def test_a_value_inside_a_label_is_a_parameter_but_not_inside_a_word():
    template = abstract('Delete "Al" or Alan for $5? Ask Alan.', {"who": "Alan"})
    assert fill(template, {"who": "Bo"}) == 'Delete "Al" or Bo for $5? Ask Bo.'
    assert abstract("Alarm", {"who": "Ala"}) == "Alarm"
