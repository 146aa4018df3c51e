"""Puts text into the focused field, and reads it back. The phone's keyboard is never switched."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sideclaw.edge.devices.actions import Type
from sideclaw.edge.devices.android.automation import Automation
from sideclaw.edge.devices.android.connection import Connection
from sideclaw.edge.devices.android.inputs import inject, input_line, keys_line
from sideclaw.edge.devices.android.notes import Note, Notes
from sideclaw.edge.devices.android.sight import Sight
from sideclaw.edge.devices.readback import typed_wrong
from sideclaw.edge.devices.screen import Element, Screen
from sideclaw.edge.errors import Code, DeviceError, unconfirmed

MAX_CHARACTERS = 10_000
KEYS_AT_ONCE = 200
"""`input` stamps all of a command's keys with its start, and Android drops those that are 10 s old."""
LONGEST_PASSWORD = 64
_UNTYPABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def has_keys(text: str) -> bool:
    """`input text` fails outside ASCII, and would press Enter for a line break and Tab for a tab."""
    return text.isascii() and text.isprintable()


def text_lines(text: str, display: int = 0) -> list[str]:
    """`input text` turns `%s` into a space and has no escape, so a command ends between the two."""
    parts = re.split(r"(?<=%)(?=s)", text)
    pieces = (part[at : at + KEYS_AT_ONCE] for part in parts for at in range(0, len(part), KEYS_AT_ONCE))
    return [input_line(display, "text", piece) for piece in pieces]


class Typist:
    def __init__(self, phone: Connection, automation: Automation, sight: Sight, notes: Notes) -> None:
        self._phone, self._automation, self._sight, self._notes = phone, automation, sight, notes

    def check(self, action: Type) -> None:
        if len(action.text) > MAX_CHARACTERS:
            raise DeviceError(Code.CANNOT_TYPE, f"The text is over {MAX_CHARACTERS} characters. Type it in parts.")
        if _UNTYPABLE.search(action.text):
            raise DeviceError(Code.CANNOT_TYPE, "The text holds control characters or broken Unicode. Take them out.")
        if not has_keys(action.text) and not self._automation.available(insist=True):
            raise DeviceError(
                Code.CANNOT_TYPE,
                f"uiautomator2 does not start on {self._phone.name}, so only one line of plain ASCII can be typed. "
                "Stop any other automation tool, or type this by hand.",
            )

    def type(self, action: Type, app: str) -> None:
        """`app` is the one that the text is meant for, or "" for whichever is in front."""
        before, status = self._sight.tree()
        status.require(self._phone.name)
        if app not in ("", before.app):
            message = f"Another app has come to the front on {self._phone.name}, so nothing was typed. Look again."
            raise DeviceError(Code.STALE_SCREEN, message)
        self.check(action)  # Looking may have shown that uiautomator2 has died.
        if (field := before.focused_field) is None:
            self._require_hidden_field(action)
        with ExitStack() as borrowed:
            if not has_keys(action.text):
                # Held until the field has been read: the app may fetch the clipboard some time after the keys.
                borrowed.enter_context(self._clipboard(action.text))
            if field and action.replace:
                self._empty(field, status.geometry.display)
            if has_keys(action.text):
                for line in text_lines(action.text, status.geometry.display):
                    inject(self._phone, line)
            else:
                self._press("pasteClipboard")
            self._sight.acted()
            if typed_wrong(action, before, self._read_back()):
                self._require_input()
                message = f"The field on {self._phone.name} does not hold what was typed. Check it before going on."
                raise DeviceError(Code.TYPED_WRONG, message)

    def restore_clipboard(self) -> None:
        """Put back a borrowed clipboard, unless the person has copied something else since."""
        if (note := self._notes.read(Note.CLIPBOARD)) is None or not self._automation.available(insist=True):
            return
        ours, _, theirs = note.partition("\n")
        if _fingerprint(self._automation.call("getClipboard")) == ours:
            self._automation.call("setClipboard", None, theirs)
        self._notes.drop(Note.CLIPBOARD)

    def _require_hidden_field(self, action: Type) -> None:
        """A terminal or a game takes text with no field in the tree. An open keyboard is the sign of it."""
        (keyboard,) = self._phone.read("dumpsys input_method | grep mInputShown")
        if "mInputShown=true" not in keyboard.text:
            raise DeviceError(Code.NO_FIELD, f"No text field has the focus on {self._phone.name}. Tap one first.")
        if action.replace:
            raise DeviceError(Code.CANNOT_TYPE, "This field cannot be read, so it cannot be emptied. Clear it by hand.")

    def _empty(self, field: Element, display: int) -> None:
        count = len(field.text) or (LONGEST_PASSWORD if field.password and not field.hint else 0)
        if count and self._automation.available():
            self._press("clearInputText")
        elif count:
            # End goes only to the end of a line, so there may be text on both sides of the cursor.
            keys = ["MOVE_END", *["DEL"] * count, *["FORWARD_DEL"] * count]
            for at in range(0, len(keys), KEYS_AT_ONCE):
                inject(self._phone, keys_line(*keys[at : at + KEYS_AT_ONCE], display=display))

    def _press(self, method: str) -> None:
        try:
            self._automation.call(method)
        except DeviceError:
            self._require_input()
            raise unconfirmed(self._phone.name) from None

    def _require_input(self) -> None:
        """uiautomator2 does not say that its keys were refused. A stock key that does nothing tells."""
        try:
            inject(self._phone, keys_line("UNKNOWN"))
        except DeviceError as error:
            if error.code is Code.INPUT_REFUSED:
                raise

    def _read_back(self) -> Screen:
        try:
            return self._sight.tree()[0]
        except DeviceError:
            raise unconfirmed(self._phone.name) from None

    @contextmanager
    def _clipboard(self, text: str) -> Iterator[None]:
        self.restore_clipboard()
        theirs = self._automation.call("getClipboard")
        self._notes.write(Note.CLIPBOARD, f"{_fingerprint(text)}\n{theirs}")
        try:
            with suppress(DeviceError):  # Some phones throw a SecurityException, every time.
                self._automation.call("setClipboard", None, text)
            # Pasting unchecked could put the person's own clipboard into the field.
            if self._automation.call("getClipboard") != text:
                message = f"{self._phone.name} does not let its clipboard be set. Use plain ASCII, or type it by hand."
                raise DeviceError(Code.CANNOT_TYPE, message)
            yield
        finally:
            with suppress(DeviceError):  # The note stays, for the next use.
                self.restore_clipboard()


def _fingerprint(text: str) -> str:
    """Long enough to recognise the text, and too short to recover it from."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:3]
