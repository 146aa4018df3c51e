"""What live sources share: a thread that reads, reconnection with back-off, and a gap for each outage."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Event, Thread

from av import VideoFrame

from sideclaw.edge.errors import Code, EdgeError
from sideclaw.edge.streams.feed import Feed
from sideclaw.edge.streams.heap import release_memory
from sideclaw.edge.streams.source import Frame, Gap, Still

Connection = Callable[[Event], Iterator[VideoFrame | Frame | list[Frame] | None]]
"""Connects and yields pictures, or None for healthy silence, until the event is set.

An outage is an EdgeError. Frames that come in a list keep the times at which they arrived.
"""


@dataclass(frozen=True)
class Timing:
    """All in seconds."""

    connect: float = 10.0
    silence: float = 10.0
    """With no sign of life for this long, a source is lost."""
    first_retry: float = 0.5
    longest_retry: float = 30.0
    every: float = 1.0
    """The time from one request for a snapshot to the next."""


def keep_connected(attempt: Callable[[], None], lost: Callable[[EdgeError], None], timing: Timing, stop: Event) -> None:
    """Repeat `attempt` until `stop`, waiting twice as long after each one that fails soon."""
    delay = timing.first_retry
    while not stop.is_set():
        began = time.monotonic()
        try:
            attempt()
        except EdgeError as error:
            lost(error)
        release_memory()
        if time.monotonic() - began > timing.longest_retry:
            delay = timing.first_retry
        stop.wait(delay)
        delay = min(2 * delay, timing.longest_retry)


class LiveSource:
    live = True

    def __init__(self, connection: Connection, timing: Timing) -> None:
        self._connection = connection
        self._timing = timing

    def read(self, stop: Event) -> Iterator[Frame | Still | Gap]:
        feed, done, crash = Feed(), Event(), Future[None]()
        # FFmpeg cannot be interrupted, so the thread is not joined: it ends at its next frame or timeout.
        Thread(target=self._supply, args=(feed, done, crash), name="stream", daemon=True).start()
        # Wait longer at first, since the connection's own error says more than "nothing came" would.
        patience = 2 * self._timing.connect + self._timing.silence
        try:
            while not stop.is_set():
                if item := feed.take():
                    patience = self._timing.silence
                    yield item
                elif crash.done():
                    crash.result()
                elif feed.silence > patience:
                    feed.lose("The source stopped sending pictures. Check its power and its connection.")
        finally:
            done.set()

    def _supply(self, feed: Feed, done: Event, crash: Future[None]) -> None:
        def attempt() -> None:
            for picture in self._connection(done):
                if picture is None:
                    feed.hold()
                elif isinstance(picture, list):
                    feed.show_late(picture)
                else:
                    feed.show(picture)

        def lost(error: EdgeError) -> None:
            feed.lose(str(error), pressing=error.code is Code.CERTIFICATE_CHANGED)

        try:
            keep_connected(attempt, lost, self._timing, done)
        except Exception as error:
            crash.set_exception(error)
