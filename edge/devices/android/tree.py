"""Parses uiautomator's XML into elements."""

import re
from xml.parsers import expat

from sideclaw.edge.devices.screen import Box, Element
from sideclaw.edge.errors import unreadable_tree

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 500
_BOUNDS = re.compile(r"\[(-?\d{1,10}),(-?\d{1,10})\]\[(-?\d{1,10}),(-?\d{1,10})\]")
_BARS = ("SeekBar", "ProgressBar", "RatingBar", "Slider")
_FLOAT = re.compile(r"-?\d+\.\d+(E-?\d+)?")
_REFERENCE = re.compile(r"&#(\d{1,5});")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def parse_tree(xml: bytes, display: int = 0) -> tuple[Element, ...]:
    """Every node of the windows on `display`, in document order.

    From Android 11, uiautomator2 dumps the windows of all displays, such as a cover screen's or a car's.
    """
    if len(xml) > MAX_BYTES:
        raise unreadable_tree(f"it is over {MAX_BYTES // 2**20} MB")
    elements: list[Element] = []
    open_nodes: list[int | None] = []  # None stands for a node on another display.

    def start(tag: str, node: dict[str, str]) -> None:
        if tag != "node":
            return
        if len(open_nodes) >= MAX_DEPTH:
            raise unreadable_tree(f"it is over {MAX_DEPTH} levels deep")
        parent = open_nodes[-1] if open_nodes else None
        wanted = parent is not None if open_nodes else node.get("display-id") in (None, str(display))
        open_nodes.append(len(elements) if wanted else None)
        if wanted:
            elements.append(_element(node, len(elements), parent))

    def end(tag: str) -> None:
        if tag == "node":
            open_nodes.pop()

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    try:
        parser.Parse(_repaired(xml), True)
    except expat.ExpatError as error:
        raise unreadable_tree(str(error)) from error
    return tuple(elements)


def _repaired(xml: bytes) -> str:
    """The dump as valid XML. Android writes control characters, and each half of an emoji as its own reference."""

    def resolved(reference: re.Match[str]) -> str:
        character = chr(int(reference[1]))
        return character if "\ud800" <= character <= "\udfff" or _NOT_XML.match(character) else reference[0]

    text = _REFERENCE.sub(resolved, xml.decode(errors="replace"))
    return _NOT_XML.sub("\ufffd", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _element(node: dict[str, str], index: int, parent: int | None) -> Element:
    def flag(name: str) -> bool:
        return node.get(name) == "true"

    bounds = _BOUNDS.fullmatch(node.get("bounds", ""))
    kind = node.get("class", "").rpartition(".")[2]
    editable = kind.endswith(("EditText", "AutoCompleteTextView"))
    text, hint, layer = node.get("text", ""), node.get("hint", ""), node.get("drawing-order", "")
    # Only uiautomator2 gives a bar's position as its text, which would hide its name and change as a song plays.
    if kind.endswith(_BARS) and _FLOAT.fullmatch(text):
        text = ""
    return Element(
        index=index,
        parent=parent,
        box=Box(*map(int, bounds.groups())) if bounds else Box(0, 0, 0, 0),
        kind=kind,
        id=node.get("resource-id", "").rpartition(":id/")[2],
        app=node.get("package", ""),
        # An empty field gives its hint as its text. That can be detected only where the dump also names the hint.
        text="" if editable and text == hint else text,
        description=node.get("content-desc", ""),
        hint=hint,
        clickable=flag("clickable"),
        long_clickable=flag("long-clickable"),
        editable=editable,
        scrollable=flag("scrollable"),
        checked=flag("checked") if flag("checkable") else None,
        selected=flag("selected"),
        focused=flag("focused"),
        enabled=node.get("enabled") != "false",
        password=flag("password"),
        # Android lists siblings in reading order, so a page that lies over another may come before it.
        layer=int(layer) if layer.isdecimal() and len(layer) < 10 else 0,
    )
