"""The last keyframe, and what is new in a picture beside it."""

from dataclasses import dataclass

import cv2
import numpy as np

from sideclaw.edge.gate.encoder import distance, encode
from sideclaw.edge.gate.hashes import difference
from sideclaw.edge.gate.look import WIDE, Thumbnail, Tiles, share, widen

_SPECK = 2
"""Tiles that may differ in a filmed picture through compression alone."""
_FIDGET = 0.7
"""Change within the subject that is less than this share of the subject is the same subject, fidgeting."""
_ANOTHER_SCENE, _SAME_SCENE = 0.25, 0.04
"""The encoder's bar falls from the one to the other as the keyframe ages."""


@dataclass(frozen=True, slots=True)
class Novelty:
    tiles: Tiles
    matters: bool
    distance: float | None = None
    """The encoder's, where the tiles could not tell."""

    @property
    def size(self) -> float:
        return share(self.tiles)


class Reference:
    def __init__(self, t: float, thumbnail: Thumbnail, before: "Reference | None") -> None:
        self.t = t
        self.thumbnail = thumbnail
        self._code = encode(thumbnail)
        self._background: Thumbnail = before._background if before else thumbnail
        self._subject = difference(self._background, thumbnail, leeway=True) > 1
        self.foreground = share(self._subject)
        if self.foreground > WIDE:
            self.absorb()

    def absorb(self) -> None:
        """What the keyframe shows is the background from now on."""
        self._background, self._subject = self.thumbnail, np.zeros(self.thumbnail.grid, bool)

    def follow(self, thumbnail: Thumbnail) -> None:
        """Move on to a picture that differs only by the light."""
        self.thumbnail = thumbnail
        self.absorb()

    def exactly(self, thumbnail: Thumbnail, restless: Tiles) -> Novelty:
        """Any difference matters, down to a digit."""
        levels = difference(self.thumbnail, thumbnail) * ~restless
        return Novelty(levels > 1, bool(levels.max() > 1.4))

    def broadly(self, t: float, thumbnail: Thumbnail, restless: Tiles, stirred: bool = False) -> Novelty:
        """Tremor, specks and a subject's fidgeting do not matter, nor the same scene from a little aside."""
        everything = difference(self.thumbnail, thumbnail, leeway=True) > 1
        tiles = everything & ~restless
        if share(everything) < WIDE:
            outside = _largest(tiles & ~widen(self._subject, 2, 2))
            inside = int(np.count_nonzero(tiles))
            subject = int(np.count_nonzero(self._subject & ~restless))
            if outside > max(_SPECK, subject / 8) or (inside > (0.2 if stirred else _FIDGET) * subject and _largest(tiles) > _SPECK):
                return Novelty(tiles, True)
            if share(everything & restless) < WIDE / 10:
                return Novelty(tiles, False)
        apart = self.distance(thumbnail)
        return Novelty(everything, apart > max(_SAME_SCENE, _ANOTHER_SCENE / max(1, t - self.t)), apart)

    def distance(self, thumbnail: Thumbnail) -> float:
        return distance(self._code, encode(thumbnail))


def _largest(tiles: Tiles) -> int:
    """The number of tiles in the largest patch."""
    count, labels = cv2.connectedComponents(tiles.view(np.uint8))
    return int(np.bincount(labels.ravel())[1:].max()) if count > 1 else 0
