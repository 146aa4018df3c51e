"""Finds an output in what a screen shows or a tool says, with no model. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sideclaw.daemon.agent.local.words import terms, words
from sideclaw.daemon.text import shapes
from sideclaw.daemon.agent.routing.shapes import Span
from sideclaw.daemon.agent.values import Kind
from sideclaw.daemon.skills.layout import front, is_button
from sideclaw.daemon.skills.plans import Output, Place
from sideclaw.edge.devices.screen import Screen

_MAX_LINE = 20_000
_LEAD_WORDS = 3
_SENTENCE = re.compile(r"(?:[^\n.!?]|[.!?](?=\S))+")
_STATES = re.compile(r"(?:\b(?:is|are|was)\b:?|:) +")
_TOKEN = re.compile(r"#?(?=[\w-]*\d|[A-Z]{4})[\w-]+(?: \d{2,}\b)*(?!\w)")
_WHOLE = ("content", "contents", "text", "message", "body", "note", "list", "items")
"""Names that ask for all that an item says."""


@dataclass(frozen=True)
class Line:
    text: str
    id: str = ""
    caption: str = ""
    """The label just before it, or a field's hint."""
    is_field: bool = False


@dataclass(frozen=True)
class Find:
    line: Line
    span: Span

    @property
    def text(self) -> str:
        return self.line.text[slice(*self.span)]

    @property
    def before(self) -> str:
        """Its sentence, up to where it starts."""
        return re.split(r"[.!?]\s|\n", self.line.text[max(0, self.span[0] - 200) : self.span[0]])[-1]

    @property
    def place(self) -> Place:
        return Place(id=self.line.id, lead=" ".join(words(self.before)[-_LEAD_WORDS:]))


def lines_of(screen: Screen) -> list[Line]:
    shown = [each for each in front(screen) if each.text and not each.password and not is_button(each)]
    earlier = [None, *shown]
    return [
        Line(
            each.text[:_MAX_LINE],
            each.id,
            each.hint or (last.text if last and last.parent == each.parent and len(last.text) < 40 else ""),
            each.editable,
        )
        for last, each in zip(earlier, shown, strict=False)
        if each.text != each.hint
    ]


def find(output: Output, lines: Sequence[Line]) -> list[Find]:
    """The different values that `output` may be. Only where there is one is it known."""
    place = output.place
    # While the element that held it is still on the page, a value in another element is another value.
    lines = [each for each in lines if place and place.id and each.id == place.id] or lines
    found = _shaped(output, lines) or _worded(output, lines)
    if place and place.lead:
        found = [each for each in found if each.place.lead == place.lead] or found
    return list({each.text: each for each in reversed(found)}.values())[::-1]


def locate(text: str, lines: Sequence[Line]) -> Find | None:
    """Where `text` stands, in the shortest line that has it."""
    line = min((each for each in lines if text and text in each.text), key=lambda e: len(e.text), default=None)
    return Find(line, (start := line.text.index(text), start + len(text))) if line else None


def _shaped(output: Output, lines: Sequence[Line]) -> list[Find]:
    found = [Find(line, span) for line in lines for span in shapes.spans(output.type, line.text)]
    if output.type is Kind.DATETIME:
        part = shapes.CLOCK if output.spoken.endswith("time") else shapes.DAY if "date" in output.name else ""
        found = [each for each in found if re.search(part, each.text)]
    if output.type is Kind.NUMBER and shapes.kind_named(output.spoken) is Kind.NUMBER:
        found = [each for each in found if re.search(shapes.MONEY, each.text)] or _announced(output, found)
        return _announced(output, found) or found
    # Numbers are everywhere, so a lone one proves nothing.
    return _announced(output, found) or ([] if output.type is Kind.NUMBER else found)


def _announced(output: Output, found: Sequence[Find]) -> list[Find]:
    """Those that come after the output's name, in their sentence or under a caption."""
    return [each for each in found if _says(each.before or each.line.caption, output)]


def _worded(output: Output, lines: Sequence[Line]) -> list[Find]:
    if shapes.has_shape(output.type) and output.type is not Kind.ADDRESS:
        return []
    if output.name in _WHOLE:
        return _bodies(lines)
    found = [Find(line, span) for line in lines for span in _stated(output, line)]
    return [each for each in found if shapes.is_a(output.type, each.text)]


def _stated(output: Output, line: Line) -> Iterator[Span]:
    """As in "your seat is 4A", "Seat: 4A", and "4A" under the caption "Seat"."""
    is_code = shapes.is_code(output.spoken)
    if set(terms(line.caption)) == set(terms(output.spoken)) and (not is_code or _TOKEN.fullmatch(line.text)):
        yield 0, len(line.text)
    lead = output.place.lead if output.place else ""
    for sentence in _SENTENCE.finditer(line.text):
        start, end = sentence.span()
        openings = (re.compile(r"[\s:]+") if is_code or lead else _STATES).finditer(line.text, start, end)
        for at in (each.end() for each in openings):
            here = Find(line, (at, end))
            stated = re.search(rf"{_STATES.pattern}$", here.before)
            named = _says(" ".join(words(here.before)[-len(output.name.split("_")) - 1 :]), output)
            if not ((named and (stated or is_code)) or (lead and here.place.lead == lead)):
                continue
            if not is_code:
                yield at, end
            elif token := _TOKEN.match(line.text, at, end):
                yield token.span()


def _bodies(lines: Sequence[Line]) -> list[Find]:
    """What an open item says: the element that is called its body, or else its longest text and that one's like."""
    named = [each for each in lines if set(words(each.id)) & {"body", "content"}]
    if not named and (rest := [each for each in lines if not set(words(each.id)) & {"title", "subject", "name"}]):
        longest = max(rest, key=lambda each: (each.is_field, len(each.text)))
        named = [each for each in rest if each.id == longest.id and (each.is_field or " " in longest.text)]
    return [Find(each, (0, len(each.text))) for each in named]


def _says(text: str, output: Output) -> bool:
    wanted = set(terms(output.spoken))
    return bool(wanted) and wanted <= set(terms(text))
