"""What a stream does all the time, learned from the stream: where it is restless, and how it moves."""

import numpy as np

from sideclaw.edge.gate.look import TINY, Levels, Tiles, share, widen

_PAUSE = 1.25
"""Seconds that a tile may stand still within one streak of changes. A clock's seconds come a little sooner."""
_SLOWEST_BEAT = 65
_BEATS = 4
_OUTRIGHT = 1.8
_LONGEST_ANIMATION = 1.2
_TICKING, _ESTABLISHED, _SWAYING = 2, 8, 20
"""Seconds of a streak after which a tiny thing, its neighbours, and a thing of any size are ignored."""


class Restlessness:
    """Finds the tiles that keep changing: a cursor, a clock, a spinner, leaves.

    They are ignored only while their streak lasts. What they show when they stop is then compared like all else.
    """

    def __init__(self, grid: tuple[int, int]) -> None:
        self._last = np.full(grid, -1e9)
        self._since = np.zeros(grid)
        self._interval = np.zeros(grid)
        self._beats = np.zeros(grid, np.int64)
        self._horizon = -1e9
        self.tiles: Tiles = np.zeros(grid, bool)

    def note(self, t: float, moved: Tiles) -> None:
        tiny = share(moved & ~self.tiles) <= TINY
        interval, before = t - self._last[moved], self._interval[moved]
        regular = (np.abs(interval - before) < 0.1 * before) & (interval < _SLOWEST_BEAT)
        goes_on = (interval <= _PAUSE) | regular
        self._since[moved] = np.where(goes_on, self._since[moved], t)
        self._beats[moved] = np.where(goes_on, self._beats[moved] + tiny, 2 * tiny)
        self._interval[moved], self._last[moved] = interval, t
        self._horizon = t
        self.age(t)

    def age(self, t: float) -> bool:
        """Bring `tiles` up to `t`, and say whether any came to rest."""
        if t < self._horizon:
            return False
        length, ends = self._last - self._since, self._last + np.maximum(_PAUSE, 1.2 * self._interval)
        going = t < ends
        ticking = going & (self._beats >= _BEATS) & (length >= _TICKING)
        swaying = going & (length >= _SWAYING) & (self._interval <= _PAUSE)
        # A clock's slower digits stand in a row beside its quickest.
        tiles = ticking | widen(swaying, 1, 1) | widen(ticking & (length >= _ESTABLISHED), 1, 5)
        self._horizon = float(ends.min(where=ticking | swaying, initial=np.inf))
        freed, self.tiles = bool((self.tiles & ~tiles).any()), tiles
        return freed


class Manner:
    """Whether changes are drawn or filmed.

    What a program draws starts at full strength and is soon over. What a lens sees creeps into motion, or keeps moving.
    """

    def __init__(self) -> None:
        self._belief = 0.5
        self._moving_since = 0.0

    @property
    def drawn(self) -> bool:
        return self._belief > 0.5

    def note(self, t: float, step: Levels, *, from_rest: bool, after_silence: bool) -> None:
        """`after_silence`: the last frame came long ago, from a still screen or else from a slow camera."""
        if from_rest:
            self._moving_since = t
            if not 1 < step.max() < _OUTRIGHT:
                self._learn(bool(step.max() > 1))
        elif after_silence:
            self._learn(share(step > 1) > 0.85 * share(step > 0.25) and share(step < 0.1) > 0.1)
        elif t - self._moving_since > _LONGEST_ANIMATION:
            self._learn(False)

    def _learn(self, drawn: bool) -> None:
        self._belief += 0.2 * (drawn - self._belief)
