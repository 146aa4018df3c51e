"""The protocols of the small models that are not counted as calls: the embedders and OCR."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from sideclaw.models.arrays import Floats
from sideclaw.models.chat import Caller

Vectors = Floats


class Embedder(Hashable, Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of unit length for each text, so that a dot product is a cosine. Safe from any thread."""


@dataclass(frozen=True)
class OcrLine:
    text: str
    box: tuple[int, int, int, int]
    """Left, top, right and bottom, in the picture's own pixels."""
    confidence: float


class TextReader(Protocol):
    def read(self, image: bytes, caller: Caller) -> list[OcrLine]:
        """The lines of text in a JPEG or PNG, in reading order. Safe from any thread."""
