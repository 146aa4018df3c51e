"""Where pictures of one view differ, whatever the light."""

from collections.abc import Iterable, Sequence
from itertools import combinations, product

from PIL import Image

from sideclaw.models.arrays import np
from sideclaw.models.images import WHOLE, Box
from sideclaw.models.pictures import decode
from sideclaw.models.text import Vectors

_THUMBNAIL, _SEARCHED = (32, 24), (128, 96)
_CHANGED, _LEAST_PATCH_DIFFERENCE = 0.2, 0.08
"""The least differences in log brightness that count: for one pixel, and for a smoothed patch."""
_PATCH_SHARE = 0.25
"""A pixel belongs to a patch if its difference is at least this share of the greatest."""
_MOST_PATCHES = 4


def thumbnail(picture: bytes, box: Box = WHOLE) -> bytes:
    image = decode(picture).convert("L")
    left, top, right, bottom = (edge * side for edge, side in zip(box, image.size * 2, strict=True))
    return image.resize(_THUMBNAIL, Image.Resampling.BOX, (left, top, right, bottom)).tobytes()


def pattern(small: bytes) -> Vectors:
    """A thumbnail without its brightness and contrast, of unit length."""
    shades = np.frombuffer(small, np.uint8).astype(np.float32)
    shades -= shades.mean()
    unit: Vectors = shades / max(float(np.linalg.norm(shades)), 1)
    return unit


def changed_share(one: bytes, other: bytes) -> float:
    """The share of the pixels in which two thumbnails differ."""
    first, second = (_contrasts(Image.frombytes("L", _THUMBNAIL, each)) for each in (one, other))
    return float((np.abs(first - second) > _CHANGED).mean())


def differing_patches(groups: Sequence[Sequence[bytes]]) -> dict[Box, float]:
    """The patches in which pictures of different groups differ, and those of one group do not, with their weights."""
    import cv2

    def apart(pairs: Iterable[tuple[Vectors, Vectors]]) -> list[Vectors]:
        return [np.abs(one - other).max(axis=2) for one, other in pairs]

    own = [[_contrasts(decode(each).resize(_SEARCHED, Image.Resampling.BOX)) for each in group] for group in groups]
    between = np.max([np.min(apart(product(*pair)), axis=0) for pair in combinations(own, 2)], axis=0)
    within = np.mean([each for group in own for each in apart(combinations(group, 2))] or [0 * between], axis=0)
    if (lead := cv2.GaussianBlur((between - within).clip(0), (0, 0), 1.5)).max() < _LEAST_PATCH_DIFFERENCE:
        return {}
    lead = lead / (cv2.GaussianBlur(within, (0, 0), 2) + _LEAST_PATCH_DIFFERENCE)
    marked = cv2.dilate((lead > _PATCH_SHARE * lead.max()).astype(np.uint8), np.ones((5, 5), np.uint8))
    patches = cv2.connectedComponents(marked)[1].astype(int)
    weights, found = np.bincount(patches.ravel(), (marked * lead**2).ravel()), {}
    for patch in np.argsort(-weights)[: min(_MOST_PATCHES, np.count_nonzero(weights))]:
        down, across = np.nonzero(patches == patch)
        edges = np.array([across.min(), down.min(), across.max() + 1, down.max() + 1]) / (_SEARCHED * 2)
        found[tuple(edges.round(4).tolist())] = float(weights[patch])
    return found


def _contrasts(image: Image.Image) -> Vectors:
    """How much brighter each point is than its surroundings."""
    import cv2

    shades, reach = np.log(np.asarray(image, np.float32) + 8), image.width // 6 | 1
    contrasts: Vectors = np.asarray(shades - cv2.blur(shades, (reach, reach)), np.float32)
    return contrasts
