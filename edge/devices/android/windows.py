"""Reduces a dump to what can be seen of the app in front."""

from collections.abc import Sequence
from dataclasses import replace

from sideclaw.edge.devices.android.status import Focus
from sideclaw.edge.devices.screen import Element, Geometry, Screen

SYSTEM_UI = "com.android.systemui"
_SURFACES = ("View", "SurfaceView", "GLSurfaceView", "TextureView", "WebView")
# The framework puts this view in every keyboard's window, whoever made the keyboard.
_KEYBOARD_ID = "inputArea"


def app_screen(nodes: Sequence[Element], geometry: Geometry, focus: Focus, keyboard: str = "") -> Screen:
    """The app's windows and the dialogs over them, without system bars, the `keyboard` app or nodes of no size."""
    whole = Screen(geometry, tuple(nodes))
    roots = [each for each in nodes if each.parent is None]
    kept = [each for each in roots if not _is_furniture(each, whole, focus, keyboard)]
    if not kept:  # A dialog of the system's own.
        kept = [each for each in roots if each.app == SYSTEM_UI and not _is_bar(each, geometry)]
    # Dumps list windows in no fixed order. Dialogs and popups are smaller than what they lie over.
    kept.sort(key=lambda root: (-root.box.area, root.app != focus.app, root.box))
    elements: list[Element] = []
    places: dict[int | None, int | None] = {None: None}
    for node in (node for root in kept for node in whole.subtree(root)):
        places[node.index] = places[node.parent]
        if node.box.area:
            places[node.index] = len(elements)
            elements.append(replace(node, index=len(elements), parent=places[node.parent]))
    apps = [root.app for root in kept if root.app]
    app = apps[-1] if apps and (focus.window or focus.app not in apps) else focus.app
    return Screen(_holding(kept, geometry), tuple(elements), app, focus.activity, window=focus.window_id)


def is_bare(screen: Screen) -> bool:
    """Whether the tree says nothing of what is drawn, as over a game's surface or a canvas."""

    def tells(element: Element) -> bool:
        large = element.box.area * 2 >= screen.geometry.box.area
        named = bool(element.label) and not (large and element.kind in _SURFACES)
        return named or element.editable or (element.touchable and not large)

    return not any(map(tells, screen.elements))


def _is_furniture(root: Element, whole: Screen, focus: Focus, keyboard: str) -> bool:
    if root.app == SYSTEM_UI:
        has_focus = focus.app == SYSTEM_UI or any(word in focus.window for word in ("Shade", "StatusBar", "Dialog"))
        return not has_focus or _is_bar(root, whole.geometry)
    if root.app == focus.app:
        return False
    is_keyboard = root.app == keyboard or any(each.id == _KEYBOARD_ID for each in whole.subtree(root))
    return is_keyboard or _is_bar(root, whole.geometry)


def _is_bar(root: Element, geometry: Geometry) -> bool:
    """A thin strip along an edge: the status bar, the navigation bar, a taskbar or an edge panel's handle."""
    box, thin = root.box, max(geometry.width, geometry.height) / 12
    flat = box.height < thin and (box.top <= 0 or box.bottom >= geometry.height)
    return flat or (box.width < thin and (box.left <= 0 or box.right >= geometry.width))


def _holding(roots: Sequence[Element], geometry: Geometry) -> Geometry:
    """Dumps clip windows to the display, so one that reaches further shows that the reported size is wrong.

    A window that lies wholly outside the display is left unclipped, and shows nothing.
    """
    boxes = [root.box for root in roots if root.box.left < geometry.width and root.box.top < geometry.height]
    right = max((box.right for box in boxes), default=0)
    bottom = max((box.bottom for box in boxes), default=0)
    if right <= geometry.width and bottom <= geometry.height:
        return geometry
    if right <= geometry.height and bottom <= geometry.width:
        return replace(geometry, width=geometry.height, height=geometry.width)
    return replace(geometry, width=max(right, geometry.width), height=max(bottom, geometry.height))
