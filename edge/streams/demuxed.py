"""Live inputs whose container FFmpeg reads."""

from __future__ import annotations

from threading import Event

import av
from av.stream import Discard

from sideclaw.edge.errors import Code, StreamError
from sideclaw.edge.streams.decoding import Decoder
from sideclaw.edge.streams.links import Link
from sideclaw.edge.streams.locations import Kind, Location
from sideclaw.edge.streams.tls.access import ON_NETWORK
from sideclaw.edge.streams.video import Packets, Video, check_size, ended, not_video, refusal

PLAYLIST = "hls"

_ADVICE = {
    Kind.V4L2: "Check that the camera is plugged in and free, and that you are in the video group.",
    Kind.X11: "Check the display's name, and that XAUTHORITY lets sideclaw in.",
}


class Demuxed(Video):
    def __init__(self, link: Link, location: Location) -> None:
        """It closes `link`, also when that has no video."""
        self._link, self._location = link, location
        container = link.container
        try:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise link.failure or not_video(location.shown)
            self._stream = container.streams.video[0]
            self.decoder = Decoder.of(self._stream)
            check_size(self.decoder, location.shown)
        except StreamError:
            link.close()
            raise
        self.format = container.format.name
        # A playlist has a size of its own, whether or not its video ends.
        self.ends = location.kind is Kind.HTTP and bool(
            container.duration or (self.format != PLAYLIST and container.size)
        )

    def packets(self, stop: Event) -> Packets:
        failure = ended(self._location.shown, _ADVICE.get(self._location.kind, ON_NETWORK))
        # Otherwise FFmpeg fetches every variant of a playlist, and sound alone keeps a stream from timing out.
        for stream in self._link.container.streams:
            if stream.index != self._stream.index:
                stream.discard = Discard.all
        try:
            for packet in self._link.container.demux(self._stream):
                if stop.is_set():
                    return
                self._link.renew()
                yield packet
        except av.FFmpegError as error:
            failure = explain(error, self._location)
        raise self._link.failure or failure

    def close(self) -> None:
        self._link.close()


def explain(error: av.FFmpegError, location: Location) -> StreamError:
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return refusal(401, location.shown)
    if isinstance(error, av.error.HTTPNotFoundError):
        return refusal(404, location.shown)
    if isinstance(error, av.error.InvalidDataError | EOFError) and location.kind in (Kind.HTTP, Kind.TCP, Kind.UDP):
        return not_video(location.shown)
    cause = "no answer in time" if isinstance(error, av.error.ExitError) else error.strerror
    advice = _ADVICE.get(location.kind, ON_NETWORK)
    return StreamError(Code.UNREACHABLE, f"Cannot read {location.shown}: {cause}. {advice}")
