"""What a value of each type looks like inside other text."""

import re

from sideclaw.daemon.agent.values import Kind, kind_of

Span = tuple[int, int]

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)"
)
_NTH = r"\d{1,2}(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
_DATE = rf"(?:{_MONTH} {_NTH}|{_NTH} (?:of )?{_MONTH})(?:,? \d{{4}})?|\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{2,4}}"
DAY = rf"(?:(?:{_WEEKDAY},? )?(?:{_DATE})|{_WEEKDAY})"
CLOCK = r"(?:\d\d?(?:[:.]\d\d)?\s?(?i:[ap]m)|\d\d?:\d\d)"
_AMOUNT = r"\d{1,15}(?:[.,]\d{1,15}){0,5}"
MONEY = rf"[$€£¥₹] ?{_AMOUNT}|{_AMOUNT} ?(?:[€£]|USD|EUR|GBP)"
_NAME = r"(?:[A-ZÀ-Þ][\w'’-]{0,30}|\d{1,3}(?:st|nd|rd|th))"
_WAY = (
    r"(?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Boulevard|Blvd|Way|Court|Ct|Place|Pl|Square|Sq|Terrace|Close"
    r"|Crescent|Highway|Hwy|Parkway|Pkwy|Circle|Row|Walk|Gardens|Hill|Park|Loop|Trail|Plaza)"
)
_STREET = rf"\d{{1,5}}[A-Za-z]? (?:{_NAME}\.? ){{1,4}}{_WAY}\b(?: [NS]?[EW]\b| [NS]\b)?"
_UNIT = r"(?:,? (?:Apt\.?|Apartment|Suite|Unit|Flat|#) ?\w{1,6})?"
_TOWN = rf"(?:\.?, (?!I\b|{_WEEKDAY}|{_MONTH}\b){_NAME}(?: (?!I\b){_NAME}){{0,2}}){{0,3}}"
_POSTCODE = r"(?:,? (?:\d{4,5}(?:-\d{4})?|\d[A-Z]{2}))?"

_SHAPES = {
    Kind.EMAIL: r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}",
    Kind.URL: r"(?i:https?://|www\.)[^\s<>\"]{0,2000}[^\s<>\".,;:!?)\]'’”]",
    Kind.PHONE: r"(?!\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{4})\+?\(?\d(?:[ ().-]{0,2}\d){6,14}",
    Kind.NUMBER: rf"(?<![:/.,-])(?:-?(?:{MONEY})|-?{_AMOUNT}%?)(?![:/-]\d|[.,]\d)",
    Kind.DATETIME: rf"{DAY}(?:(?:,| at|, at)? {CLOCK})?|{CLOCK}(?: on {DAY})?",
    Kind.ADDRESS: rf"{_STREET}{_UNIT}{_TOWN}{_POSTCODE}",
}
_PATTERNS = {kind: re.compile(rf"(?<!\w)(?:{shape})(?!\w)") for kind, shape in _SHAPES.items()}

_CODE = re.compile(r"\b(?:code|number|id|pin|reference)$")
# The first that fits a value's name tells its type.
_NAMES = {
    r"e-?mail(?: address)?": Kind.EMAIL,
    r"link|url|website|web address": Kind.URL,
    r"(?:phone|telephone|mobile|cell)(?: number)?|^number": Kind.PHONE,
    r"(?<!ip )(?<!mac )address": Kind.ADDRESS,
    r"time|date|day|deadline": Kind.DATETIME,
    r"amount(?: due)?|price|total|balance|cost": Kind.NUMBER,
}


def spans(kind: Kind, text: str) -> list[Span]:
    """Where values of `kind` stand in `text`. Text and lists have no shape, so none of them is found."""
    return [found.span() for found in _PATTERNS[kind].finditer(text)] if kind in _PATTERNS else []


def has_shape(kind: Kind) -> bool:
    return kind in _PATTERNS


def is_a(kind: Kind, text: str) -> bool:
    if kind is Kind.ADDRESS:
        # Addresses are written in more ways than can be found by shape, but all have a number and a name.
        is_named = re.search(r"\d", text) and re.search(r"[^\W\d]{3}", text) and not text[0].islower()
        return bool(is_named) and kind_of(text) is Kind.TEXT and not re.search(CLOCK, text)
    return _PATTERNS[kind].fullmatch(text) is not None if has_shape(kind) else bool(text.strip())


def is_code(name: str) -> bool:
    """Whether a value called `name` is one token, as a booking code is."""
    return _CODE.search(name) is not None


def kind_named(name: str) -> Kind | None:
    """The type that a value called `name` plainly has."""
    kinds = (kind for pattern, kind in _NAMES.items() if re.search(rf"\b(?:{pattern})$", name))
    return next(kinds, Kind.TEXT if is_code(name) else None)
