"""Whether a description, or the text in a picture, entails a condition."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from sideclaw.daemon.agent.conditions.condition import COPULAS, MANY, Condition, Phrase
from sideclaw.daemon.agent.conditions.lexicon import meanings
from sideclaw.daemon.recall.words import FILLER, NUMBERS, stem, words
from sideclaw.daemon.skills.contracts import Verdict

_NOT_THERE = re.compile(
    r"(?:\b(?:no|not|nor|neither|without|devoid of|empty of|(?:painting|poster|statue|drawing|sculpture) of"
    r"|as if|perhaps|possibly|likely|(?:used|designed|ready|meant|suitable) (?:for|to))\b|n['’]t\b)[^.;]*",
    re.I,
)
_PRONOUNS = frozenset({"he", "she", "they", "it", "his", "her", "their", "its"})
_PLURALS = frozenset({"people", "men", "women", "children"})
_MISREAD = 0.85
_BEFORE_A_NOUN = 4

Sentence = list[frozenset[str]]
"""The stems of each of its runs of words that belong together."""


def mentions(description: str, subject: Iterable[str]) -> bool:
    return any(_has(sentence, (word,)) for sentence in _sentences(description) for word in subject)


def entails(description: str, condition: Condition) -> bool:
    """Only sentences about the subject count, and a quality only beside its noun: a white wall is no white car."""
    about, on_subject = [], False
    for sentence in _sentences(description):
        refers = on_subject and any(run & _PRONOUNS for run in sentence[:1])
        if on_subject := refers or any(_has(sentence, (word,)) for word in condition.subject):
            about += sentence
    return all(any(_has(about, phrase) for phrase in group) for group in condition.needs)


def count_matches(description: str, condition: Condition) -> bool:
    """Whether it gives the subject a number that the condition allows: "three cars", or "a car" for one."""
    said, allowed = words(_NOT_THERE.sub("", description)), condition.count or range(0)
    nouns = frozenset().union(*map(meanings, condition.subject))
    if not (places := [place for place, word in enumerate(said) if stem(word) in nouns]):
        return False
    for word in reversed(said[max(0, places[0] - _BEFORE_A_NOUN) : places[0]]):
        if word in NUMBERS or re.fullmatch("[0-9]{1,3}", word):
            return int(NUMBERS.get(word) or word) in allowed
        if word in FILLER:
            break
    # "People", or "a man and a woman", may be any number from two.
    plural = any(said[place] in _PLURALS or re.search("[^su]s$", said[place]) for place in places)
    more = any(said[place - 1] in ("a", "an", "another") for place in places[1:])
    return 2 in allowed and MANY - 1 in allowed if plural or more else 1 in allowed


def shows_quote(quote: str, text: str) -> Verdict:
    """As whole words, in any case and however OCR spaced them. What is nearly the same may be a misreading."""
    quote, text = (unicodedata.normalize("NFKC", each).casefold().replace("’", "'") for each in (quote, text))
    letters = r"\s*".join(map(re.escape, "".join(quote.split())))
    start = r"(?<![a-z0-9])" if re.match("[a-z0-9]", quote) else ""
    end = r"(?![a-z0-9])" if re.search("[a-z0-9]$", quote) else ""
    if re.search(start + letters + end, text):
        return Verdict.HOLDS
    read, length = text.split(), len(quote.split())
    passages = [" ".join(read[place : place + length]) for place in range(len(read))]
    return Verdict.UNKNOWN if get_close_matches(quote, passages, 1, _MISREAD) else Verdict.BROKEN


def _sentences(description: str) -> list[Sentence]:
    return [_runs(sentence) for sentence in re.split(r"[.;!?\n]", _NOT_THERE.sub("", description))]


def _runs(sentence: str) -> Sentence:
    runs: list[set[str]] = []
    for clause in sentence.split(","):
        runs.append(set())
        said = words(clause)
        for place, word in enumerate(said, 1):
            switched = word in ("on", "off") and place == len(said)
            if word not in FILLER or word in _PRONOUNS or switched:
                runs[-1].add(stem(word))
            elif word not in COPULAS:
                runs.append(set())
    return [frozenset(run) for run in runs if run]


def _has(sentence: Sentence, phrase: Phrase) -> bool:
    return any(all(meanings(word) & run for word in phrase) for run in sentence)
