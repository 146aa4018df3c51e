"""A session on a file. It ends by itself, and says in the bank how."""

from sideclaw.daemon.bank import sources
from sideclaw.daemon.bank.sources import Progress, SourceRow, State
from sideclaw.daemon.plurals import counted
from sideclaw.daemon.service.watching.inlets import Inlet
from sideclaw.daemon.service.watching.session import Session
from sideclaw.daemon.service.watching.surroundings import Surroundings
from sideclaw.edge.streams.keyframes import Keyframe, Watcher
from sideclaw.ipc.sources import SourceState


class FileSession(Session):
    def __init__(self, row: SourceRow, inlet: Inlet, around: Surroundings, fingerprint: str | None) -> None:
        super().__init__(row, inlet, around)
        self._fingerprint = fingerprint
        self._gate: Watcher | None = None
        self._read_so_far: Progress | None = None
        self._kept = 0
        self._problem: str | None = None

    @property
    def condition(self) -> tuple[SourceState, str | None]:
        if self._problem:
            return "failed", self._problem
        return "reading" if self._gate or self._read_so_far else "queued", None

    @property
    def progress(self) -> Progress:
        gate = self._gate
        return Progress(frames=gate.counts.frames, last_t=gate.last_t) if gate else self._read_so_far or Progress()

    def _work(self) -> None:
        while not self._around.file_turns.acquire(timeout=0.2):
            if self._stop.is_set():
                return
        try:
            self._read()
            self._conclude(None)
        except Exception as error:
            problem = self._explain(error)
            try:
                self._conclude(problem)
            finally:
                self._problem = problem  # Also when it is the bank that fails.
        finally:
            self._read_so_far, self._gate = self.progress, None  # The gate holds decoded frames.
            self._around.file_turns.release()

    def _read(self) -> None:
        self._gate = self._watcher(self.inlet.source)
        self._announce("source_started", f"Reading {self.row.location}.")
        for item in self._gate.run(self._stop):
            if isinstance(item, Keyframe):
                self._store(item, item.t)
                self._kept += 1

    def _conclude(self, problem: str | None) -> None:
        if self._stop.is_set():
            return
        bank, progress = self._around.bank, self.progress
        sources.set_progress(bank, self.row.id, progress)
        self._announce("source_ended", problem or f"Read {counted(progress.frames, 'frame')}, and kept {self._kept}.")
        whole = not problem and sources.named(bank, self.row.name).kept == self._kept
        state = State.FAILED if problem else State.ENDED
        sources.set_state(bank, self.row.id, state, problem, self._fingerprint if whole else None)
