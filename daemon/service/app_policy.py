"""Checks the config's lists of apps against the apps of the paired devices."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from threading import Lock, Thread

from sideclaw.daemon.agent.guard.app_lists import AppList, Installed, ListUse, listed_apps
from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.service.config import Config
from sideclaw.daemon.service.devices import DeviceWorker
from sideclaw.daemon.service.doctor.findings import DoctorFinding
from sideclaw.edge.devices import app_names
from sideclaw.edge.devices.android.phone import AndroidPhone
from sideclaw.edge.devices.device import App
from sideclaw.edge.errors import DeviceError

_FIRST_LISTING_SECONDS = 0.2
_TYPO_SIMILARITY = 0.75


class AppLists:
    """Safe from any thread."""

    def __init__(self, config: Config, workers: Callable[[], Sequence[DeviceWorker]]) -> None:
        self._workers, self._entries = workers, list(_entries(config))
        self._lock = Lock()
        self._installed: dict[DeviceWorker, Installed] = {}
        self._listing: dict[DeviceWorker, Thread] = {}
        self._shown: dict[tuple[DeviceWorker, tuple[str, ...]], AppList] = {}
        self._told: tuple[object, list[str]] = (None, [])

    def shows(self, app: str, entries: Collection[str]) -> bool:
        """Whether an `[outbound]` list has the app, by its id or by its name on some device."""
        if AppList(entries, ListUse.SHOW).has(app):
            return True
        for worker, installed in self._devices().items() if app else ():
            with suppress(DeviceError):
                if self._shown.setdefault((worker, tuple(entries)), AppList(entries, ListUse.SHOW, installed)).has(app):
                    return True
        return False

    def problems(self) -> list[str]:
        """What is wrong with the lists' entries, by each device's last known apps.

        Old listings are renewed in the background, so a silent device delays nothing.
        """
        if not self._entries:
            return []
        deadline, started = time.monotonic() + _FIRST_LISTING_SECONDS, []
        devices = self._devices()
        with self._lock:
            for worker, installed in devices.items():
                if installed.is_stale and not (worker in self._listing and self._listing[worker].is_alive()):
                    self._listing[worker] = Thread(target=_refresh, args=(installed,), name="app lists", daemon=True)
                    self._listing[worker].start()
                    if installed.last is None:
                        started.append(self._listing[worker])
        for thread in started:
            thread.join(max(0, deadline - time.monotonic()))
        return self._judge()

    def paired(self, worker: DeviceWorker) -> list[str]:
        """Learn a new device's apps, and give the warnings for the person."""
        phone, installed, notes = worker.device, self._devices().get(worker), []
        if installed is None or not (self._entries or isinstance(phone, AndroidPhone)):
            return []
        try:
            if not all(app.labelled for app in installed.refresh()) and isinstance(phone, AndroidPhone):
                with suppress(DaemonError, DeviceError), worker.borrowed():
                    phone.read_drawer()
                installed.refresh()
        except DeviceError as error:
            notes.append(str(error))
        return [*notes, *self.problems()]

    def findings(self) -> Iterator[DoctorFinding]:
        """The same problems for `doctor`, after asking every device afresh."""
        for installed in self._devices().values() if self._entries else ():
            _refresh(installed)
        yield from (DoctorFinding("app lists", "warning", each) for each in self._judge())

    def _judge(self) -> list[str]:
        listings = {worker.name: each.last for worker, each in self._devices().items()}
        if listings != self._told[0]:
            self._told = listings, [why for each in self._entries for why in _problems(*each, listings)]
        return self._told[1]

    def _devices(self) -> dict[DeviceWorker, Installed]:
        with self._lock:
            self._installed = {each: self._installed.get(each) or _installed(each) for each in self._workers()}
            self._listing = {key: each for key, each in self._listing.items() if key in self._installed}
            self._shown = {key: each for key, each in list(self._shown.items()) if key[0] in self._installed}
            return self._installed


def _entries(config: Config) -> Iterator[tuple[str, str, ListUse]]:
    lists = [
        ("policy.forbidden_apps", config.policy.forbidden_apps, ListUse.FORBID),
        ("policy.allowed_apps", config.policy.allowed_apps, ListUse.ALLOW),
        ("watch.excluded_apps", config.watch.excluded_apps, ListUse.EXCLUDE),
        *((f"outbound.{role}.apps", limits.apps, ListUse.SHOW) for role, limits in config.outbound),
    ]
    return ((key, each.strip(), use) for key, entries, use in lists for each in entries or () if each.strip())


def _installed(worker: DeviceWorker) -> Installed:
    device = worker.device
    return Installed(device.apps, device.remembered_apps() or None if isinstance(device, AndroidPhone) else None)


def _refresh(installed: Installed) -> None:
    with suppress(DeviceError):
        installed.refresh()


def _problems(key: str, entry: str, use: ListUse, listings: dict[str, Sequence[App] | None]) -> Iterator[str]:
    what, fits = f"{entry!r} in {key}", False
    for device, apps in listings.items():
        found = listed_apps(entry, apps or (), use)
        fits |= bool(found.apps or found.namesakes or found.doubtful)
        if found.namesakes:
            yield f"{what} could mean {app_names.listed(found.namesakes, 'or')}, so it admits none. Give the id of one."
        if found.passed_over:
            other = app_names.listed(found.passed_over, "or")
            yield f"{what} is taken as a label, and does not cover {other}. List that too if you meant it, or use ids."
        if found.doubtful:
            count = len(found.doubtful)
            why = f"fits no known label on {device}, so it bars every app there whose label cannot be read ({count})"
            yield f"{what} {why}. Give the id of the app instead."
    # A device that has never been listed may have it.
    if not fits and listings and None not in listings.values():
        every = [app for apps in listings.values() for app in apps or ()]
        yield f"{what} fits no app on {' or '.join(listings)}. {_advice(entry, use, every)}"


def _advice(entry: str, use: ListUse, installed: Sequence[App]) -> str:
    """What to say of an entry that fits no app. To bar an app that is not installed is a precaution, and no mistake."""
    nearest = app_names.nearest(entry, installed, 1)
    shown = app_names.listed(nearest, "and") if nearest else ""
    if use not in (ListUse.FORBID, ListUse.EXCLUDE):
        return f"{shown and f'The nearest is {shown}. '}Correct it in config.toml."
    # Ids share their first parts, so only the last is compared.
    spellings = [each.casefold() for app in nearest for each in (*app.names, app.id.rpartition(".")[2])]
    is_typo = get_close_matches(entry.casefold().rpartition(".")[2], spellings, cutoff=_TYPO_SIMILARITY)
    fix = f" If you meant {shown}, correct it in config.toml." if is_typo else ""
    return f"It takes effect when such an app is installed.{fix}"
