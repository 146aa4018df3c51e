"""A thread that indexes stored pictures, newest first, within a share of the machine's time."""

import logging
import time
from collections.abc import Callable

from sideclaw.daemon.bank import readings
from sideclaw.daemon.bank.readings import Indexed, Reading
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.service.chore import Chore
from sideclaw.daemon.service.events import EventLog
from sideclaw.models.chat import Caller, Priority
from sideclaw.models.errors import Code, ModelError

log = logging.getLogger(__name__)

RETRY_SECONDS = 300.0
LONGEST_STEP = 30.0
"""A step that took longer was waiting, for a download or for its turn, and waiting earns no rest."""

Step = Callable[[Reading, Caller], None]


class Indexer:
    def __init__(self, index: Index, events: EventLog, share: float, retry_seconds: float = RETRY_SECONDS) -> None:
        self.index = index
        self._events, self._share, self._retry_seconds = events, share, retry_seconds
        self.chore = Chore("indexer", self._take_one, after_fault=LONGEST_STEP)
        self._caller = Caller(Priority.INDEXING, self.chore.stopping, lambda line: events.emit("progress", line))
        self._hurried: frozenset[int] = frozenset()
        self._rested_at = 0.0
        self._retry_at: dict[str, float] = {}
        """For each part whose model is failing, when to try it again."""
        self.chore.start()

    def wake(self) -> None:
        """A picture was stored."""
        self.chore.wake()

    def hurry(self, source_id: int) -> None:
        """A person waits for this source, so its pictures go first, with no rest between them."""
        self._hurried |= {source_id}
        self.chore.wake()

    def stop(self) -> None:
        self.chore.stop()

    def _take_one(self) -> float | None:
        """Do one piece of work if any is due, and return the seconds until the next; None when nothing is left."""
        bank, started = self.index.bank, time.monotonic()
        if self._hurried and (picture := readings.newest_waiting(bank, sources=self._hurried)):
            self._index(picture)
            return 0
        if started < self._rested_at:
            return self._rested_at - started
        # Text costs a tenth of a caption, so all of it is read first.
        if self._is_due("text") and (picture := readings.newest_waiting(bank, unread=True)):
            self._index(picture, whole=False)
        elif picture := readings.newest_waiting(bank):
            self._index(picture)
        elif picture := readings.any_owed(bank):
            if (wait := max(self._retry_at.values(), default=0) - started) > 0:
                return wait
            self._index(picture)
        else:
            return None
        ended = time.monotonic()
        self._rested_at = ended + min(ended - started, LONGEST_STEP) * (1 / self._share - 1)
        return 0

    def _index(self, picture: int, *, whole: bool = True) -> None:
        index, made = self.index, []
        try:
            made.append(self._make("text", index.read, picture, lambda reading: reading.lines is None))
            if not whole:
                return
            made.append(self._make("captions", index.describe, picture, lambda reading: reading.caption is None))
            made.append(self._make("embeddings", index.embed, picture, lambda reading: True))
        except (OSError, ModelError) as error:
            if self._caller.cancel.is_set():
                return
            log.warning("picture %d cannot be read: %s", picture, error)
        readings.mark(index.bank, picture, Indexed.DONE if all(made) else Indexed.OWED)

    def _make(self, part: str, step: Step, picture: int, lacks: Callable[[Reading], bool]) -> bool:
        """Say whether the picture now has this part. A fault of the picture's own is raised."""
        reading = readings.get(self.index.bank, [picture]).get(picture)
        if reading is None or not lacks(reading):
            return True
        if not self._is_due(part):
            return False
        try:
            step(reading, self._caller)
        except ModelError as error:
            if error.code in (Code.BAD_INPUT, Code.CANCELLED):
                raise
            if part not in self._retry_at:
                self._events.emit("indexing", f"Keyframes get no {part} for now; that is made up later. {error}")
            self._retry_at[part] = time.monotonic() + self._retry_seconds
            return False
        self._retry_at.pop(part, None)
        return True

    def _is_due(self, part: str) -> bool:
        return time.monotonic() >= self._retry_at.get(part, 0)
