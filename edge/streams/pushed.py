"""JPEG pictures that a client pushes in, as glasses deliver them."""

import time
from collections.abc import Iterator
from io import BytesIO
from threading import Event

from av import VideoFrame
from PIL import ImageOps
from PIL.JpegImagePlugin import JpegImageFile

from sideclaw.edge.errors import Code, StreamError
from sideclaw.edge.streams.feed import Feed
from sideclaw.edge.streams.jpegs import MOST_BYTES
from sideclaw.edge.streams.source import Frame, Gap, Still

MOST_PIXELS = 64_000_000
_ENOUGH_PIXELS = (1920, 1920)
_PUSH_WAIT = 1.0


class PushedSource:
    live = True

    def __init__(self, *, showing_for: float = 30.0) -> None:
        """A picture counts as the present for `showing_for` seconds; then a gap begins."""
        self._feed = Feed()
        self._showing_for = showing_for
        self._pushed_at: float | None = None

    def push(self, jpeg: bytes) -> None:
        """Hand over one picture. It replaces the one before, if the reader leaves that untaken for a second."""
        picture = _read_jpeg(jpeg)
        self._feed.wait_until_read(_PUSH_WAIT)
        self._pushed_at = time.monotonic()
        self._feed.show(picture)

    def read(self, stop: Event) -> Iterator[Frame | Still | Gap]:
        while not stop.is_set():
            if item := self._feed.take():
                yield item
            elif self._pushed_at is not None:
                if time.monotonic() - self._pushed_at < self._showing_for:
                    self._feed.hold()
                else:
                    self._feed.lose("No pictures were pushed.")


def _read_jpeg(jpeg: bytes) -> VideoFrame:
    if len(jpeg) > MOST_BYTES:
        raise StreamError(Code.BAD_FRAME, f"The picture is over {MOST_BYTES // 10**6} MB. Send a smaller one.")
    try:
        image = JpegImageFile(BytesIO(jpeg))
        if image.width * image.height > MOST_PIXELS:
            raise StreamError(Code.BAD_FRAME, f"The picture is over {MOST_PIXELS // 10**6} megapixels. Scale it down.")
        image.draft("RGB", _ENOUGH_PIXELS)
        picture: VideoFrame = VideoFrame.from_image(ImageOps.exif_transpose(image))  # type: ignore[no-untyped-call]
    except (OSError, SyntaxError, ValueError):
        raise StreamError(Code.BAD_FRAME, "The picture is not a whole JPEG. Send the bytes of a .jpg file.") from None
    return picture
