"""Learns whether a stream's changes are drawn or filmed, so that nobody has to say what kind of source it is."""

import numpy as np

from sideclaw.edge.gate.tiles import WIDE, Levels, share

_OUTRIGHT = 1.8
_LONGEST_ANIMATION = 1.2
_TOWARDS_DRAWN, _TOWARDS_FILMED = 0.25, 0.12
"""Taking a screen for a camera loses small changes; the opposite mistake only keeps a frame too many."""


class Manner:
    """What a program draws starts at full strength and is soon over. What a lens sees creeps, or keeps moving.

    Each `step` is the hashes' difference between two frames that were examined one after the other.
    """

    def __init__(self) -> None:
        self._belief = 0.5
        self._began = 0.0
        self.abrupt = False
        """The latest motion looked drawn, whatever the stream is: a lamp, or a display seen by a camera."""

    @property
    def drawn(self) -> bool:
        return self._belief > 0.5

    def starts(self, t: float, step: Levels) -> None:
        """Motion after stillness. A step just over the threshold says nothing: compression makes those too."""
        self._began, self.abrupt = t, bool(step.max() > _OUTRIGHT)
        if self.abrupt or step.max() <= 1:
            self._learn(self.abrupt)

    def goes_on(self, t: float, step: Levels) -> None:
        if t - self._began > _LONGEST_ANIMATION:
            self.abrupt = False
            if not _is_clean(step):
                self._learn(False)

    def follows_silence(self, step: Levels) -> None:
        """The last frame came long ago: from a still screen, or else from a slow camera."""
        self.abrupt = _is_clean(step)
        self._learn(self.abrupt)

    def _learn(self, drawn: bool) -> None:
        self._belief += (_TOWARDS_DRAWN if drawn else _TOWARDS_FILMED) * (drawn - self._belief)


def _is_clean(step: Levels) -> bool:
    """Whether tiles changed either outright or not at all, and some not at all, black borders aside."""
    moved = step > 1
    inside = step[np.ix_(moved.any(axis=1), moved.any(axis=0))]
    return share(moved) > 0.8 * share(step > 0.25) and (share(moved) < WIDE or share(inside < 0.1) > 0.05)
