import pytest

from sideclaw.daemon.agent.finding import in_text
from sideclaw.daemon.skills.intents import Output, Place


@pytest.mark.parametrize(
    ("name", "kind", "text", "values"),
    [
        ("address", "address", "Address: Hauptstraße 5, Berlin", ["Hauptstraße 5, Berlin"]),
        ("address", "address", "The address is not known yet. We start at 7 pm.", []),
        ("address", "address", "Address: Coming at 5 pm.", []),
        ("phone", "phone", "Ring 555-0101 or 555-0102", ["555-0101", "555-0102"]),
        ("total", "number", "3 items. Shipping $4.00. The total is $1,204.50.", ["$1,204.50"]),
        ("total", "number", "Please pay by May 28.", []),
        ("booking_code", "text", "Your booking code is not ready. Flight BL204.", []),
        ("booking_code", "text", "Booking code QX7T2M applies", ["QX7T2M"]),
        ("dress", "text", "Hello. Dress: smart casual. Bye.", ["smart casual"]),
        ("pin", "text", "PIN: {{secret:pin}}", []),
    ],
)
def test_a_value_is_found_by_its_type_and_name(name, kind, text, values):
    assert in_text(Output(name=name, type=kind), text) == values


def test_free_text_is_found_again_by_the_words_before_it():
    assert in_text(Output(name="book", place=Place(lead="please return")), "Please return Dune.") == ["Dune"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("home address", "4 Elm Road, Leeds"), ("postcode", "LS1 4AP"), ("IBAN", "GB29 NWBK 6016 1331"), ("seat", "12A")],
)
def test_a_fact_gives_its_whole_value(name, value):
    output = Output(name="value", about=f"my {name}")
    assert in_text(output, f"My {name} is {value}. Keep it safe.", of_facts=True) == [value]
