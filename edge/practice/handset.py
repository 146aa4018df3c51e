"""All that the phone holds, and what its screen shows."""

import threading
import time
from dataclasses import dataclass, replace
from typing import Any

from sideclaw.edge.practice.apps import load_apps
from sideclaw.edge.practice.conditions import Conditions
from sideclaw.edge.practice.tasks import Tasks
from sideclaw.edge.practice.ui import layout
from sideclaw.edge.practice.ui.node import Rect, Scene
from sideclaw.edge.practice.visit import Visit

_UNTOUCHED_SECONDS = 3600


@dataclass(frozen=True)
class Input:
    """Something that reached the phone, whether or not it had an effect."""

    kind: str
    """tap, long_press, swipe, drag, text, set_text, key, start or stop."""
    args: tuple[int | str, ...]
    target: str = ""
    """The label, else the id, of what took a touch."""


class Handset:
    """Hold `lock` to change it."""

    def __init__(self, serial: str) -> None:
        self.serial = serial
        self.lock = threading.RLock()
        self.conditions = Conditions()
        self.apps = load_apps()
        self.apps["launcher"].state["apps"] = [
            {"key": key, "name": app.name, "icon": app.icon, "colour": app.colour}
            for key, app in self.apps.items()
            if app.icon
        ]
        self.tasks = Tasks(self.apps)
        self.keyguard: list[Visit] = []
        self.locks_on_sleep = False
        self.unlock_attempts = 0
        self.automation: threading.Event | None = None
        """Set when uiautomator2's server ends."""
        self.files: dict[str, bytes] = {}
        self.clipboard: str | None = None
        self.inputs: list[Input] = []
        self.toasts: list[str] = []
        self._toasted = float("-inf")
        self.touched = time.monotonic() - _UNTOUCHED_SECONDS
        """When a finger or `input` last touched the screen."""

    def set(self, **changes: Any) -> None:
        with self.lock:
            self.conditions = replace(self.conditions, **changes)
            if self.automation and (self.conditions.stock_only or self.conditions.other_automation):
                self.automation.set()
            if "locked" in changes:
                system = self.apps["keyguard"]
                self.keyguard = [Visit(system, system.first_page)] if self.conditions.locked else []
                self.locks_on_sleep |= self.conditions.locked

    def sleep(self) -> None:
        self.set(asleep=True, locked=self.locks_on_sleep)

    def dismiss_keyguard(self) -> None:
        """Ask for the PIN, if there is one."""
        if not self.conditions.pin:
            self.set(locked=False)
        elif len(self.keyguard) == 1:
            system = self.apps["keyguard"]
            self.keyguard.append(Visit(system, system.pages["pin"], focus="pin"))

    def back(self) -> None:
        if self.keyguard:
            del self.keyguard[1:]
        else:
            self.tasks.back()

    def toast(self, text: str) -> None:
        self.toasts.append(text)
        self._toasted = time.monotonic()

    @property
    def automated(self) -> bool:
        return self.automation is not None and not self.automation.is_set()

    @property
    def top(self) -> Visit:
        return (self.keyguard or self.tasks.stack)[-1]

    @property
    def activity(self) -> str:
        """The component in front, or behind the lock screen."""
        with self.lock:
            visit = next(each for each in reversed(self.tasks.stack) if each.page.activity)
        return visit.app.component(visit.page)

    @property
    def responsive(self) -> bool:
        """A dark screen takes no input, and nor does a page that is still on its way."""
        delay = self.conditions.transition_seconds + self.conditions.loading_seconds
        return not self.conditions.asleep and (self.top.page.floats or time.monotonic() - self.top.opened >= delay)

    def scene(self) -> Scene:
        with self.lock:
            conditions, now = self.conditions, time.monotonic()
            dark = Scene(conditions.size, conditions.scale, conditions.rotation)
            if conditions.asleep:
                return dark
            display = Rect(0, 0, *(round(side / conditions.scale) for side in conditions.size))
            stack = self.keyguard or self.tasks.stack
            base = max(index for index, visit in enumerate(stack) if not visit.page.floats)
            age = now - stack[base].opened
            loading = age < conditions.transition_seconds + conditions.loading_seconds
            windows = [
                layout.window(
                    visit, self.apps, display, nested=base > 0, loading=loading and age >= conditions.transition_seconds
                )
                for visit in stack[base:]
            ]
            if age < conditions.transition_seconds:
                behind = round(display.width * 0.9 * (1 - age / conditions.transition_seconds))
                windows[0] = replace(windows[0], root=windows[0].root.moved(behind, 0))
            toasting = self.toasts and now - self._toasted < conditions.toast_seconds
            return replace(
                dark,
                windows=tuple(windows),
                bars=layout.system_bars(display),
                toast=layout.toast(self.toasts[-1], display) if toasting else None,
                secure=conditions.secure,
            )
