"""The second stage: 128 numbers that say what a picture is of, and hardly move when the camera does."""

import cv2
import numpy as np

from sideclaw.edge.gate.look import Levels, Thumbnail, shrink


def encode(thumbnail: Thumbnail) -> Levels:
    """A unit vector: 48 numbers for the colours, 32 for the edges' directions and 48 for the layout of light."""
    rows, columns = thumbnail.grid
    parts = (_colours(thumbnail), _edges(shrink(thumbnail.luma, 4 * rows, 4 * columns)), _layout(thumbnail.means))
    return _unit(np.concatenate([_unit(part.ravel()) for part in parts]))


def distance(one: Levels, other: Levels) -> float:
    """0 for the same picture; unrelated pictures are about 0.4 apart."""
    return max(0, 1 - float(one @ other))


def _colours(thumbnail: Thumbnail) -> Levels:
    """Histograms of Y, U and V, blurred so that a level beside a bin's edge does not jump."""
    tints = np.clip(thumbnail.chroma, 96, 159) - 96
    planes = (thumbnail.means.astype(np.uint8) >> 2, tints[..., 0], tints[..., 1])
    counts = np.array([np.bincount(plane.ravel(), minlength=64) / plane.size for plane in planes], np.float32)
    return np.sqrt(cv2.blur(counts, (5, 1)).reshape(3, 16, 4).sum(axis=2).clip(0), dtype=np.float32)


def _edges(luma: cv2.typing.MatLike) -> Levels:
    """The strength of edges in four directions, in each of eight parts of the picture."""
    pairs = (
        (luma[:, 1:], luma[:, :-1]),
        (luma[1:], luma[:-1]),
        (luma[1:, 1:], luma[:-1, :-1]),
        (luma[1:, :-1], luma[:-1, 1:]),
    )
    strengths = np.array([_pool(cv2.absdiff(*pair).astype(np.float32), 2, 4) for pair in pairs])
    return np.asarray(strengths - 0.7 * strengths.mean() + 0.01, np.float32)


def _layout(means: Levels) -> Levels:
    cells = _pool(means, 6, 8)
    # The offset keeps a blank picture from being all noise.
    return np.asarray(cells - cells.mean() + 8, np.float32)


def _pool(levels: Levels, rows: int, columns: int) -> Levels:
    return np.asarray(cv2.resize(levels, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)


def _unit(vector: Levels) -> Levels:
    return vector / np.float32(np.linalg.norm(vector))
