"""The gate: frames and times in, verdicts out. It reads no clock, never looks ahead, and holds a few frames at most."""

from collections.abc import Callable
from typing import Generic

from sideclaw.edge.gate.change import ChangeGate
from sideclaw.edge.gate.hashes import difference
from sideclaw.edge.gate.look import H, Look, Thumbnail, share
from sideclaw.edge.gate.verdicts import Judgement, Kept, Stage

PACE = 0.075
"""Seconds between the frames that are examined. Nothing briefer could be read, or be worth keeping."""


class Gate(Generic[H]):
    def __init__(self, thumbnail_of: Callable[[H], Thumbnail], per_minute: int) -> None:
        self._thumbnail_of = thumbnail_of
        self._change = ChangeGate[H](per_minute)
        self._anchor: Thumbnail | None = None
        """The last picture that moved. Comparing with it, not with the last frame, lets slow motion add up."""
        self._examined = -PACE
        self._passed: tuple[float, H] | None = None

    def see(self, t: float, frame: H) -> Judgement[H]:
        self._catch_up(t)
        if self._anchor and t - self._examined < PACE:
            self._passed = (t, frame)
            return Judgement(Stage.PACE, None, self._change.take())
        return Judgement(*self._examine(t, frame), self._change.take())

    def wait(self, t: float) -> list[Kept[H]]:
        """No frame has come up to `t`, and the last one is still showing."""
        self._catch_up(t)
        if self._anchor and not self._passed:
            self._change.wait(t)
        return self._change.take()

    def flush(self) -> list[Kept[H]]:
        """The stream has ended, or has broken off: decide on whatever was waiting for more frames."""
        self._catch_up(float("inf"))
        self._change.flush()
        self._anchor = None
        return self._change.take()

    def _catch_up(self, t: float) -> None:
        """A frame that was passed over is examined after all if it turns out to be the last of a burst."""
        if self._passed and t - self._passed[0] >= 2 * PACE:
            self._examine(*self._passed)

    def _examine(self, t: float, frame: H) -> tuple[Stage, float]:
        look = Look(t, frame, self._thumbnail_of(frame))
        self._examined, self._passed = t, None
        anchor = self._anchor
        if anchor is None or anchor.grid != look.thumbnail.grid:
            self._change.flush()
            self._change.begin(look)
            self._anchor = look.thumbnail
            return Stage.CHANGE, 1
        step = difference(anchor, look.thumbnail)
        if step.max() <= 1:
            self._change.same(look)
            return Stage.HASH, 0
        self._anchor = look.thumbnail
        return self._change.move(look, step), share(step > 1)
