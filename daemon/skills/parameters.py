"""Finds the values in a run that came from its request or its blackboard."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from sideclaw.daemon.skills.anchors import anchor
from sideclaw.daemon.skills.layout import front, is_button, is_dialog, list_of, name_of, switch_of
from sideclaw.daemon.skills.routine import MAX_PARAMETERS, TOUCHES, Parameter, Verb
from sideclaw.daemon.skills.selectors import CONTROL, single_out
from sideclaw.daemon.skills.templates import Arguments, fold, literal, slot, whole
from sideclaw.daemon.skills.trace import Transition
from sideclaw.daemon.skills.vocabulary import SETTINGS
from sideclaw.daemon.text.kinds import kind_of
from sideclaw.edge.devices.screen import Element

QUOTES = "'\"‘’“”«»「」"


@dataclass(frozen=True)
class Sentence:
    """A request as a template, with the values that stood in it."""

    template: str
    parameters: tuple[Parameter, ...]
    arguments: Arguments


@dataclass(frozen=True)
class _Use:
    text: str
    about: str
    typed: bool
    if_quoted: bool = False


def read_parameters(request: str, transitions: Sequence[Transition], blackboard: Mapping[str, str]) -> Sentence:
    parameters: list[Parameter] = []
    arguments: dict[str, str] = {}
    taken: dict[tuple[int, int], str] = {}
    # The longest first, so that "Ann Lee" is not taken for "Ann".
    for use in sorted(_uses(transitions, request), key=lambda use: (-len(use.text), not use.typed)):
        if fold(use.text) in map(fold, arguments.values()) or len(parameters) == MAX_PARAMETERS:
            continue
        given = next((name for name, text in blackboard.items() if fold(text) == fold(use.text)), "")
        spans = [] if given else _spans(use, request, list(taken))
        if not given and not spans:
            continue
        name, said = _free_name(given or use.about, arguments), request[slice(*spans[0])] if spans else use.text
        parameter = Parameter(
            name=name,
            type=kind_of(use.text),
            typed=use.typed,
            examples=() if given else (said,),
            spellings={said: use.text} if use.typed and said != use.text else {},
            value=given,
        )
        parameters.append(parameter)
        arguments[name] = use.text
        taken |= dict.fromkeys(spans, name)
    return Sentence(_template(request, taken), tuple(parameters), arguments)


def reworded(request: str, arguments: Arguments) -> str:
    """The template of a request whose values are known."""
    taken: dict[tuple[int, int], str] = {}
    for name, text in sorted(arguments.items(), key=lambda each: -len(each[1])):
        taken |= dict.fromkeys(_spans(_Use(text, name, typed=True), request, list(taken)), name)
    return _template(request, taken)


def _template(request: str, taken: Mapping[tuple[int, int], str]) -> str:
    template, at = "", 0
    for (start, end), name in sorted(taken.items()):
        template, at = template + literal(request[at:start]) + slot(name), end
    return template + literal(request[at:])


def _uses(transitions: Sequence[Transition], request: str) -> Iterator[_Use]:
    for number, transition in enumerate(transitions):
        screen, element = transition.before, anchor(transition, request)
        if transition.verb in (Verb.TYPE, Verb.READ, Verb.LINK) and transition.text.strip():
            yield _Use(
                transition.text.lstrip() if transition.append else transition.text,
                transition.value or (element and (name_of(element) or element.id)) or "text",
                typed=True,
            )
        elif transition.verb in TOUCHES and element and not element.editable:
            is_option = element.kind == "RadioButton" and not element.id
            is_row = (
                list_of(element, screen)
                and not is_button(element)
                and not _is_setting(element, transitions[: number + 1])
            )
            if name_of(element) and (is_option or is_row):
                # The rows of a menu are commands: another row would not do the same to something else.
                is_menu = is_dialog(screen) and element.checked is None
                yield _Use(name_of(element), "option" if is_option else "item", typed=False, if_quoted=is_menu)
            elif name_of(element) and not element.id and not switch_of(element, screen):
                # A selector keeps the id, which no other button would have.
                yield _Use(name_of(element), CONTROL, typed=False, if_quoted=True)
            if list_of(element, screen) and (near := single_out(element, screen, front(screen), {}, request).near):
                yield _Use(near.replace("$$", "$"), "item", typed=False)


def _is_setting(label: Element, way: Sequence[Transition]) -> bool:
    """Another setting may lie on another page, so the way to this one says nothing about it."""
    screen = way[-1].before
    if len(way) == 1 or is_dialog(screen):
        return False
    tapped = (
        name for transition in way[:-1] if transition.element for name in transition.before.labels(transition.element)
    )
    in_settings = any(SETTINGS.search(name) for name in (screen.activity, *tapped))
    return switch_of(label, screen) is not None or (in_settings and label.id == "title")


def _spans(use: _Use, request: str, taken: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Where the request gives a value. Its first word is what to do, and never what to do it with."""
    found = (match.span() for match in re.finditer(whole(use.text), request, re.IGNORECASE))
    free = [(a, b) for a, b in found if not any(a < end and start < b for start, end in taken)]
    free = [(a, b) for a, b in free if request[a:b] == use.text] or free
    quoted = [(a, b) for a, b in free if a and request[a - 1] in QUOTES and request[b : b + 1] in tuple(QUOTES)]
    if quoted or use.if_quoted:
        return quoted
    free = [(a, b) for a, b in free if a]
    # An everyday word may also be part of the sentence, as in "make a note that says note".
    return free[-1:] if use.text.islower() or len(use.text) < 3 else free


def _free_name(about: str, taken: Arguments) -> str:
    stem = re.sub(r"[^a-z0-9]+", "_", about.lower()).lstrip("_0123456789")[:30].rstrip("_") or "text"
    return next(name for number in count(1) if (name := stem if number == 1 else f"{stem}_{number}") not in taken)
