import gc
import weakref
from threading import Event

import pytest

from sideclaw.edge.errors import Code, StreamError
from sideclaw.edge.streams.live import LiveSource, Timing, keep_connected
from sideclaw.edge.streams.source import Gap
from support.cameras import Reader, grey_frame
from support.waiting import wait_until


def test_retries_back_off_up_to_a_limit():
    waits = []

    class Stop(Event):
        def wait(self, timeout=None):
            waits.append(timeout)
            if len(waits) == 5:
                self.set()

    def refuse():
        raise StreamError(Code.UNREACHABLE, "down")

    keep_connected(refuse, lambda reason: None, Timing(first_retry=10, longest_retry=50), Stop())
    assert waits == [10, 20, 40, 50, 50]


def test_what_a_lost_connection_held_is_freed_before_the_next():
    class Container:
        pass

    stop, containers, alive = Event(), [], []

    def connect():
        alive.append(sum(each() is not None for each in containers))
        container = Container()
        container.streams = [container]
        containers.append(weakref.ref(container))
        if len(containers) == 3:
            stop.set()
        raise StreamError(Code.UNREACHABLE, "down")

    gc.disable()
    try:
        keep_connected(connect, lambda reason: None, Timing(first_retry=0), stop)
    finally:
        gc.enable()
    assert alive == [0, 0, 0]


def test_a_read_that_never_returns_is_a_gap_and_does_not_hold_up_stopping():
    release = Event()

    def stuck(stop):
        yield grey_frame(1)
        release.wait()

    with Reader(LiveSource(stuck, Timing(silence=0.2))) as reader:
        assert wait_until(lambda: reader.of(Gap))[0].t == 0
    release.set()


def test_a_fault_in_the_reading_thread_reaches_the_caller():
    def faulty(stop):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        next(LiveSource(faulty, Timing()).read(Event()))
