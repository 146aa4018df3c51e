from types import SimpleNamespace

import pytest

from sideclaw.daemon.agent.guard.masking import Masker
from sideclaw.daemon.agent.guard.screening import masked
from sideclaw.daemon.agent.guard.secrets import Vault
from sideclaw.daemon.agent.observer import Observer
from sideclaw.daemon.errors import DaemonError
from sideclaw.edge.devices.actions import Type
from sideclaw.edge.devices.screen import Box, Element, Geometry, Screen

WHOLE, LIKE = "{{secret:s}}", "{{like secret:s}}"


def row(*texts, **traits):
    return [Element(n, Box(50 * n, 0, 50 * n + 40, 40), text=text, **traits) for n, text in enumerate(texts)]


def shown(secret, elements):
    return [each.text for each in masked(elements, Masker({"s": secret}))]


@pytest.mark.parametrize(
    ("secret", "text", "expected"),
    [
        ("5105105105105100", "Card 5105-1051-0510-5100 added", f"Card {WHOLE} added"),
        ("378282246310005", "3782\u00a0822463\u00a010005", WHOLE),
        ("de89370400440532013000", "DE89 3704 0044 0532 0130 00", WHOLE),
        ("Straße-Größe-77", "STRASSE-GRÖSSE-77", WHOLE),
        ("qwfpgjluyars", "QWFP GJLU YARS", WHOLE),
        ("730518", "Code: 730 518.", f"Code: {WHOLE}."),
        ("73051846", "٧٣٠٥ ١٨٤٦", WHOLE),
        ("7305", "密码是7305。", f"密码是{WHOLE}。"),
        ("7305", "7 3 0 5", WHOLE),
        ("velvet-Badger-6620-lamp", "Saved velvet-Badger-66…", f"Saved {LIKE}…"),
        ("velvet-Badger-6620-lamp", "…adger-6620-lamp", f"…{LIKE}"),
        ("k3v9x2m7q1z8w4n6b5t0r2y7", "Key k3v9x2m7 is in use", f"Key {LIKE} is in use"),
    ],
)
def test_a_secret_is_masked_however_it_is_laid_out(secret, text, expected):
    assert shown(secret, row(text)) == [expected]
    assert shown(secret, row(expected)) == [expected]


@pytest.mark.parametrize(
    ("secret", "text"),
    [
        ("together", "I went to get her"),
        ("marmalade-Badger-6620", "marmalade"),
        ("alexandra.hamilton@example.org", "Alexandra Hamilton"),
        ("https://hooks.example.org/services/T0K3N9X2M7Q1Z8W4", "Open https://hooks.example.org now"),
        ("5105105105105100", "Card ending 5100"),
        ("1234", "12.34"),
        ("1234", "12:34"),
        ("1234", "+1 555 1234 567"),
        ("2026", "2026-12-31"),
        ("120326", "Due 12.03.26"),
        ("cafe", "Corner Cafe"),
    ],
)
def test_ordinary_text_stays_and_gives_no_secret_away(secret, text):
    assert shown(secret, row(text)) == shown(secret, row(text, editable=True)) == [text]


def test_a_secret_that_is_spread_over_boxes_is_masked_in_each_but_a_keypad_is_not():
    assert shown("1234", row(*"1234", editable=True)) == shown("1234", row(*"1234")) == [WHOLE, LIKE, LIKE, LIKE]
    card = row("Sam", "5105", "1051", "0510", "5100", "11/29", editable=True)
    assert shown("5105105105105100", card) == ["Sam", WHOLE, LIKE, LIKE, LIKE, "11/29"]
    assert shown("5105105105105100", card[:3]) == ["Sam", LIKE, LIKE]
    assert shown("1234", row(*"1234", clickable=True)) == list("1234")
    assert shown("1234", row(*"1234567")) == list("1234567")


def test_a_piece_or_another_spelling_in_a_request_never_types_the_secret(tmp_path):
    vault = Vault(tmp_path / "secrets.json")
    vault.put("s", "velvet-Badger-6620-lamp")
    vault.put("card", "5105105105105100")
    assert vault.resolve(vault.mask("5105 1051 0510 5100")) == "5105105105105100"
    for text in ("velvet-Badger-6620", "VELVET-BADGER-6620-LAMP"):
        assert vault.mask(text) == LIKE
        with pytest.raises(DaemonError, match="never typed"):
            vault.resolve(vault.mask(text))


def test_a_field_stands_for_the_secret_that_was_typed_into_it_for_as_long_as_it_shows_the_same(tmp_path):
    vault, field = Vault(tmp_path / "secrets.json"), SimpleNamespace(text="")
    vault.put("home", "ab12-cd34-ef56")
    vault.put("work", "ab12-cd34-zz99")

    def look(**_):
        return Screen(Geometry(100, 100), tuple(row(field.text, editable=True, focused=True)), "notes")

    observer = Observer(SimpleNamespace(look=look), None, vault)
    observer.typing(Type("{{secret:work}}"), observer.look())
    field.text = "1234"  # It takes four digits, and nothing else.
    assert [observer.look().elements[0].text for _ in range(2)] == ["{{secret:work}}"] * 2
    field.text = "5678"
    assert observer.look().elements[0].text == "5678"


@pytest.mark.parametrize("secret", ["a1" * 2000, "a1" * 1999 + "zz", "a1a1a1a1zz"])
def test_a_long_text_that_nearly_matches_everywhere_is_masked_in_one_pass(secret):
    """A pass for each place would take hours."""
    assert Masker({"s": secret}).mask("a1 " * 30_000 + "end").endswith(" end")
