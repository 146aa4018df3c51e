"""`sideclaw status`."""

from sideclaw.daemon.cli.output import Json, show, size
from sideclaw.daemon.cli.pair_host import describe
from sideclaw.daemon.cli.sources import NO_SOURCES, summary
from sideclaw.ipc import Client, Status

_ENDED_SHOWN = 3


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
        *(("source", line) for line in _sources(health)),
        *(("frames", line) for line in _frames(health)),
        *(("device", line) for line in devices or ["none; pair one with `sideclaw pair android HOST:PORT`"]),
        ("models", ", ".join(f"{role} {name}" for role, name in health.models.roles.items())),
        ("loaded", loaded or "none"),
        *(("host", line) for line in _host(health)),
        ("bank", f"{bank.path}, {size(bank.bytes)}, {bank.runs} runs"),
    ]
    if bank.blocked_runs:
        lines.append(("blocked", f"runs {', '.join(map(str, bank.blocked_runs))}; see `sideclaw runs show RUN`"))
    return lines


def _sources(health: Status) -> list[str]:
    left_out = {each.name for each in [each for each in health.sources if each.state == "ended"][:-_ENDED_SHOWN]}
    lines = [summary(each) for each in health.sources if each.name not in left_out] or [NO_SOURCES]
    if left_out:
        lines.append(f"{len(left_out)} more that ended; see `sideclaw sources list`")
    if health.paused:
        lines.append("watching is paused; `sideclaw resume` starts it again")
    return lines


def _host(health: Status) -> list[str]:
    host = health.host
    return [] if host is None else [describe(host), host.problem] if host.problem else [describe(host)]


def _frames(health: Status) -> list[str]:
    frames = health.frames
    held = f"{frames.path}, {size(frames.bytes)} of {size(frames.limit_bytes)}"
    line = f"{held}, {size(frames.daily_bytes)} written in 24 h, {frames.backlog} to index"
    return [line, frames.problem] if frames.problem else [line]
