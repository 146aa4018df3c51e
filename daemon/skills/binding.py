"""Reads a request as a known sentence with other values, with no model. In doubt there is no reading."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from sideclaw.daemon.skills.digests import digest
from sideclaw.daemon.text.kinds import Kind, kind_of
from sideclaw.daemon.skills.parameters import QUOTES
from sideclaw.daemon.skills.routine import Parameter
from sideclaw.daemon.skills.templates import Arguments, fill, fold, slots
from sideclaw.daemon.skills.vocabulary import DETERMINER, LINKING, ORDER, POLARITY, PRONOUN, PROSE_FOLLOWS

MAX_UNQUOTED = 500
_MARK = "\x00"
_COURTESY = re.compile(r"^\s*(?:please|could you|can you)[\s,]+|,?\s+please(?=[.!?]*\s*$)", re.IGNORECASE)
_STRAY_QUOTE = re.compile(rf"(?:^|\s)[{QUOTES}]|[\"“”«»「」]")
_DIGITS = (Kind.NUMBER, Kind.PHONE)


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
    return frozenset(re.findall(r"[a-z]+|[0-9]+", fold(request)))


def skeleton(template: str) -> str:
    return fold("…".join(_split(template)[0]).rstrip(".!? "))


def bind(template: str, parameters: Sequence[Parameter], request: str) -> Binding | None:
    """The reading that changes the fewest values, if there is only one."""
    texts, order = _split(template)
    known = {each.name: each for each in parameters}
    request = _COURTESY.sub("", request).strip()
    patterns = [*map(_loose, texts[:-1]), _loose(texts[-1].rstrip(".!? ")) + r"[.!?\s]*\Z"]
    between = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]

    @cache
    def readings(number: int, at: int) -> list[tuple[int, tuple[str, ...]]]:
        """The best two ways to read the parameters from `number` on, the first of which starts at `at`."""
        if number == len(order):
            return [(0, ())]
        parameter, found = known[order[number]], set()
        is_prose = PROSE_FOLLOWS.search(texts[number]) is not None
        for value, rest in _values(request, at, between[number + 1], parameter, is_prose):
            is_new = not _is_example(value, parameter)
            found |= {(changes + is_new, (value, *values)) for changes, values in readings(number + 1, rest)}
        return sorted(found)[:2]

    start = between[0].match(request)
    best = readings(0, start.end()) if start else []
    if not best or (len(best) == 2 and best[0][0] == best[1][0]):
        return None
    changes, values = best[0]
    arguments = dict(zip(order, values, strict=True))
    if any(fold(arguments[name]) != fold(value) for name, value in zip(order, values, strict=True)):
        return None
    if _lost_quotes(template, request):
        return None
    return Binding(as_typed(arguments, known), changes, skeleton(template))


def as_typed(arguments: Arguments, parameters: Mapping[str, Parameter]) -> Arguments:
    return {name: parameters[name].spellings.get(value, value) for name, value in arguments.items()}


def suits(value: str, parameter: Parameter) -> bool:
    """Whether `value` is of the parameter's type. An address bar takes words too."""
    if parameter.type in _DIGITS:
        return kind_of(value) in _DIGITS
    return parameter.type is not Kind.EMAIL or kind_of(value) is Kind.EMAIL


def _split(template: str) -> tuple[list[str], list[str]]:
    """The sentence's own text, without the quotes around its parameters, and the parameters between."""
    marked = fill(_COURTESY.sub("", template).strip(), {name: f"{_MARK}{name}{_MARK}" for name in slots(template)})
    pieces = re.sub(rf"[{QUOTES}]({_MARK}\w+{_MARK})[{QUOTES}]", r"\1", marked).split(_MARK)
    return pieces[::2], pieces[1::2]


def _lost_quotes(template: str, request: str) -> bool:
    """In `text Al "hi"` only the quotes say that the words are the message, and not what it is to be about."""
    return bool(re.search(rf"\}}\s+[{QUOTES}]\$\{{", template)) and not re.search(rf"\s[{QUOTES}]", request)


def _loose(text: str) -> str:
    """A pattern for `text`, however it is spaced and whichever quotes it uses."""
    pieces = re.findall(r"\s+|.", text)
    return "".join(
        r"\s+" if each.isspace() else f"[{QUOTES}]" if each in QUOTES else re.escape(each) for each in pieces
    )


def _values(
    request: str, at: int, following: re.Pattern[str], parameter: Parameter, is_prose: bool
) -> Iterator[tuple[str, int]]:
    """Each value that may start at `at`, with the place where the sentence's next words end."""
    at += len(request[at:]) - len(request[at:].lstrip())
    quote = request[at : at + 1]
    is_quoted = bool(quote) and quote in QUOTES
    for end in range(at + 1, len(request) + 1 if is_quoted else min(len(request), at + MAX_UNQUOTED) + 1):
        if not (match := following.match(request, end)):
            continue
        value = request[at:end]
        # A message keeps its last mark, where a name does not.
        if is_prose and not is_quoted and not request[end:].strip(".!? ") and end < len(request):
            continue
        if _is_example(value, parameter):
            yield value, match.end()
        elif is_quoted:
            closes = len(value) > 2 and value[-1] in QUOTES
            if closes and not _closed_early(value):
                yield value[1:-1], match.end()
        elif value == value.strip() and _is_plain_value(value, parameter, is_prose):
            yield value, match.end()
            if match.end() == len(request):
                return  # What is left is the sentence's full stop.


def _closed_early(quoted: str) -> bool:
    """As in 'a' and 'b', which is two values. An apostrophe inside a word closes nothing."""
    same = "'‘’" if quoted[0] in "'‘’" else '"“”«»「」'
    return re.search(rf"[{same}](?!\w)|(?<!\w)[{same}]", quoted[1:-1]) is not None


def _is_example(value: str, parameter: Parameter) -> bool:
    return value == value.strip() and not {fold(value), digest(fold(value))}.isdisjoint(map(fold, parameter.examples))


def _is_plain_value(value: str, parameter: Parameter, is_prose: bool) -> bool:
    """Whether unquoted words can be taken for a value, and not for more of what the request wants."""
    if _STRAY_QUOTE.search(value) or POLARITY.fullmatch(value) or PRONOUN.fullmatch(value):
        return False
    if not parameter.typed or is_prose:
        return not ORDER.search(value)
    if DETERMINER.match(value) and not any(map(DETERMINER.match, parameter.examples)):
        return False
    usual = {word.casefold() for example in parameter.examples for word in LINKING.findall(example)}
    links = {word.casefold() for word in LINKING.findall(value)} - usual
    return suits(value, parameter) and not links and not ORDER.search(value) and not re.search(r"[,;.]\s", value)
