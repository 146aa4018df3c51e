"""Tells a model what is wanted and how the run stands, within a number of tokens."""

from collections.abc import Sequence
from datetime import datetime
from difflib import SequenceMatcher
from itertools import groupby

from sideclaw.daemon.agent.aiming import Sendable
from sideclaw.daemon.agent.move_wording import tell
from sideclaw.daemon.agent.moves import Past, Scroll, Situation
from sideclaw.daemon.skills.intents import Intent, Output
from sideclaw.daemon.skills.layout import front, list_row_of
from sideclaw.daemon.skills.prompting import fitting, quoted, section, tokens
from sideclaw.daemon.text.kinds import Kind
from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.screen import Element, Screen, per_screen
from sideclaw.models.errors import Code, ModelError

_MOST_LABELS = 300
_MUCH_ALIKE = 0.8


def brief(situation: Situation, room: int, pages: Sequence[str] = ()) -> str:
    """The prompt's text apart from the screen, in up to two thirds of `room` tokens.

    What changes least comes first, so that a server can cache it.

    The request and the values are never cut, since a move must copy from them.
    """
    values = (f"{quoted(e.name)} = {quoted(e.text, None)} (from the {e.provenance})" for e in situation.values)
    whole = ["\n".join(_order(situation)), *section("Values", list(values))]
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
    now = f"Now: {datetime.now().astimezone():%A %Y-%m-%d %H:%M}"
    parts = list(filter(None, [*installed, *pages, known, *whole]))
    left = max(room * 2 // 3 - sum(map(tokens, [*parts, now])), room // 12)
    return "\n\n".join([*parts, *section("Moves so far", _history(situation.history, left)), now])


def name_of_app(app: App) -> str:
    return quoted(app.known_as) + (f" (default for {' and '.join(sorted(app.roles))})" if app.roles else "")


def app_called(app: str, apps: Sequence[App]) -> str:
    """The name that the person knows for an id, in quotes."""
    return quoted(next((each.known_as for each in apps if app in (each.id, each.handle)), app), 80)


def _order(situation: Situation) -> list[str]:
    intent, lines = situation.intent, [f"Request: {' '.join(situation.task.splitlines())}"]
    if situation.request and situation.request != situation.task:
        lines.append(f"Do only that now. For context, it is one part of {quoted(situation.request, None)}")
    if details := _details(intent, situation.apps):
        lines.append(f"Details: {'; '.join(details)}")
    lines += map(_output, intent.outputs)
    return lines + section("Steps that a plan suggests, which may be wrong", [*map(quoted, intent.hints)])


def _details(intent: Intent, apps: Sequence[App]) -> list[str]:
    """The intent's parts in words. They are quoted, since they may have been read off a screen."""
    lists = {"about": [intent.topic], "item": [intent.item], "options": intent.options, "except": intent.but}
    return [
        *([f"app {app_called(intent.app, apps)}"] if intent.app else []),
        *(f"{name} {', '.join(quoted(e, None) for e in texts)}" for name, texts in lists.items() if any(texts)),
        *([] if intent.on is None else [f"to be {'on' if intent.on else 'off'}"]),
        *(f"{quoted(name)} = {quoted(text, None)}" for name, text in intent.arguments.items()),
    ]


def _output(output: Output) -> str:
    forms = {Kind.LIST: "a line for each, from the whole list, in one read", Kind.STATE: '"on" or "off"', Kind.TEXT: ""}
    form = forms.get(output.type, output.type)
    return f"To read as {quoted(output.name)}: {quoted(output.spoken)}{f' ({form})' if form else ''}"


def _history(history: Sequence[Past], room: int) -> list[str]:
    """The latest moves, and as many of their screens as fit.

    Gaps are marked, since a model that adds things up must know of them.
    """
    told = fitting((_told(number, history[number - 1]) for number in range(len(history), 0, -1)), room // 2)
    room -= sum(map(tokens, told))
    lines, shown = [], {_labels(past.after) for past in history[-1:]}
    for line, past in zip(told, reversed(history), strict=False):
        lines.append(line)
        if (labels := _labels(past.before)) not in shown and (rows := _left_behind(past)):
            shown.add(labels)
            kept = fitting(rows, room - 16)
            gap = [f"({len(rows) - len(kept)} rows not shown)"] if len(kept) < len(rows) else []
            if room > 0:
                lines.append(f"Seen: {' | '.join([*kept, *gap])}")
                if (room := room - tokens(lines[-1])) <= 0:
                    lines.append("(what was seen before this is not shown)")
    earlier = [f"({len(history) - len(told)} earlier moves not shown)"] if len(told) < len(history) else []
    return [*earlier, *reversed(lines)]


def _told(number: int, past: Past) -> str:
    notes = [f"notice {quoted(notice)}" for notice in past.notices[:3]]
    if past.after == past.before and isinstance(past.move, Sendable):
        notes.append("the elements did not change")
    return "; ".join([f"{number}. {tell(past.move, past.before, for_model=True)}", *notes])


def _left_behind(past: Past) -> list[str]:
    """The rows of the screen before a move.

    If the page stayed, only the rows that left it, so that none is listed twice.
    """
    before, after = _labels(past.before), _labels(past.after)
    matcher = SequenceMatcher(None, [label for _, label in before], [label for _, label in after], autojunk=False)
    stays = isinstance(past.move, Scroll) or matcher.ratio() >= _MUCH_ALIKE
    still = {at for start, _, size in matcher.get_matching_blocks() for at in range(start, start + size) if stays}
    left = (each for at, each in enumerate(before) if at not in still)
    return [" ".join(dict.fromkeys(label for _, label in row)) for _, row in groupby(left, key=lambda each: each[0])]


@per_screen
def _labels(screen: Screen) -> tuple[tuple[int, str], ...]:
    """Each label or switch in words, with the number of its row."""

    def said(each: Element) -> str:
        label = each.hint if each.password else each.label
        state = "" if each.checked is None else "on" if each.checked else "off"
        return " ".join(filter(None, [label and quoted(label), state]))

    told = [each for each in front(screen) if each.label or each.checked is not None][:_MOST_LABELS]
    return tuple(
        ((list_row_of(each, screen) or screen.receiver(each)).index, said(each)) for each in told if said(each)
    )
