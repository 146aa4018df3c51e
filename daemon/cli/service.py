"""`sideclaw service`."""

from sideclaw.daemon.cli.output import Json, show
from sideclaw.daemon.service import unit


def install(json: Json = False) -> None:
    """Start the daemon now and at every boot, as a systemd user service."""
    path, lingers = unit.install()
    text = f"Installed {path} and started it. Its log: {unit.journal_command()}"
    if not lingers:
        text += "\nIt will stop when you log out. To keep it running: sudo loginctl enable-linger $USER"
    show({"unit": str(path), "lingering": lingers}, json, text)


def uninstall(json: Json = False) -> None:
    """Stop the service and remove it. The bank, the frames and the models stay."""
    path, removed = unit.uninstall()
    show({"unit": str(path), "removed": removed}, json, f"Removed {path}." if removed else "No service is installed.")
