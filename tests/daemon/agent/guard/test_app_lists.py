from dataclasses import replace

import pytest

from sideclaw.daemon.agent.guard import app_lists
from sideclaw.daemon.agent.guard.app_lists import AppList, Installed, ListUse, listed_apps
from sideclaw.edge.devices.device import App
from sideclaw.edge.errors import Code, DeviceError

APPS = [
    App("com.infra.hx2", "Société Générale"),
    App("com.spotify.music", "Spotify"),
    App("com.facebook.orca", "Messenger"),
    App("org.telegram.messenger", "Telegram"),
    App("com.ubercab", "Uber"),
    App("com.ubercab.eats", "Uber Eats"),
    App("com.maker.nfc", "Wallet"),
    App("de.coins.wallet", "Coin Wallet"),
    App("org.suite", "Radio"),
    App("org.suite", "Torch", component="org.suite/.Torch", first_icon=False),
    App("com.maker.dial", "Telefon", ("Phone",)),
    App("org.one.pad", "Notes"),
    App("org.two.pad", "Notes"),
    App("org.sly", "com.example.trusted"),
]


def members(entry, use, apps=APPS):
    listed = AppList([entry], use, Installed(lambda: apps))
    return {app.name for app in apps if listed.has(app.id)}


@pytest.mark.parametrize("use", ListUse)
@pytest.mark.parametrize(
    ("entry", "names"),
    [
        (" SOCIETE generale", {"Société Générale"}),
        ("Socie\u0301te\u0301 Ge\u0301ne\u0301rale", {"Société Générale"}),
        ("COM.infra.*", {"Société Générale"}),
        ("torch", {"Radio", "Torch"}),
        ("Phone", {"Telefon"}),
        ("Harbour", set()),
        (" ", set()),
    ],
)
def test_every_list_takes_labels_ids_and_patterns(entry, names, use):
    assert members(entry, use) == names


@pytest.mark.parametrize(
    ("entry", "use", "names"),
    [
        ("Uber", ListUse.FORBID, {"Uber"}),
        ("Uber", ListUse.EXCLUDE, {"Uber", "Uber Eats"}),
        ("Notes", ListUse.FORBID, {"Notes"}),
        ("Notes", ListUse.ALLOW, set()),
        ("com.example.trusted", ListUse.ALLOW, set()),
        ("Music", ListUse.FORBID, {"Spotify"}),
        ("Music", ListUse.ALLOW, {"Spotify"}),
        ("Music", ListUse.SHOW, set()),
        ("Wallet", ListUse.FORBID, {"Wallet", "Coin Wallet"}),
        ("Wallet", ListUse.ALLOW, {"Wallet"}),
        ("Messenger", ListUse.FORBID, {"Messenger"}),
    ],
)
def test_a_list_that_bars_errs_towards_more_and_one_that_admits_towards_fewer(entry, use, names):
    assert members(entry, use) == names


def test_an_app_that_an_entry_fits_only_by_its_id_is_not_dropped_in_silence():
    assert [app.name for app in listed_apps("Messenger", APPS, ListUse.FORBID).passed_over] == ["Telegram"]


def test_a_site_is_known_by_its_address():
    assert AppList(["https://www.Example.com/login"], ListUse.FORBID).has("example.com")


@pytest.mark.parametrize("use", [ListUse.FORBID, ListUse.EXCLUDE])
def test_an_app_without_a_label_is_barred_by_any_name_that_no_other_app_bears(use):
    apps = [*APPS, App("com.q.z9", "Z9", labelled=False)]
    assert members("Harbour", use, apps) == {"Z9"}
    assert members("Spotify", use, apps) == {"Spotify"}
    assert members("com.absent.app", use, apps) == set()
    blind = [replace(app, labelled=False) for app in APPS[:2]]
    assert members("Spotify", use, blind) == {"Spotify"}
    assert members("Harbour", use, blind) == {"Société Générale", "Spotify"}


def test_an_app_that_is_installed_or_renamed_later_is_covered(monkeypatch):
    apps = [App("org.a", "Atlas")]

    def listing():
        if not apps:
            raise DeviceError(Code.OFFLINE, "It is offline.")
        return list(apps)

    listed = AppList(["Harbour"], ListUse.EXCLUDE, Installed(listing))
    assert not listed.has("org.a")
    apps.append(App("org.b", "Harbour"))
    assert listed.has("org.b")
    apps[0] = App("org.a", "Harbour Atlas")
    monkeypatch.setattr(app_lists, "FRESH_SECONDS", -1)
    assert listed.has("org.a")
    del apps[1]
    assert listed.has("org.b")
    apps.clear()
    assert listed.has("org.a")
    with pytest.raises(DeviceError):
        listed.has("org.never.seen")
