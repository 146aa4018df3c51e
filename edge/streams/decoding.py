"""Packets in, pictures out: steady times, rotation, no stop for a damaged packet, and no needless work."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from av import FFmpegError, Packet, VideoFrame
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

LONGEST_BLINK = 0.14
"""Seconds between two decoded frames within which the others may be left undecoded."""


def rotation_of(picture: VideoFrame) -> int:
    """Degrees anticlockwise that turn `picture` upright, to the nearest quarter turn."""
    return round(picture.rotation / 90) % 4 * 90


def decode_packet(decoder: VideoCodecContext, packet: Packet[VideoStream] | None) -> Iterator[VideoFrame]:
    """The pictures that `packet` completes; none if it is damaged. `None` drains the decoder."""
    try:
        yield from decoder.decode(packet)
    except FFmpegError:
        return


class Timeline:
    """Turns a stream's own stamps into seconds since its first frame, which never run backwards."""

    def __init__(self, period: float) -> None:
        """`period` is the time given to a frame whose stamp is missing or starts over."""
        self._period = period
        self._origin: float | None = None
        self._last = -period

    def place(self, stamp: float | None) -> float:
        if stamp is None:
            self._last += self._period
            return self._last
        if self._origin is None or stamp - self._origin < self._last:
            self._origin = stamp - (self._last + self._period)
        self._last = stamp - self._origin
        return self._last


class Thinner:
    """Spares the decoder the frames that nothing is predicted from, where their neighbours are close in time.

    Such a frame is sent after both its neighbours, so the hole that it would leave is known beforehand: a slow
    stream, and the last frame before a screen falls still, are decoded in full. The frames that remain are exact,
    which they would not be if the loop filter were skipped too.
    """

    def __init__(self, decoder: VideoCodecContext) -> None:
        self._decoder = decoder
        self._sent: deque[int] = deque(maxlen=20)  # H.264 and HEVC reorder across 16 frames at most.
        self._sparing = False

    def prepare(self, packet: Packet[VideoStream]) -> None:
        """Call this just before `packet` is decoded."""
        stamp, spare = packet.pts, False
        if stamp is not None:
            if self._sent and stamp < max(self._sent):
                before, after = [s for s in self._sent if s < stamp], [s for s in self._sent if s > stamp]
                spare = bool(before) and (min(after) - max(before)) * packet.time_base <= LONGEST_BLINK
            self._sent.append(stamp)
        if spare != self._sparing:
            self._sparing, self._decoder.skip_frame = spare, "NONREF" if spare else "DEFAULT"
