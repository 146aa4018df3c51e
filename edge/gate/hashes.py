"""The first stage: a block-mean hash for each tile, and the tiles in which two pictures' hashes disagree.

A tile's hash is its 8x8 cells of the thumbnail. The cells stay levels and are not cut down to bits, because a bit
flips on noise wherever a picture is flat. How far a level may stray is measured on the two pictures themselves.
"""

import cv2
import numpy as np

from sideclaw.edge.gate.look import Levels, Thumbnail, envelope, quantile, tile_peaks

_VISIBLE = 0.1
"""The least difference that counts, as a share of the picture's range of brightness."""
_FAINTEST = 5
_RINGING = 0.12
"""Compression errs beside an edge by up to this share of the edge's contrast."""
_NOISE_MARGIN = 2.0
_COLOUR = 14
_SHADOW = 0.2
_EXPOSURE = 1.35
"""Up to this factor, a change in the whole picture's brightness is the camera's or the weather's doing."""


def difference(old: Thumbnail, new: Thumbnail, *, leeway: bool = False) -> Levels:
    """For each tile, a multiple of what noise and exposure can explain; with `leeway`, a slight shift too."""
    if old.grid != new.grid:
        return np.full(new.grid, np.inf, np.float32)
    gain = exposure(old, new)
    luma = old.luma if gain == 1 else cv2.convertScaleAbs(old.luma, alpha=gain)
    gaps = tile_peaks(cv2.absdiff(luma, new.luma))
    floor = max(_FAINTEST, _VISIBLE * max(old.span, new.span))
    if gaps.max() > floor:
        floor = max(floor, _NOISE_MARGIN * _noise(gaps, np.abs(old.means * gain - new.means)))
    if leeway:
        luma = _relit(luma, old.means * gain, new.means)
        darkest, brightest = envelope(luma)
        come = cv2.max(cv2.subtract(darkest, new.luma), cv2.subtract(new.luma, brightest))
        gone = cv2.max(cv2.subtract(new.envelope[0], luma), cv2.subtract(luma, new.envelope[1]))
        gaps = tile_peaks(cv2.max(come, gone))
    ringing = _RINGING * np.minimum(old.contrast, new.contrast)
    tints = cv2.absdiff(old.chroma, new.chroma)
    tint = tile_peaks(np.maximum(tints[..., 0], tints[..., 1]), 2) / (2 if leeway else 1)
    return np.maximum(gaps / (floor + ringing), tint / (_COLOUR + ringing), dtype=np.float32)


def exposure(old: Thumbnail, new: Thumbnail) -> float:
    """The factor by which most of the picture grew brighter."""
    gain = quantile((new.means + 1) / (old.means + 1), 0.5)
    return gain if 1 / _EXPOSURE < gain < _EXPOSURE else 1


def _relit(luma: cv2.typing.MatLike, means: Levels, target: Levels) -> cv2.typing.MatLike:
    """`luma` under the soft shadows and patches of light that `target` has."""
    limit = _SHADOW * means
    light = np.clip(cv2.medianBlur(target - means, 5), -limit, limit).astype(np.int16)
    return cv2.add(luma, cv2.resize(light, luma.shape[::-1]), dtype=cv2.CV_8U)


def _noise(gaps: Levels, shifts: Levels) -> float:
    """Noise is what changes a tile's cells and not their mean."""
    steady = gaps[shifts <= 2]
    return quantile(steady, 0.75) if steady.size > gaps.size / 4 else 0
