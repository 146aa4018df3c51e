"""A thread that has the host write lessons from ended runs, so that no request waits for that."""

import logging
from collections.abc import Callable
from threading import Event

from sideclaw.daemon.agent.learning.lessons import write_lessons
from sideclaw.daemon.bank import reflections
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.host.errors import WithheldError
from sideclaw.daemon.service.chore import Chore
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.skills.memories import MemoryStore
from sideclaw.models.chat import Caller, ChatModel, Priority
from sideclaw.models.errors import Code, ModelError

log = logging.getLogger(__name__)

EVERY_SECONDS = 60.0
ATTEMPTS = 3
_OF_THE_RUN = (Code.BAD_REPLY, Code.BAD_INPUT, Code.CONTEXT_OVERFLOW)
"""Faults that may lie with one run, which is given up after some attempts. With any other, the whole queue waits."""


class Reflector:
    def __init__(
        self, bank: Bank, memories: MemoryStore, planner: Callable[[], ChatModel | None], events: EventLog
    ) -> None:
        self._bank, self._memories, self._planner, self._events = bank, memories, planner, events
        self._chore = Chore("reflector", self._work, after_fault=EVERY_SECONDS)
        self._caller = Caller(Priority.INDEXING, Event())

    def start(self) -> None:
        self._chore.start()

    def wake(self) -> None:
        """Call this when a host is paired. Otherwise the bank is looked at every EVERY_SECONDS."""
        self._chore.wake()

    def interrupt(self) -> None:
        """Call this when the host is unpaired, so that the call under way is not tried again."""
        self._caller.cancel.set()

    def stop(self) -> None:
        self._chore.stopping.set()
        self.interrupt()
        self._chore.stop()

    def catch_up(self) -> None:
        """Give each waiting run one attempt, for as long as the host is there."""
        for run in reflections.waiting(self._bank) if self._planner() else ():
            self._caller = Caller(Priority.INDEXING, Event())
            if (host := self._planner()) is None or self._chore.stopping.is_set():
                return
            try:
                self._reflect(run, host)
            except WithheldError:
                reflections.settle(self._bank, run)
            except ModelError as error:
                log.info("run %d has no lessons yet: %s", run, error)
                if error.code not in _OF_THE_RUN:
                    return
                reflections.note_attempt(self._bank, run, ATTEMPTS)
            except Exception:
                log.exception("run %d: writing its lessons met a fault", run)
                reflections.note_attempt(self._bank, run, ATTEMPTS)

    def _reflect(self, run: int, host: ChatModel) -> None:
        drafts = write_lessons(self._bank, run, host, self._caller)
        # Counted first, or a failing embedder would have the host paid for this run again every minute.
        reflections.note_attempt(self._bank, run, ATTEMPTS)
        for added in self._memories.add_all(drafts):
            if added.new:
                self._events.emit("lesson", f"Run {run} gave memory {added.memory.id}.")
        reflections.settle(self._bank, run)

    def _work(self) -> float:
        self.catch_up()
        return EVERY_SECONDS
