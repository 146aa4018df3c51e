"""Compares wordings: a term is a word with its ending, its case and its synonyms folded away."""

import math
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise

Terms = tuple[str, ...]

_CONVENTIONS = tomllib.loads(files(__package__).joinpath("conventions.toml").read_text(encoding="utf-8"))
# Scripts without spaces are compared a character at a time.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.:]\d+)*|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+(?:'t)?")
_NUMERALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def _split(listed: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in listed.split(","))


def _table(name: str) -> Mapping[str, tuple[str, ...]]:
    return {key: _split(listed) for key, listed in _CONVENTIONS[name].items()}


_SPELLINGS = {other: usual for usual, others in _table("spellings").items() for other in others}
_RESPELT = re.compile(rf"\b(?:{'|'.join(_SPELLINGS)})\b")


def words(text: str) -> list[str]:
    return _WORD.findall(_RESPELT.sub(lambda match: _SPELLINGS[match[0]], text.casefold().replace("’", "'")))


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    if word[0].isdigit():
        return re.sub(r"^0(?=\d:)", "", word)
    word = re.sub(r"(?<=..)ies$", "y", word)
    word = re.sub(r"(?<=..[^su])s$", "", word)
    if word != "setting" and (root := re.fullmatch(r"(.*[aeiouy].*?)(?<!e)(?:ing|ed)|(.{4,}t)ion", word)):
        word = root[1] or root[2]
        if re.search(r"([gmnpt])\1$", word):
            return word[:-1]
        if len(word) <= 3 and re.search(r"[aeiouy][^aeiouywx]$", word):
            return word + "e"
    return word.removesuffix("e") if len(word) > 4 else word


_FILLER = frozenset(_split(_CONVENTIONS["filler"]))
_CANONICAL = {_stem(word): _stem(_split(group)[0]) for group in _CONVENTIONS["synonyms"] for word in _split(group)} | {
    _stem(word): str(number) for number, word in enumerate(_NUMERALS)
}
VERBS, POLARITY, CONTROLS, SIGNS, FIELDS = map(_table, ("verbs", "polarity", "controls", "signs", "fields"))
APP_KINDS = {_split(names): topics for names, topics in _table("apps").items()}
BEHIND = {_split(sections): topics for sections, topics in _table("behind").items()}


@lru_cache(maxsize=4096)
def terms(text: str) -> Terms:
    stems = (_stem(word) for word in words(text) if word not in _FILLER)
    return tuple(dict.fromkeys(_CANONICAL.get(stem, stem) for stem in stems))


VAGUE = terms(_CONVENTIONS["vague"])
KINDS = terms(" ".join(SIGNS["kinds"]))
IDIOMS: Sequence[tuple[re.Pattern[str], str]] = tuple(
    (re.compile(idiom, re.IGNORECASE), plain) for idiom, plain in _CONVENTIONS["idioms"].items()
)


def spelt_out(identifier: str) -> str:
    """A developer's name as words: `saveButton` and `save_button` are both "save button"."""
    return " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", identifier)))


def squeezed(text: str) -> str:
    """Without case, spaces or punctuation, which fields and labels add as they like."""
    return re.sub(r"[\W_]+", "", text.casefold()) or text.strip()


def says(text: str, phrases: Iterable[str]) -> bool:
    """Whether one of `phrases` stands in `text`, word for word."""
    spaced = f" {' '.join(words(text))} "
    return any(f" {' '.join(wanted)} " in spaced for phrase in phrases if (wanted := words(phrase)))


def speaks_of(offered: Iterable[str], phrases: Iterable[str]) -> bool:
    """Whether all the terms of one of `phrases` are among `offered`."""
    pool = set(offered)
    return any(terms(phrase) and pool.issuperset(terms(phrase)) for phrase in phrases)


def found(wanted: Sequence[str], offered: Sequence[str]) -> frozenset[str]:
    """Those of `wanted` that are in `offered`, allowing for a slip of the keyboard or a missing space."""
    pool = {*offered, *(_stem(one + other) for one, other in pairwise(offered))}
    joined = {term for pair in pairwise(wanted) if _stem("".join(pair)) in pool for term in pair}
    return frozenset(term for term in wanted if term in pool or any(_slip(term, other) for other in offered)) | joined


def share(wanted: Sequence[str], offered: Sequence[str]) -> float:
    return len(found(wanted, offered)) / len(set(wanted)) if wanted else 0.0


def overlap(one: Sequence[str], other: Sequence[str]) -> float:
    """From 0 to 1, and 1 only where each has all of the other."""
    return math.sqrt(share(one, other) * share(other, one))


def _slip(one: str, other: str) -> bool:
    # The first letters must agree, or "unlock" would pass for "lock".
    if min(len(one), len(other)) < 5 or one[:2] != other[:2] or abs(len(one) - len(other)) > 1 or not one.isalpha():
        return False
    return SequenceMatcher(None, one, other).ratio() > 0.82
