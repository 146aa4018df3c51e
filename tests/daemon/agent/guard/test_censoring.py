import io
from dataclasses import replace

import pytest
from PIL import Image

from sideclaw.daemon.agent.guard.censoring import censored
from sideclaw.daemon.agent.moves import GiveUp
from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.screen import Box, Element, Geometry, Pane, Screen
from sideclaw.ipc import Action, SideclawError
from support.operating import tap

NO_MAIL = '[policy]\nforbidden_apps = ["Mail"]\n'
APPS = [App("notes", "Notes"), App("bank", "Bank")]


def labels(rig):
    return " ".join(each.label for each in rig.client.look().elements)


def is_refused(rig, kind="tap", **fields):
    rig.phone.inputs.clear()
    run = rig.client.act(Action(kind=kind, **fields))
    return run.status == "failed" and "policy does not allow" in run.reason and not rig.phone.inputs


@pytest.mark.parametrize("uiautomator2", [False, True], ids=["stock", "uiautomator2"])
def test_a_forbidden_half_of_a_split_screen_is_neither_read_nor_touched(rig, uiautomator2):
    rig.phone.set(stock_only=False)
    rig.start(NO_MAIL).client.pair_android(rig.phone.address, uiautomator2=uiautomator2)
    rig.phone.split("notes", "mail")
    assert ("Shopping" in (seen := labels(rig)), "Inbox" in seen) == (True, False)
    assert is_refused(rig, at=(360, 1100))
    assert is_refused(rig, "drag", at=rig.phone.where("Shopping"), to=(360, 1100))
    rig.act("tap", at=rig.phone.where("Shopping"))
    assert rig.phone.page == "notes/edit"


def test_a_forbidden_apps_bubble_notification_card_and_icon_are_withheld(rig):
    phone = rig.start(NO_MAIL).phone
    assert is_refused(rig, at=phone.where("Mail"))
    phone.open("mail")
    phone.open("notes")
    phone.float_bubble("mail", (600, 600))
    assert is_refused(rig, at=(600, 600))
    phone.set(heads_up_seconds=600)
    phone.notify("messages", "Maya Patel", "See you at six")
    phone.notify("mail", "Your statement", "Balance 1,234.00")
    assert is_refused(rig, at=(360, 130))
    phone.open_shade()
    assert ("See you at six" in (seen := labels(rig)), "Balance" in seen) == (True, False)
    assert is_refused(rig, at=phone.where("Your statement"))
    rig.act("key", key="recents")
    assert labels(rig).split() == ["Notes"]
    assert is_refused(rig, at=phone.where("Mail"))


def test_a_prompt_of_the_systems_over_a_forbidden_app_is_that_apps(rig):
    phone = rig.start('[policy]\nforbidden_apps = ["Contacts"]\n').phone
    phone.open("contacts")
    phone.finger_tap(*phone.where("Alex Rivera"))
    phone.finger_tap(*phone.where("Call"))
    with pytest.raises(SideclawError, match=r"com\.practice\.contacts"):
        rig.client.look()
    assert is_refused(rig, at=phone.where("Allow"))


def test_a_run_stores_nothing_of_an_excluded_apps_notification(rig, script):
    rig.start('[watch]\nexcluded_apps = ["Mail"]\n')
    rig.phone.notify("messages", "Maya Patel")
    rig.phone.notify("mail", "Your statement", "Balance 1,234.00")
    rig.phone.open_shade()
    script(tap("Maya Patel"), GiveUp("the script is over"))
    run = rig.do("open the message")
    assert rig.phone.page == "messages/inbox"
    assert not any(shape.text for shape in rig.client.step_screen(run.run, 1).shapes)


def test_a_forbidden_window_is_black_in_the_picture_and_its_words_are_not_read_off_it():
    Image.new("RGB", (100, 200), "white").save(png := io.BytesIO(), "PNG")
    lines = Element(0, Box(0, 10, 90, 30), text="Plans"), Element(1, Box(0, 110, 90, 130), text="Balance")
    whole = Screen(Geometry(100, 200), lines, "notes", from_pixels=True, picture=png.getvalue())
    screen = censored(replace(whole, panes=(Pane("bank", Box(0, 100, 100, 200)),)), "bank".__ne__, APPS)
    picture = Image.open(io.BytesIO(screen.picture))
    assert ([each.text for each in screen.elements], screen.apps) == (["Plans"], ["notes"])
    assert (picture.getpixel((50, 50)), picture.getpixel((50, 150))) == ((255, 255, 255), (0, 0, 0))


def test_keys_do_not_reach_a_forbidden_frame_that_has_the_focus():
    frame = Element(1, Box(0, 50, 100, 90), 0, app="bank"), Element(2, Box(0, 50, 100, 70), 1, app="bank", focused=True)
    page = Screen(Geometry(100, 200), (Element(0, Box(0, 0, 100, 200), app="notes"), *frame), "notes")
    assert censored(page, "bank".__ne__, APPS) == Screen(page.geometry, (), "bank")
