"""Intents, pages and short histories, made for one decision."""

from itertools import pairwise

from sideclaw.daemon.agent.moves import Past, Situation, TouchElement
from sideclaw.daemon.skills.intents import Intent, Output
from support.layouts import button, layout, node


def intent(act, topic="", item="", *, on=None, options=(), output="", **arguments):
    goal = " ".join(filter(None, [act, topic, item, *options, output, *arguments.values()]))
    outputs = [Output(name="value", about=output)] if output else []
    return Intent(
        goal=goal, act=act, topic=topic, item=item, on=on, options=options, outputs=outputs, arguments=arguments
    )


def page(*rows, activity="Main", scrollable=False, dialog=False):
    """A row is a button's label, a switch's label and state, or a function of its box."""

    def made(at, row):
        box = (60, 200 + 150 * at, 1020, 340 + 150 * at)
        if callable(row):
            return row(box)
        return button(box, row) if isinstance(row, str) else button(box, row[0], kind="Switch", checked=row[1])

    inside = (made(*each) for each in enumerate(rows))
    whole = (50, 150, 1030, 1400) if dialog else (0, 0, 1080, 2400)
    return layout(node(whole, "", *inside, scrollable=scrollable), app="app", activity=activity)


def heading(text):
    return lambda box: node(box, text)


def radio(label, on=False):
    return lambda box: button(box, label, kind="RadioButton", checked=on)


def tap(screen, label):
    return TouchElement(next(each for each in screen.elements if each.label == label))


def after(wanted, *way):
    """`way` is screens, with between each two the move or the label that was tapped."""
    moves = [tap(s, m) if isinstance(m, str) else m for s, m in zip(way[:-1:2], way[1::2], strict=True)]
    history = [Past(move, *screens) for move, screens in zip(moves, pairwise(way[::2]), strict=True)]
    return Situation(wanted, way[-1], history)
