"""Prepares a run or a demonstration for learning."""

from collections.abc import Sequence
from dataclasses import replace

from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.guard.typed import HIDDEN
from sideclaw.daemon.agent.learning.recency import asks_for_newest
from sideclaw.daemon.agent.learning.transitions import transitions_of
from sideclaw.daemon.agent.meaning import Meaning
from sideclaw.daemon.agent.moves import Past
from sideclaw.daemon.agent.page.control import ControlRole
from sideclaw.daemon.agent.page.page import read_page
from sideclaw.daemon.agent.referee.label_matching import FAINT, closeness
from sideclaw.daemon.agent.values import Value
from sideclaw.daemon.skills.anchors import anchor
from sideclaw.daemon.skills.intents import Act, Intent
from sideclaw.daemon.skills.layout import front, is_dialog, is_radio, name_of, switch_of
from sideclaw.daemon.skills.learning import Lesson, UnlearnableError
from sideclaw.daemon.skills.routine import TOUCHES, Selector, Verb
from sideclaw.daemon.skills.selectors import find
from sideclaw.daemon.skills.trace import Transition, is_same_page, only_look, without_detours
from sideclaw.edge.devices.actions import Key
from sideclaw.edge.devices.device import Device
from sideclaw.edge.devices.screen import Element, Screen
from sideclaw.models.chat import Caller
from sideclaw.models.text import Embedder


def repeatable(history: Sequence[Past], end: Screen, gateway: Gateway) -> list[Transition]:
    """The history as transitions. Raises UnlearnableError if a password was typed, which must not be stored."""
    transitions = transitions_of(history, end, gateway.judge, lambda name: gateway.device.find_app(name).handle)
    if any(transition.verb is Verb.TYPE and transition.text == HIDDEN for transition in transitions):
        raise UnlearnableError(
            "A password is never stored in a routine. Use `sideclaw secrets set NAME`, and type {{secret:NAME}}."
        )
    has_touch = any(each.verb in TOUCHES for each in transitions)
    for_newest = has_touch and asks_for_newest(gateway.task, gateway.judge.embedder)
    return [replace(each, for_newest=for_newest) for each in transitions]


def with_searches(transitions: Sequence[Transition], embedder: Embedder) -> list[Transition]:
    """The transitions, with `searches` set on those that typed into a search field."""

    def searches(each: Transition) -> bool:
        field = (
            read_page(each.before, embedder).control(each.element) if each.verb is Verb.TYPE and each.element else None
        )
        return field is not None and field.role is ControlRole.SEARCH

    return [replace(each, searches=searches(each)) for each in transitions]


def options_picked(intent: Intent, transitions: Sequence[Transition], embedder: Embedder) -> dict[str, str]:
    """For each of the intent's options, the label that was tapped for it among others of its kind."""
    taps = [(n, anchor(each, intent.task)) for n, each in enumerate(transitions) if each.verb is Verb.TAP]
    labels = [name_of(each) for n, each in taps if each and name_of(each) and _picks_option(each, transitions[: n + 1])]
    picked, meaning = dict[str, str](), Meaning(embedder, None, Caller())
    for option in intent.options if intent.act is Act.CHOOSE else ():
        left = [each for each in labels if each not in picked.values()]
        # The row that leads to the options says the setting, and is no option.
        near = zip(closeness(meaning, option, left), closeness(meaning, intent.topic, left), left, strict=True)
        if fitting := [(own, label) for own, as_setting, label in near if own > max(as_setting, FAINT)]:
            picked[option] = max(fitting)[1]
    return picked


def _picks_option(element: Element, way: Sequence[Transition]) -> bool:
    """Whether the last tap of `way` picked an option.

    That is a radio button, or one of several similar rows whose tap stays on the page or returns to an earlier one.
    """
    screen, after = way[-1].before, way[-1].after
    if switch := switch_of(element, screen):
        return is_radio(switch.kind)
    has_peers = len(find(Selector(kind=element.kind, id=element.id), screen, front(screen), {})) > 1
    return has_peers and not is_dialog(after) and any(is_same_page(each.before, after) for each in way)


def lesson_of(
    request: str,
    transitions: Sequence[Transition],
    end: Screen,
    values: Sequence[Value],
    device: Device,
    *,
    taught: bool,
) -> Lesson:
    """The lesson to learn from the transitions.

    The steps that led into the app are dropped, since a routine opens its app by name.
    """
    apps = {app.id for app in device.apps()}
    # Detours go first: an app that is resumed after a look into another is not on its first page.
    transitions = transitions if taught else without_detours(transitions, taught=False)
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
        elif taught or not only_look(transitions[start : number + 1]):
            break
    app = app or next(
        (each for each in (*(transition.before.app for transition in transitions[start:]), end.app) if each in apps), ""
    )
    if not app:
        raise UnlearnableError("Nothing was done in an app that can be opened. Begin with `sideclaw act open APP`.")
    return Lesson(request, app, transitions[start:], end, {each.name: each.text for each in values}, taught)
