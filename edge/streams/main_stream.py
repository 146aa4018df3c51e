"""Full-size pictures from a camera that is gated on its small substream."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass, replace
from threading import Event, Lock
from typing import cast

from av import Packet
from av.video.stream import VideoStream

from sideclaw.edge.errors import EdgeError
from sideclaw.edge.streams.cameras import Camera
from sideclaw.edge.streams.connecting import connect
from sideclaw.edge.streams.decoding import Decoder
from sideclaw.edge.streams.live import Timing, keep_connected
from sideclaw.edge.streams.locations import locate
from sideclaw.edge.streams.source import Frame
from sideclaw.edge.streams.tls.trust import Trust

_USUAL = Timing()
_KEEP_SECONDS = 15.0
_MOST_BYTES = 32_000_000
_NEAR_ENOUGH = 0.5
_STATE_ROTATION = ("mov", "matroska", "hls")


@dataclass(frozen=True, slots=True)
class _Received:
    wall: float
    data: bytes
    starts_group: bool
    """It can be decoded without the packets before it."""


class MainStream:
    """Holds the last seconds of the main stream undecoded, and decodes one group of pictures when asked."""

    def __init__(
        self, location: str, timing: Timing = _USUAL, trust: Trust | None = None, *, prove: bool = False
    ) -> None:
        """With `prove` it connects at once, and raises StreamError if it cannot."""
        place, trust = locate(location), trust or Trust()
        self._camera = Camera(place, timing, trust, connect(place, timing, trust) if prove else None)
        self._timing = timing
        self._lock = Lock()
        self._received: deque[_Received] = deque()
        self._decoder: Decoder | None = None
        self._rotation = 0
        self.problem: str | None = None
        """Why the main stream is down, while it is."""

    def run(self, stop: Event) -> None:
        """Receive until `stop`. Give this a thread of its own."""
        keep_connected(lambda: self._receive(stop), self._lost, self._timing, stop)

    def frame_like(self, small: Frame) -> Frame | None:
        """The frame that arrived together with `small`, or None if the main stream has none."""
        with self._lock:
            received, connected, rotation = list(self._received), self._decoder, self._rotation
        if not received or not connected or (wall := small.wall) is None:
            return None
        nearest = min(range(len(received)), key=lambda index: abs(received[index].wall - wall))
        start = next((index for index in range(nearest, -1, -1) if received[index].starts_group), None)
        if start is None or abs(received[nearest].wall - wall) > _NEAR_ENOUGH:
            return None
        decoder = connected.fresh()
        group = [cast("Packet[VideoStream]", Packet(each.data)) for each in received[start : nearest + 1]]
        last = deque((frame for packet in [*group, None] for frame in decoder.frames(packet)), maxlen=1)
        return replace(last[0], t=small.t, wall=wall, rotation=last[0].rotation or rotation) if last else None

    def _receive(self, stop: Event) -> None:
        with self._camera.open() as video:
            held, unturned = 0, video.format.startswith(_STATE_ROTATION)
            with self._lock:
                self._received.clear()
                self._decoder, self._rotation, self.problem = video.decoder, 0, None
            for packet in video.packets(stop):
                if packet is None or not packet.size:
                    continue
                if unturned and packet.is_keyframe:
                    # PyAV gives a container's rotation only on the frames of that container's own decoder.
                    first = video.decoder.frames(packet) or video.decoder.frames(None)
                    self._rotation, unturned = first[0].rotation if first else 0, False
                now, held = time.time(), held + packet.size
                with self._lock:
                    self._received.append(_Received(now, bytes(packet), packet.is_keyframe))
                    while self._received and (held > _MOST_BYTES or now - self._received[0].wall > _KEEP_SECONDS):
                        held -= len(self._received.popleft().data)

    def _lost(self, error: EdgeError) -> None:
        self.problem = str(error)
