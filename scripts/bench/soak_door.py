"""A door camera with a microphone, on loopback, for the soak. A visitor comes when called, speaks and leaves."""

import io
import subprocess
import tempfile
import time
from collections import deque
from contextlib import suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from threading import Thread

import av
import numpy as np
from demo_parts import door

from sideclaw.edge.streams.sound import RATE, read_sound

_VISIT_SECONDS = door.GOES - door.COMES
_SENTENCE, _SPEAKS_AFTER_SECONDS = "Hello, is anybody at home? I have a parcel for you.", 2
_SAMPLES_A_FRAME = RATE // door.RATE


class Door:
    """The demo's door, as H.264 and AAC in MPEG-TS. The voice is espeak-ng's."""

    def __init__(self) -> None:
        with tempfile.TemporaryDirectory() as folder, av.open(str(door.record(Path(folder, "door.mp4")))) as film:
            pictures = [frame.to_ndarray() for frame in film.decode(video=0)]
        visit = pictures[door.COMES * door.RATE : door.GOES * door.RATE]
        said = subprocess.run(["espeak-ng", "-s", "140", "--stdout", _SENTENCE], capture_output=True, check=True)
        voice, sound = read_sound(said.stdout), np.zeros(_VISIT_SECONDS * RATE, np.float32)
        sound[_SPEAKS_AFTER_SECONDS * RATE :][: len(voice)] = voice
        self._visit = list(zip(visit, sound.reshape(-1, _SAMPLES_A_FRAME), strict=True))
        self._empty = pictures[0], np.zeros(_SAMPLES_A_FRAME, np.float32)
        self._coming: deque[tuple[np.ndarray, np.ndarray]] = deque()
        camera = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                with suppress(OSError):
                    self.send_response(200)
                    self.end_headers()
                    camera._stream(self.wfile)

            def log_message(self, *_: object) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        Thread(target=server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.server_port}/door"

    def call_visitor(self) -> None:
        self._coming.extend(self._visit)

    def _stream(self, client: io.BufferedIOBase) -> None:
        with av.open(muxed := io.BytesIO(), "w", "mpegts", options={"flush_packets": "1"}) as output:
            options = {"preset": "ultrafast", "tune": "zerolatency", "g": str(2 * door.RATE), "threads": "1"}
            video = output.add_stream("libx264", door.RATE, options, width=door.WIDTH, height=door.HEIGHT)
            audio = output.add_stream("aac", RATE, layout="mono")
            began = time.monotonic()
            for tick in count():
                time.sleep(max(0, began + tick / door.RATE - time.monotonic()))
                pixels, samples = self._coming.popleft() if self._coming else self._empty
                picture = av.VideoFrame.from_ndarray(pixels, "yuv420p")
                picture.pts = tick
                sound = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
                sound.sample_rate, sound.time_base, sound.pts = RATE, Fraction(1, RATE), tick * _SAMPLES_A_FRAME
                output.mux(video.encode(picture) + audio.encode(sound))
                client.write(muxed.getvalue())
                muxed.seek(0)
                muxed.truncate()
