"""`doctor` and `config show`."""

from sideclaw.daemon.service.daemon import Daemon
from sideclaw.daemon.service.doctor.rounds import Parts, diagnose
from sideclaw.daemon.service.settings import settings_of
from sideclaw.ipc import doctor as wire


def doctor(daemon: Daemon, request: wire.Doctor) -> wire.Diagnosis:
    models = daemon.runtime, daemon.hosts, daemon.roles
    parts = Parts(daemon.bank, daemon.vault, daemon.devices, *models, daemon.watching.sessions)
    return diagnose(daemon.paths, daemon.config, parts, request.topics, [_health(daemon)])


def show_config(daemon: Daemon, request: wire.ShowConfig) -> wire.Settings:
    return settings_of(daemon.config, daemon.paths.config, daemon.vault, running=True)


def _health(daemon: Daemon) -> wire.Check:
    stuck = ", ".join(daemon.vitals.stuck)
    problem = f"No progress in {stuck}. Restart it, and see its log." if stuck else None
    if problem := problem or daemon.bank.problem or daemon.watching.sweeper.problem:
        return wire.Check(topic="daemon", name="", result="failed", message=problem)
    return wire.Check(topic="daemon", name="", result="ok", message=f"Version {daemon.version} is running.")


HANDLERS = (doctor, show_config)
