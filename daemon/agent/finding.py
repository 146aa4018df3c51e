"""Finds an output's value in a screen or a tool's result, by its shape, its place and the words that name it. Pure."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from sideclaw.daemon.agent.guard.secrets import secret_names
from sideclaw.daemon.skills.intents import Output, Place
from sideclaw.daemon.skills.layout import front, is_button
from sideclaw.daemon.skills.templates import whole
from sideclaw.daemon.text import shapes
from sideclaw.daemon.text.kinds import Kind
from sideclaw.daemon.text.words import spelt_out, stems, words
from sideclaw.edge.devices.screen import Box, Element, Screen, per_screen

PLAIN = (Kind.PHONE, Kind.EMAIL, Kind.URL)
"""The kinds whose patterns find every value, so that no model needs to look for one."""
_MAX_LINE = 20_000
_MAX_CAPTION = 40
_LEAD_WORDS = 3
_NOWHERE = Element(0, Box(0, 0, 0, 0))
_SENTENCE = re.compile(r"(?:[^\n.!?。]|[.!?](?=\S)|(?<=\b[A-Z][a-z])\.)+")
_CODE = re.compile(r"(?<![\w$€£:.,/-])#?(?=[A-Za-z-]*\d|[A-Z]{4})[A-Za-z\d-]+(?: \d{2,}\b)*(?![A-Za-z\d%]|[:.,/]\d)")


class OutputForm(StrEnum):
    """What an output asks for, more precisely than its type says."""

    CODE = auto()
    BODY = auto()
    NEWEST = auto()
    """The last message, whoever wrote it. RECEIVED and SENT are the last message of one side."""
    RECEIVED = auto()
    SENT = auto()
    MONEY = auto()
    PERCENT = auto()
    TIME = auto()
    DAY = auto()
    NAME = auto()
    OTHER = auto()


MESSAGES = (OutputForm.NEWEST, OutputForm.RECEIVED, OutputForm.SENT)
_TESTS: dict[OutputForm, Callable[[str], bool]] = {
    OutputForm.MONEY: shapes.is_money,
    OutputForm.PERCENT: lambda text: text.endswith("%"),
    OutputForm.TIME: shapes.is_time,
    OutputForm.DAY: shapes.is_day,
}


@dataclass(frozen=True)
class ScreenLine:
    text: str
    id: str = ""
    caption: str = ""
    """The label just before it, or a field's hint."""
    detail: str = ""
    """The label just after it, as "Work" is under a phone number."""
    element: Element = _NOWHERE


@dataclass(frozen=True)
class FoundValue:
    line: ScreenLine
    span: shapes.Span

    @property
    def text(self) -> str:
        return self.line.text[slice(*self.span)]

    @property
    def is_whole(self) -> bool:
        return self.span == (0, len(self.line.text))

    @property
    def before(self) -> str:
        """The value's sentence up to where the value starts, or its caption if it starts the line."""
        start = re.split(r"[.!?]\s|[\n。]", self.line.text[max(0, self.span[0] - 200) : self.span[0]])[-1]
        return start if self.span[0] else self.line.caption

    @property
    def labels(self) -> list[str]:
        """The texts that may say what the value is."""
        return [each for each in (self.before, *[self.line.detail, spelt_out(self.line.id)] * self.is_whole) if each]

    @property
    def place(self) -> Place:
        return Place(id=self.line.id, lead=" ".join(words(self.before)[-_LEAD_WORDS:]))


@per_screen
def lines_of(screen: Screen) -> list[ScreenLine]:
    shown = [each for each in front(screen) if each.text not in ("", each.hint) and not each.password]
    shown = [each for each in shown if not is_button(each) and each.checked is None]
    siblings = Counter(each.parent for each in shown)
    return [
        ScreenLine(
            each.text[:_MAX_LINE],
            each.id,
            each.hint or _label(last, each),
            _label(following, each) if siblings[each.parent] == 2 else "",
            each,
        )
        for last, each, following in zip([None, *shown], shown, [*shown[1:], None], strict=False)
    ]


def _label(other: Element | None, of: Element) -> str:
    """The text of `other`, if it can be a label for `of`.

    Items of one list, such as messages, do not label each other.
    """
    if other is None or other.parent != of.parent or other.editable or (other.id and other.id == of.id):
        return ""
    return other.text if len(other.text) < _MAX_CAPTION else ""


def in_text(output: Output, text: str, *, of_facts: bool = False) -> list[str]:
    """The distinct candidates for `output` in a tool's result. The value is known only if there is exactly one.

    A fact's sentence says nothing but its value, so there a text runs to the end, though it begins like a code.
    """
    lines = [ScreenLine(text[:_MAX_LINE])]
    found = candidates(output, lines, OutputForm.OTHER)
    if not (labelled := named(output, found)):
        labelled = named(output, candidates(output, lines, OutputForm.CODE))
        if of_facts and output.type is Kind.TEXT:
            ends = [each.end() for each in _SENTENCE.finditer(lines[0].text)]
            labelled = [FoundValue(e.line, (e.span[0], min(n for n in ends if n >= e.span[1]))) for e in labelled]
    is_telling = output.type is not Kind.NUMBER and shapes.has_shape(output.type)
    return [each.text for each in distinct(labelled or (found if is_telling else []))]


def candidates(output: Output, lines: Sequence[ScreenLine], form: OutputForm) -> list[FoundValue]:
    """The spans that have the output's shape.

    Free text has no shape, so it is whatever follows a caption, a colon, or the words that preceded the value last
    time.
    """
    place = output.place
    # If the element that held the value last time is on the page, only that element is searched.
    lines = [each for each in lines if place and place.id and each.id == place.id] or lines
    if form is OutputForm.CODE and output.type is Kind.TEXT:
        return [FoundValue(line, each.span()) for line in lines for each in _CODE.finditer(line.text)]
    found = [FoundValue(line, span) for line in lines for span in shapes.spans(output.type, line.text)]
    if found or output.type not in (Kind.TEXT, Kind.LIST, Kind.ADDRESS):
        return found
    found = [FoundValue(line, span) for line in lines for span in _stated(line, place.lead if place else "")]
    found = [each for each in found if shapes.is_a(output.type, each.text)]
    return named(output, found) if output.type is Kind.ADDRESS else found


def of_form(form: OutputForm, found: Iterable[FoundValue]) -> list[FoundValue]:
    return [each for each in found if form not in _TESTS or _TESTS[form](each.text)]


def named(output: Output, found: Sequence[FoundValue]) -> list[FoundValue]:
    """The candidates that follow the same words as the value did last time, or else that follow the output's name."""
    lead, wanted = output.place.lead if output.place else "", stems(output.spoken)

    def says(label: str, each: FoundValue) -> bool:
        if shapes.has_shape(output.type):
            return set(wanted) <= set(stems(label))
        # Only its label identifies free text. So the name must be the whole caption, or end just before the value.
        is_caption = label != each.before or not each.span[0]
        return set(wanted) == set(stems(label)) if is_caption else set(wanted) <= set(stems(label)[-len(wanted) - 1 :])

    by_name = [each for each in found if wanted and any(says(label, each) for label in each.labels)]
    return [each for each in found if lead and each.place.lead == lead] or by_name


def distinct(found: Iterable[FoundValue]) -> list[FoundValue]:
    """One candidate for each text. Masked secrets are left out, since their placeholders could later be typed."""
    first: dict[str, FoundValue] = {}
    for each in found:
        first.setdefault(each.text, each)
    return [each for each in first.values() if not secret_names(each.text)]


def locate(text: str, lines: Sequence[ScreenLine]) -> FoundValue | None:
    """Where `text` stands as whole words, in the shortest line that has it."""
    pattern = re.compile(whole(text))
    found = (FoundValue(line, match.span()) for line in lines if text.strip() and (match := pattern.search(line.text)))
    return min(found, key=lambda each: len(each.line.text), default=None)


def can_be_found_again(found: FoundValue) -> bool:
    """Whether `candidates` would find exactly this value on a later visit.

    Free text is read up to the end of its sentence, so a value that ends sooner cannot be found again.
    """
    if found.is_whole:
        return True
    if _CODE.fullmatch(found.text) or any(shapes.is_a(kind, found.text) for kind in Kind if shapes.has_shape(kind)):
        return True
    return bool(found.place.lead) and found.span in _stated(found.line, found.place.lead)


def _stated(line: ScreenLine, lead: str) -> list[shapes.Span]:
    spans = [(0, len(line.text))]
    for sentence in _SENTENCE.finditer(line.text):
        for gap in re.compile(r"[\s:：]+(?=\S)").finditer(line.text, *sentence.span()):
            span = gap.end(), sentence.end()
            if re.search(r":\s|：", gap[0]) or (lead and FoundValue(line, span).place.lead == lead):
                spans.append(span)
    return spans
