"""Cameras that send whole pictures: one after another (MJPEG), or one for each request (snapshots)."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, cast

from av import Packet

from sideclaw.edge.errors import Code, StreamError
from sideclaw.edge.streams import jpegs
from sideclaw.edge.streams.decoding import StillDecoder
from sideclaw.edge.streams.incoming import Incoming
from sideclaw.edge.streams.live import Timing
from sideclaw.edge.streams.tls.access import ON_NETWORK
from sideclaw.edge.streams.video import Packets, Video, check_size, ended
from sideclaw.edge.streams.web import Reply

if TYPE_CHECKING:
    from av.video.stream import VideoStream

_SIGNATURES = {"png": rb"\x89PNG", "webp": rb"RIFF....WEBP", "bmp": rb"BM....\0\0\0\0"}
_TEXT = re.compile(rb"[\t\r\n -~]*")
_HEAD = 12
_LONGEST_PREAMBLE = 2048
_HOLD_EVERY = 0.5
_RETRY_AFTER = 1.0
_BREATH = 0.05
_NEXT_OF_A_STREAM = 2.0


def codec_of(incoming: Incoming) -> str | None:
    """The codec of the pictures that `incoming` holds, if it holds whole ones with no container."""
    head = incoming.peek(_HEAD)
    if codec := next((name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None):
        return codec
    if isinstance(incoming, Reply) and re.search("^multipart/|jpe?g", incoming.headers.get_content_type()):
        return "mjpeg"
    # A boundary and headers may come first, whatever the stream calls itself.
    while len(rest := _TEXT.sub(b"", head, 1)) < len(jpegs.START) and len(head) < _LONGEST_PREAMBLE:
        if head == (head := incoming.peek(len(head) + 1)):
            break
    return "mjpeg" if rest.startswith(jpegs.START) else None


class Stills(Video):
    decoder: StillDecoder

    def __init__(self, body: Incoming, codec: str, timing: Timing, again: Callable[[], Incoming] | None = None) -> None:
        """`again` asks the camera anew. This returns once a picture has been decoded."""
        self.decoder = StillDecoder(codec)
        self._body, self._codec, self._timing, self._again = body, codec, timing, again
        self._streams = again is None
        """Several pictures come in one body, so there is no failed snapshot to bear with."""
        self._received = self._receive()
        try:
            self._first = next(packet for packet in self._received if packet and self.decoder.frames(packet))
            check_size(self.decoder, body.shown)
        except StreamError:
            self.close()
            raise

    def packets(self) -> Packets:
        return chain([self._first], self._received)

    def close(self) -> None:
        self._body.close()

    def _receive(self) -> Packets:
        """The reader decodes each packet before it takes the next, so the decoder knows whether it was sound."""
        timing, asked, ask = self._timing, time.monotonic(), cast(Callable[[], Incoming], lambda: self._body)
        give_up = asked + timing.connect
        while True:
            sound, failure = 0, None
            try:
                with closing(body := ask()):
                    self._body = body
                    for picture in self._pictures(body):
                        packet = cast("Packet[VideoStream]", Packet(picture))
                        packet.is_keyframe = True  # Or FFmpeg adds a PNG to the one before it.
                        yield packet
                        if not self.decoder.failed:
                            sound += 1
                            self._streams |= sound > 1
                            body.deadline.allow(self._patience(body))
                failure = body.failure
            except StreamError as error:
                if error.code is not Code.UNREACHABLE:
                    raise
                failure = error
            if not self._again or (self._streams and (failure or not sound)):
                raise failure or ended(self._body.shown, ON_NETWORK)
            if not sound and time.monotonic() + min(timing.every, _RETRY_AFTER) > give_up:
                raise failure or _no_picture(self._body.shown)
            every = timing.every if sound and not self._streams else min(timing.every, _RETRY_AFTER)
            yield from _wait(max(asked + every, time.monotonic() + _BREATH), holding=sound > 0)
            asked, ask = time.monotonic(), self._again
            give_up = asked + timing.silence if sound else give_up

    def _patience(self, body: Incoming) -> float:
        """A snapshot of no stated length, on a connection that stays open, is like a stream until nothing follows."""
        single = not self._streams and isinstance(body, Reply) and body.headers.get_content_maintype() != "multipart"
        return _NEXT_OF_A_STREAM if single else self._timing.silence

    def _pictures(self, body: Incoming) -> Iterator[bytes]:
        sized = isinstance(body, Reply) and _is_one_picture(body)
        if self._codec != "mjpeg":
            self.still = sized
            yield from filter(None, [body.read_all(jpegs.MOST_BYTES)])
            return
        if isinstance(body, Reply):
            body.doubt_length() if sized else body.ignore_length()
        found = jpegs.split(iter(body.read, b""))
        if not (isinstance(body, Reply) and sized):
            yield from (jpeg.data for jpeg in found)
        elif first := next(found, None):
            # What follows a snapshot is padding or a preview. What follows a recording's first picture is its like.
            second = next(found, None) if (body.length or 0) > 1.5 * len(first.data) else None
            self.ends = second is not None and second.pixels == first.pixels
            self.still = not self.ends
            yield first.data


def _is_one_picture(reply: Reply) -> bool:
    """By its headers. A stream may claim no length, or any."""
    return 0 < (reply.length or 0) <= jpegs.MOST_BYTES and reply.headers.get_content_maintype() != "multipart"


def _wait(until: float, *, holding: bool) -> Iterator[None]:
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, _HOLD_EVERY))
        if holding:
            yield None


def _no_picture(shown: str) -> StreamError:
    return StreamError(Code.NOT_VIDEO, f"{shown} sends no whole picture. Check the URL, and the camera's power.")
