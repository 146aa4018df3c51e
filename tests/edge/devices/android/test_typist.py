import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sideclaw.edge.devices.actions import Type
from sideclaw.edge.devices.android.shell import batch, command, unbatch
from sideclaw.edge.devices.android.typist import MAX_CHARACTERS, text_lines
from sideclaw.edge.errors import Code
from support.adb import refused, wait_until

MIXED = "Tom's café & 你好 😀 100%s"
AWKWARD = """-d $HOME `id` $(id) "a" 'b' \\n; x|y&z <p> *? #1 ~ 100%s %%s  two"""
KEYBOARD = ("secure", "default_input_method")


@pytest.mark.parametrize("text", [MIXED, "שלום עולם", "two\nlines"])
def test_any_text_arrives_exactly_and_reads_back(phone, android, text):
    phone.open("notes", "create")
    with android.in_use():
        android.perform(Type(text))
        assert android.look().focused_field.text == text
    assert phone.fields == {"title": text}


@pytest.mark.usefixtures("stock")
@pytest.mark.parametrize("text", [MIXED, "é", "two\nlines"])
def test_a_stock_phone_refuses_other_than_ascii_before_the_field_is_touched(phone, android, text):
    phone.open("notes", "create", title="Mine")
    with refused(Code.CANNOT_TYPE, "plain ASCII"):
        android.check(Type(text))
    with refused(Code.CANNOT_TYPE, "plain ASCII"):
        android.perform(Type(text, replace=True))
    assert (phone.inputs, phone.fields) == ([], {"title": "Mine"})


@pytest.mark.usefixtures("stock")
@pytest.mark.parametrize("text", [AWKWARD, "word " * 99 + "end"], ids=["signs", "long"])
def test_shell_signs_and_percent_s_are_typed_as_they_are(phone, android, text):
    phone.open("notes", "create")
    android.perform(Type(text))
    assert phone.fields["title"] == text


@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"'\"$`\\ ;&|<>()*?#~!{}=-%sa", "%s", "$(a)"]), min_size=1).map("".join))
def test_quoting_survives_a_real_shell(text):
    script = "input() { printf '%s\\0' \"$2\"; }; " + "; ".join(text_lines(text))
    pieces = subprocess.run(["/bin/sh", "-c", script], env={"PATH": ""}, capture_output=True, text=True).stdout
    assert "".join(piece.replace("%s", " ") for piece in pieces.split("\0")) == text


def test_a_batch_gives_each_lines_output_and_exit_code_through_a_real_shell():
    script = batch([command("printf", "%s", "no newline"), "false", "echo a | grep a"], "end1f:")
    replies = unbatch(subprocess.run(["/bin/sh", "-c", script], capture_output=True).stdout, "end1f:")
    assert [(each.text, each.exit_code) for each in replies] == [("no newline", 0), ("", 1), ("a", 0)]


@pytest.mark.usefixtures("either_way")
def test_a_lost_letter_is_noticed_and_the_text_is_not_typed_twice(phone, android):
    phone.open("notes", "create")
    phone.set(drop_letter=True)
    with refused(Code.TYPED_WRONG):
        android.perform(Type("umbrella"))
    assert phone.fields["title"] == "umbrlla"


@pytest.mark.usefixtures("stock")
def test_a_lost_letter_of_a_password_is_noticed_and_the_password_is_not_in_the_error(phone, android):
    phone.open("settings", "join")
    android.perform(Type("hunter22"))
    phone.set(drop_letter=True)
    with refused(Code.TYPED_WRONG) as caught:
        android.perform(Type("swordfish7", replace=True))
    assert "sword" not in str(caught.value)


@pytest.mark.usefixtures("either_way")
def test_text_replaces_what_is_there_only_when_asked(phone, android):
    phone.open("notes", "create", title="Old")
    with android.in_use():
        android.perform(Type(" and new"))
        assert phone.fields["title"] == "Old and new"
        android.perform(Type("Other", replace=True))
        assert phone.fields["title"] == "Other"
        android.perform(Type("", replace=True))
        assert phone.fields["title"] == ""


@pytest.mark.usefixtures("stock")
@pytest.mark.parametrize("text", ["a\x00b", "\ud83d", "a" * (MAX_CHARACTERS + 1)], ids=["nul", "broken", "long"])
def test_untypable_text_is_refused(phone, android, text):
    phone.open("notes", "create")
    with refused(Code.CANNOT_TYPE):
        android.perform(Type(text))
    assert not phone.inputs


@pytest.mark.usefixtures("stock")
def test_nothing_is_typed_without_a_focused_field(phone, android):
    with refused(Code.NO_FIELD):
        android.perform(Type("hello"))
    assert not phone.inputs


@pytest.mark.usefixtures("stock")
def test_text_meant_for_one_app_does_not_go_to_another(phone, android):
    phone.open("settings", "join")
    seen = android.look()
    phone.open("messages", "compose")
    with refused(Code.STALE_SCREEN):
        android.perform(Type("hunter22"), seen)
    assert not phone.inputs


def test_the_keyboard_and_clipboard_are_as_before_and_nothing_typed_stays_on_disk(phone, android, tmp_path):
    phone.open("notes", "create")
    phone.clipboard, before = "copied\r\nearlier", dict(phone.settings)
    android.perform(Type(MIXED))
    assert (phone.clipboard, phone.settings) == ("copied\r\nearlier", before)
    assert not [each for each in (tmp_path / "notes").rglob("*") if each.is_file()]


def test_a_phone_whose_clipboard_cannot_be_set_refuses_before_the_field_is_touched(phone, android, monkeypatch):
    def deny(label, text):
        raise PermissionError("java.lang.SecurityException: Package android does not belong to 2000")

    monkeypatch.setitem(phone._automation._methods, "setClipboard", deny)
    phone.open("notes", "create", title="Old")
    with refused(Code.CANNOT_TYPE, "clipboard"):
        android.perform(Type("été", replace=True))
    assert phone.fields["title"] == "Old"


CRASH = """
import os, sys
from pathlib import Path
from sideclaw.edge.devices.actions import Type
from sideclaw.edge.devices.android import adb, pairing, phone, typist

typist.typed_wrong = lambda *_: os._exit(9)
server = adb.Adb()
paired = pairing.pair(server, sys.argv[1])
phone.AndroidPhone(server, paired, name="x", read_text=list, notes=Path(sys.argv[2]), moved=print).perform(Type("été"))
"""


@pytest.mark.parametrize(("copied_since", "expected"), [(None, "mine"), ("newer", "newer")])
def test_after_a_crash_the_next_use_restores_the_clipboard(phone, android, tmp_path, copied_since, expected):
    phone.open("notes", "create")
    phone.clipboard, keyboard = "mine", phone.settings[KEYBOARD]
    assert subprocess.run([sys.executable, "-c", CRASH, phone.address, tmp_path / "notes"]).returncode == 9
    assert phone.clipboard == "été"
    wait_until(lambda: not phone.automated)
    phone.clipboard = copied_since or phone.clipboard
    with android.in_use():
        assert (phone.clipboard, phone.settings[KEYBOARD]) == (expected, keyboard)
