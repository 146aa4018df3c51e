"""What is particular to HarmonyOS, against the stand-in for hdc."""

import pytest

from sideclaw.daemon.skills.layout import is_dialog
from sideclaw.edge.devices import base
from sideclaw.edge.devices.actions import Key, LongPress, OpenApp, OpenLink, Press, Swipe, Tap, Type
from sideclaw.edge.devices.device import State
from sideclaw.edge.devices.harmony.phone import HarmonyPhone
from sideclaw.edge.errors import Code
from support.adb import refused
from support.harmony import TARGET, harmony_phone
from support.operating import element


@pytest.fixture
def paired(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "SETTLE_SECONDS", 0)
    with harmony_phone(tmp_path) as harmony:
        yield HarmonyPhone(TARGET, name="mate", read_text=lambda png: []), harmony.phone


@pytest.mark.parametrize(
    ("condition", "state", "code"),
    [
        ("locked", State.LOCKED, Code.LOCKED),
        ("asleep", State.ASLEEP, Code.ASLEEP),
        ("offline", State.OFFLINE, Code.OFFLINE),
        ("unauthorised", State.UNAUTHORIZED, Code.UNAUTHORIZED),
        ("dump_fails", State.READY, Code.CAPTURE_FAILED),
    ],
)
def test_a_phone_that_cannot_be_seen_is_not_touched(paired, condition, state, code):
    device, phone = paired
    device.look()
    phone.set(**{condition: True})
    assert device.state() is state
    with refused(code):
        device.perform(Tap(300, 300))
    assert not phone.inputs


def test_gestures_dialogs_and_links(paired):
    device, phone = paired
    device.perform(OpenApp("notes"))
    device.perform(Tap(360, 0))
    device.perform(Swipe(360, 1200, 360, 400))
    device.perform(LongPress(*element(device.look(), "Door code").box.centre))
    menu = device.look()
    assert is_dialog(menu)
    assert [each.text for each in menu.elements if each.text] == ["Duplicate", "Delete"]
    device.perform(Press(Key.BACK))
    device.perform(OpenLink("notes://new?title=A%20b&body=c"))
    assert phone.fields == {"title": "A b", "body": "c"}
    with refused(Code.ACTION_FAILED):
        device.perform(OpenLink("nothing://here"))


def test_a_lost_letter_is_noticed(paired):
    device, phone = paired
    phone.open("notes", "create")
    phone.set(drop_letter=True)
    with refused(Code.TYPED_WRONG):
        device.perform(Type("Groceries"))
