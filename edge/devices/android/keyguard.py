"""Wakes and unlocks the phone, and afterwards puts it back."""

import time
from collections.abc import Callable

from sideclaw.edge.devices.android.connection import Connection
from sideclaw.edge.devices.android.inputs import inject, keys_line
from sideclaw.edge.devices.android.keymap import keystrokes, text_lines
from sideclaw.edge.devices.android.notes import Note, Notes
from sideclaw.edge.devices.android.sight import Sight
from sideclaw.edge.devices.android.status import Status
from sideclaw.edge.devices.android.typist import LONGEST_PASSWORD
from sideclaw.edge.devices.android.window_list import SYSTEM_UI
from sideclaw.edge.devices.screen import Element, Screen
from sideclaw.edge.errors import Code, DeviceError

WAIT_SECONDS = 3.0
SELF_CONFIRM_SECONDS = 0.5


def passcode_field(screen: Screen) -> Element | None:
    """The lock screen's own PIN or password field. A SIM's would use up the SIM's three tries."""
    own = [each for each in screen.elements if each.app in (SYSTEM_UI, "com.android.keyguard")]
    if any(each.id.lower().startswith(("sim", "puk", "keyguard_sim")) for each in own):
        return None
    return next((each for each in own if each.password or each.id in ("pinEntry", "passwordEntry")), None)


class Keyguard:
    def __init__(self, phone: Connection, sight: Sight, notes: Notes) -> None:
        self._phone, self._sight, self._notes = phone, sight, notes

    def open(self, passcode: Callable[[], str] | None) -> None:
        status = self._sight.refresh()
        if not status.awake:
            self._notes.write(Note.PUT_TO_SLEEP)
            inject(self._phone, keys_line("WAKEUP"))
            status = self._wait(lambda now: now.awake, WAIT_SECONDS)
        if status.awake and status.locked and not status.needs_passcode:
            self._dismiss()
            status = self._wait(lambda now: not now.locked, WAIT_SECONDS)
        if status.awake and status.locked and passcode:
            status = self._unlock(passcode)
        status.require(self._phone.name, capturable=False)

    def put_back(self) -> None:
        """Sleep is how a phone is locked."""
        if Note.PUT_TO_SLEEP in self._notes:
            if self._sight.refresh().awake:
                inject(self._phone, keys_line("SLEEP"))
            self._notes.drop(Note.PUT_TO_SLEEP)

    def _unlock(self, passcode: Callable[[], str]) -> Status:
        if Note.UNLOCK_FAILED in self._notes:
            raise self._still_locked("its passcode has failed once, so it is not tried again")
        code = passcode()
        if not keystrokes(code) or len(code) > LONGEST_PASSWORD:
            raise self._still_locked("its passcode is not a PIN or a plain ASCII password")
        self._dismiss()
        screen, status = self._sight.tree()
        # Asked again at the last moment: had a finger unlocked it meanwhile, the passcode would go into an app.
        if not (status := self._sight.refresh()).locked:
            return status
        if not status.awake or not (field := passcode_field(screen)):
            raise self._still_locked("it shows no field for a PIN or password")
        # Written first, so that a crash counts as a failure: wrong tries lock the owner out, or wipe the phone.
        self._notes.write(Note.UNLOCK_FAILED)
        display = status.geometry.display
        clear = keys_line(*["DEL"] * max(len(field.text), 16), display=display)
        for line in (clear, *text_lines(code, display)):
            inject(self._phone, line)
        # Some lock screens open at the last digit, and Enter would then go to an app.
        if (status := self._wait(lambda now: not now.locked, SELF_CONFIRM_SECONDS)).locked:
            inject(self._phone, keys_line("ENTER", display=display))
            status = self._wait(lambda now: not now.locked, WAIT_SECONDS)
        if status.locked:
            raise self._still_locked("it did not accept the passcode, which will not be tried again")
        self._notes.drop(Note.UNLOCK_FAILED)
        return status

    def _dismiss(self) -> None:
        """This opens a lock screen that needs only a swipe, and makes any other ask for its passcode."""
        self._notes.write(Note.PUT_TO_SLEEP)
        self._phone.send("wm dismiss-keyguard")
        self._sight.acted()

    def _wait(self, reached: Callable[[Status], bool], seconds: float) -> Status:
        deadline = time.monotonic() + seconds
        while not reached(status := self._sight.refresh()) and time.monotonic() < deadline:
            time.sleep(0.1)
        return status

    def _still_locked(self, why: str) -> DeviceError:
        fix = "Unlock it by hand; to unlock unattended, correct the secret and pair it again"
        return DeviceError(Code.LOCKED, f"{self._phone.name} is locked, and {why}. {fix}.")
