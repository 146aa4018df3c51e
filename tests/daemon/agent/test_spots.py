"""A value is read again from where it stood."""

import pytest

from sideclaw.daemon.agent.spots import read_at, spot_of
from support.layouts import layout, node


def page(*rows):
    """A row is a line, or several side by side."""

    def made(top, row):
        cells = [node((300 * n, top, 300 * n + 280, top + 100), text) for n, text in enumerate(row.split(" | "))]
        return node((0, top, 1080, top + 100), "", *cells)

    return layout(node((0, 0, 1080, 2400), "", *(made(200 * at, row) for at, row in enumerate(rows))), app="app")


CITIES = page("Clocks", "Oslo | 1 hour ahead | 13:05", "Lima | 5 hours behind | 07:05", "Accra | 12:05")


@pytest.mark.parametrize(("item", "value"), [("Lima", "07:05"), ("Oslo", "13:05"), ("Accra", None), ("Rome", None)])
def test_a_value_in_an_items_row_is_read_from_the_row_of_the_item_that_is_asked_for(item, value):
    assert read_at(spot_of("13:05", CITIES, "Oslo", "time"), CITIES, item, is_its_page=True) == value


def test_a_value_follows_its_caption_when_the_page_gains_a_line():
    spot = spot_of("40%", page("Garden", "Today", "Sun | 20%", "Soil | 40%", "Tank | 90%"), "", "soil")
    later = page("Garden", "Today", "Frost warning", "Sun | 25%", "Soil | 35%", "Tank | 80%")
    assert read_at(spot, later, "", is_its_page=False) == "35%"


@pytest.mark.parametrize(
    ("line", "text", "other", "value"),
    [
        ("9 parts • 42 min", "9", "12 parts • 51 min", "12"),
        ("Ann Lee © 1982 North", "1982", "Bo © 2004 South Press", "2004"),
        ("Daily｜run", "run", "Once｜call the bank", "call the bank"),
        ("Daily｜run", "run", "Once", None),
        ("21°", "21°", "-3°", "-3°"),
        ("21°", "21°", "No data", None),
    ],
)
def test_a_value_is_cut_out_of_its_line_by_what_stood_beside_it(line, text, other, value):
    spot = spot_of(text, page("Details", line, "More"), "", "")
    assert read_at(spot, page("Details", other, "More"), "", is_its_page=True) == value


def test_nothing_is_read_from_another_items_page_or_from_a_page_that_is_unlike():
    spot = spot_of("4.5", page("Dune", "Facts", "Shelf", "Rating", "4.5", "Share"), "Dune", "rating")
    emma = page("Emma", "Facts", "Shelf", "Rating", "3.9", "Share")
    assert [read_at(spot, emma, item, is_its_page=False) for item in ("Emma", "Dune")] == ["3.9", None]
    assert read_at(spot, page("Emma", "Filters", "Rating", "3", "Apply"), "Emma", is_its_page=False) is None


def test_a_spot_holds_none_of_the_pages_words():
    kept = spot_of("run", page("Ann's alarms", "Daily｜run", "Private"), "", "label").model_dump_json()
    assert not any(word in kept.casefold() for word in ("ann", "daily", "run", "private"))
