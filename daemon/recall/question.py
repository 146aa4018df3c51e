"""Reads a question: what it is about, when, and what kind of answer it wants."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from sideclaw.daemon.recall import words as lexicon
from sideclaw.daemon.recall.times import Window, take_window, without
from sideclaw.daemon.recall.words import Form, stem, words


class Edge(Enum):
    START = auto()
    END = auto()
    NOW = auto()


class Wants(Enum):
    ANYTHING = auto()
    QUOTE = auto()
    MOMENT = auto()
    FEWEST = auto()
    MOST = auto()
    TIMES = auto()


_ORDINALS = {
    word: place
    for place, listed in enumerate(
        ("last latest final newest", "first 1st earliest", "second 2nd", "third 3rd", "fourth 4th", "fifth 5th"), -1
    )
    for word in listed.split()
} | {"sixth": 5, "seventh": 6, "eighth": 7, "ninth": 8, "tenth": 9, "most recent": -1, "most recently": -1}
_ORDINAL = re.compile(rf"(?<!\d[ -])\b({'|'.join(_ORDINALS)})\b(?! name\b)", re.I | re.A)
_OF_CLIP = r"(?: of the (?:video|clip|recording|stream))?(?! of\b)"
_EDGES = {
    Edge.START: re.compile(rf"\b(?:(?:at|in) the (?:very )?(?:start|beginning)\b{_OF_CLIP}|at first|initially)", re.I),
    Edge.END: re.compile(rf"\b(?:(?:at|in|near|by) the (?:very )?end\b{_OF_CLIP}|finally)", re.I),
    Edge.NOW: re.compile(r"(?<!just )\b(?:(?:right )?now|currently|at the moment)\b", re.I),
}
_ANCHOR = re.compile(r"\b(?:(?:just|right) )?(before|after) ([^,?]+)[,?]?", re.I)
_WANTS = {
    Wants.FEWEST: re.compile(r"\b(?:(?:smallest|lowest|least|minimum) number|fewest)\b", re.I),
    Wants.MOST: re.compile(r"\b(?:largest|highest|greatest|maximum) number\b|\bat most\b", re.I),
    Wants.TIMES: re.compile(r"^how (?:many times|often)\b|^how many .*\b(?:came|come|visit|enter|arriv|pass)", re.I),
    Wants.MOMENT: re.compile(r"^(?:when|(?:at )?what time) (?:did|was|were|does .* (?:appear|arrive|enter))\b", re.I),
    Wants.QUOTE: re.compile(r"^what (?:did|does|do)\b.*\b(?:say|write|read)\b", re.I),
}
_DID_TYPE = re.compile(r"\b(?:did|does) (?:\w+ ){1,2}type\b", re.I)
_DETERMINERS = frozenset({"the", "a", "an", "my", "our", "his", "her", "their", "any", "s", "many", "there"})
_SOMEONE = frozenset({"anybody", "anyone", "somebody", "someone"})
_AUXILIARIES = frozenset({"do", "does", "did"})


@dataclass(frozen=True)
class Anchor:
    """Something that happened, which the question looks before or after."""

    after: bool
    text: str


@dataclass(frozen=True)
class Question:
    text: str
    wording: str
    """What to ask of one picture: the text without what only chooses the picture."""
    window: Window
    edge: Edge | None
    anchor: Anchor | None
    occasion: int | None
    """Which appearance of the subject: 0 for the first, -1 for the last."""
    place: int | None
    """Which entry of a list, counted in the same way."""
    terms: tuple[str, ...]
    """The words to search for."""
    subject: tuple[str, ...]
    """What it takes for granted. If none of these words was seen, there is no answer."""
    context: tuple[str, ...]
    """The other things that it names."""
    names: tuple[str, ...]
    wants: Wants
    form: Form | None
    layer: str | None
    reads: bool
    """The answer is text in the picture."""


def parse(text: str, now: datetime) -> Question:
    text = " ".join(text.split())
    window, wording = take_window(text, now)
    edge = anchor = occasion = place = None
    if (found := _ANCHOR.search(wording)) and _terms(found[2]) and len(words(without(wording, found))) > 1:
        anchor, wording = Anchor(found[1].lower() == "after", found[2]), without(wording, found)
    for kind, pattern in _EDGES.items():
        if found := pattern.search(wording):
            edge, wording = kind, without(wording, found)
    if found := _ORDINAL.search(wording):
        if lexicon.LISTED.isdisjoint(map(stem, words(wording[found.end() :])[:2])):
            occasion, wording = _ORDINALS[found[1].lower()], without(wording, found)
        else:
            place = _ORDINALS[found[1].lower()]
    said = words(wording)
    form = next((form for form in lexicon.FORMS if _asks_for(form, wording)), None)
    if _DID_TYPE.search(wording):
        said.append("typed")
    layer = next((name for name, cues in lexicon.LAYERS.items() if cues.intersection(said)), None)
    things = _things(words(form.asked.sub("", wording)) if form else said)
    return Question(
        text=text,
        wording=wording,
        window=window,
        edge=edge,
        anchor=anchor,
        occasion=occasion,
        place=place,
        terms=_terms(wording),
        subject=things[0] if things else _whole(said),
        context=tuple(word for thing in things[1:] for word in thing),
        names=_names(wording),
        wants=next((kind for kind, pattern in _WANTS.items() if pattern.search(wording)), Wants.ANYTHING),
        form=form,
        layer=layer,
        reads=bool(form or layer or lexicon.READING.intersection(map(stem, said))),
    )


def _terms(text: str) -> tuple[str, ...]:
    telling = (word for word in words(text) if word not in lexicon.FILLER and stem(word) not in lexicon.ASPECTS)
    return tuple(dict.fromkeys(word for word in telling if word not in _ORDINALS))


def _asks_for(form: Form, wording: str) -> bool:
    """ "What is the address?" does, and "Which city is in the address?" does not."""
    found = form.asked.search(wording)
    before = words(wording[: found.start()]) if found else []
    return bool(found) and before[:1] in ([], ["what"], ["which"]) and {"in", "on", "of", "at"}.isdisjoint(before)


def _names(wording: str) -> tuple[str, ...]:
    """Those of "Sam's mail" and "the mail from Sam", which are told from other words by their capitals."""
    found = re.findall(r"(?<=\s)([^\W\d_]+)['’]s\b|\b(?:from|did) ([^\W\d_]{2,})", wording)
    return tuple(word for pair in found for name in pair if name.istitle() for word in _terms(name))


def _things(said: list[str]) -> list[tuple[str, ...]]:
    """What the question names, leaving out what a caption would leave out."""
    implied = lexicon.QUALITIES | lexicon.OF_PEOPLE | lexicon.OF_THINGS | lexicon.OF_SCREENS
    things = (
        tuple(word for word in _terms(" ".join(phrase)) if stem(word) not in implied) for phrase in _phrases(said)
    )
    return [thing for thing in things if thing]


def _whole(said: list[str]) -> tuple[str, ...]:
    """The subject of a question that names only parts: a sleeve takes a person for granted, and a button a screen."""
    for parts, whole in ((lexicon.OF_PEOPLE, "person"), (lexicon.OF_SCREENS, lexicon.PAGE)):
        if named := [word for word in said if stem(word) in parts]:
            return (*named, whole)
    return ("person", lexicon.PAGE) if {"who", "he", "she"}.intersection(said) else ()


def _phrases(said: list[str]) -> list[list[str]]:
    """The runs of words between words of grammar. Where any follows "the" or the like, only those."""
    named: list[list[str]] = []
    others: list[list[str]] = []
    run: list[str] = []
    opener, awaits_verb = "", False
    for word in [*said, ""]:
        if word and word not in lexicon.FILLER:
            run.append(word)
            continue
        if run and (run[0] in _SOMEONE or (opener in ("what", "which") and stem(run[0]) in lexicon.KINDS)):
            opener, run = "the", run[:1]
        if len(run) > 1 and word != "s":
            # In "did the man enter" and "is the man eating", the run ends with its verb.
            if awaits_verb or run[-1].endswith(("ing", "ed")):
                run.pop()
            awaits_verb = False
        if run and opener == "s" and named:
            named.insert(len(named) - 1, run)  # "The man's dog" is about the dog.
        elif run and (opener in _DETERMINERS or word == "s"):
            named.append(run)
        elif run:
            others.append(run)
        # "The number of cups" names the cups as "the cups" would.
        opener = "the" if word == "of" and run and stem(run[-1]) in lexicon.ASPECTS else word
        run, awaits_verb = [], awaits_verb or word in _AUXILIARIES
    return named or ([] if lexicon.OF_SCREENS.intersection(map(stem, said)) else others)
