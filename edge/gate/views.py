"""Recognises a view that was kept a short while ago."""

from dataclasses import dataclass

from imagehash import ImageHash, dhash
from PIL import Image

from sideclaw.edge.gate.hashes import difference
from sideclaw.edge.gate.look import Thumbnail

_REMEMBERED = 24
_SHORTLIST = 4


@dataclass(frozen=True, slots=True, eq=False)
class _View:
    number: int
    digest: ImageHash
    thumbnail: Thumbnail


class Views:
    def __init__(self) -> None:
        self._recent: list[_View] = []
        self._count = 0

    def find(self, thumbnail, tolerance):
        digest = dhash(Image.fromarray(thumbnail.luma))
        shortlist = sorted(self._recent, key=lambda view: view.digest - digest)[:_SHORTLIST]
        return next((view for view in shortlist if difference(view.thumbnail, thumbnail).max() <= tolerance), None)

    def place(self, thumbnail: Thumbnail, tolerance: float) -> tuple[int, bool]:
        """The number of the view that `thumbnail` shows, and whether that view came back.

        A whole-frame hash is blind to a toast or a digit, so it only draws up a shortlist: every tile must agree.
        """
        digest = dhash(Image.fromarray(thumbnail.luma))
        shortlist = sorted(self._recent, key=lambda view: view.digest - digest)[:_SHORTLIST]
        view = next((view for view in shortlist if difference(view.thumbnail, thumbnail).max() <= tolerance), None)
        returned = view is not None
        if view is None:
            view = _View(self._count, digest, thumbnail)
            self._count += 1
        self._recent = [view, *(other for other in self._recent if other is not view)][:_REMEMBERED]
        return view.number, returned
