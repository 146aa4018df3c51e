"""Runs a source through the gate."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from sideclaw.edge.streams import pictures
from sideclaw.edge.streams.source import Frame, Gap, Source

DEFAULT_PER_MINUTE = 60


@dataclass(frozen=True, slots=True)
class Keyframe:
    t: float
    wall: float | None
    view: int
    """Counts from 0 in each Watcher. The same number when a recently kept view came back."""
    returned: bool
    """An earlier keyframe with this `view` has the same picture."""
    change: float
    """The share of the picture that differs from the last keyframe."""
    region: tuple[float, float, float, float]
    """Left, top, right and bottom of what differs, as fractions of the upright picture."""
    foreground: float
    """The share of the picture that differs from the stream's usual background."""
    frame: Frame = field(repr=False, compare=False)

    def jpeg(self, longest_edge: int = 1920) -> bytes:
        return pictures.jpeg(self.frame, longest_edge)


@dataclass(frozen=True, slots=True)
class Resumed:
    """The first frame after a Gap."""

    t: float
    wall: float | None


@dataclass(slots=True)
class Counts:
    frames: int = 0
    kept: int = 0
    decided: dict[str, int] = field(default_factory=dict)
    """How many frames each stage had the last word on."""


class Watcher:
    def __init__(self, source: Source, *, per_minute: int = DEFAULT_PER_MINUTE) -> None:
        self._source = source
        self._spacing = 60 / per_minute
        self.counts = Counts()
        self.last_t = 0.0

    def run(self, stop: Event) -> Iterator[Keyframe | Gap | Resumed]:
        reference, kept_at, in_gap, pending = None, -self._spacing, False, None
        for item in self._source.read(stop):
            self.last_t = item.t
            if isinstance(item, Frame):
                if in_gap:
                    in_gap = False
                    yield Resumed(item.t, item.wall)
                self.counts.frames += 1
                pending = item
            if pending and (isinstance(item, Gap) or item.t - kept_at >= self._spacing):
                luma = pending.picture.to_ndarray(width=160, height=160, format="gray").astype(np.int16)
                change = 1.0 if reference is None else float(np.mean(np.abs(luma - reference) > 24))
                if change > 0.002:
                    reference, kept_at = luma, item.t
                    self.counts.kept += 1
                    yield Keyframe(pending.t, pending.wall, self.counts.kept, False, change, (0, 0, 1, 1), 0, pending)
                pending = None
            if isinstance(item, Gap):
                in_gap = True
                yield item
