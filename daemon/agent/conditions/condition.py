"""Reads a condition: the words that must be legible, and the things that a description must name."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from sideclaw.daemon.agent.conditions import lexicon
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.recall.words import FILLER, NUMBERS, stem, words

Phrase = tuple[str, ...]
"""Words that belong together, such as "red car"."""

COPULAS = frozenset({"is", "are", "was", "were", "be", "been", "has", "have"})
MANY = 1000
_QUOTED = re.compile(r"\"([^\"]+)\"|“([^”]+)”|(?<!\w)['‘](.+?)['’](?!\w)")
_SAYS = re.compile(r"\b(?:says?|saying|mentions?|the (?:words?|text)):? (.+?)(?: (?:appears|is (?:shown|visible)).*)?$")
_NUMBER = rf"(\d{{1,3}}|{'|'.join(NUMBERS)})"
_COUNT = re.compile(rf"\b(?:(at least|at most|more than|(?:fewer|less) than|only|exactly) )?{_NUMBER}( or more)? ")
_NOBODY = re.compile(r"\b(?:nobody|no[ -]?one)\b")
_GONE = re.compile(r"\b(?:gone|missing|absent|away|removed|taken|(?:has|have) left|leaves|disappear\w*)\b.*")
_NOT = re.compile(r"\b(?:no longer|not|never|no)\b ?")
_SOMEONE = ("someone", "somebody", "anyone", "anybody")


class Sense(Enum):
    PRESENT = auto()
    ABSENT = auto()
    """The subject is not there at all, or the words are not."""
    CONTRARY = auto()
    """The subject is there, and the claim about it is false."""


@dataclass(frozen=True)
class Condition:
    text: str
    sense: Sense
    claim: str
    """The condition with no negation, to put to a model."""
    quotes: tuple[str, ...] = ()
    subject: tuple[str, ...] = ()
    """The word for what it is about, or several of which any will do. With none, it is about its `quotes` alone."""
    needs: tuple[tuple[Phrase, ...], ...] = ()
    """A description bears it out if it has one phrase of each group. The first group is the subject's."""
    count: range | None = None

    @property
    def detailed(self) -> bool:
        """It asks more than that its subject is there."""
        return len(self.needs) > 1 or any(len(phrase) > 1 for group in self.needs for phrase in group)

    @property
    def needs_a_before(self) -> bool:
        """Nothing has gone from the first picture of a source."""
        return self.sense is Sense.ABSENT


def parse(text: str) -> Condition:
    text = " ".join(text.split())
    quotes, claim = _take_quotes(text)
    claim = re.sub(r"^(?:when(?:ever)?|if) ", "", claim.lower().replace("’", "'")).strip(" .!?")
    sense, claim = _take_sense(claim)
    count, bare = _take_count(claim)
    said = words(bare)
    if quotes and all(word in FILLER or stem(word) in lexicon.OF_TEXT | lexicon.PRESENCE for word in said):
        return Condition(text, Sense.PRESENT if sense is Sense.PRESENT else Sense.ABSENT, claim, quotes)
    if not (groups := _groups([word for word in said if not (quotes and stem(word) in lexicon.OF_TEXT)])):
        fix = 'Name what is to be seen, as in "a person is at the door", or quote words that are to be read.'
        raise DaemonError(Code.BAD_REQUEST, f"{text!r} names nothing to look for. {fix}")
    subject = tuple(_head(phrase) for phrase, _ in groups[0])
    needs = tuple(tuple(phrase + state for phrase, state in group) for group in groups)
    if sense is Sense.CONTRARY and len(groups) == 1 and not groups[0][-1][1]:
        sense = Sense.ABSENT  # "The car is not in the drive" denies nothing but its being there.
    if sense is Sense.ABSENT:
        things = (word if word.endswith("s") or word == "people" else f"a {word}" for word in subject)
        claim, count = f"the picture shows {' or '.join(things)}", None
    return Condition(text, sense, claim, quotes, subject, needs, count)


def _take_quotes(text: str) -> tuple[tuple[str, ...], str]:
    if not _QUOTED.search(text):
        text = _SAYS.sub(lambda found: f'says "{found[1].rstrip(".")}"', text)
    quotes = tuple(quote for found in _QUOTED.findall(text) if (quote := "".join(found).strip()))
    rest = _QUOTED.sub("words", text) if quotes else text
    if len(quotes) > 1 and re.search(r"\bor\b", rest):
        raise DaemonError(Code.BAD_REQUEST, "Quoted words cannot be joined by `or`. Make a trigger for each.")
    return quotes, rest


def _take_sense(claim: str) -> tuple[Sense, str]:
    claim = re.sub(r"n't\b|(?<=can)not\b", " not", claim).replace("without", "with no")
    claim = re.sub(r"^(it|there)'s\b", r"\1 is", claim)
    empty = re.fullmatch(r"(?:\w+ )*?(\w+) is empty", claim)
    if _NOBODY.search(claim) or re.match(r"every(?:one|body) ", claim) or (empty and stem(empty[1]) in lexicon.ROOMS):
        everyone = claim.startswith("every") and not _GONE.search(claim)
        return (Sense.PRESENT, claim) if everyone else (Sense.ABSENT, "a person")
    if found := _NOT.search(claim):
        of_subject = all(word in FILLER for word in words(claim[: found.start()]))
        return Sense.ABSENT if of_subject else Sense.CONTRARY, claim[: found.start()] + claim[found.end() :]
    if (found := _GONE.search(claim)) and len(_groups(words(claim[: found.start()]))) == 1:
        return Sense.ABSENT, claim[: found.start()]
    return Sense.PRESENT, claim


def _take_count(claim: str) -> tuple[range | None, str]:
    found = _COUNT.search(claim)
    if not found or not all(word in FILLER for word in words(claim[: found.start()])):
        return None, claim
    number, how = int(NUMBERS.get(found[2]) or found[2]), "at least" if found[3] else found[1]
    ranges = {
        "at least": range(number, MANY),
        "more than": range(number + 1, MANY),
        "at most": range(number + 1),
        "fewer than": range(number),
        "less than": range(number),
    }
    return ranges.get(how, range(number, number + 1)), claim[: found.start()] + claim[found.end() :]


def _groups(said: list[str]) -> list[list[tuple[Phrase, Phrase]]]:
    """The runs of telling words, each with the state that "is" gives it. Those that `or` joins make one group."""
    groups: list[list[tuple[Phrase, Phrase]]] = []
    joint, placing = "", False
    for place, word in enumerate(said):
        root, follows = stem(word), said[place - 1] if place else ""
        word = "person" if word in _SOMEONE else word
        # "On" and "off" are states where they end the condition.
        switched = word in ("on", "off") and place == len(said) - 1 and bool(groups)
        if not switched and (word in FILLER or root in lexicon.PRESENCE or (placing and root in lexicon.PLACES)):
            placing = root in lexicon.PREPOSITIONS or (placing and word not in COPULAS)
            if word in COPULAS or (root in lexicon.PRESENCE and joint == "is" and root not in ("wear", "hold")):
                joint = "is" if joint in ("", "is") else "apart"
            else:
                joint = "or" if "or" in (word, joint) else "apart"
            continue
        if groups and word.endswith("ing") and (joint in ("", "is") or follows in COPULAS):
            groups.append([((word,), ())])
        elif groups and joint == "is":
            groups[-1] = [(phrase, (*state, word)) for phrase, state in groups[-1]]
        elif groups and joint == "":
            phrase, state = groups[-1][-1]
            groups[-1][-1] = (phrase, (*state, word)) if state else ((*phrase, word), state)
        elif groups and joint == "or":
            groups[-1].append(((word,), ()))
        else:
            groups.append([((word,), ())])
        joint = "apart" if word.endswith("ing") and len(groups) > 1 else ""
    return groups


def _head(phrase: Phrase) -> str:
    """The noun of "red car", and of "dog barks"."""
    return next((word for word in reversed(phrase) if lexicon.is_kind(word)), phrase[-1])
