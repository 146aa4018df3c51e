"""`sideclaw status`."""

from sideclaw.daemon.cli.output import Json, show, size
from sideclaw.ipc import Client, Status


def status(json: Json = False) -> None:
    """Show the health of the sources, devices, models and bank."""
    health = Client().status()
    show(health, json, "\n".join(f"{title:9}{line}" for title, line in _lines(health)))


def _lines(health: Status) -> list[tuple[str, str]]:
    devices = [f"{each.name}: {each.state}" + (f", run {each.run}" if each.run else "") for each in health.devices]
    loaded = ", ".join(f"{model.name} ({model.resident_mb:.0f} MB)" for model in health.models.loaded)
    bank = health.bank
    lines = [
        ("daemon", f"{health.version}, pid {health.pid}, since {health.started:%Y-%m-%d %H:%M}"),
        *(("device", line) for line in devices or ["none; pair one with `sideclaw pair android HOST:PORT`"]),
        ("models", ", ".join(f"{role} {name}" for role, name in health.models.roles.items())),
        ("loaded", loaded or "none"),
        ("bank", f"{bank.path}, {size(bank.bytes)}, {bank.runs} runs"),
    ]
    if bank.blocked_runs:
        lines.append(("blocked", f"runs {', '.join(map(str, bank.blocked_runs))}; see `sideclaw runs show RUN`"))
    return lines
