"""What the config's lists of apps mean on a device. Every such list is matched here."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from fnmatch import fnmatchcase

from sideclaw.edge.devices import app_names
from sideclaw.edge.devices.browser.sites import site_of
from sideclaw.edge.devices.device import App
from sideclaw.edge.errors import DeviceError

FRESH_SECONDS = 30.0


class ListUse(Enum):
    """What a list is for.

    A list that bars apps errs towards matching too many, and one that admits apps towards too few.
    """

    SHOW = auto()
    """An entry is an id, a pattern of ids, or a name that one app alone bears."""
    ALLOW = auto()
    """As SHOW, and an entry may also be any other words that fit one app alone."""
    FORBID = auto()
    """An entry covers every app that it could mean."""
    EXCLUDE = auto()
    """As FORBID, and an entry also covers every app whose id or name contains it."""

    @property
    def bars(self) -> bool:
        return self in (ListUse.FORBID, ListUse.EXCLUDE)


class Installed:
    """A device's apps. They are listed again after a while, and whenever a new id is seen. Safe from any thread."""

    def __init__(self, listing: Callable[[], Sequence[App]], known: Sequence[App] | None = None) -> None:
        self._listing, self.last = listing, known
        self._asked = -math.inf
        self._ever: Sequence[App] = known or ()
        """Every app ever listed. One that is gone from the listing may come back, as after a phone's first unlock."""
        self._met = {app.id for app in self._ever}

    @property
    def is_stale(self) -> bool:
        return time.monotonic() - self._asked > FRESH_SECONDS

    def refresh(self) -> Sequence[App]:
        try:
            self.last = apps = self._listing()
        finally:
            self._asked = time.monotonic()
        ids = {app.id for app in apps}
        self._ever = [*apps, *(app for app in self._ever if app.id not in ids)]
        self._met |= ids
        return apps

    def with_app(self, app: str) -> Sequence[App]:
        """A list that has `app` if the device does. Raises DeviceError where it cannot be asked about a new one."""
        if self.last is None or app not in self._met:
            self.refresh()
            self._met.add(app)
        elif self.is_stale:
            with suppress(DeviceError):
                self.refresh()
        return self._ever


@dataclass(frozen=True)
class ListedApps:
    """What one entry of a list means among one device's apps."""

    apps: Sequence[App]
    """The apps that the entry is known to mean."""
    doubtful: Sequence[App] = ()
    """Apps that are barred as well, since their labels cannot be read and may match the entry."""
    namesakes: Sequence[App] = ()
    """Apps that are not admitted, since the entry could mean any one of them."""
    passed_over: Sequence[App] = ()
    """Apps that are not barred: only their ids match the entry, and another app has it as its label."""


class AppList:
    """One list from the config. `installed` is None where no device can be asked, and then only ids are matched."""

    def __init__(self, entries: Collection[str], use: ListUse, installed: Installed | None = None) -> None:
        self._entries, self._use = [each.strip() for each in entries if each.strip()], use
        self._installed = installed
        self._resolved: tuple[Sequence[App], set[str]] = ((), set())

    def has(self, app: str) -> bool:
        """Whether the list covers the app with this id, which both icons of a package share.

        Raises DeviceError when the device cannot say what the app is called.
        """
        if any(fits_id(entry, app, self._use) for entry in self._entries):
            return True
        has_names = any(self._use.bars or not (app_names.is_id(each) or "*" in each) for each in self._entries)
        if not has_names or self._installed is None:
            return False
        apps, (before, ids) = self._installed.with_app(app), self._resolved
        if apps is not before:
            listed = [listed_apps(entry, apps, self._use) for entry in self._entries]
            ids = {each.id for found in listed for each in (*found.apps, *found.doubtful)}
            self._resolved = apps, ids
        return app in ids


def fits_id(entry: str, app: str, use: ListUse) -> bool:
    entry, app = entry.casefold(), app.casefold()
    site = site_of(entry if "://" in entry else f"https://{entry}") if "." in entry else ""
    return app == (site or entry) or _matches(app, f"*{entry}*" if use is ListUse.EXCLUDE else entry, use)


def listed_apps(entry: str, apps: Sequence[App], use: ListUse) -> ListedApps:
    if by_id := [app for app in apps if fits_id(entry, app.id, use)]:
        if not use.bars:
            return ListedApps(by_id)
    elif app_names.is_id(entry) and not use.bars:
        return ListedApps([])  # Any app can take another's id for its label.
    return _barred(entry, apps, use, by_id) if use.bars else _admitted(entry, apps, use)


def _admitted(entry: str, apps: Sequence[App], use: ListUse) -> ListedApps:
    found = app_names.bearing(entry, [app for app in apps if app.labelled]) or app_names.bearing(entry, apps)
    if not found and use is ListUse.ALLOW:
        found = app_names.called(entry, apps) or _by_former_name(entry, apps)
    return ListedApps(found) if len({app.id for app in found}) < 2 else ListedApps([], namesakes=found)


def _barred(entry: str, apps: Sequence[App], use: ListUse, by_id: list[App]) -> ListedApps:
    key = app_names.folded(entry)
    bearers = [app for app in apps if key in map(app_names.folded, app.names)]
    found = [*by_id, *bearers, *app_names.called(entry, apps)]
    found += [app for app in apps if any(_fits_name(entry, name, use) for name in app.names)]
    former = [app for app in _by_former_name(entry, apps) if app not in found]
    is_label = any(app.labelled for app in bearers)
    passed_over = [app for app in former if is_label and app.labelled and not app_names.has_words(entry, app)]
    found = list(dict.fromkeys([*found, *(app for app in former if app not in passed_over)]))
    # On a device that reports no labels at all, the names made from ids are the only names.
    settled = is_label or (found and not any(app.labelled for app in apps))
    is_id = app_names.is_id(entry.replace("*", "x")) or any(app.id.casefold() == entry.casefold() for app in apps)
    doubtful = [] if settled or is_id else [app for app in apps if not app.labelled and app not in found]
    return ListedApps(found, doubtful, passed_over=passed_over)


def _by_former_name(entry: str, apps: Sequence[App]) -> list[App]:
    """The apps that an entry meant when apps were named after the words of their ids.

    Older configs keep their meaning.
    """
    if app_names.is_id(entry):
        return []
    names, icons = app_names.names_from_ids({app.id for app in apps}), [app for app in apps if app.first_icon]
    spelt = app_names.spelt_in_id(entry, icons)
    return [app for app in icons if names[app.id].casefold() == entry.casefold()] or spelt * (len(spelt) == 1)


def _fits_name(entry: str, name: str, use: ListUse) -> bool:
    if use is ListUse.EXCLUDE and "*" not in entry and app_names.folded(entry) in app_names.folded(name):
        return True
    return _matches(name.casefold(), f"*{entry.casefold()}*" if use is ListUse.EXCLUDE else entry.casefold(), use)


def _matches(text: str, pattern: str, use: ListUse) -> bool:
    """Match a pattern with `*` and `?`.

    Brackets are literal, and in a list that bars they also work as a character class.
    """
    return fnmatchcase(text, pattern.replace("[", "[[]")) or (use.bars and fnmatchcase(text, pattern))
