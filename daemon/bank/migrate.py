"""Brings a bank up to this version's schema. Its version is SQLite's `user_version`."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from sideclaw.daemon.errors import Code, DaemonError


def migrations() -> list[str]:
    """The numbered scripts, in order. A released one is never edited: a change is a new script."""
    scripts = (each for each in (files(__package__) / "migrations").iterdir() if each.name.endswith(".sql"))
    return [script.read_text("utf-8") for script in sorted(scripts, key=lambda each: each.name)]


def migrate(path: Path, scripts: Sequence[str]) -> None:
    """Create or upgrade the bank at `path`, wholly or not at all, after copying it to `<name>.v<version>.bak`."""
    try:
        version = _version(path)
        if version > len(scripts):
            raise DaemonError(
                Code.BANK_TOO_NEW,
                f"{path} was written by a newer sideclaw (bank version {version}; this one reads up to "
                f"{len(scripts)}). Upgrade sideclaw. The bank was not changed.",
            )
        if version < len(scripts):
            _upgrade(path, version, scripts)
    except sqlite3.DatabaseError as error:
        raise DaemonError(
            Code.BAD_BANK, f"{path} cannot be opened: {error}. Put back a copy, or move it away to start afresh."
        ) from error


def _version(path: Path) -> int:
    if not path.exists():
        return 0
    # Read-only, because closing a writable connection would fold the WAL into a bank that is not ours to touch.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(path: Path, version: int, scripts: Sequence[str]) -> None:
    with closing(sqlite3.connect(path)) as connection:
        if version:
            with closing(sqlite3.connect(path.with_name(f"{path.name}.v{version}.bak"))) as backup:
                connection.backup(backup)
        connection.execute("PRAGMA journal_mode = WAL")
        pending = "\n".join(scripts[version:])
        connection.executescript(f"BEGIN;\n{pending}\nPRAGMA user_version = {len(scripts)};\nCOMMIT;")
