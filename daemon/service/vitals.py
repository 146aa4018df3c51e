"""Tells a part that is stuck from one that is idle, slow or waiting for the world."""

import logging
import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from threading import Thread

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sign:
    """A part that has work in hand."""

    part: str
    mark: Hashable
    """It changes whenever the part gets on."""
    patience: float
    """Seconds for which a healthy part may leave its mark unchanged."""


class Vitals:
    def __init__(self) -> None:
        self._marks: dict[str, tuple[Hashable, float]] = {}
        self.stuck: list[str] = []
        """As of the last review."""

    def review(self, signs: Iterable[Sign], now: float) -> list[str]:
        marks, stuck = {}, []
        for sign in signs:
            last = self._marks.get(sign.part)
            marks[sign.part] = _, since = last if last and last[0] == sign.mark else (sign.mark, now)
            if now - since > sign.patience:
                stuck.append(sign.part)
                if sign.part not in self.stuck:
                    log.error("%s has made no progress for %.0f s", sign.part, now - since)
        self._marks, self.stuck = marks, stuck
        return stuck


def stirring(thread: Thread) -> float | None:
    """A mark for a thread whose single steps may take any time, such as one that waits for a model's download.

    Every such wait looks for a cancel several times a second, so only a deadlocked or dead thread uses no time.
    """
    return time.clock_gettime(time.pthread_getcpuclockid(thread.ident)) if thread.ident and thread.is_alive() else None
