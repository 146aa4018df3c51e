"""What the gate sees of a frame: a thumbnail in tiles, and a few measures that are worked out when first needed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

TILE = 8
"""Thumbnail pixels along a tile's side."""
TINY = 0.006
"""The share of the tiles that a cursor, a digit or a distant figure takes up."""
WIDE = 0.4
"""With this share of the tiles changed, the camera has moved or the scene is another."""
_AREA = 96_000
"""Pixels in a thumbnail: enough for one digit of a phone's smallest text to show."""
_LEEWAY = np.ones((5, 5), np.uint8)

H = TypeVar("H")
Plane = NDArray[np.uint8] | NDArray[np.uint16]
Grey = NDArray[np.uint8]
Levels = NDArray[np.float32]
Tiles = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Planes:
    """A picture in planar YUV. The arrays may be strided views: they are only read."""

    luma: Plane
    chroma: tuple[Plane, Plane]
    bits: int = 8
    rotation: int = 0
    """Degrees anticlockwise that turn it upright."""


class Thumbnail:
    def __init__(self, luma: Grey, chroma: Grey) -> None:
        """`chroma` holds U and V for each quarter of a tile."""
        self.luma = luma
        self.chroma = chroma
        self.grid = (luma.shape[0] // TILE, luma.shape[1] // TILE)

    @classmethod
    def of(cls, planes: Planes) -> Thumbnail:
        height, width = planes.luma.shape
        scale = min(1, (_AREA / (height * width)) ** 0.5)
        rows, columns = (max(1, round(side * scale / TILE)) for side in (height, width))
        # Colour has no thin strokes to lose, so it is sampled rather than read in full.
        samples = (cv2.resize(plane, (4 * columns, 4 * rows)) for plane in planes.chroma)
        chroma = np.dstack([shrink(plane, 2 * rows, 2 * columns, planes.bits) for plane in samples])
        luma = shrink(planes.luma, TILE * rows, TILE * columns, planes.bits)
        return cls(*(np.ascontiguousarray(np.rot90(pixels, planes.rotation // 90)) for pixels in (luma, chroma)))

    @cached_property
    def means(self) -> Levels:
        return shrink(self.luma, *self.grid).astype(np.float32)

    @cached_property
    def contrast(self) -> Levels:
        """For each tile, its brightest pixel less its darkest."""
        return tile_peaks(self.luma) + tile_peaks(~self.luma) - 255

    @cached_property
    def span(self) -> float:
        """The range of brightness in the whole picture, less its extremes."""
        return quantile(self.means + self.contrast / 2, 0.98) - quantile(self.means - self.contrast / 2, 0.02)

    @cached_property
    def envelope(self) -> tuple[Grey, Grey]:
        """The darkest and the brightest that each pixel could become if things shifted a little."""
        return np.asarray(cv2.erode(self.luma, _LEEWAY), np.uint8), np.asarray(cv2.dilate(self.luma, _LEEWAY), np.uint8)

    @cached_property
    def sharpness(self) -> float:
        return float(cv2.norm(cv2.Laplacian(self.luma, cv2.CV_16S), cv2.NORM_L2)) + 1


@dataclass(frozen=True, slots=True)
class Look(Generic[H]):
    """One frame under examination. The gate only hands `frame` back."""

    t: float
    frame: H
    thumbnail: Thumbnail


def tile_peaks(pixels: cv2.typing.MatLike, side: int = TILE) -> Levels:
    rows = np.asarray(pixels).reshape(-1, side, pixels.shape[1]).max(axis=1)
    peaks = cv2.dilate(rows, np.ones((1, side), np.uint8), anchor=(0, 0))
    return peaks[:, ::side].astype(np.float32)


def envelope(luma):
    return cv2.erode(luma, _LEEWAY), cv2.dilate(luma, _LEEWAY)


def widen(tiles: Tiles, rows: int, columns: int) -> Tiles:
    return cv2.dilate(tiles.view(np.uint8), np.ones((2 * rows + 1, 2 * columns + 1), np.uint8)).astype(bool)


def share(tiles: Tiles) -> float:
    return int(np.count_nonzero(tiles)) / tiles.size


def quantile(values: NDArray[np.floating], rank: float) -> float:
    """As `np.quantile` without interpolation, at a tenth of its cost on arrays this small."""
    index = round(rank * (values.size - 1))
    return float(np.partition(values, index, axis=None)[index])


def shrink(pixels: cv2.typing.MatLike, rows: int, columns: int, bits: int = 8) -> Grey:
    """Every pixel counts, so thin strokes survive and noise averages out. Exact halving is OpenCV's fast path."""
    while pixels.shape[0] >= 2 * rows and pixels.shape[1] >= 2 * columns:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    if pixels.shape[:2] != (rows, columns):
        pixels = cv2.resize(pixels, (columns, rows))
    # A copy, so that a thumbnail never keeps a decoder's buffer alive.
    return np.array(pixels if bits == 8 else cv2.convertScaleAbs(pixels, alpha=2.0 ** (8 - bits)), np.uint8)
