"""`sideclaw bank`. `backup` and `restore` work on the file itself, so they need no daemon."""

from pathlib import Path
from typing import Annotated

import typer

from sideclaw.daemon.bank import copies
from sideclaw.daemon.cli.output import Json, show, size
from sideclaw.daemon.service.lock import only_daemon
from sideclaw.daemon.service.paths import Paths
from sideclaw.ipc import Client
from sideclaw.ipc.address import chosen_home


def export(
    file: Path,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    personal: Annotated[bool, typer.Option("--personal", help="Also facts about you, and what was seen.")] = False,
    json: Json = False,
) -> None:
    """Write the skills, app maps and lessons to a JSON file."""
    done = Client().export_bank(file, overwrite=overwrite, personal=personal)
    skills = f"{done.routines} routines, {done.plans} plans, {done.cards} cards"
    show(done, json, f"Wrote {skills}, {done.memories} memories and {done.app_maps} app maps to {done.path}.")


def import_file(file: Path, json: Json = False) -> None:
    """Add what an export holds: all of it, or nothing."""
    done = Client().import_bank(file)
    skills = f"{done.added} skills ({done.known} were known)"
    show(done, json, f"Added {skills} and {done.memories} memories, and joined {done.app_maps} app maps.")


def backup(
    file: Path,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    json: Json = False,
) -> None:
    """Check the whole bank, and copy it to a file. The daemon may be running."""
    file = file.absolute()
    copies.backup(Paths.of(chosen_home()).bank, file, overwrite=overwrite)
    written = file.stat().st_size
    text = f"Wrote {file} ({size(written)}). Frames, secrets and cameras' addresses are not in it."
    show({"path": str(file), "bytes": written}, json, text)


def restore(file: Path, json: Json = False) -> None:
    """Put a backup in the place of the bank, which is kept. The daemon must be stopped."""
    paths = Paths.of(chosen_home())
    with only_daemon(paths, "Stop it first: `systemctl --user stop sideclaw`."):
        kept = copies.restore(file.absolute(), paths.bank)
    text = f"Restored {paths.bank}. Start the daemon again." + (f" The bank before it is now {kept}." if kept else "")
    show({"path": str(paths.bank), "replaced": kept and str(kept)}, json, text)
