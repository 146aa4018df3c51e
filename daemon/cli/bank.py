"""`sideclaw bank export` and `import`."""

from pathlib import Path
from typing import Annotated

import typer

from sideclaw.daemon.cli.output import Json, show
from sideclaw.ipc import Client


def export(
    file: Path,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    json: Json = False,
) -> None:
    """Write the routines, plans and app maps to a JSON file."""
    done = Client().export_bank(file, overwrite=overwrite)
    show(done, json, f"Wrote {done.routines} routines, {done.plans} plans and {done.app_maps} app maps to {done.path}.")


def import_file(file: Path, json: Json = False) -> None:
    """Add what an export holds: all of it, or nothing."""
    done = Client().import_bank(file)
    show(done, json, f"Added {done.added} skills ({done.known} were known) and joined {done.app_maps} app maps.")
