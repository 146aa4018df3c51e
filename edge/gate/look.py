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


class Thumbnail:
    def __init__(self, luma: Grey) -> None:
        self.luma = luma
        self.grid = (luma.shape[0] // TILE, luma.shape[1] // TILE)

    @cached_property
    def means(self) -> Levels:
        return _shrink(self.luma, *self.grid).astype(np.float32)

    @cached_property
    def contrast(self) -> Levels:
        """For each tile, its brightest pixel less its darkest."""
        return tile_peaks(self.luma) + tile_peaks(~self.luma) - 255

    @cached_property
    def span(self) -> float:
        """The range of brightness in the whole picture, less its extremes."""
        return quantile(self.means + self.contrast / 2, 0.98) - quantile(self.means, 0.02)

    @cached_property
    def grain(self) -> float:
        """The contrast of the plainest tiles, which noise cannot exceed. Blank borders say nothing about noise."""
        textured = self.contrast[self.contrast > 0]
        return quantile(textured, 0.1) if textured.size else 0

    @cached_property
    def envelope(self) -> tuple[Grey, Grey]:
        """The darkest and the brightest that each pixel could become if things shifted a little."""
        return np.asarray(cv2.erode(self.luma, _LEEWAY), np.uint8), np.asarray(cv2.dilate(self.luma, _LEEWAY), np.uint8)

    @cached_property
    def sharpness(self) -> float:
        return float(cv2.norm(cv2.Laplacian(self.luma, cv2.CV_16S), cv2.NORM_L2)) + 1


class Look(Thumbnail, Generic[H]):
    """One frame under examination."""

    def __init__(self, t: float, frame: H, planes: Planes) -> None:
        height, width = planes.luma.shape
        scale = min(1, (_AREA / (height * width)) ** 0.5)
        rows, columns = (TILE * max(1, round(side * scale / TILE)) for side in (height, width))
        super().__init__(_shrink(planes.luma, rows, columns, planes.bits))
        self.t = t
        self.frame = frame
        self._planes = planes

    @cached_property
    def colours(self) -> list[Grey]:
        """Y, U and V at half the thumbnail's size."""
        rows, columns = (side // 2 for side in self.luma.shape)
        chroma = (_shrink(plane, rows, columns, self._planes.bits) for plane in self._planes.chroma)
        return [_shrink(self.luma, rows, columns), *chroma]


def tile_peaks(pixels: Grey) -> Levels:
    peaks = cv2.dilate(pixels, np.ones((TILE, TILE), np.uint8), anchor=(0, 0))
    return peaks[::TILE, ::TILE].astype(np.float32)


def widen(tiles: Tiles, by: int) -> Tiles:
    return cv2.dilate(tiles.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)).astype(bool)


def quantile(values: NDArray[np.floating], share: float) -> float:
    """As `np.quantile` without interpolation, at a tenth of its cost on arrays this small."""
    rank = round(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])


def _shrink(plane: Plane, rows: int, columns: int, bits: int = 8) -> Grey:
    """Every pixel counts, so thin strokes survive and noise averages out. Exact halving is OpenCV's fast path."""
    pixels: cv2.typing.MatLike = plane
    while pixels.shape[0] >= 2 * rows and pixels.shape[1] >= 2 * columns:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    pixels = cv2.resize(pixels, (columns, rows))
    return np.asarray(pixels if bits == 8 else cv2.convertScaleAbs(pixels, alpha=2.0 ** (8 - bits)), np.uint8)
