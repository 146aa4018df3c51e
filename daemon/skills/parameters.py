"""Finds the values in a run that came from its request or its blackboard."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import time
from itertools import count

from sideclaw.daemon.skills.anchors import anchor, named_in
from sideclaw.daemon.skills.english import SETTINGS
from sideclaw.daemon.skills.layout import (
    captions,
    enclosing_row,
    front,
    is_button,
    is_dialog,
    list_of,
    name_of,
    switch_of,
)
from sideclaw.daemon.skills.routine import ITEM, MAX_PARAMETERS, TOUCHES, Parameter, Verb
from sideclaw.daemon.skills.selectors import CONTROL, find, plain, single_out, varies
from sideclaw.daemon.skills.templates import Arguments, fold, literal, mention, parts_of_label, slot, whole
from sideclaw.daemon.skills.trace import Transition
from sideclaw.daemon.text.kinds import Kind, kind_of
from sideclaw.daemon.text.words import spelt_out, stems
from sideclaw.edge.devices.screen import Element

QUOTES = "'\"‘’“”«»「」"
_TRIED = 3
"""How many of the labels that the request names in a row are tried as that row's parameter."""
_AROUND = 3
"""How many words on each side of a number are searched for the name of its field."""


@dataclass(frozen=True)
class Sentence:
    """A request as a template, with the values that stood in it."""

    template: str
    parameters: tuple[Parameter, ...]
    arguments: Arguments
    twins: Mapping[int, str]
    """Where two parameters have the same value: which of them each transition typed, by the transition's number."""


@dataclass(frozen=True)
class _Use:
    """A text that the run typed, read or picked, and that may become a parameter."""

    text: str
    about: str
    typed: bool
    if_quoted: bool = False
    type: Kind | None = None
    step: int = 0
    said: str = ""
    """The request's own words for the text, where they differ from it."""


def read_parameters(
    request: str,
    transitions: Sequence[Transition],
    blackboard: Mapping[str, str],
    item: str = "",
    options: Mapping[str, str] | None = None,
) -> Sentence:
    """Turn `request` into a template, with a parameter for each of its values that the run typed or picked.

    If the request was read, `item` is what it is about, and `options` maps each option to the label that was picked.
    """
    parameters: list[Parameter] = []
    arguments: dict[str, str] = {}
    taken: dict[tuple[int, int], str] = {}
    twins: dict[int, str] = {}
    # The longest first, so that "Ann Lee" is not taken for "Ann".
    chosen = (_Use(label, "option", typed=False, said=said) for said, label in (options or {}).items())
    uses = sorted([*chosen, *_uses(transitions, request, item)], key=lambda use: (-len(use.text), not use.typed))
    for first in uses:
        if fold(first.text) in map(fold, arguments.values()):
            continue
        given = next((name for name, text in blackboard.items() if fold(text) == fold(first.text)), "")
        same = [each for each in uses if fold(each.text) == fold(first.text)]
        placed = [(first, [])] if given else _placed(same, request, list(taken))
        for use, spans in placed if len(parameters) + len(placed) <= MAX_PARAMETERS else ():
            name, said = _free_name(given or use.about, arguments), request[slice(*spans[0])] if spans else use.text
            parameter = Parameter(
                name=name,
                type=use.type or kind_of(use.text),
                typed=use.typed,
                examples=() if given else (said,),
                spellings={said: use.text} if (use.typed or use.said) and said != use.text else {},
                value=given,
            )
            parameters.append(parameter)
            arguments[name] = use.text
            taken |= dict.fromkeys(spans, name)
            twins |= {use.step: name} if len(placed) > 1 else {}
    return Sentence(_template(request, taken), tuple(parameters), arguments, twins)


def _placed(
    uses: Sequence[_Use], request: str, taken: Sequence[tuple[int, int]]
) -> list[tuple[_Use, list[tuple[int, int]]]]:
    """The parameters that one text becomes, each with its spans in the request.

    A number that stands twice may be two things, as in "2 adults and 2 children". The words around each then say which
    field it is for. If they do not, it becomes one parameter, provided it was typed as often as it stands, and else
    none.
    """
    spans = next(filter(None, (_spans(use, request, taken) for use in uses)), [])
    typed = [use for use in uses if use.typed]
    if len(spans) < 2 or not typed or kind_of(uses[0].text) is not Kind.NUMBER:
        return [(uses[0], spans)] if spans else []
    places = [_nearest(use, spans, request) for use in typed]
    if None not in places and len(set(places)) == len(typed):
        return [(use, [place]) for use, place in zip(typed, places, strict=True) if place]
    return [(uses[0], spans)] if len(typed) >= len(spans) else []


def _nearest(use: _Use, spans: Sequence[tuple[int, int]], request: str) -> tuple[int, int] | None:
    """The span that is nearest to a word of the field's name, or None if there is a tie."""
    about = {each for each in stems(spelt_out(use.about)) if len(each) > 2 or not each.isascii()}

    def distance(span: tuple[int, int]) -> int:
        # A comma or another number ends what is said of this one.
        before, after = re.split(r"[,;\d]", request[: span[0]])[-1], re.split(r"[,;\d]", request[span[1] :])[0]
        sides = stems(before)[::-1][:_AROUND], stems(after)[:_AROUND]
        return min((at for side in sides for at, word in enumerate(side) if word in about), default=_AROUND)

    best, second = sorted(spans, key=distance)[:2]
    return best if distance(best) < distance(second) else None


def reworded(request: str, arguments: Arguments) -> str:
    """The template of a request whose values are known."""
    taken: dict[tuple[int, int], str] = {}
    for name, text in sorted(arguments.items(), key=lambda each: -len(each[1])):
        for _, spans in _placed([_Use(text, name, typed=True)], request, list(taken)):
            taken |= dict.fromkeys(spans, name)
    return _template(request, taken)


def _template(request: str, taken: Mapping[tuple[int, int], str]) -> str:
    template, at = "", 0
    for (start, end), name in sorted(taken.items()):
        template, at = template + literal(request[at:start]) + slot(name), end
    return template + literal(request[at:])


def _uses(transitions: Sequence[Transition], request: str, item: str) -> Iterator[_Use]:
    for number, transition in enumerate(transitions):
        element = anchor(transition, request)
        if transition.verb is Verb.PICK:
            about = "time" if isinstance(transition.moment, time) else "date"
            yield _Use(transition.text, about, typed=True, type=Kind.DATETIME)
        elif transition.verb in (Verb.TYPE, Verb.READ, Verb.LINK) and transition.text.strip():
            yield _Use(
                transition.text.lstrip() if transition.append else transition.text,
                transition.value or (element and (name_of(element) or element.id)) or "text",
                typed=True,
                step=number,
            )
        elif transition.verb in TOUCHES and element and not element.editable:
            picks = _picks(element, transitions[: number + 1], request, item, is_last=number == len(transitions) - 1)
            yield from (use for use in picks if use.text.strip())


def _picks(element: Element, way: Sequence[Transition], request: str, item: str, *, is_last: bool) -> Iterator[_Use]:
    """The texts by which the last transition of `way` picked `element`, and which another request might change."""
    screen, label = way[-1].before, name_of(element)
    row, said = enclosing_row(element, screen), mention(request, label) or label

    def is_item(text: str, *, is_rich: bool) -> bool:
        """Whether the row is one thing among others, and not one page or command."""
        is_sure = fold(text) == fold(item) or bool(_spans(_Use(text, "", False, if_quoted=True), request, []))
        is_name = text != text.lower() and text in request[1:]
        if row is None or is_sure:
            return row is not None or fold(text) == fold(item)
        if list_of(element, screen) is None:
            return is_name and is_rich
        is_choice = is_dialog(screen) or switch_of(element, screen) is not None
        return is_name or is_choice or not text[0].isalpha() or not _is_page(way, request, is_last=is_last)

    says_more = len(screen.labels(screen.receiver(element))) > 1 or len(parts_of_label(label)) > 1
    if element.kind == "RadioButton" and not element.id:
        yield _Use(label, "option", typed=False)
    elif said and is_item(said, is_rich=says_more) and not is_button(element) and not _is_setting(element, way):
        # The rows of a menu are commands: another row would not do the same to something else.
        yield _Use(said, ITEM, typed=False, if_quoted=is_dialog(screen) and element.checked is None)
    elif not element.id and not switch_of(element, screen):
        # A button with an id cannot be a parameter: its selector keeps the id, which no other button has.
        yield _Use(label, CONTROL, typed=False, if_quoted=True)
    # In a list, what is touched belongs to its row. Elsewhere that shows only in there being others like it.
    has_twins = len(find(plain(element, {}), screen, front(screen), {})) > 1
    is_repeated = list_of(element, screen) or has_twins or varies(element, screen)
    beside = named_in(captions(row, screen), way[-1], request) if row and is_repeated else []
    for text in [text for text, _ in beside if fold(text) != fold(said)][:_TRIED]:
        trial = single_out(element, screen, front(screen), {ITEM: text}, request)
        if trial.near == slot(ITEM) and is_item(text, is_rich=True):
            yield _Use(text, ITEM, typed=False)
            return


def _is_page(way: Sequence[Transition], request: str, *, is_last: bool) -> bool:
    """Whether the row is a page in a menu, and not an item: taps that the request does not mention led to it.

    Another page may lie elsewhere in the menu, so the row's name cannot be a parameter.
    """
    taps = ((each.before, anchor(each, request)) for each in way[:-1] if each.verb in TOUCHES)
    unsaid = [(screen, each) for screen, each in taps if each and not mention(request, name_of(each))]
    is_found = any(each.verb is Verb.TYPE for each in way)
    return not is_found and any(is_last or list_of(each, screen) for screen, each in unsaid)


def _is_setting(label: Element, way: Sequence[Transition]) -> bool:
    """Whether `label` is a setting. Its name cannot be a parameter, since another setting may lie on another page."""
    screen = way[-1].before
    if len(way) == 1 or is_dialog(screen):
        return False
    tapped = (
        name for transition in way[:-1] if transition.element for name in transition.before.labels(transition.element)
    )
    in_settings = any(SETTINGS.search(name) for name in (screen.activity, *tapped))
    return switch_of(label, screen) is not None or (in_settings and label.id == "title")


def _spans(use: _Use, request: str, taken: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Where the request states a value.

    Its first word is taken for the verb, and can only be a value if it is a number.
    """
    found = (match.span() for match in re.finditer(whole(use.said or use.text), request, re.IGNORECASE))
    free = [(a, b) for a, b in found if not any(a < end and start < b for start, end in taken)]
    is_number = kind_of(use.text) is Kind.NUMBER
    if is_number:  # The 6 of 56.6 is no number of its own.
        free = [
            (a, b) for a, b in free if not re.search(r"\d[.,]$", request[:a]) and not re.match(r"[.,]\d", request[b:])
        ]
    free = [(a, b) for a, b in free if request[a:b] == use.text] or free
    quoted = [(a, b) for a, b in free if a and request[a - 1] in QUOTES and request[b : b + 1] in tuple(QUOTES)]
    if quoted or use.if_quoted:
        return quoted
    free = [(a, b) for a, b in free if a or is_number]
    # An everyday word may also be part of the sentence, as in "make a note that says note".
    return free[-1:] if not is_number and (use.text.islower() or len(use.text) < 3) else free


def _free_name(about: str, taken: Arguments) -> str:
    stem = re.sub(r"[^a-z0-9]+", "_", about.lower()).lstrip("_0123456789")[:30].rstrip("_") or "text"
    return next(name for number in count(1) if (name := stem if number == 1 else f"{stem}_{number}") not in taken)
