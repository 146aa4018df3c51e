"""From a glance at the desktop to the elements of the window in front."""

import io
import re
from dataclasses import dataclass, replace
from functools import cached_property

from PIL import Image, ImageChops

from sideclaw.edge.devices.desktop.link import Glance
from sideclaw.edge.devices.device import ReadText
from sideclaw.edge.devices.screen import Box, Element

_CARET_WIDTH = 3
_LOOK_ALIKES = str.maketrans("1i|0", "lllo")


@dataclass(frozen=True)
class View:
    """Other programs' windows are left black: a policy may forbid them, and their words are not this app's."""

    glance: Glance

    @cached_property
    def parts(self) -> list[Box]:
        desk, (width, height) = self.glance.desk, self.glance.size
        boxes = [desk.front.box, *desk.popups] if desk.front else []
        seen = (Box(max(e.left, 0), max(e.top, 0), min(e.right, width), min(e.bottom, height)) for e in boxes)
        return [each for each in seen if each.area] or [Box(0, 0, width, height)]

    @cached_property
    def image(self) -> Image.Image:
        whole = Image.frombytes("RGB", self.glance.pixels, self.glance.bgra, "raw", "BGRX").resize(self.glance.size)
        shown = Image.new("RGB", whole.size)
        for box in self.parts:
            shown.paste(whole.crop(box), box[:2])
        return shown

    def resembles(self, other: "View") -> bool:
        """Nothing differs but a blinking caret."""
        if (self.glance.size, self.parts) != (other.glance.size, other.parts):
            return False
        changed = ImageChops.difference(self.image, other.image).getbbox()
        return changed is None or Box(*changed).width <= _CARET_WIDTH

    def elements(self, read_text: ReadText, app: str) -> tuple[Element, ...]:
        from sideclaw.edge.devices.desktop.fields import elements_of  # It loads OpenCV.

        lefts, tops, rights, bottoms = zip(*self.parts, strict=True)
        x, y = min(lefts), min(tops)
        crop = self.image.crop((x, y, max(rights), max(bottoms)))
        lines = [(text.strip(), box) for text, box in read_text(png(crop)) if text.strip() and box.area]
        found = elements_of(crop, lines, [_moved(each, -x, -y) for each in self.glance.desk.popups])
        return tuple(replace(each, box=_moved(each.box, x, y), app=app) for each in found)


def _moved(box: Box, across: int, down: int) -> Box:
    return Box(box.left + across, box.top + down, box.right + across, box.bottom + down)


def png(image: Image.Image) -> bytes:
    image.save(encoded := io.BytesIO(), "PNG", compress_level=1)
    return encoded.getvalue()


def reads_as(read: str, typed: str) -> bool:
    """Equal but for what OCR cannot tell: spaces, letter case, 1 from l, 0 from O, and a caret from a letter."""
    seen, meant = (re.sub(r"\s", "", each).casefold().translate(_LOOK_ALIKES) for each in (read, typed))
    return meant in (seen, seen.removesuffix("l"))
