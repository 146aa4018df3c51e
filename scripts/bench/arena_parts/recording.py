"""Drives the practice phone in this process, and encodes what it shows without waiting for it."""

import io
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from PIL import Image

from sideclaw.edge.practice import PracticePhone

RATE = 4


@dataclass(frozen=True)
class Span:
    start: float
    end: float


class Recording:
    def __init__(self) -> None:
        self.phone = PracticePhone(serial="ARENA")
        self._shots: list[tuple[bytes, int]] = []

    @property
    def seconds(self) -> float:
        return sum(count for _, count in self._shots) / RATE

    def tap(self, label: str) -> None:
        self.phone.finger_tap(*self.phone.where(label), seconds=0)

    def stay(self, seconds: float) -> Span:
        start = self.seconds
        self._shots.append((self.phone.screenshot(), round(seconds * RATE)))
        return Span(start, self.seconds)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(path, "w") as container:
            stream = container.add_stream("libx264", rate=RATE, options={"preset": "ultrafast", "crf": "23"})
            stream.width, stream.height = self.phone.conditions.size
            stream.thread_count, shown = 1, 0
            for png, count in self._shots:
                frame = av.VideoFrame.from_image(Image.open(io.BytesIO(png))).reformat(format="yuv420p")
                for frame.pts in range(shown, shown + count):
                    frame.time_base = Fraction(1, RATE)
                    container.mux(stream.encode(frame))
                shown += count
            container.mux(stream.encode())
