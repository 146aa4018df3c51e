import pytest

from sideclaw.daemon.agent.deciders.finding import Line, find
from sideclaw.daemon.skills.plans import Output, Place


@pytest.mark.parametrize(
    ("name", "kind", "text", "values"),
    [
        ("address", "address", "At 221B Baker Street, London NW1 6XE. Bye", ["221B Baker Street, London NW1 6XE"]),
        ("address", "address", "We are at 9 Oak Ave, Apt 4, Troy, NY 12180 now", ["9 Oak Ave, Apt 4, Troy, NY 12180"]),
        ("address", "address", "Come to 7 Mill Lane, Saturday at 8", ["7 Mill Lane"]),
        ("address", "address", "Meet at 12 St. Mary Road, Leeds", ["12 St. Mary Road, Leeds"]),
        ("address", "address", "The address is 12 St. Mary Road", ["12 St. Mary Road"]),
        ("address", "address", "Address: Hauptstraße 5, Berlin", ["Hauptstraße 5, Berlin"]),
        ("address", "address", "The address is not known yet. We start at 7 pm.", []),
        ("address", "address", "The address is coming at 5 pm.", []),
        ("phone", "phone", "On 2031-03-09 ring +1 (415) 555-0142.", ["+1 (415) 555-0142"]),
        ("phone", "phone", "Ring 555-0101 or 555-0102", ["555-0101", "555-0102"]),
        ("link", "url", "See (https://example.com/a?b=1).", ["https://example.com/a?b=1"]),
        ("email", "email", "Write to a.b+c@example.co.uk.", ["a.b+c@example.co.uk"]),
        ("total", "number", "3 items. Shipping $4.00. The total is $1,204.50.", ["$1,204.50"]),
        ("total", "number", "Please pay by May 28.", []),
        ("seat", "number", "Coach 4 is at the front.", []),
        ("time", "datetime", "Sent May 3. We meet at 18:30.", ["18:30"]),
        ("date", "datetime", "It is due on 3 June 2031.", ["3 June 2031"]),
        ("booking_code", "text", "Your booking code is not ready. Flight BL204.", []),
        ("booking_code", "text", "Booking code QX7T2M applies", ["QX7T2M"]),
        ("dress", "text", "Hello. The dress is smart casual. Bye.", ["smart casual"]),
    ],
)
def test_a_value_is_found_by_its_type_and_name(name, kind, text, values):
    assert [each.text for each in find(Output(name=name, type=kind), [Line(text)])] == values


def test_a_stored_place_keeps_a_value_elsewhere_on_the_page_out():
    lines = [Line("sam@example.com", "sender"), Line("I have no idea", "body")]
    assert find(Output(name="email", type="email", place=Place(id="body")), lines) == []
    assert len(find(Output(name="email", type="email", place=Place(id="gone")), lines)) == 1


def test_free_text_is_found_again_by_the_words_before_it():
    output = Output(name="book", place=Place(id="body", lead="please return"))
    assert [each.text for each in find(output, [Line("Please return Dune.", "body")])] == ["Dune"]
