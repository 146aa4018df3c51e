"""Moves in words, for the person."""

from collections.abc import Iterable

from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.moves import (
    Ask,
    Done,
    Fill,
    GiveUp,
    HideKeyboard,
    Move,
    Perform,
    Read,
    Scroll,
    TouchElement,
    Wait,
)
from sideclaw.edge.devices.actions import Action, CloseApp, Drag, OpenApp, OpenLink, Press, Swipe, Type
from sideclaw.edge.devices.screen import Element, Screen

_NAME_CHARACTERS = 60
_RISKS_IN_WORDS = {Risk.PERMISSION: "grant a permission", Risk.OTHER: "commit you to something"}


def tell(move: Move, screen: Screen) -> str:
    match move:
        case TouchElement(element, gesture):
            return f"{gesture.replace('_', ' ')} {_name(element, screen)}"
        case Fill(element, "", append=False):
            return f"empty {_name(element, screen)}"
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
        case HideKeyboard():
            return "close the keyboard"
        case Done():
            return "done"
        case GiveUp():
            return "give up"


def tell_risks(risks: Iterable[Risk]) -> str:
    """What follows "may"."""
    return " or ".join(_RISKS_IN_WORDS.get(risk, risk) for risk in risks)


def _action(action: Action, screen: Screen) -> str:
    match action:
        case Press(key):
            return f"press {key}"
        case OpenApp(app, fresh):
            return f"open {app} afresh" if fresh else f"open {app}"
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
        return f'"{field_name(element)}"'
    label = element.label or next(iter(screen.labels(screen.receiver(element))), "")
    return f'"{short(label, _NAME_CHARACTERS)}"' if label else f"the {element.kind or 'element'} {element.id}".strip()


def field_name(field: Element) -> str:
    return short(field.hint or field.description or field.id or "the field", _NAME_CHARACTERS)


def short(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
