"""Starts the daemon, runs it until it is told to stop, and stops it in order."""

import fcntl
import logging
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Event

from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.service import systemd
from sideclaw.daemon.service.config import load_config
from sideclaw.daemon.service.daemon import assemble
from sideclaw.daemon.service.handlers.routes import dispatch
from sideclaw.daemon.service.paths import Paths
from sideclaw.ipc.address import Address, chosen_home
from sideclaw.ipc.server import Server

log = logging.getLogger(__name__)


def run_daemon(on_ready: Callable[[Address], None]) -> None:
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    # The bank and the frames show what was on the person's screen and in their rooms.
    os.umask(0o077)
    systemd.start_logging()
    paths = Paths.of(chosen_home())
    config = load_config(paths.config)
    with _only_daemon(paths), Server(paths.address) as server, assemble(paths, config, server.publish) as daemon:
        log.info("listening on %s", paths.address.requests)
        systemd.notify("READY=1")
        on_ready(paths.address)
        server.serve(partial(dispatch, daemon), stop)
        systemd.notify("STOPPING=1")
        server.drain()
    log.info("stopped")


@contextmanager
def _only_daemon(paths: Paths) -> Iterator[None]:
    """The kernel drops the lock however the process ends, so it is never stale."""
    paths.data.mkdir(parents=True, exist_ok=True)
    with paths.lock.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DaemonError(
                Code.ALREADY_RUNNING,
                f"A daemon already runs on {paths.data}. Use that one, or give this one its own SIDECLAW_HOME.",
            ) from None
        yield
