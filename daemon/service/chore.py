"""A thread that does a piece of work whenever it is woken, or when the work says that it is next due."""

import logging
from collections.abc import Callable
from threading import Event, Thread

log = logging.getLogger(__name__)

_AFTER_FAULT = 5.0


class Chore:
    def __init__(self, name: str, work: Callable[[], float | None]) -> None:
        """`work` returns the seconds until it is to be called again, or None to wait until it is woken."""
        self._work, self._woken = work, Event()
        self.stopping = Event()
        self.busy = False
        """It is at work, or its last work met a fault."""
        self.thread = Thread(target=self._repeat, name=name, daemon=True)

    def start(self) -> None:
        self.thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self.stopping.set()
        self._woken.set()
        self.thread.join(2)

    def _repeat(self) -> None:
        while True:
            self._woken.clear()
            if self.stopping.is_set():
                return
            self.busy = True
            try:
                pause = self._work()
            except Exception:
                if not self.stopping.is_set():
                    log.exception("%s met a fault", self.thread.name)
                self.stopping.wait(_AFTER_FAULT)
            else:
                self.busy = False
                self._woken.wait(pause)
