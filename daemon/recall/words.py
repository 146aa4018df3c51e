"""Words and their stems, and the lists of `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from importlib.resources import files

from sideclaw.daemon.bank.readings import spaced

_VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
_NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")

PAGE = "screenshot"
"""What any picture that is full of text counts as showing."""
NUMBERS: dict[str, float] = {word: number for number, word in enumerate(_NUMERALS, 1)}


def words(text: str) -> list[str]:
    """In lower case and without accents. A hyphen joins: "Wi-Fi" is "wifi"."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.findall(r"[^\W_]+", spaced(unicodedata.normalize("NFC", re.sub(r"(?<=\w)-(?=\w)", "", plain))))


def stem(word: str) -> str:
    """Rough, but the same for a word's plural, past and -ing form."""
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=..[^su])s$|(?<=x)es$|(?<=bus)es$", "", word)
    word = re.sub(r"(?<=...)(?:ing|ed)$", "e", word)
    return re.sub(r"(?<=...)e$", "", re.sub(r"([gmnpt])\1e$", r"\1", word)) if len(word) > 4 else word


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


@dataclass(frozen=True)
class Form:
    """A kind of text that a pattern finds, such as a price."""

    name: str
    asked: re.Pattern[str]
    found: re.Pattern[str]


FILLER = frozenset(words(_VOCABULARY["filler"]))
ASPECTS, QUALITIES, LISTED, READING = (stems(_VOCABULARY[key]) for key in ("aspects", "qualities", "listed", "reading"))
OF_PEOPLE, OF_THINGS, OF_SCREENS = (stems(_VOCABULARY[key]) for key in ("of_people", "of_things", "of_screens"))
LETTERED, OF_LETTERED = (stems(_VOCABULARY[key]) for key in ("lettered", "of_lettered"))
KINDS = {
    stem(word): tuple(words(f"{general} {particular}"))
    for general, particular in _VOCABULARY["kinds"].items()
    for word in words(general)
}
LAYERS = {name: frozenset(words(listed)) for name, listed in _VOCABULARY["layers"].items()}
FORMS = tuple(
    Form(name, re.compile(rf"\b(?:{form['asked']})\b", re.I), re.compile(form["found"]))
    for name, form in _VOCABULARY["forms"].items()
)
