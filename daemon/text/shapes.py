"""What a value of each type looks like inside other text."""

import re
from decimal import Decimal
from functools import cache

from sideclaw.daemon.text import dates
from sideclaw.daemon.text.kinds import Kind, kind_of
from sideclaw.daemon.text.words import BY_CHARACTER
from sideclaw.edge.devices.quantities import FIGURE, plain, quantity, value_of

Span = tuple[int, int]

_SHAPED = (Kind.EMAIL, Kind.URL, Kind.PHONE, Kind.NUMBER, Kind.DATETIME, Kind.ADDRESS)
_LETTER = rf"[^\W{BY_CHARACTER}]"
_SIGN = r"[$¢-¥\u20a0-\u20c0]"
_AMOUNT = r"(?:\d{1,3}(?:['\u00a0\u202f]\d{3}){1,5}(?:[.,]\d\d?)?|\d{1,15}(?:[.,]\d{1,15}){0,5})"
_SPACED_AMOUNT = r"\d{1,3}(?: \d{3}){1,5}(?:,\d\d)?"
_MONEY = rf"[A-Z]{{0,2}}{_SIGN}\s?{_AMOUNT}|(?:{_SPACED_AMOUNT}|{_AMOUNT})\s?{_SIGN}(?!\d)|{_AMOUNT}\s?[A-Z]{{3}}"
_NAME = r"(?:[A-ZÀ-Þ][\w'’-]{0,30}|\d{1,3}(?:st|nd|rd|th))"
# The postal services' names for kinds of street. No light library finds an address that lacks its postcode.
_WAY = (
    r"(?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Boulevard|Blvd|Way|Court|Ct|Place|Pl|Square|Sq|Terrace|Close"
    r"|Crescent|Highway|Hwy|Parkway|Pkwy|Circle|Row|Walk|Gardens|Hill|Park|Loop|Trail|Plaza)"
)
_STREET = rf"\d{{1,5}}[A-Za-z]? (?:{_NAME}\.? ){{1,4}}{_WAY}\b(?: [NS]?[EW]\b| [NS]\b)?"
_UNIT = r"(?:,? (?:Apt\.?|Apartment|Suite|Unit|Flat|#) ?\w{1,6})?"
_POSTCODE = r"(?:,? (?:\d{4,5}(?:-\d{4})?|\d[A-Z]{2}))?"
_LOOSEST_REGION = "DE"
"""The region that phone numbers are parsed for.

The phone's own country is not known, and German numbers come in every length that other countries use.
"""


def spans(kind: Kind, text: str) -> list[Span]:
    """Where values of `kind` stand in `text`. A kind that has no shape, such as plain text, is never found."""
    if kind not in _SHAPED:
        return []
    found = _phones(text) if kind is Kind.PHONE else [each.span() for each in _pattern(kind).finditer(text)]
    # Digits that are part of a date or a time do not count as a number.
    others = spans(Kind.DATETIME, text) if found and kind in (Kind.PHONE, Kind.NUMBER) else []
    return [(a, b) for a, b in found if not any(a < end and start < b for start, end in others)]


def has_shape(kind: Kind) -> bool:
    return kind in _SHAPED


def is_a(kind: Kind, text: str) -> bool:
    """Whether all of `text` could be one value of `kind`."""
    if kind is Kind.ADDRESS:
        # Addresses are written in more ways than can be found by shape, but all have a number and a name.
        is_named = re.search(r"\d", text) and re.search(r"[^\W\d]{3}", text) and not text[0].islower()
        return bool(is_named) and kind_of(text) is Kind.TEXT and not is_time(text)
    if kind is Kind.NUMBER and quantity(plain(text)):
        return True
    return spans(kind, text) == [(0, len(text))] if has_shape(kind) else kind is Kind.LIST or bool(text.strip())


def is_money(text: str) -> bool:
    return re.search(_MONEY, text) is not None


def is_time(text: str) -> bool:
    """Whether `text` contains a time of day."""
    return re.search(dates.CLOCK, text) is not None


def is_day(text: str) -> bool:
    """Whether `text` contains a date or a day of the week."""
    return re.search(dates.day(), text) is not None


def number(text: str) -> Decimal | None:
    """The one number in `text`, as any locale writes it: "$1,204.50", "1.204,50 €", "85%" or "After 2 min"."""
    text = plain(text)
    if (whole := quantity(text)) and not text.isalnum() and (value := value_of(whole.figure)) is not None:
        return -value if whole.negative else value
    figures = list(re.finditer(FIGURE, text))
    if len(figures) != 1 or (value := value_of(figures[0][0])) is None:
        return None
    before, after = text[: figures[0].start()], text[figures[0].end() :]
    # A letter against a number makes it a code, or multiplies it, as in 5k.
    if re.search(rf"{_LETTER}-?$|[.,]$", before) or re.match(_LETTER, after):
        return None
    return -value if re.search(rf"-{_SIGN}?$", before) else value


def _phones(text: str) -> list[Span]:
    if sum(map(str.isdecimal, text)) < 7:
        return []
    from phonenumbers import Leniency, PhoneNumberMatcher

    found = []
    for match in PhoneNumberMatcher(text, _LOOSEST_REGION, Leniency.POSSIBLE):
        before, after = text[max(0, match.start - 1) : match.start], text[match.end : match.end + 2]
        is_part = re.match(rf"{_LETTER}|{_SIGN}|[/=#]", before) or re.match(rf"{_LETTER}|@|\s?{_SIGN}|,\d", after)
        is_dotted = re.fullmatch(r"\d+\.\d\d?|(?:\d{1,3}\.){3}\d{1,3}", match.raw_string)  # A sum, or an IP address.
        if sum(map(str.isdecimal, match.raw_string)) >= 7 and not is_part and not is_dotted:
            found.append((match.start, match.end))
    return found


@cache
def _pattern(kind: Kind) -> re.Pattern[str]:
    match kind:
        case Kind.EMAIL:
            shape = r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
        case Kind.URL:
            shape = r"(?i:https?://|www\.)[^\s<>\"]{0,2000}[^\s<>\".,;:!?)\]'’”]"
        case Kind.NUMBER:
            shape = rf"(?<![:/.,-])[-−]?(?:{_MONEY}|{_AMOUNT}(?:\s?%)?)(?![:/-]\d|[.,]\d)"
        case Kind.DATETIME:
            shape = dates.moment()
        case _:
            town = rf"(?:\.?, (?!I\b|{dates.day()}(?!\w)){_NAME}(?: (?!I\b){_NAME}){{0,2}}){{0,3}}"
            shape = f"{_STREET}{_UNIT}{town}{_POSTCODE}"
    return re.compile(rf"(?<!{_LETTER})(?:{shape})(?!{_LETTER})")
