"""Moves in words, for the person."""

import re

from sideclaw.daemon.agent.moves import Ask, Done, Fill, GiveUp, Move, Perform, Read, Scroll, TouchElement, Wait
from sideclaw.edge.devices.actions import Action, CloseApp, Drag, OpenApp, OpenLink, Press, Swipe, Type
from sideclaw.edge.devices.screen import Element, Screen

_NAME_CHARACTERS = 60
_CONTEXT_LINES = 4
_OF_RECIPIENTS = re.compile(r"recipient|(contact|people\w*)_?chip|^(to|cc|bcc)(_|$)", re.I)
_ADDRESS = re.compile(r"\S@\S+\.\w|^\+?[\d ().-]{7,}$")


def tell(move: Move, screen: Screen) -> str:
    match move:
        case TouchElement(element, gesture):
            return f"{gesture.replace('_', ' ')} {_name(element, screen)}"
        case Fill(element, text):
            return f'type "{text}" into {_name(element, screen)}'
        case Scroll(_, direction):
            return f"scroll {direction}"
        case Perform(action):
            return _action(action, screen)
        case Read(name, text):
            return f'read {name}: "{text}"'
        case Ask(name):
            return f"ask for the {name}"
        case Wait():
            return "wait"
        case Done():
            return "done"
        case GiveUp():
            return "give up"


def stakes(screen: Screen) -> list[str]:
    """What an approval must show: whom or what the screen is about, and the whole of what its fields hold."""
    shown = (each for each in screen.elements if each.text and each.box.area and not each.editable)
    heading = [each for each in shown if not (each.clickable and each.kind.endswith("Button"))]
    heading.sort(key=lambda each: each.box.top)
    lines = ["On the screen: " + " | ".join(_short(each.text, 160) for each in heading[:_CONTEXT_LINES])]
    fields = (each for each in screen.elements if each.editable and each.text and not each.password)
    named = dict.fromkeys(" ".join(each.label.split()) for each in screen.elements if _is_recipient(each))
    addressed = [f"To: {' | '.join(named)}"] if named else []
    return [
        *lines[: len(heading)],
        *addressed,
        *(f'{_field(each)}: "{" ".join(each.text.splitlines())}"' for each in fields),
    ]


def _is_recipient(element: Element) -> bool:
    chip = element.kind.endswith(("Button", "Chip")) and _ADDRESS.search(element.label)
    is_icon = element.kind.startswith("Image")
    return bool(element.label and not element.editable and not is_icon and (chip or _OF_RECIPIENTS.search(element.id)))


def _action(action: Action, screen: Screen) -> str:
    match action:
        case Press(key):
            return f"press {key}"
        case OpenApp(app):
            return f"open {app}"
        case CloseApp(app):
            return f"close {app}"
        case OpenLink(link):
            return f"open {link}"
        case Type(text):
            return f'type "{text}"'
        case Swipe(x, y, to_x, to_y) | Drag(x, y, to_x, to_y):
            return f"{type(action).__name__.lower()} from {x},{y} to {to_x},{to_y}"
        case _:
            gesture = {"DoubleTap": "double tap", "LongPress": "long press"}.get(type(action).__name__, "tap")
            under = screen.element_at(action.x, action.y)
            return f"{gesture} {f'{_name(under, screen)} at ' if under else ''}{action.x},{action.y}"


def _name(element: Element, screen: Screen) -> str:
    if element.editable:
        return f'"{_field(element)}"'
    label = element.label or next(iter(screen.labels(screen.receiver(element))), "")
    return f'"{_short(label, _NAME_CHARACTERS)}"' if label else f"the {element.kind or 'element'} {element.id}".strip()


def _field(field: Element) -> str:
    return _short(field.hint or field.description or field.id or "the field", _NAME_CHARACTERS)


def _short(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
