from decimal import Decimal

import pytest

from sideclaw.daemon.text.kinds import Kind
from sideclaw.daemon.text.shapes import number, spans


@pytest.mark.parametrize(
    ("kind", "text", "values"),
    [
        ("address", "At 221B Baker Street, London NW1 6XE. Bye", ["221B Baker Street, London NW1 6XE"]),
        ("address", "We are at 9 Oak Ave, Apt 4, Troy, NY 12180 now", ["9 Oak Ave, Apt 4, Troy, NY 12180"]),
        ("address", "Come to 7 Mill Lane, Saturday at 8", ["7 Mill Lane"]),
        ("address", "Meet at 12 St. Mary Road, Leeds", ["12 St. Mary Road, Leeds"]),
        ("phone", "On 2031-03-09 ring +1 (415) 555-0142.", ["+1 (415) 555-0142"]),
        ("phone", "Ring 555-0101 or 020 7946 0958", ["555-0101", "020 7946 0958"]),
        ("phone", "電話は03-1234-5678です", ["03-1234-5678"]),
        ("phone", "PK48213907 costs $1234567, at 192.168.10.12", []),
        ("url", "See (https://example.com/a?b=1).", ["https://example.com/a?b=1"]),
        ("email", "Write to a.b+c@example.co.uk.", ["a.b+c@example.co.uk"]),
        ("number", "Pay 1 204,50 € or $4.00 by May 28, at 5% off", ["1 204,50 €", "$4.00", "5%"]),
        ("datetime", "Sent May 3. We meet at 18:30.", ["May 3", "18:30"]),
        ("datetime", "It is due on 3 June 2031, as you may 2 times", ["3 June 2031"]),
        ("datetime", "Bis Montag, 3. März um 17:30!", ["Montag, 3. März um 17:30"]),
        ("datetime", "Es el 3 de junio de 2031 a las 9:15", ["3 de junio de 2031 a las 9:15"]),
        ("datetime", "会議は6月3日です", ["6月3日"]),
    ],
)
def test_values_are_found_by_their_shape(kind, text, values):
    assert [text[start:end] for start, end in spans(Kind(kind), text)] == values


def test_a_number_is_read_in_any_locale():
    texts = ("$1,204.50", "1.204,50 €", "85%", "−$3", "After 2 min", "١٢")
    assert list(map(number, texts)) == [Decimal("1204.5"), Decimal("1204.5"), 85, -3, 2, 12]
    assert not any(map(number, ("", "none", "5k", "BL204", "2 of 3", "2031-03-09", "10:15")))
