"""One observation of a device."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


class Box(NamedTuple):
    """Pixels, in the geometry of the screen that it came from."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return max(0, self.right - self.left)

    @property
    def height(self) -> int:
        return max(0, self.bottom - self.top)

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> tuple[int, int]:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    def contains(self, x: int, y: int) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom


@dataclass(frozen=True, slots=True)
class Geometry:
    """The space that boxes and touches are given in, after rotation and any size override."""

    width: int
    height: int
    rotation: int = 0
    """Quarter turns from the display's natural orientation."""
    display: int = 0

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)


@dataclass(frozen=True, slots=True)
class Element:
    index: int
    """Its place in `Screen.elements`, where a parent comes before its children and later siblings are drawn on top."""
    box: Box
    parent: int | None = None
    kind: str = ""
    """The widget's class without its package, such as `Switch`."""
    id: str = ""
    """The developer's name for it, without the app's prefix, such as `save_button`."""
    app: str = ""
    text: str = ""
    description: str = ""
    hint: str = ""
    clickable: bool = False
    long_clickable: bool = False
    editable: bool = False
    scrollable: bool = False
    checked: bool | None = None
    """None where it is no switch, tick box or radio button."""
    selected: bool = False
    focused: bool = False
    enabled: bool = True
    password: bool = False

    @property
    def label(self) -> str:
        return self.text or self.description or self.hint

    @property
    def touchable(self) -> bool:
        return self.clickable or self.long_clickable or self.editable


@dataclass(frozen=True)
class Screen:
    geometry: Geometry
    elements: tuple[Element, ...]
    app: str = ""
    activity: str = ""
    """The full class name of the page in front, where the platform has one."""
    from_pixels: bool = False
    """There was no element tree, so `elements` are lines of text read off the picture."""
    picture: bytes | None = field(default=None, repr=False, compare=False)
    """A PNG in `geometry`, when one was asked for or needed."""
    window: str = field(default="", repr=False, compare=False)
    """The device's passing name for the window with the focus, which changes when a dialog opens. Never store it."""
    whole: "Screen | None" = field(default=None, repr=False, compare=False)
    """The same page with what is scrolled out of sight, where the device tells. It proves which page this is in a
    window of any size. Never touch, show or store its elements."""

    @cached_property
    def _children(self) -> dict[int | None, list[Element]]:
        children: dict[int | None, list[Element]] = {}
        for element in self.elements:
            children.setdefault(element.parent, []).append(element)
        return children

    def children(self, element: Element) -> list[Element]:
        return self._children.get(element.index, [])

    def subtree(self, element: Element) -> Iterator[Element]:
        """`element`, then everything inside it, in reading order."""
        pending = [element]
        while pending:
            yield (current := pending.pop())
            pending.extend(reversed(self.children(current)))

    def lineage(self, element: Element) -> Iterator[Element]:
        """`element`, then its parent, and so on up."""
        yield element
        while element.parent is not None:
            yield (element := self.elements[element.parent])

    def receiver(self, element: Element) -> Element:
        """What handles a touch on `element`: often the row that a label lies in."""
        return next((each for each in self.lineage(element) if each.touchable), element)

    def element_at(self, x: int, y: int) -> Element | None:
        """What handles a touch at a point: the topmost touchable element, else the topmost with a label."""
        under = [each for each in reversed(self.elements) if each.box.contains(x, y)]
        return next((each for each in under if each.touchable), None) or next(
            (each for each in under if each.label), None
        )

    def labels(self, element: Element) -> list[str]:
        """The words shown on `element`, leaving out those of other touchable things inside it."""
        own = (each for each in self.subtree(element) if self.receiver(each) is self.receiver(element))
        return list(dict.fromkeys(each.label for each in own if each.label))

    @property
    def focused_field(self) -> Element | None:
        return next((each for each in self.elements if each.editable and each.focused), None)
