"""Parses uiautomator's XML into elements."""

import re
from xml.parsers import expat

from sideclaw.edge.devices.screen import Box, Element
from sideclaw.edge.errors import Code, DeviceError

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 500
_BOUNDS = re.compile(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]")


def parse_tree(xml: bytes) -> tuple[Element, ...]:
    """Every node of a dump, of all its windows, in document order."""
    if len(xml) > MAX_BYTES:
        raise _unreadable(f"it is over {MAX_BYTES // 2**20} MB")
    elements: list[Element] = []
    open_nodes: list[int] = []

    def start(tag: str, node: dict[str, str]) -> None:
        if tag != "node":
            return
        if len(open_nodes) >= MAX_DEPTH:
            raise _unreadable(f"it is over {MAX_DEPTH} levels deep")
        elements.append(_element(node, len(elements), open_nodes[-1] if open_nodes else None))
        open_nodes.append(len(elements) - 1)

    def end(tag: str) -> None:
        if tag == "node":
            open_nodes.pop()

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    try:
        parser.Parse(xml, True)
    except expat.ExpatError as error:
        raise _unreadable(str(error)) from error
    return tuple(elements)


def _element(node: dict[str, str], index: int, parent: int | None) -> Element:
    def flag(name: str) -> bool:
        return node.get(name) == "true"

    bounds = _BOUNDS.fullmatch(node.get("bounds", ""))
    kind = node.get("class", "").rpartition(".")[2]
    return Element(
        index=index,
        parent=parent,
        box=Box(*map(int, bounds.groups())) if bounds else Box(0, 0, 0, 0),
        kind=kind,
        id=node.get("resource-id", "").rpartition(":id/")[2],
        app=node.get("package", ""),
        text=node.get("text", ""),
        description=node.get("content-desc", ""),
        hint=node.get("hint", ""),
        clickable=flag("clickable"),
        long_clickable=flag("long-clickable"),
        editable=kind.endswith(("EditText", "AutoCompleteTextView")),
        scrollable=flag("scrollable"),
        checked=flag("checked") if flag("checkable") else None,
        selected=flag("selected"),
        focused=flag("focused"),
        enabled=node.get("enabled") != "false",
        password=flag("password"),
    )


def _unreadable(why: str) -> DeviceError:
    return DeviceError(Code.CAPTURE_FAILED, f"The screen's element tree cannot be read: {why}. Try again.")
