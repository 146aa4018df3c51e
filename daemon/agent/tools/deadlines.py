"""Waits for work on another thread, within a time and until the caller cancels."""

import time
from concurrent.futures import Future, wait
from typing import TypeVar

from sideclaw.daemon.skills.cancellation import stopped_by_person
from sideclaw.models.chat import Caller

Result = TypeVar("Result")


def awaited(future: Future[Result], seconds: float, caller: Caller) -> Result:
    """The future's result. Raises TimeoutError, or what the work raised. Stopping the work is left to the caller."""
    deadline = time.monotonic() + seconds
    while not future.done():
        if caller.cancel.is_set():
            raise stopped_by_person()
        if time.monotonic() > deadline:
            raise TimeoutError
        wait([future], 0.1)
    return future.result()
