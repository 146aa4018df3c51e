"""What wheels must show for a time of day."""

import pytest

from sideclaw.daemon.agent.page.wheels import rows_for
from support.layouts import layout, node


def wheels(*columns):
    """Each column is its selected row, and the row below if there is one."""

    def wheel(left, texts):
        rows = (node((left, 500 + 100 * at, left + 200, 600 + 100 * at), text) for at, text in enumerate(texts))
        return node((left, 400, left + 200, 700), "", *rows, kind="NumberPicker")

    return layout(node((0, 0, 1080, 2400), "", *(wheel(300 * at, each.split("|")) for at, each in enumerate(columns))))


@pytest.mark.parametrize(
    ("value", "columns", "rows"),
    [
        ("7:30 pm", ["6", "00"], ["19", "30"]),
        ("12 a.m.", ["6", "00"], ["0", "0"]),
        ("7:30 p. m.", ["6", "00"], ["19", "30"]),
        ("12:15", ["6", "00", "AM|PM"], ["12", "15", "pm"]),
        ("0:15", ["6", "00", "PM"], ["12", "15", "am"]),
        ("19:05", ["6", "00", "ÖÖ|ÖS"], ["7", "5", "os"]),
        ("7:05 μ.μ.", ["6", "00"], ["19", "5"]),
    ],
)
def test_a_time_is_put_into_the_wheels_own_clock_and_words(value, columns, rows):
    assert rows_for(value, wheels(*columns)) == rows
