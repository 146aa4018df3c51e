"""Video files as live cameras: at once on a clock of their own, or in real time over a socket."""

import io
import time
from itertools import count
from threading import Event
from types import SimpleNamespace
from unittest.mock import patch

import av

from sideclaw.edge.gate.cascade import Gate
from sideclaw.edge.streams import buffer, pixels
from sideclaw.edge.streams.cameras import Camera
from sideclaw.edge.streams.decoding import VideoDecoder
from sideclaw.edge.streams.live import Timing
from sideclaw.edge.streams.locations import locate
from sideclaw.edge.streams.video import Video
from support.cameras import grey_frame

CAMERA = {"bf": "0", "g": "50", "sc_threshold": "0"}
"""Options for x264."""


class Replay(Video):
    """Its packets arrive `rate` times a second, and `now` says when the last one did."""

    def __init__(self, path, rate=25, start=0.0):
        self._container, self._rate, self._start, self.now = av.open(str(path)), rate, start, start
        self.decoder, self.format = VideoDecoder.of(self._container.streams.video[0]), self._container.format.name

    def packets(self, stop):
        clock = SimpleNamespace(monotonic=lambda: self.now, time=lambda: self.now)
        with patch.object(buffer, "time", clock):
            for index, packet in enumerate(each for each in self._container.demux(video=0) if each.size):
                self.now = self._start + index / self._rate
                yield packet

    def close(self):
        self._container.close()


def fill(held, path, rate=25, start=0.0):
    """Adds a file's packets to a buffer, as one connection's, and returns them."""
    with Replay(path, rate, start) as video:
        held.begin(video)
        return [held.add(packet) for packet in video.packets(Event())]


def watched(path, *, idling, rate=25):
    """What the gate keeps of a file as a camera's stream, each with when it said so; and the frames that it got."""
    video, gate, kept, given = Replay(path, rate), Gate(pixels.planes, 60), [], []
    camera = Camera(locate("tcp://127.0.0.1:1"), Timing(), None, video, idling)
    for news in camera(Event()):
        found = gate.wait(video.now) if news is None else []
        for frame in news if isinstance(news, list) else filter(None, [news]):
            t = frame.arrived if idling else video.now
            given.append(SimpleNamespace(t=t, at=video.now, draft=frame.draft, picture=frame.picture))
            found += gate.see(t, frame).kept
        kept += [(each, video.now) for each in found]
    return [*kept, *((each, video.now) for each in gate.flush())], given


def in_real_time(path, format="mpegts"):
    """An answer for a RawServer."""

    def answer(request):
        if request:
            yield b"HTTP/1.0 200 OK\r\n\r\n"
        with av.open(str(path)) as film, av.open(sent := io.BytesIO(), "w", format, {"flush_packets": "1"}) as output:
            source, began = film.streams.video[0], time.monotonic()
            streams, shown = [output.add_stream_from_template(each, opaque=True) for each in film.streams], 0
            for packet in (each for each in film.demux() if each.size):
                if packet.stream.type == "video":
                    time.sleep(max(0, began + shown / source.average_rate - time.monotonic()))
                    shown += 1
                packet.stream = streams[packet.stream.index]
                output.mux(packet)
                yield sent.getvalue()
                sent.seek(0)
                sent.truncate()

    return answer


class GreyScene:
    """An answer for a RawServer: a flat grey, filmed live with a key frame each second. Set `grey` to change it."""

    def __init__(self, grey):
        self.grey = grey

    def __call__(self, request):
        yield b"HTTP/1.0 200 OK\r\n\r\n"
        with av.open(sent := io.BytesIO(), "w", "mpegts", {"flush_packets": "1"}) as output:
            stream = output.add_stream("libx264", 10, CAMERA | {"g": "10", "tune": "zerolatency"})
            stream.width, stream.height, began = 160, 120, time.monotonic()
            for shown in count():
                time.sleep(max(0, began + shown / 10 - time.monotonic()))
                output.mux(stream.encode(grey_frame(self.grey)))
                yield sent.getvalue()
                sent.seek(0)
                sent.truncate()


def played(file):
    """The frames of a video, as a player shows them."""
    with av.open(io.BytesIO(file) if isinstance(file, bytes) else str(file)) as video:
        return list(video.decode(video=0))
