"""A video file, or a URL that ends, as a source."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event

import av

from sideclaw.edge.errors import Code, StreamError
from sideclaw.edge.streams.decoding import decode_packet, rotation_of
from sideclaw.edge.streams.source import Frame


class FileSource:
    live = False

    def __init__(self, location: str) -> None:
        self._remote = location.lower().startswith(("http://", "https://"))
        if not self._remote and not Path(location).exists():
            raise StreamError(Code.NO_FILE, f"There is no file {location}. Check the path.")
        self._location = location

    def read(self, stop: Event) -> Iterator[Frame]:
        refusal = StreamError(Code.NOT_VIDEO, "That is not a video. Give a file such as an MP4, MKV or GIF.")
        try:
            container = av.open(self._location if self._remote else f"file:{self._location}", timeout=15)
        except av.FFmpegError:
            raise refusal from None
        with container:
            if not container.streams.video:
                raise refusal
            stream, first, t = container.streams.video[0], None, 0.0
            for packet in container.demux(stream):
                if stop.is_set():
                    return
                for picture in decode_packet(stream.codec_context, packet):
                    first = (picture.time or 0) if first is None else first
                    t = max(t, (picture.time or 0) - first)
                    yield Frame(t, picture, rotation_of(picture))
