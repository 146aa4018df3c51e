"""What holds of every reading that the reader's checks let through, whatever the request and the model's calls."""

import json
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sideclaw.daemon.agent.meaning import Meaning
from sideclaw.daemon.agent.reading import checks
from sideclaw.daemon.agent.reading.calls import Misread
from sideclaw.daemon.agent.reading.language import Given, interpret
from sideclaw.daemon.agent.reading.numerals import dropped_numerals
from sideclaw.daemon.agent.reading.spans import as_given
from sideclaw.daemon.agent.reckoning import holds
from sideclaw.daemon.skills.templates import fill, slots
from sideclaw.models.chat import Caller

FEW = settings(max_examples=40)
WORDS = st.sampled_from(["Bo", "ana", "tea", "5", "15", "$5", "${x}", "a.b@c.de", "Größe", "Мама", "小明", "\\", "(x)"])
REQUESTS = st.lists(WORDS, min_size=1, max_size=6)
# Each "{}" is a value that will be typed or looked for.
ORDERS = st.sampled_from(
    [
        "send({}, {})",
        "call({})",
        'create("note", title={}, text={})',
        'change("note", {}, add={})',
        'delete("note", every("note", mentioning=[{}], but=[{}]))',
        'send([{}, {}], read("code", text, "email", {}))',
        'if is_on("NFC"): search({})\nelse: type({}, into="title")',
    ]
)


def read(calls, request):
    return interpret(calls, Given([request], lambda name: ""))


def quote(text):
    return json.dumps(text, ensure_ascii=False)


def literals(reading):
    texts = (text for e in reading.intents for text in (e.item, *e.arguments.values(), *e.options, *e.but))
    return {fill(text, {}) for text in texts if text and not slots(text)}


@st.composite
def span_of(draw, words):
    start = draw(st.integers(0, len(words) - 1))
    return " ".join(words[start : draw(st.integers(start + 1, len(words)))])


@FEW
@given(REQUESTS, ORDERS, st.data())
def test_spans_of_the_request_come_through_a_reading_unchanged_and_none_is_lost(words, order, data):
    values = [data.draw(span_of(words)) for _ in range(order.count("{}"))]
    assert literals(read(order.format(*map(quote, values)), " ".join(words))) == set(values)


@FEW
@given(REQUESTS, ORDERS, st.data())
def test_one_invented_value_anywhere_refuses_the_whole_reading(words, order, data):
    values = [data.draw(span_of(words)) for _ in range(order.count("{}"))]
    at = data.draw(st.integers(0, len(values) - 1))
    values[at] = data.draw(st.sampled_from(["Zoe", f"{values[at]} Zoe", f"{values[at]}0", "{{secret:pin}}"]))
    with pytest.raises(Misread, match="is not in the request"):
        read(order.format(*map(quote, values)), " ".join(words))


@given(st.text("abAB12 .$'\"\né", max_size=12), st.integers(0, 12), st.integers(0, 12), st.booleans())
def test_a_span_has_the_requests_spelling_and_splits_no_word(request, start, length, swap):
    piece = request[start : start + length]
    if (span := as_given(piece.swapcase() if swap else piece, [request])) is not None:
        edges = (r"(?<!\w)" * span[0].isalnum(), r"(?!\w)" * span[-1].isalnum())
        assert re.search(re.escape(span).join(edges), request)


@FEW
@given(
    st.lists(st.sampled_from(["5", "15", "1", "51", "150", "1.5", "5:15"]), min_size=2, max_size=4, unique=True),
    st.data(),
)
def test_a_dropped_number_is_put_to_the_person(multilingual, numbers, data):
    kept = data.draw(st.lists(st.sampled_from(numbers), min_size=1, unique=True))
    request, dropped = f"note {' and '.join(numbers)}", [each for each in numbers if each not in kept]
    reading = read("\n".join(f'create("note", text="{each}")' for each in kept), request)
    doubt = checks.doubt(request, [], reading, Meaning(multilingual, None, Caller()))
    assert doubt == (f'It found no place for "{dropped[0]}".' if dropped else "")


@given(st.lists(st.integers(0, 200).map(str), min_size=1, max_size=5, unique=True), st.data())
def test_no_number_stands_in_for_another_whose_digits_it_shares(numbers, data):
    kept = data.draw(st.lists(st.sampled_from(numbers), unique=True))
    assert list(dropped_numerals(" ".join(numbers), [" ".join(kept)])) == [each for each in numbers if each not in kept]


@given(st.from_regex(r"[1-9][0-9]{6,9}", fullmatch=True), st.data())
def test_a_long_number_is_accounted_for_however_its_digits_are_grouped(digits, data):
    def grouped():
        gaps = st.sampled_from(["", "", " ", "-", ".", ","])
        return "".join(each + data.draw(gaps) for each in digits[:-3]) + digits[-3:]

    assert list(dropped_numerals(f"call {grouped()}", [f"call {digits}"])) == []
    assert list(dropped_numerals(f"call {digits}", [f"call {grouped()}"])) == []


@pytest.mark.parametrize(
    ("said", "told", "dropped"),
    [
        ("at 730", "07:30", []),
        ("at 7.30", "7:30", []),
        ("at 7:00", "7 am", []),
        ("at 5 pm", "17:00", []),
        ("at 7 pm", "17:00", ["7"]),
        ("at half past 5", "5:30", []),
        ("at 5:30", "5", ["5:30"]),
        ("on 3/5/2027", "2027-05-03", []),
        ("pay 1,250", "1250.00", []),
        ("pay 12,50", "12.50", []),
        ("pay 12.50", "12.5", []),
        ("pay 1,000", "1", ["1,000"]),
        ("call (555) 0148 5 times", "5550148", ["5"]),
        ("call 0171 2345678", "+49 171 2345678", []),
        ("wait ١٥ minutes", "15 minutes", []),
        ("play the mp3", "play", []),
    ],
)
def test_a_number_in_another_layout_is_accounted_for_and_another_number_is_not(said, told, dropped):
    assert list(dropped_numerals(said, [told])) == dropped


@FEW
@given(st.permutations(["buy oat milk", "Zürich airport", "the roof leaks", "生日快乐"]), st.integers(1, 4))
def test_a_dropped_quotation_is_put_to_the_person(multilingual, texts, kept):
    request = "note " + " and ".join(map(quote, texts))
    reading = read("\n".join(f'create("note", text={quote(each)})' for each in texts[:kept]), request)
    doubt = checks.doubt(request, [], reading, Meaning(multilingual, None, Caller()))
    assert doubt == (f'It found no place for "{texts[kept]}".' if texts[kept:] else "")


@FEW
@given(
    st.lists(st.sampled_from(['call("Bo")', 'send("Bo", "hi")', 'delete("note", "hi")', 'press("back")']), min_size=1)
)
def test_a_reading_is_unsound_exactly_if_it_commits_the_same_thing_twice(calls):
    reading, commits = read("\n".join(calls[:8]), "Bo hi"), [each for each in calls[:8] if "press" not in each]
    if len(set(commits)) == len(commits):
        checks.require_sound(reading)
    else:
        with pytest.raises(Misread, match="twice"):
            checks.require_sound(reading)


@FEW
@given(st.sampled_from(["==", "!=", "<", "<=", ">", ">="]), st.booleans(), st.integers(0, 3), st.integers(0, 3))
def test_exactly_the_branch_that_python_would_take_holds(operator, negated, found, limit):
    test = f"{'not ' * negated}{{}} {operator} {limit}"
    calls = f"if {test.format('''read('count', number)''')}: call('Bo')\nelse: call('Al')"
    lookup, *branches = read(calls, "Bo Al").intents
    filled = [each.filled({lookup.outputs[0].name: str(found)}) for each in branches]
    taken = [each.item for each in filled if all(map(holds, each.only_if))]
    assert taken == ["Bo" if eval(test.format(found)) else "Al"]


@FEW
@given(REQUESTS, st.lists(ORDERS, min_size=1, max_size=3), st.data())
def test_every_value_is_found_by_an_earlier_intent_under_a_name_of_its_own(words, orders, data):
    calls = "\n".join(orders)
    values = [quote(data.draw(span_of(words))) for _ in range(calls.count("{}"))]
    known = []
    for intent in read(calls.format(*values), " ".join(words)).intents:
        assert set(intent.inputs) <= set(known)
        known += [each.name for each in intent.outputs]
    assert len(set(known)) == len(known)


@FEW
@given(REQUESTS, st.lists(ORDERS, min_size=1, max_size=3), st.data())
def test_removing_echoes_keeps_every_order_that_draws_on_the_follow_up(words, orders, data):
    assume(all(any(map(str.isalnum, each)) for each in words))
    calls, request = "\n".join(orders), " ".join(words)
    values = [quote(data.draw(span_of(words))) for _ in range(calls.count("{}"))]
    new = read(calls.format(*values), request).intents
    echo = read('send("Zoe", "later")', "Zoe later").intents
    sends = any(each.act == "send" for each in new)
    assert checks.without_echo([*echo, *new], request) == (new if sends else [*echo, *new])


def test_an_order_whose_only_value_has_a_dollar_sign_is_no_echo():
    intents = read('create("note", text="$5")\ncreate("note", text="tea")', "$5 tea").intents
    assert checks.without_echo(intents, "note $5, and tea too") == intents


def test_an_echo_is_removed_although_its_text_is_found_out():
    intents = read('send(["Alex", "Nina"], compose("a greeting"))', "Alex Nina").intents
    assert [each.item for each in checks.without_echo(intents, "same to Nina")] == ["", "Nina"]
