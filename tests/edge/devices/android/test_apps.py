import pytest

from sideclaw.edge.devices.android.apps import parse_launchers
from sideclaw.edge.devices.naming import find_launcher
from sideclaw.edge.errors import Code
from support.adb import refused

LAUNCHERS = parse_launchers("""
    com.google.android.gm/.ConversationListActivityGmail
    com.google.android.deskclock/com.android.deskclock.DeskClock
    com.google.android.apps.messaging/.ui.ConversationListActivity
    com.google.android.apps.maps/com.google.android.maps.MapsActivity
    com.google.android.calendar/.AllInOneActivity
    com.samsung.android.calendar/.MainActivity
    com.android.vending/.AssetBrowserActivity
    com.google.android.youtube/.HomeActivity
    com.google.android.apps.youtube.music/.MusicActivity
    com.spotify.music/.MainActivity
    com.whatsapp/.Main
""")


@pytest.mark.parametrize(
    ("name", "package"),
    [
        ("Gmail", "com.google.android.gm"),
        ("clock", "com.google.android.deskclock"),
        ("Messages", "com.google.android.apps.messaging"),
        ("Google Maps", "com.google.android.apps.maps"),
        ("Samsung Calendar", "com.samsung.android.calendar"),
        ("YouTube", "com.google.android.youtube"),
        ("YouTube Music", "com.google.android.apps.youtube.music"),
        ("Spotify", "com.spotify.music"),
        (" Whats App ", "com.whatsapp"),
        ("Play Store", "com.android.vending"),
        ("google play", "com.android.vending"),
    ],
)
def test_an_everyday_name_finds_its_app(name, package):
    assert find_launcher(name, LAUNCHERS).app.id == package


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("Calendar", "could mean Google Calendar .* or Samsung"),
        ("org.other.maps", "No installed"),
        ("", "No installed"),
    ],
)
def test_no_app_is_guessed(name, says):
    with refused(Code.NO_APP, says):
        find_launcher(name, LAUNCHERS)
