"""Keeps the frames of excluded apps from the gate, and so from everything behind it."""

import math
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from threading import Event

from sideclaw.edge.devices.device import Device
from sideclaw.edge.errors import Code, DeviceError
from sideclaw.edge.streams.source import Frame, Gap, Source, Still

EXCLUDED = "An excluded app was in front."
UNKNOWN = "The app in front was unknown, and might have been an excluded one."

LINGER = 1.5
"""Seconds for which an app may still be in the picture after it left the front: its animation, and the video's lag."""
_ASK_EVERY = 0.2


class Exclusions:
    """Each is an app's id, a pattern for ids, one part of an id, or an app's everyday name, in any case."""

    def __init__(self, names: Collection[str], device: Callable[[], Device]) -> None:
        self._names, self._device = [name.strip().casefold() for name in names if name.strip()], device
        self._verdicts: dict[str, bool] = {}

    def cover(self, app: str) -> bool:
        """Raises DeviceError when the device cannot say what its apps are called."""
        if app not in self._verdicts:
            self._verdicts[app] = any(self._means(name, app) for name in self._names)
        return self._verdicts[app]

    def _means(self, name: str, app: str) -> bool:
        if fnmatchcase(app.casefold(), name) or name in app.casefold().split("."):
            return True
        device = self._device()
        if any(each.id == app and each.name.casefold() == name for each in device.apps()):
            return True
        try:
            return device.find_app(name).id == app
        except DeviceError as error:
            if error.code is not Code.NO_APP:
                raise
            return False


class Excluding:
    """A screen whose frames pass only when the app in front was known, and allowed, both before and after them.

    The gate keeps a frame some time after it was shown, so to ask at that time would be too late.
    """

    live = True

    def __init__(self, screen: Source, foreground: Callable[[], str], excluded: Callable[[str], bool]) -> None:
        self._screen, self._foreground, self._excluded = screen, foreground, excluded
        self._apps: deque[tuple[float, str]] = deque(maxlen=100)

    def app_at(self, t: float) -> str:
        return next((app for since, app in reversed(self._apps) if since <= t), "")

    def read(self, stop: Event) -> Iterator[Frame | Still | Gap]:
        self._apps.clear()
        held: Frame | None = None
        allowed_from, next_asking, held_from, told = math.inf, 0.0, 0.0, None
        for item in self._screen.read(stop):
            if isinstance(item, Gap):
                held, allowed_from, told = None, math.inf, item.reason
                yield item
                continue
            if isinstance(item, Frame):
                held_from, held = held_from if held else item.t, item
            elif held is None:
                yield item
                continue
            elif time.monotonic() < next_asking:
                continue
            if stop.wait(min(next_asking - time.monotonic(), _ASK_EVERY)):
                return
            began = time.monotonic()
            app, reason = self._judge()
            next_asking = began + (LINGER if reason else _ASK_EVERY)
            allowed_from = math.inf if reason else min(allowed_from, time.time() + LINGER)
            # A frame that was held back is the present picture for as long as no other follows it.
            wall = (held.wall or 0) + item.t - held.t
            if wall >= allowed_from:
                if self.app_at(item.t) != app:
                    self._apps.append((item.t, app))
                frame, held, told = replace(held, t=item.t, wall=wall), None, None
                yield frame
            # No app has the focus for a moment between two pages, which is not worth a gap.
            elif reason and reason != told and (reason == EXCLUDED or item.t - held_from > LINGER):
                told = reason
                yield Gap(item.t, wall, reason)

    def _judge(self) -> tuple[str, str | None]:
        """The app in front, and why it must not be seen, if so."""
        if not (app := self._foreground()):
            return app, UNKNOWN
        try:
            return app, EXCLUDED if self._excluded(app) else None
        except DeviceError:
            return app, UNKNOWN
