"""Pairing with a host, and `usage`."""

from dataclasses import asdict
from datetime import timedelta

from sideclaw.daemon.bank import outbound
from sideclaw.daemon.host.egress import Guarded
from sideclaw.daemon.service.daemon import Daemon
from sideclaw.daemon.service.hosts.hosts import ActiveHost
from sideclaw.ipc import hosts as wire
from sideclaw.ipc.wire import Ok
from sideclaw.models.specs import EndpointSpec


def pair_host(daemon: Daemon, request: wire.PairHost) -> wire.PairedHost:
    return _with_notes(daemon, daemon.hosts.pair_host(request.invitation, request.name), [])


def pair_model(daemon: Daemon, request: wire.PairModel) -> wire.PairedHost:
    spec = EndpointSpec(request.url, request.model, request.api_key, timeout_seconds=request.timeout_seconds)
    return _with_notes(daemon, *daemon.hosts.pair_model(spec, request.vision, request.context))


def unpair_host(daemon: Daemon, request: wire.UnpairHost) -> Ok:
    daemon.hosts.unpair()
    daemon.reflector.interrupt()
    return Ok()


def usage(daemon: Daemon, request: wire.GetUsage) -> wire.Outbound:
    sent = outbound.since(daemon.bank, outbound.today() - timedelta(request.days - 1))
    days = [wire.DayOfUse(**asdict(account), **asdict(amount)) for account, amount in sent.items()]
    return wire.Outbound(local_only=daemon.config.local_only, days=days)


def host_health(daemon: Daemon) -> wire.HostHealth | None:
    """The paired host, or else the server that the config names as planner."""
    if paired := daemon.hosts.paired:
        return wire.HostHealth(**dict(_paired_to_wire(paired)), problem=daemon.hosts.set_aside or paired.model.problem)
    if isinstance(planner := daemon.roles.planner, Guarded):
        return wire.HostHealth(**dict(_to_wire(planner, direct=True)), problem=planner.problem)
    return None


def _with_notes(daemon: Daemon, paired: ActiveHost, notes: list[str]) -> wire.PairedHost:
    daemon.reflector.wake()
    set_aside = daemon.hosts.set_aside
    return wire.PairedHost(**dict(_paired_to_wire(paired)), notes=[*notes, set_aside] if set_aside else notes)


def _paired_to_wire(paired: ActiveHost) -> wire.Host:
    return _to_wire(paired.model, direct=isinstance(paired.pairing, EndpointSpec))


def _to_wire(model: Guarded, *, direct: bool) -> wire.Host:
    return wire.Host(
        kind="model" if direct else "host",
        endpoint=model.endpoint,
        model=model.name,
        vision=model.abilities.vision,
        context=model.abilities.context,
    )


HANDLERS = (pair_host, pair_model, unpair_host, usage)
