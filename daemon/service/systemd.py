"""Speaks to systemd when it runs the daemon: readiness, and the journal."""

import logging
import os
import socket
import sys


def notify(state: str) -> None:
    """Send a line of sd_notify's protocol, such as READY=1. Without systemd there is nobody to tell.

    Done by hand, since a unit of Type=notify has to start where the optional systemd-python is not installed.
    """
    if target := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.sendto(state.encode(), "\0" + target[1:] if target.startswith("@") else target)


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
