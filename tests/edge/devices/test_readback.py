import pytest

from sideclaw.edge.devices.actions import Type
from sideclaw.edge.devices.readback import typed_wrong
from sideclaw.edge.devices.screen import Box, Element, Geometry, Screen


def page(text, *labels, **field):
    box = Box(0, 0, 9, 9)
    others = (Element(index, box, text=each) for index, each in enumerate(labels, start=1))
    return Screen(Geometry(9, 9), (Element(0, box, text=text, editable=True, focused=True, **field), *others))


@pytest.mark.parametrize(
    ("typed", "before", "after", "wrong"),
    [
        ("cat", "", "cat", False),
        ("cat", "a  sat", "a cat sat", False),
        ("5550142233", "", "(555) 014-2233", False),
        ("hi 😀", "", "hi ..", False),
        ("cat", "", "cta", True),
        ("cat", "", "Cat", False),
        ("cat", "A.  sat", "A. Cat sat", False),
        ("33", "(555) 014-22", "(555) 014-2233", False),
        ("5", "1.234", "12.345", True),
        ("5", "1,234", "12,345", False),
        ("12", "$0.00", "$12.00", False),
        ("12", "$0.00", "$0.12", True),
        ("5", "5 min", "5 min", True),
        ("0106", "__/__", "01/06", False),
        ("cat", "", "catcat", True),
        ("cat", "", "", True),
        ("cat", "a cat", "a cat", True),
        ("cat", "cat", "catcat", False),
        ("-5", "", "5", True),
    ],
)
def test_the_field_must_have_gained_just_what_was_typed(typed, before, after, wrong):
    assert typed_wrong(Type(typed), page(before), page(after)) is wrong


def test_replacing_must_leave_nothing_of_the_old_text():
    assert typed_wrong(Type("new", replace=True), page("old"), page("oldnew"))


def test_an_emptied_field_may_show_zero_or_its_mask():
    left = [typed_wrong(Type("", replace=True), page("10.00"), page(each)) for each in ("0.00", "__.__", "10.")]
    assert left == [False, False, True]


def test_a_password_is_judged_by_its_length():
    empty = page("", password=True)
    assert [typed_wrong(Type("abcd"), empty, page(each, password=True)) for each in ("•••d", "•••")] == [False, True]


def test_an_address_that_became_a_chip_has_arrived():
    assert not typed_wrong(Type("bob@example.com,"), page(""), page("", "bob@example.com"))


def test_a_password_keeps_its_case_and_layout_and_another_secret_its_case():
    def wrong(typed, shown, **field):
        return typed_wrong(Type(typed, secret=True), page("", **field), page(shown, **field))

    assert wrong("hunter2", "Hunter2", password=True)
    assert wrong("12345678", "1234 5678", password=True)
    assert wrong("hunter2", "Hunter2")
    assert not wrong("12345678", "1234 5678")
