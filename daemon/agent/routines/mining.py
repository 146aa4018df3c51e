"""Prepares a run or a demonstration for learning."""

from collections.abc import Sequence

from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.guard.typed import HIDDEN
from sideclaw.daemon.agent.moves import Fill, Past
from sideclaw.daemon.agent.routines.steps import deeds_of
from sideclaw.daemon.agent.values import Value
from sideclaw.daemon.skills.layout import switch_of
from sideclaw.daemon.skills.learning import Lesson, UnlearnableError
from sideclaw.daemon.skills.routine import Verb
from sideclaw.daemon.skills.trace import Deed
from sideclaw.edge.devices.actions import Key
from sideclaw.edge.devices.device import Device
from sideclaw.edge.devices.screen import Screen


def repeatable(history: Sequence[Past], end: Screen, gateway: Gateway) -> list[Deed]:
    """Raises UnlearnableError for what must not be typed again."""
    if any(isinstance(past.move, Fill) and past.move.composed for past in history):
        raise UnlearnableError("Text that was written for one request would be stale in the next.")
    deeds = deeds_of(history, end, gateway.judge, lambda name: gateway.device.find_app(name).handle)
    if any(deed.verb is Verb.TYPE and deed.text == HIDDEN for deed in deeds):
        raise UnlearnableError(
            "A password is never stored in a routine. Use `sideclaw secrets set NAME`, and type {{secret:NAME}}."
        )
    return deeds


def lesson_of(
    request: str, deeds: Sequence[Deed], end: Screen, values: Sequence[Value], device: Device, *, taught: bool
) -> Lesson:
    """However the app was reached, a routine opens it by name."""
    apps = {app.id for app in device.apps()}
    start, app = 0, ""
    for number, deed in enumerate(deeds):
        later = {each.after.app for each in deeds[number:]}
        leaves = deed.verb is Verb.KEY and deed.text in (Key.HOME, Key.BACK) and number < len(deeds) - 1
        if deed.verb is Verb.OPEN and (number == start or not taught):
            # A routine begins by opening its app's first icon, so opening another stays a step of it.
            app, _, icon = deed.text.partition("/")
            start = number + (not icon)
        elif number == start and not app and (leaves or (deed.before.app not in apps and later & apps)):
            start += deed.verb is not Verb.LINK
        elif taught or _leaves_a_trace(deed):
            break
    app = app or next((each for each in (*(deed.before.app for deed in deeds[start:]), end.app) if each in apps), "")
    if not app:
        raise UnlearnableError("Nothing was done in an app that can be opened. Begin with `sideclaw act open APP`.")
    return Lesson(request, app, deeds[start:], end, {each.name: each.text for each in values}, taught)


def _leaves_a_trace(deed: Deed) -> bool:
    """Anything but plain navigation, which a later opening of an app makes pointless."""
    flips = deed.element is not None and switch_of(deed.element, deed.before) is not None
    is_navigation = deed.verb in (Verb.SCROLL, Verb.KEY) or (
        deed.verb is Verb.TAP and deed.before.activity != deed.after.activity
    )
    return deed.risky or flips or not is_navigation
