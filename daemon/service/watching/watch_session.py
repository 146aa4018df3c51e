"""One spell of watching a source: a thread that runs the gate, and stores what it keeps."""

import logging
import traceback
from abc import ABC, abstractmethod
from threading import Event, Thread

from sideclaw.daemon.bank import keyframes
from sideclaw.daemon.bank.keyframes import KeyframeRow
from sideclaw.daemon.bank.retention import Span
from sideclaw.daemon.bank.sources import SourceProgress, SourceRow
from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.service.watching.clipper import Clipper
from sideclaw.daemon.service.watching.inlets import Inlet
from sideclaw.daemon.service.watching.session_context import SessionContext
from sideclaw.edge.errors import EdgeError
from sideclaw.edge.streams import pixels
from sideclaw.edge.streams.heap import release_memory
from sideclaw.edge.streams.keyframes import DEFAULT_PER_MINUTE, Keyframe, Watcher
from sideclaw.edge.streams.source import Frame, Source
from sideclaw.ipc.sources import SourceState

log = logging.getLogger(__name__)

_VIEWS_REMEMBERED = 4096
_STOP_SECONDS = 5.0


class WatchSession(ABC):
    def __init__(self, row: SourceRow, inlet: Inlet, context: SessionContext) -> None:
        self.row, self.inlet, self._context = row, inlet, context
        self._stop = Event()
        self._closed = False
        self._forgotten: list[Span] = []
        self._pictures: dict[int, int] = {}
        """The picture of each recent view."""
        # Neither the callback nor the clipper refers to the session, so its buffers are freed as soon as it is dropped.
        if inlet.idling:
            inlet.idling.planes_of = lambda frame: pixels.planes(
                frame.turned(context.rotations.get(row.name)), context.zoning.areas(row.name)
            )
        self._clipper = Clipper(row.id, inlet, context, self._forgotten)
        self._thread = Thread(target=self._run, name=f"source {row.name}", daemon=True)

    @property
    @abstractmethod
    def condition(self) -> tuple[SourceState, str | None]:
        """Its state, and its problem if it has one."""

    @property
    @abstractmethod
    def progress(self) -> SourceProgress: ...

    @property
    def present(self) -> tuple[Frame, int | None] | None:
        """A live source's latest frame, and the picture of the keyframe that stands for it, if one does yet."""
        return None

    @abstractmethod
    def _work(self) -> None: ...

    def start(self) -> None:
        self._thread.start()

    def hear(self, on: bool) -> None:  # noqa: B027 (a file's sound is chosen before it is read)
        """Start or stop listening to a live source."""

    def interrupt(self) -> None:
        self._stop.set()

    def close(self) -> None:
        """Stop the session. Nothing is stored once this returns, even if its thread is stuck."""
        self._stop.set()
        self._thread.join(_STOP_SECONDS)
        with self._context.frame_store.lock:
            self._closed = self._clipper.barred = True

    def forget(self, span: Span) -> None:
        """The gate may still hold a frame from `span`, which must not be stored afterwards."""
        self._forgotten.append(span)

    def _run(self) -> None:
        self._work()
        release_memory()

    def _watcher(self, source: Source) -> Watcher:
        self._pictures.clear()
        per_minute = self._context.per_minute or DEFAULT_PER_MINUTE
        return Watcher(
            source,
            per_minute=per_minute,
            rotate=self._rotation,
            areas=lambda: self._context.zoning.areas(self.row.name),
        )

    def _rotation(self) -> int:
        return self._context.rotations.get(self.row.name)

    def _is_forgotten(self, keyframe: Keyframe) -> bool:
        wall = keyframe.wall
        return wall is not None and any(span.since <= wall <= span.until for span in self._forgotten)

    def _store(self, keyframe: Keyframe, t: float, app: str | None = None) -> None:
        context, picture = self._context, self._pictures.pop(keyframe.view, None)
        row = KeyframeRow(self.row.id, t, keyframe.wall, app, keyframe.change, keyframe.foreground)
        with context.frame_store.lock:
            if self._closed or self._is_forgotten(keyframe):
                return
            if picture and keyframe.returned and keyframes.add_return(context.bank, row, picture):
                self._pictures[keyframe.view] = picture
                self._clipper.cover(keyframe, picture, self._rotation())
                context.stored()
                return
        jpeg = self.inlet.jpeg(keyframe, self._rotation())  # Outside the lock, which all sources share.
        with context.frame_store.lock:
            if self._closed or self._is_forgotten(keyframe):
                return
            self._pictures[keyframe.view] = context.frame_store.store(row, jpeg)
            self._clipper.cover(keyframe, self._pictures[keyframe.view], self._rotation())
        if len(self._pictures) > _VIEWS_REMEMBERED:
            del self._pictures[next(iter(self._pictures))]
        context.stored()

    def _announce(self, type: str, message: str) -> None:
        log.info("%s: %s", self.row.name, message)
        self._context.events.emit(type, message, source=self.row.name)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, EdgeError | DaemonError):
            return str(error)
        # The error's message is left out, because FFmpeg quotes the whole URL in it.
        where = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s met a fault: %s\n%s", self.row.name, type(error).__name__, where)
        return "Watching met a fault in the daemon. Check the free disk space, and its log."
