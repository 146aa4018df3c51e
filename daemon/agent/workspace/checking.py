"""Runs the person's own check of a task."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from selectors import EVENT_READ, DefaultSelector
from threading import Event

from sideclaw.daemon.skills.cancellation import stopped_by_person

SECONDS = 60.0
_KEPT_BYTES = 2**16


@dataclass(frozen=True)
class Checked:
    exit_code: int | None
    """None if the check ran out of time."""
    output: str
    """The end of its stdout and stderr."""


def run_check(command: str, folder: Path, cancel: Event, seconds: float = SECONDS) -> Checked:
    """Run a shell command in `folder`. Nothing that it started outlives this call."""
    deadline, output, exit_code = time.monotonic() + seconds, b"", None
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        subprocess.Popen(command, shell=True, cwd=folder, start_new_session=True, **streams) as process,  # type: ignore[call-overload]
        DefaultSelector() as selector,
    ):
        selector.register(process.stdout, EVENT_READ)
        try:
            while exit_code is None and time.monotonic() < deadline:
                if cancel.is_set():
                    raise stopped_by_person()
                # Polled before reading, so that the last output is not missed.
                exit_code = process.poll()
                if selector.select(0.05):
                    if not (more := os.read(process.stdout.fileno(), _KEPT_BYTES)):
                        selector.unregister(process.stdout)
                    output = (output + more)[-_KEPT_BYTES:]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return Checked(exit_code, output.decode(errors="replace").strip())
