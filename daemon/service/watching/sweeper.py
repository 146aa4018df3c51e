"""A thread that applies retention now and then, also while nothing is being stored."""

import logging
from threading import Event, Thread

from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.watching.folder import StorageError
from sideclaw.daemon.service.watching.shelf import Shelf

log = logging.getLogger(__name__)

_EVERY_SECONDS = 60.0


class Sweeper:
    def __init__(self, shelf: Shelf, events: EventLog) -> None:
        self._shelf, self._events = shelf, events
        self.problem: str | None = None
        """Why frames cannot be stored, as of the last sweep."""
        self._stop = Event()
        self._thread = Thread(target=self._work, name="retention", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join(5)

    def _work(self) -> None:
        while not self._stop.is_set():
            try:
                self._sweep()
            except Exception:
                log.exception("retention met a fault")
            self._stop.wait(_EVERY_SECONDS)

    def _sweep(self) -> None:
        try:
            self._shelf.sweep()
        except StorageError as error:
            if self.problem != str(error):
                log.warning("%s", error)
                self._events.emit("storage", str(error))
            self.problem = str(error)
        else:
            self.problem = None
