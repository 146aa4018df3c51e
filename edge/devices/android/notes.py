"""Facts about one phone that must outlive a crash."""

import os
from enum import StrEnum, auto
from pathlib import Path


class Note(StrEnum):
    CLIPBOARD = auto()
    """What the clipboard held before it was borrowed."""
    PUT_TO_SLEEP = auto()
    """The phone was woken or unlocked, and has not yet been put back."""
    UNLOCK_FAILED = auto()
    """A passcode was entered, and was not seen to work."""
    STOCK_ONLY = auto()
    """When uiautomator2 last failed to start."""


class Notes:
    """A file for each note, which only the owner can read, and which is on the disk before `write` returns."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __contains__(self, note: Note) -> bool:
        return (self._folder / note).exists()

    def read(self, note: Note) -> str | None:
        return (self._folder / note).read_bytes().decode(errors="replace") if note in self else None

    def write(self, note: Note, text: str = "") -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._folder / f"{note}.new"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(text.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._folder / note)
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def drop(self, note: Note) -> None:
        (self._folder / note).unlink(missing_ok=True)
