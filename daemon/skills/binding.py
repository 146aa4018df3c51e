"""Matches a request to a known sentence with other values, without a language model. In doubt, nothing matches."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from sideclaw.daemon.skills.english import COURTESY
from sideclaw.daemon.skills.moments import is_moment
from sideclaw.daemon.skills.parameters import QUOTES
from sideclaw.daemon.skills.routine import Parameter, digest
from sideclaw.daemon.skills.templates import Arguments, fill, fold, slots
from sideclaw.daemon.text import shapes
from sideclaw.daemon.text.kinds import Kind, kind_of

MAX_UNQUOTED = 500
_MAX_READINGS = 4
_NAME_WORDS = 5
_MARK = "\x00"
_STRAY_QUOTE = re.compile(rf"(?:^|\s)[{QUOTES}]|[\"“”«»「」]")
_DIGITS = (Kind.NUMBER, Kind.PHONE)


class Unquoted(Enum):
    """What kind of value some unquoted words are."""

    NAME = auto()
    MESSAGE = auto()


Check = Callable[[str, str, Parameter], Unquoted | None]
"""Judges unquoted words, given the words, the sentence's own text before them, and their parameter.

It returns None if they may be more than a value, such as a further order.
"""


class _Value(NamedTuple):
    text: str
    is_certain: bool
    """The value is quoted, or is one of the parameter's examples."""
    mark: str = ""
    """The punctuation that follows the value and ends the request."""


@dataclass(frozen=True)
class Binding:
    arguments: Arguments
    changes: int
    """How many values are new to the routine."""
    skeleton: str
    """The sentence without its values."""


def keywords(template: str) -> frozenset[str]:
    """Words that any request which fits `template` holds."""
    return words_of(skeleton(template))


def words_of(request: str) -> frozenset[str]:
    """The runs of letters and of digits in `request`. A value may touch the sentence's own text, as in "5min"."""
    return frozenset(re.findall(r"[a-z]+|[0-9]+", fold(request)))


def skeleton(template: str) -> str:
    """The sentence of `template` without its values, in a form for comparing."""
    return fold("…".join(split(template)[0]).rstrip(".!? "))


def bind(template: str, parameters: Sequence[Parameter], request: str, check: Check | None = None) -> Binding | None:
    """The values that `request` gives to `template`: the match with the fewest new values, or None if there is a tie.

    New unquoted words may be a further part of the request and not a value. They must pass `check`, unless their shape
    settles the matter.
    """
    texts, order = split(template)
    known = {each.name: each for each in parameters}
    request = COURTESY.sub("", request).strip()
    patterns = [*map(_loose, texts[:-1]), _loose(texts[-1].rstrip(".!? ")) + r"[.!?\s]*\Z"]
    between = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]

    @cache
    def readings(number: int, at: int) -> list[tuple[int, tuple[_Value, ...]]]:
        """The best few ways to read the parameters from `number` on, the first of which starts at `at`."""
        if number == len(order):
            return [(0, ())]
        parameter, found = known[order[number]], set()
        for value, rest in _values(request, at, between[number + 1], parameter):
            is_new = not _is_example(value.text, parameter)
            found |= {(changes + is_new, (value, *values)) for changes, values in readings(number + 1, rest)}
        return sorted(found)[:_MAX_READINGS]

    start = between[0].match(request)
    best = readings(0, start.end()) if start and not _lost_quotes(template, request) else []
    # `check` never breaks a tie, because it may refuse the right reading and pass a wrong one.
    if not best or (len(best) > 1 and best[0][0] == best[1][0]):
        return None
    changes, values = best[0][0], []
    for value, name, before in zip(best[0][1], order, texts, strict=False):
        is_plain = value.is_certain or _looks_plain(value.text, known[name], request)
        taken = check(value.text, before, known[name]) if check and (value.mark or not is_plain) else None
        if not (is_plain or taken):
            return None
        # A message keeps its closing punctuation, and a name does not.
        values.append(value.text + value.mark if taken is Unquoted.MESSAGE else value.text)
    arguments = dict(zip(order, values, strict=True))
    if any(fold(arguments[name]) != fold(value) for name, value in zip(order, values, strict=True)):
        return None
    return Binding(as_typed(arguments, known), changes, skeleton(template))


def as_typed(arguments: Arguments, parameters: Mapping[str, Parameter]) -> Arguments:
    """`arguments`, with each known example in the spelling that was typed or picked for it."""
    return {name: parameters[name].spellings.get(value, value) for name, value in arguments.items()}


def suits(value: str, parameter: Parameter) -> bool:
    """Whether `value` is of the parameter's type. A URL parameter takes any words, as an address bar does."""
    if parameter.type is Kind.DATETIME:
        return is_moment(value)
    if parameter.type in _DIGITS:
        return kind_of(value) in _DIGITS
    return parameter.type is not Kind.EMAIL or kind_of(value) is Kind.EMAIL


def split(template: str) -> tuple[list[str], list[str]]:
    """The pieces of the sentence's own text, without quotes around parameters, and the parameters between them."""
    template = template.replace(_MARK, "")
    marked = fill(COURTESY.sub("", template).strip(), {name: f"{_MARK}{name}{_MARK}" for name in slots(template)})
    pieces = re.sub(rf"[{QUOTES}]({_MARK}\w+{_MARK})[{QUOTES}]", r"\1", marked).split(_MARK)
    return pieces[::2], pieces[1::2]


def _lost_quotes(template: str, request: str) -> bool:
    """Whether `request` lacks quotes that the template relies on.

    In `text Al "hi"`, only the quotes say that the words are the message itself and not its topic.
    """
    return bool(re.search(rf"\}}\s+[{QUOTES}]\$\{{", template)) and not re.search(rf"\s[{QUOTES}]", request)


def _loose(text: str) -> str:
    """A pattern for `text`, however it is spaced and whichever quotes it uses."""
    pieces = re.findall(r"\s+|.", text)
    return "".join(
        r"\s+" if each.isspace() else f"[{QUOTES}]" if each in QUOTES else re.escape(each) for each in pieces
    )


def _values(request: str, at: int, following: re.Pattern[str], parameter: Parameter) -> Iterator[tuple[_Value, int]]:
    """Each value that may start at `at`, with the place where the sentence's next words end."""
    at += len(request[at:]) - len(request[at:].lstrip())
    quote = request[at : at + 1]
    is_quoted = bool(quote) and quote in QUOTES
    for end in range(at + 1, len(request) + 1 if is_quoted else min(len(request), at + MAX_UNQUOTED) + 1):
        if not (match := following.match(request, end)):
            continue
        value = request[at:end]
        if _is_example(value, parameter):
            yield _Value(value, True), match.end()
        elif is_quoted:
            closes = len(value) > 2 and value[-1] in QUOTES
            if closes and not _closed_early(value):
                yield _Value(value[1:-1], True), match.end()
        elif (
            value == value.strip()
            and not _STRAY_QUOTE.search(value)
            and (suits(value, parameter) or not parameter.typed)
        ):
            rest = request[end:]
            yield _Value(value, False, "" if rest.strip(".!? ") else rest), match.end()
            if match.end() == len(request):
                return  # What is left is the sentence's full stop.


def _closed_early(quoted: str) -> bool:
    """Whether a quote closes inside `quoted`, as in 'a' and 'b', which is two values. An apostrophe does not count."""
    same = "'‘’" if quoted[0] in "'‘’" else '"“”«»「」'
    return re.search(rf"[{same}](?!\w)|(?<!\w)[{same}]", quoted[1:-1]) is not None


def _is_example(value: str, parameter: Parameter) -> bool:
    return value == value.strip() and not {fold(value), digest(fold(value))}.isdisjoint(map(fold, parameter.examples))


def _looks_plain(value: str, parameter: Parameter, request: str) -> bool:
    """Whether the shape of `value` shows it to be just a value: a number, an address, a time, a code or a name.

    A time or a code counts only where the parameter's example is one too.
    """
    if kind_of(value) is not Kind.TEXT or parameter.type is Kind.DATETIME:
        return True
    if _is_code(value) and _is_code(parameter.example):
        return True
    pieces = value.split()
    # Capitals say nothing where the request is full of them.
    is_marked = any(each.islower() for each in request.split()) and not value.isupper()
    is_name = all(each[0].isupper() or not any(map(str.isalpha, each)) for each in pieces) and value[0].isupper()
    if is_name and is_marked and len(pieces) <= _NAME_WORDS and not re.search(r"[,;.!?]\s", value):
        return not pieces[1:] or not shapes.spans(Kind.DATETIME, value)
    is_timed = any(map(str.isdecimal, parameter.example)) and shapes.is_a(Kind.DATETIME, parameter.example)
    return is_timed and shapes.is_a(Kind.DATETIME, value)


def _is_code(text: str) -> bool:
    return len(text.split()) == 1 and any(map(str.isdecimal, text)) and any(map(str.isalpha, text))
