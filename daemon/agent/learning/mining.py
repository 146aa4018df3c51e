"""Prepares a run or a demonstration for learning."""

from collections.abc import Sequence

from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.guard.typed import HIDDEN
from sideclaw.daemon.agent.learning.steps import transitions_of
from sideclaw.daemon.agent.moves import Past
from sideclaw.daemon.agent.values import Value
from sideclaw.daemon.skills.layout import switch_of
from sideclaw.daemon.skills.learning import Lesson, UnlearnableError
from sideclaw.daemon.skills.routine import Verb
from sideclaw.daemon.skills.trace import Transition
from sideclaw.edge.devices.actions import Key
from sideclaw.edge.devices.device import Device
from sideclaw.edge.devices.screen import Screen


def repeatable(history: Sequence[Past], end: Screen, gateway: Gateway) -> list[Transition]:
    """Raises UnlearnableError for what must not be typed again."""
    transitions = transitions_of(history, end, gateway.judge, lambda name: gateway.device.find_app(name).handle)
    if any(transition.verb is Verb.TYPE and transition.text == HIDDEN for transition in transitions):
        raise UnlearnableError(
            "A password is never stored in a routine. Use `sideclaw secrets set NAME`, and type {{secret:NAME}}."
        )
    return transitions


def lesson_of(
    request: str,
    transitions: Sequence[Transition],
    end: Screen,
    values: Sequence[Value],
    device: Device,
    *,
    taught: bool,
) -> Lesson:
    """However the app was reached, a routine opens it by name."""
    apps = {app.id for app in device.apps()}
    start, app = 0, ""
    for number, transition in enumerate(transitions):
        later = {each.after.app for each in transitions[number:]}
        leaves = (
            transition.verb is Verb.KEY and transition.text in (Key.HOME, Key.BACK) and number < len(transitions) - 1
        )
        if transition.verb is Verb.OPEN and (number == start or not taught):
            # A routine begins by opening its app's first icon, so opening another stays a step of it.
            app, _, icon = transition.text.partition("/")
            start = number + (not icon)
        elif number == start and not app and (leaves or (transition.before.app not in apps and later & apps)):
            start += transition.verb is not Verb.LINK
        elif taught or _leaves_a_trace(transition):
            break
    app = app or next(
        (each for each in (*(transition.before.app for transition in transitions[start:]), end.app) if each in apps), ""
    )
    if not app:
        raise UnlearnableError("Nothing was done in an app that can be opened. Begin with `sideclaw act open APP`.")
    return Lesson(request, app, transitions[start:], end, {each.name: each.text for each in values}, taught)


def _leaves_a_trace(transition: Transition) -> bool:
    """Anything but plain navigation, which a later opening of an app makes pointless."""
    flips = transition.element is not None and switch_of(transition.element, transition.before) is not None
    is_navigation = transition.verb in (Verb.SCROLL, Verb.KEY) or (
        transition.verb is Verb.TAP and transition.before.activity != transition.after.activity
    )
    return transition.risky or flips or not is_navigation
