"""The one tokeniser. It knows about writing systems, and has no word list for any language."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

import Stemmer

Item = TypeVar("Item")

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han, which put no spaces between words, as ranges for a character class.

The bank's word indexes and the risk classifier's weights rest on these ranges, so a change needs a migration and
training.
"""
HANGUL = "\uac00-\ud7af"
"""Korean has spaces, but joins its particles to the word before them."""
_LAO = "\u0e80-\u0eff"
BY_CHARACTER = UNSPACED + _LAO + HANGUL
"""The scripts in which the tokeniser takes each character for a word."""
QUOTED = re.compile(
    r'"([^"]+)"|“([^”]+)”|„([^“”]+)[“”]|«\s*([^»\s](?:[^»]*[^»\s])?)\s*»'
    r"|「([^」]+)」|(?<!\w)[\'‘](\S.*?)[\'’](?!\w)",
    re.S,
)

_BY_CHARACTER = re.compile(f"[{BY_CHARACTER}]")
_IGNORED = re.compile(r"[\u0300-\u036f\u00ad\ufe00-\ufe0f]|(?<=\w)[-\u2010\u2011](?=\w)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])")
# A single word does not show its language, so the stemmer is chosen by the word's script.
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi", "TAMIL": "tamil"}


def quoted_texts(text: str) -> list[str]:
    return [each[each.lastindex or 0] for each in QUOTED.finditer(text)]


def spaced(text: str) -> str:
    """`text` with spaces around each character of `BY_CHARACTER`, so that a search finds its words as phrases."""
    return _BY_CHARACTER.sub(r" \g<0> ", text)


def words(text: str) -> list[str]:
    """The words of `text`, in lower case and without accents. A hyphen joins: "Wi-Fi" is "wifi"."""
    if text.isascii():
        return re.findall("[a-z0-9]+", _IGNORED.sub("", text.lower()))
    # Symbols are removed before normalising, which would turn "™" into letters.
    kept = "".join(" " if unicodedata.category(each)[0] == "S" else each for each in text)
    plain = spaced(unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", kept).casefold())))
    # Not `\w`, which lacks the vowel signs of Indic scripts.
    runs = groupby(plain, key=lambda each: unicodedata.category(each)[0] in "LMN")
    return ["".join(run) for is_word, run in runs if is_word]


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """The Snowball stem of a word that `words` returned. A word in Latin letters is stemmed as English."""
    script = unicodedata.name(word[0], "").partition(" ")[0] if word else ""
    # A stemmer may not be shared between threads, and costs next to nothing to make.
    found: str = Stemmer.Stemmer(_STEMMERS.get(script, "english"), 0).stemWord(word)
    return found


def stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, words(text)))


def mentions(text: str, phrase: str) -> bool:
    """Whether the words of `phrase` stand together in `text`, in any inflection, and with hyphens or without."""
    pairs = ((text, phrase), (text.replace("-", " "), phrase.replace("-", " ")))
    return any(words(part) and f" {' '.join(stems(part))} " in f" {' '.join(stems(whole))} " for whole, part in pairs)


def most_specific(named: Sequence[Item], name: Callable[[Item], str]) -> list[Item]:
    """Without each item whose name is only a part of another's, as "door" is of "back door"."""
    return [e for e in named if not any(len(name(o)) > len(name(e)) and mentions(name(o), name(e)) for o in named)]


def spelt_out(identifier: str) -> str:
    """The words of a name in code: "saveButton" and "save_button" are "save button"."""
    return " ".join(words(_HUMP.sub(" ", identifier).replace("-", " ")))
