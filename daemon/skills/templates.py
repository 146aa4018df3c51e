"""Text with parameters in it: made from what was seen, and compared with what is seen."""

import re
import unicodedata
from collections.abc import Mapping
from string import Template

from sideclaw.daemon.skills.routine import ANY, digest, is_digest
from sideclaw.daemon.text.words import UNSPACED
from sideclaw.edge.devices.formats import only_lays_out
from sideclaw.edge.devices.quantities import FIGURE, plain

Arguments = Mapping[str, str]

_GAP = "\x00"
_PHONE = re.compile(r"\+?[\d ()./-]{7,}")
_QUOTES = str.maketrans("‘’“”", "''\"\"", "\x00\u200e\u200f\u202a\u202b\u202c\u202d\u202e")
_BETWEEN_PARTS = re.compile(r", |[，；]| [·•|–—-] ")
_AROUND_PARTS = ' \t"“”«»「」《》'
_MAX_PARTS = 10
_SPACED = rf"[^\W{UNSPACED}]"
"""A letter or digit of a script that puts spaces between its words."""


def fold(text: str) -> str:
    """`text` without the differences that mean nothing: case, spacing, quote style and a phone number's layout."""
    folded = " ".join(unicodedata.normalize("NFKC", text).translate(_QUOTES).casefold().split())
    digits = re.sub(r"[^\d+]", "", folded) if _PHONE.fullmatch(folded) and "." not in folded else ""
    return digits if len(digits) >= 7 else folded


def whole(text: str) -> str:
    """A pattern for `text` where it is no part of a longer word."""
    start = f"(?<!{_SPACED})" if re.match(_SPACED, text) else ""
    end = f"(?!{_SPACED})" if re.match(_SPACED, text[-1:]) else ""
    return start + r"\s+".join(map(re.escape, text.split(" "))) + end


def names(request: str, label: str) -> bool:
    """Whether `request` says `label`, word for word."""
    label, request = fold(label), fold(request)
    return any(map(str.isalnum, label)) and label in request and re.search(whole(label), request) is not None


def parts_of_label(label: str) -> list[str]:
    """A label's lines, or else its pieces between commas and the like. Some toolkits give a whole row as one label."""
    pieces = label.splitlines() if "\n" in label.strip() else _BETWEEN_PARTS.split(label)
    return [each.strip(_AROUND_PARTS) for each in pieces[:_MAX_PARTS]]


def mention(request: str, label: str) -> str:
    """What `request` says of `label`: all of it, its longest part, or "". Its first word cannot name a part."""
    if names(request, label):
        return label
    rest = request.partition(" ")[2] or request
    named = (each for each in parts_of_label(label) if len(each) > 1 and not each.isdecimal() and names(rest, each))
    return max(named, key=len, default="")


def literal(text: str) -> str:
    return text.replace("$", "$$")


def slot(name: str) -> str:
    return f"${{{name}}}"


def slots(template: str) -> list[str]:
    return [name for name in Template(template).get_identifiers() if name != ANY]


def abstract(text: str, arguments: Arguments) -> str:
    """The template of `text`: a parameter stands where its value did."""
    if name := next((name for name, value in arguments.items() if fold(value) == fold(text)), None):
        return slot(name)
    # A character or two turns up inside any label by chance.
    inside = {value: name for name, value in arguments.items() if len(value) > 2 and value in text}
    if not inside:
        return literal(text)
    pieces = re.split(f"({'|'.join(map(whole, sorted(inside, key=len, reverse=True)))})", text)
    return "".join(slot(inside[piece]) if piece in inside else literal(piece) for piece in pieces)


def fill(template: str, arguments: Arguments) -> str:
    return Template(template).safe_substitute(arguments)


def with_blanks(template: str) -> str:
    """`template` with <name> in the place of each parameter, for a person or a model to read."""
    return fill(template, {name: f"<{name}>" for name in slots(template)})


def fits(template: str, arguments: Arguments, text: str) -> bool:
    """Whether `text` is `template` with its arguments filled in. `${_}` matches any words."""
    if is_digest(template):
        return template == digest(fold(text))
    if "$" not in template:
        return template == text or fold(template) == fold(text)
    clean = {name: value.replace(_GAP, "") for name, value in arguments.items()}
    first, *rest = map(fold, fill(template.replace(_GAP, ""), clean | {ANY: _GAP}).split(_GAP))
    text = fold(text)
    if not rest:
        return text == first
    at = len(first) if text.startswith(first) else -1
    for piece in rest[:-1]:
        at = found + len(piece) if at >= 0 and (found := text.find(piece, at)) >= 0 else -1
    return at >= 0 and text[at:].endswith(rest[-1])


def fits_laid_out(template: str, arguments: Arguments, text: str) -> bool:
    """Like `fits`, but the app may have formatted a value in its own way. That is too loose to choose a target by."""
    if fits(template, arguments, text):
        return True
    text = plain(text)
    for name in (each for each in slots(template) if each in arguments):
        # The gap is a control character, which `plain` keeps.
        before, _, after = plain(fill(template, {**arguments, name: _GAP})).partition(_GAP)
        if (inner := _between(before, after, text)) is not None and only_lays_out(inner, arguments[name]):
            return True
    return False


def abstract_laid_out(text: str, arguments: Arguments) -> str:
    """Like `abstract`, but it also finds a value in another format, as the whole of `text` or as its only number."""
    said = plain(text)
    figures = re.findall(FIGURE, said)
    for piece in (said, *(figures if len(figures) == 1 else ())):
        for name, value in arguments.items():
            if fold(piece) != fold(value) and only_lays_out(piece, value):
                before, _, after = said.partition(piece)
                return abstract(before, arguments) + slot(name) + abstract(after, arguments)
    return abstract(text, arguments)


def extract(template: str, text: str) -> str | None:
    """What stands in `text` where `template` has its one parameter."""
    found = next(each for each in Template.pattern.finditer(template) if slots(each[0]))
    inner = _between(fill(template[: found.start()], {}), fill(template[found.end() :], {}), text)
    return inner if inner and inner.strip() else None


def _between(before: str, after: str, text: str) -> str | None:
    """The rest of `text`, if it begins with `before` and ends with `after`."""
    return text[len(before) : len(text) - len(after)] if text.startswith(before) and text.endswith(after) else None
