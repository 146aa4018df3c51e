"""Tells a model how a run stands, within a number of tokens."""

from collections.abc import Sequence

from sideclaw.daemon.agent.moves import (
    Ask,
    Done,
    Fill,
    GiveUp,
    HideKeyboard,
    Move,
    Past,
    Perform,
    Read,
    Scroll,
    Situation,
    TouchElement,
    Wait,
)
from sideclaw.daemon.skills.prompting import fitting, quoted, section, tokens
from sideclaw.edge.devices.actions import Action, CloseApp, Drag, OpenApp, OpenLink, Press, Swipe, Type
from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.screen import Element, Screen
from sideclaw.models.errors import Code, ModelError

__all__ = ["brief", "describe", "fitting", "is_given", "quoted", "section", "tokens"]


def brief(situation: Situation, room: int) -> str:
    """All but the screen, with what changes least first so that a server can cache it.

    The request and the values are never cut, since a move must copy from them. The rest takes about half of `room`.
    """
    values = (
        f"{quoted(each.name)} = {quoted(each.text, None)} (from the {each.provenance})" for each in situation.values
    )
    whole = [f"Request: {situation.task}", *section("Values", list(values))]
    if sum(map(tokens, whole)) > room / 2:
        raise ModelError(
            Code.CONTEXT_OVERFLOW,
            "The request and its values leave no room for the screen. Shorten them, or raise the model's context.",
        )
    asked = situation.task.casefold()
    apps = sorted(situation.apps, key=lambda app: (app.name.casefold() not in asked, not app.roles))
    names = fitting(map(name_of_app, apps), room // 8)
    installed = [f"Apps: {', '.join(names)}{', and more' if len(names) < len(apps) else ''}"] if names else []
    known = "\n".join(fitting(situation.known.splitlines(), room // 6))
    moves = section("Moves so far", _history(situation.history, room // 4))
    return "\n\n".join(filter(None, [*installed, known, *whole, *moves]))


def name_of_app(app: App) -> str:
    return quoted(app.name) + (f" (default for {' and '.join(sorted(app.roles))})" if app.roles else "")


def describe(move: Move, screen: Screen) -> str:
    """`move` in words, without numbers or pixels that mean nothing on another screen."""
    match move:
        case TouchElement(element, gesture):
            return f"{gesture} {_name(element, screen)}"
        case Fill(element, text):
            return f"fill {_name(element, screen)} with {'a password' if element.password else quoted(text)}"
        case Scroll(_, direction):
            return f"scroll {direction}"
        case Perform(action):
            return _action(action, screen)
        case Read(name, text):
            return f"read {quoted(name)} = {quoted(text)}"
        case Ask(_, question):
            return f"ask {quoted(question)}"
        case Wait() | HideKeyboard():
            return "wait"
        case Done():
            return "done"
        case GiveUp():
            return "give up"


def is_given(text: str, situation: Situation) -> bool:
    """Whether `text` stands in the request or on the blackboard."""
    sources = (situation.task, *(value.text for value in situation.values))
    return any(text.casefold() in source.casefold() for source in sources)


def _history(history: Sequence[Past], room: int) -> list[str]:
    latest_first = (_past(number, history[number - 1]) for number in range(len(history), 0, -1))
    lines = fitting(latest_first, room)[::-1]
    return [f"({len(history) - len(lines)} earlier moves not shown)", *lines] if len(lines) < len(history) else lines


def _past(number: int, past: Past) -> str:
    notes = [f"notice {quoted(notice)}" for notice in past.notices[:3]]
    if past.after == past.before and not isinstance(past.move, Read | Ask):
        notes.append("the elements did not change")
    return "; ".join([f"{number}. {describe(past.move, past.before)}", *notes])


def _name(element: Element, screen: Screen) -> str:
    labels = [element.hint or element.description] if element.editable or element.password else screen.labels(element)
    return quoted(" | ".join(labels) or element.id or element.kind, 60)


def _action(action: Action, screen: Screen) -> str:
    def place(x: int, y: int) -> str:
        return f"{x / screen.geometry.width:.0%} across, {y / screen.geometry.height:.0%} down"

    match action:
        case Press(key):
            return f"press {key}"
        case OpenApp(app):
            return f"open {quoted(app)}"
        case CloseApp(app):
            return f"close {quoted(app)}"
        case OpenLink(link):
            return f"open {quoted(link)}"
        case Type():
            return "type into the focused field"
        case Swipe(x, y, to_x, to_y) | Drag(x, y, to_x, to_y):
            return f"{type(action).__name__} from {place(x, y)} to {place(to_x, to_y)}"
        case _:
            return f"{type(action).__name__} at {place(action.x, action.y)}"
