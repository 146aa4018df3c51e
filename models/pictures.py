"""Decoding of the pictures that callers hand over."""

import io

from PIL import Image

from sideclaw.models.errors import Code, ModelError

_MOST_PIXELS = 64_000_000


def decode(picture: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(picture), formats=["JPEG", "PNG"])
        if image.width * image.height <= _MOST_PIXELS:
            return image.convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        pass
    raise ModelError(Code.BAD_INPUT, "The picture cannot be read. Give a whole JPEG or PNG of at most 64 megapixels.")
