"""Feeds systemd's watchdog for as long as every part that has work is getting on with it."""

import faulthandler
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from sideclaw.daemon.service import systemd
from sideclaw.daemon.service.vitals import Sign, Vitals

log = logging.getLogger(__name__)

_REVIEW_SECONDS = 15.0


@contextmanager
def watchdog(vitals: Vitals, signs: Callable[[], Iterable[Sign]]) -> Iterator[None]:
    """Without systemd the reviews still run, for the log and for `status`."""
    stop, deadline = Event(), systemd.watchdog_seconds()
    if deadline:
        # systemd ends a starved service with SIGABRT, and this then logs where each thread stood.
        faulthandler.enable()

    def work() -> None:
        said = ""
        while not stop.wait(min(_REVIEW_SECONDS, deadline / 4) if deadline else _REVIEW_SECONDS):
            try:
                stuck = vitals.review(signs(), time.monotonic())
            except sqlite3.Error as error:
                log.error("progress cannot be reviewed: %s", error)
                continue
            if (status := f"Stuck: {', '.join(stuck)}" if stuck else "") != said:
                said = status
                systemd.notify(f"STATUS={status}")
            if deadline and not stuck:
                systemd.notify("WATCHDOG=1")

    thread = Thread(target=work, name="watchdog", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(5)
