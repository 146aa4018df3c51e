import pytest

from sideclaw.daemon.agent import uncovering
from sideclaw.daemon.agent.moves import Done, GiveUp, Perform, Scroll
from sideclaw.edge.devices.actions import Key, Press, Tap
from sideclaw.ipc import Action
from support.operating import element, fill, tap

STOP = GiveUp("the script is over")
SYSTEM_WINDOWS = {"InputMethod", "NavigationBar0", "NotificationShade", "StatusBar", "com.practice.mail"}


def strays(rig):
    return [each for each in rig.phone.inputs if each.target in SYSTEM_WINDOWS]


def keys(rig):
    return [each.args[0] for each in rig.phone.inputs if each.kind == "key"]


@pytest.fixture
def note(rig):
    """A new note, whose Done button lies under the keyboard."""
    rig.phone.install_update()
    rig.phone.open("notes", "create", title="Trip")
    assert rig.phone.shows_keyboard
    return lambda: [each["title"] for each in rig.phone.state["notes"]["notes"][12:]]


def test_a_button_under_the_keyboard_is_pressed_with_one_decision_and_no_step_for_the_keyboard(rig, note, script):
    script(tap("Done"), STOP)
    run = rig.do('tap "Done"')
    assert (note(), strays(rig), keys(rig)) == (["Trip"], [], ["BACK"])
    assert [step.action for step in run.steps] == ['tap "Done"']


def test_a_routine_that_was_taught_with_no_keyboard_replays_under_one(rig):
    rig.phone.install_update()
    rig.phone.set(keyboard=False)
    rig.teach("make a note titled Trip", "notes", "New note", ("Title", "Trip"), "Done")
    rig.phone.set(keyboard=True)
    assert rig.replay("make a note titled Tent").status == "done"
    assert (rig.phone.state["notes"]["notes"][-1]["title"], strays(rig)) == ("Tent", [])


def test_a_back_that_was_taught_to_leave_a_page_still_leaves_it_under_a_keyboard(rig):
    rig.phone.set(keyboard=False)
    steps = "Search", ("Search notes", "fern"), {"kind": "key", "key": "back"}, "More options", "Settings"
    rig.teach("look for fern and open the settings", "notes", *steps)
    rig.phone.set(keyboard=True)
    assert (rig.replay("look for fern and open the settings").status, rig.phone.page) == ("done", "notes/settings")


def test_a_single_tap_on_the_keyboard_is_sent_only_if_nothing_lies_under_it(rig, note):
    (done,) = (each for each in rig.client.look().elements if each.label == "Done")
    assert done.covered
    run = rig.client.act(Action(kind="tap", at=done.centre))
    assert (run.status, "The keyboard lies over" in run.reason, rig.phone.inputs) == ("failed", True, [])
    rig.act("tap", at=(36, 1120))
    assert rig.phone.fields["title"] == "Tripq"


def test_a_point_that_a_model_chose_on_the_keyboard_is_not_pressed(rig, note, script):
    script(Perform(Tap(36, 1120)), STOP)
    rig.do("press the key")
    assert (strays(rig), rig.phone.fields["title"]) == ([], "Trip")


def test_a_scroll_and_a_back_are_not_lost_on_the_keyboard(rig, script):
    rig.phone.open("notes", "search", query="e")
    rig.act("scroll", direction="up")
    assert rig.phone.shows_keyboard
    script(lambda screen: Scroll(element(screen, "list"), "up"), tap("search_field"), Perform(Press(Key.BACK)), STOP)
    rig.do("look round")
    assert (strays(rig), rig.phone.page) == ([], "notes/list")


def test_a_notification_is_waited_for(rig, script, monkeypatch):
    monkeypatch.setattr(uncovering, "NOTIFICATION_SECONDS", 0.3)
    rig.phone.open("notes")
    rig.phone.set(heads_up_seconds=600)
    rig.phone.notify("mail", "Sam Carter")

    def search(screen):
        rig.phone.set(heads_up_seconds=0)
        return tap("Search")(screen)

    script(search, STOP)
    rig.do("search")
    assert (rig.tapped, rig.phone.page) == (["Search"], "notes/search")


def test_a_window_that_comes_between_the_look_and_the_touch_gets_no_touch(rig, script):
    rig.phone.open("notes")

    def search(screen):
        rig.phone.float_bubble("mail", rig.phone.where("Search"))
        return tap("Search")(screen)

    script(search, tap("Search"))
    run = rig.do("search")
    assert (run.status, rig.phone.inputs) == ("blocked", [])
    assert "A window of com.practice.mail lies over" in run.reason


def test_a_row_is_touched_beside_a_bubble_and_scrolled_out_from_under_a_bar(rig, script):
    rig.phone.open("notes")
    rig.phone.float_bubble("mail", rig.phone.where("Meeting"))
    script(tap("Meeting"), STOP)
    rig.do("open it")
    assert rig.phone.fields["title"] == "Meeting"
    rig.phone.set(button_bar=True)
    rig.phone.open("contacts")
    rig.phone.float_bubble("mail", (660, 400))
    lowest = []

    def last_row(screen):
        lowest.append(next(each for each in reversed(screen.elements) if each.box.top >= 1490 and each.text).text)
        return tap(lowest[0])(screen)

    script(last_row, lambda screen: tap(lowest[0])(screen), STOP)
    run = rig.do("open the last one")
    assert ([step.decider for step in run.steps], strays(rig)) == (["guard", "local"], [])
    assert rig.phone.page == "contacts/person"


def test_a_field_under_the_keyboard_is_filled(rig, script):
    rig.phone.set(rotation=1)
    rig.phone.open("contacts", "create")
    script(fill("Phone", "5550199"), Done(), STOP)
    rig.do("put 5550199 as the phone")
    assert (rig.phone.fields.get("phone"), strays(rig)) == ("5550199", [])
