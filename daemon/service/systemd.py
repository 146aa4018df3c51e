"""Speaks to systemd when it runs the daemon: readiness, the watchdog, and the journal."""

import logging
import os
import socket
import sys

log = logging.getLogger(__name__)


def notify(state: str) -> None:
    """Send a line of sd_notify's protocol, such as READY=1. Without systemd there is nobody to tell.

    Done by hand, since a unit of Type=notify has to start where the optional systemd-python is not installed.
    """
    if target := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(5)
            try:
                manager.sendto(state.encode(), "\0" + target[1:] if target.startswith("@") else target)
            except OSError as error:  # It is away for a moment while it is upgraded.
                log.warning("systemd was not told %s: %s", state, error)


def watchdog_seconds() -> float | None:
    """How long systemd waits for a WATCHDOG=1 from this process, if it waits for any."""
    micros, pid = os.environ.get("WATCHDOG_USEC", ""), str(os.getpid())
    return int(micros) / 1e6 if micros.isdecimal() and os.environ.get("WATCHDOG_PID", pid) == pid else None


def start_logging() -> None:
    """Log to the journal, with priorities, where stderr leads there; otherwise to stderr."""
    logging.basicConfig(level=logging.WARNING, handlers=[_journal() or _stderr()], force=True)
    logging.getLogger("sideclaw").setLevel(logging.INFO)


def _journal() -> logging.Handler | None:
    # The variable is inherited by whatever a service starts, so only the stream's identity proves anything.
    stream = os.fstat(sys.stderr.fileno())
    if os.environ.get("JOURNAL_STREAM") != f"{stream.st_dev}:{stream.st_ino}":
        return None
    try:
        from systemd.journal import JournalHandler
    except ImportError:
        return None
    handler: logging.Handler = JournalHandler(SYSLOG_IDENTIFIER="sideclaw")
    handler.setFormatter(logging.Formatter("%(message)s"))
    return handler


def _stderr() -> logging.Handler:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    return handler
