import pytest

from sideclaw.edge.devices.android.owners import with_owners
from sideclaw.edge.devices.android.status import Focus
from sideclaw.edge.devices.android.window_list import parse_windows
from sideclaw.edge.devices.android.windows import app_screen
from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.screen import UNKNOWN_APP, Box, Cover, CoverKind, Element, Geometry, Pane, Screen

WHOLE = "Frames: parent=[0,0][1000,2000] display=[0,0][1000,2000] frame=[0,0][1000,2000] last=[0,0][0,0]"
DISPLAY = Box(0, 0, 1000, 2000)
SYSTEM = "com.android.systemui"


def window(title, owner, kind, *lines, id="b2", shown="isVisible=true", flags="NOT_FOCUSABLE", display=0):
    head = [f"Window #1 Window{{{id} u0 {title}}}:", f"mDisplayId={display}", f"mOwnerUid=1 package={owner} appop=NONE"]
    return "\n    ".join([*head, f"mAttrs={{(0,0)(fillxfill) ty={kind}", f"fl={flags}}}", *lines, shown]) + "\n"


def page(frame=WHOLE):
    return window("org.app/org.app.Main", "org.app", "BASE_APPLICATION", frame, id="a1")


def seen(*listing, roots=(("org.app", DISPLAY),)):
    nodes = [Element(n, box, app=app, editable=True, focused=True) for n, (app, box) in enumerate(roots)]
    focus = Focus("org.app", "org.app.Main", window_id="a1")
    return app_screen(nodes, Geometry(1000, 2000), focus, windows=parse_windows("".join(listing)))


@pytest.mark.parametrize(
    "keyboard",
    [
        window("InputMethod", "org.keys", "INPUT_METHOD", "touchable region=SkRegion((0,1200,1000,2000))", WHOLE),
        window(
            "InputMethod",
            "org.keys",
            "2011",
            "mGivenContentInsets=[0,1140][0,0] mGivenVisibleInsets=[0,1140][0,0]",
            "mFrame=[0,60][1000,2000] last=[0,60][1000,2000]",
            flags="#1800108",
            shown="mHasSurface=true isReadyForDisplay()=true",
        ),
    ],
    ids=["Android 14", "Android 7"],
)
def test_a_keyboard_covers_its_keys_and_not_its_whole_frame(keyboard):
    screen = seen(keyboard, page())
    assert (screen.covers, screen.panes) == ((Cover(CoverKind.KEYBOARD, Box(0, 1200, 1000, 2000)),), ())


@pytest.mark.parametrize(
    "harmless",
    [
        window("NotificationShade", SYSTEM, "2040", WHOLE, shown="isVisible=false"),
        window("ScreenDecorOverlay", "com.maker.decor", "NAVIGATION_BAR_PANEL", WHOLE, flags="NOT_TOUCHABLE"),
        window("RoundCorner", SYSTEM, "2024", WHOLE, flags="#118"),
        window("NavigationBar0", SYSTEM, "NAVIGATION_BAR", "touchable region=SkRegion()", WHOLE),
        window("org.car/org.car.Map", "org.car", "BASE_APPLICATION", WHOLE, display=2),
    ],
)
def test_a_window_that_takes_no_touch_on_this_display_covers_nothing(harmless):
    screen = seen(harmless, page())
    assert (screen.covers, screen.panes) == ((), ())


@pytest.mark.parametrize("title", ["NotificationShade", "StatusBar"])
def test_a_notification_that_has_just_come_is_of_an_unknown_app(title):
    screen = seen(window(title, SYSTEM, "2000", "touchable region=SkRegion((0,0,1000,330))", WHOLE), page())
    assert screen.covers == (Cover(CoverKind.NOTIFICATION, Box(0, 0, 1000, 330), UNKNOWN_APP),)
    assert screen.panes == (Pane(UNKNOWN_APP, Box(0, 0, 1000, 330)),)


def test_the_apps_own_popup_is_a_cover_only_where_the_dump_lacks_it():
    box = Box(50, 400, 950, 900)
    listing = window("PopupWindow:7", "org.app", "APPLICATION_PANEL", "mFrame=[50,400][950,900]"), page()
    assert seen(*listing).covers == (Cover(CoverKind.WINDOW, box, "org.app"),)
    assert seen(*listing, roots=[("org.app", Box(0, 0, 1000, 2000)), ("org.app", box)]).covers == ()


def test_the_other_half_of_a_split_screen_has_no_focus_and_an_app_under_a_dialog_is_behind_it():
    upper, lower = Box(0, 0, 1000, 990), Box(0, 1010, 1000, 2000)
    other = window("org.bank/org.bank.Main", "org.bank", "BASE_APPLICATION", "mFrame=[0,1010][1000,2000]")
    split = seen(page("mFrame=[0,0][1000,990]"), other, roots=[("org.app", upper), ("org.bank", lower)])
    assert (split.room, split.panes) == (upper, (Pane("org.bank", lower),))
    assert [each.app for each in split.elements if each.focused] == ["org.app"]
    dialog = seen(page("mFrame=[50,800][950,1200]"), other, roots=[("org.app", Box(50, 800, 950, 1200))])
    assert (dialog.room, dialog.panes) == (Box(0, 0, 1000, 2000), (Pane("org.bank", lower, behind=True),))


@pytest.mark.parametrize(
    ("id", "text", "owner"),
    [
        ("app_name_text", "Bank", "org.bank"),
        ("title", "Paid in (2)", "org.bank"),
        ("title", "Reminder", UNKNOWN_APP),
        ("title", "Chat", UNKNOWN_APP),
    ],
    ids=["by its header", "by its title", "two apps use the title", "a title is no header"],
)
def test_a_notification_is_its_apps_only_where_that_is_certain(id, text, owner):
    posted = [("org.bank", "Paid in (2)"), ("org.bank", "Reminder"), ("org.chat", "Reminder")]
    titles = "".join(f"NotificationRecord(0x1: pkg={app} id=1\n  android.title=String ({t})\n" for app, t in posted)
    box = Box(0, 0, 9, 9)
    row = Element(0, box, id="expandableNotificationRow", app=SYSTEM), Element(1, box, 0, id=id, text=text, app=SYSTEM)
    screen = with_owners(Screen(Geometry(9, 9), row), titles, [App("org.bank", "Bank"), App("org.chat", "Chat")])
    assert [each.app for each in screen.elements] == [owner, owner]
