"""`doctor` and `config show`."""

from collections.abc import Iterator

from sideclaw.daemon.bank import triggers
from sideclaw.daemon.service.daemon import Daemon
from sideclaw.daemon.service.settings import settings_of
from sideclaw.ipc import doctor as wire


def doctor(daemon: Daemon, request: wire.Doctor) -> wire.Diagnosis:
    from sideclaw.daemon.service.doctor.checklist import Parts, diagnose  # It loads asyncio.

    models = daemon.runtime, daemon.hosts, daemon.roles
    parts = Parts(daemon.bank, daemon.vault, daemon.devices, *models, daemon.watching.sessions)
    known = [_health(daemon), *(() if request.topics and "trigger" not in request.topics else _triggers(daemon))]
    return diagnose(daemon.paths, daemon.config, parts, request.topics, known)


def show_config(daemon: Daemon, request: wire.ShowConfig) -> wire.Settings:
    return settings_of(daemon.config, daemon.paths.config, daemon.vault, running=True)


def _health(daemon: Daemon) -> wire.Check:
    stuck = ", ".join(daemon.stalls.stuck)
    problem = f"No progress in {stuck}. Restart it, and see its log." if stuck else None
    if problem := problem or daemon.bank.problem or daemon.watching.sweeper.problem:
        return wire.Check(topic="daemon", name="", result="failed", message=problem)
    return wire.Check(topic="daemon", name="", result="ok", message=f"Version {daemon.version} is running.")


def _triggers(daemon: Daemon) -> Iterator[wire.Check]:
    """The known problems of triggers and notice channels. No test notice is sent."""
    problems = [(str(row.id), daemon.triggers.problem(row)) for row in triggers.listed(daemon.bank)]
    problems += [(f"notify {courier.channel.kind}", courier.problem) for courier in daemon.notifier.couriers]
    return (wire.Check(topic="trigger", name=name, result="warning", message=why) for name, why in problems if why)


HANDLERS = (doctor, show_config)
