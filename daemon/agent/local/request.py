"""Reads a request: its clauses, what each wants, and the values that it gives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from itertools import chain
from typing import Literal

from sideclaw.daemon.agent.local.words import (
    FIELDS,
    POLARITY,
    SIGNS,
    VAGUE,
    VERBS,
    Terms,
    says,
    speaks_of,
    terms,
    words,
)
from sideclaw.daemon.agent.moves import Direction
from sideclaw.daemon.agent.values import Kind, Value, kind_of
from sideclaw.edge.devices.actions import Key, Press

MAX_TASK = 4000


class Intent(StrEnum):
    VIEW = auto()
    ASK = auto()
    SWITCH = auto()
    SET = auto()
    CREATE = auto()
    DELETE = auto()
    SEND = auto()
    CALL = auto()
    SEARCH = auto()
    TYPE = auto()
    TOUCH = auto()
    OTHER = auto()


class Part(StrEnum):
    """The part that a value plays in its clause."""

    SUBJECT = auto()
    """Something that exists already, and has to be found."""
    TARGET = auto()
    """What something is to become, or where it is to go: chosen, or typed."""
    TITLE = auto()
    BODY = auto()
    QUERY = auto()
    PARTY = auto()
    SECRET = auto()


@dataclass(frozen=True)
class Slot:
    text: str
    part: Part
    cue: Terms = ()
    """The words that say which field it is for."""


@dataclass(frozen=True)
class Clause:
    text: str
    verb: str
    intent: Intent
    slots: tuple[Slot, ...]
    wording: str
    """`text` without what is only there to be typed, so that a message cannot pass for an order."""

    @property
    def terms(self) -> Terms:
        """What to look for. A verb such as "set" says how, and is seldom on the screen."""
        plain = self.intent in (Intent.VIEW, Intent.ASK, Intent.SWITCH, Intent.SET, Intent.TYPE, Intent.TOUCH)
        mute = terms(self.verb) if plain and self.verb not in _SHOWN_VERBS else ()
        return tuple(term for term in terms(self.wording) if term not in mute)

    @property
    def gesture(self) -> Literal["tap", "double_tap", "long_press"]:
        if says(self.wording, ["long press", "press and hold", "tap and hold"]) or self.verb == "hold":
            return "long_press"
        return "double_tap" if says(self.wording, ["double tap", "double click"]) else "tap"

    @property
    def captures(self) -> int:
        """How many presses of a capture button it takes: one for a picture, two to start and stop a recording."""
        if self.verb not in ("take", "record"):
            return 0
        return 2 if says(self.wording, ["record", "video", "recording"]) else 1

    @property
    def closes(self) -> bool:
        return self.verb in ("close", "quit", "exit", "stop")

    @property
    def link(self) -> str | None:
        links = [slot.text for slot in self.slots if kind_of(slot.text) is Kind.URL and self.intent is Intent.VIEW]
        return next((link if "://" in link else f"https://{link}" for link in links), None)

    @property
    def scrolls(self) -> Direction | None:
        """Where a bare "scroll down" or "swipe up" looks. A finger that swipes up brings in what lies below."""
        ways: dict[str, Direction] = {"up": "up", "down": "down", "left": "left", "right": "right"}
        if self.verb == "swipe":
            ways = {"up": "down", "down": "up", "left": "right", "right": "left"}
        bare = self.verb in ("scroll", "swipe") and len(self.terms) <= 2
        return next((ways[word] for word in words(self.text) if word in ways and bare), None)

    @property
    def key(self) -> Press | None:
        """The key of a bare "go back", "go home" or "press enter"."""
        named = [term for term in self.terms if term not in ("key", *VAGUE)]
        keys = (key for key in (Key.BACK, Key.HOME, Key.ENTER) if named == [key] and self.verb in ("go", "press"))
        return next(map(Press, keys), None)

    @property
    def composes(self) -> bool:
        """It asks for a text to be written, and does not dictate one."""
        if self.intent not in (Intent.SEND, Intent.CREATE, Intent.TYPE) or self.slots_for(Part.BODY):
            return False
        topic = says(self.wording, ["about", "asking", "thanking", "wishing", "inviting", "telling"])
        return speaks_of(terms(self.wording), SIGNS["composing"]) or (topic and self.verb in _WRITING)

    def slots_for(self, *parts: Part) -> list[Slot]:
        return [slot for slot in self.slots if slot.part in parts]

    def wants_on(self, label: str) -> bool:
        """The state wanted of a switch. Negations cancel: "show seconds" wants "Hide seconds" off."""
        negations = sum(word in POLARITY["negative"] for word in words(f"{self.wording} {label}"))
        by_verb = self.verb in POLARITY["negative_verbs"] and not says(label, [self.verb])
        return (negations + by_verb) % 2 == 0


_WRITING = ("write", "compose", "draft")
_SHOWN_VERBS = ("sort", "filter", "hide", "mute", "edit")
_INTENTS = {verb: Intent(name) for name, verbs in VERBS.items() for verb in verbs}
_VERB = "|".join(map(re.escape, sorted(_INTENTS, key=len, reverse=True)))
_POLITE = r"(?:(?:please|can you|could you|i want to|i'd like to|i need to|also|then|now)\W+)*"
_PLACE = r"(?:(?:in|on|from|using) [^,]{1,30}, *)?"
_OPENING = re.compile(rf"\W*{_POLITE}{_PLACE}({_VERB})\b", re.IGNORECASE)
_JOINT = re.compile(rf"(?:[,;.] +(?:and +)?(?:then +)?| and +(?:then +)?| then +)(?=(?:{_VERB})\b)", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<!\w)(?:"(.+?)"|“(.+?)”|‘(.+?)’|'(.+?)')(?!\w)|(\{\{secret:[^{}]+\}\})""", re.DOTALL)
_DICTATION = r"(?:\b(?:saying|that says|which says|that reads|with the (?:text|message|words))\b:?|(?<=\w):(?= ))"
_DICTATED = re.compile(rf"{_DICTATION} +(.+?)(?=,? (?:and )?then |$)", re.IGNORECASE | re.DOTALL)
_TOLD = re.compile(r" that +(.+?)(?=,? (?:and )?then |$)", re.IGNORECASE | re.DOTALL)
_END = r"(?=,| (?:and|with|in|into|on|to|from|at|for|saying|that)\b|[.?!]?$| *\0)"
_ADDRESS = re.compile(
    r"[^\s@\0]+@[^\s@]+\.\w+|(?:\b[a-z][a-z0-9+.-]*://|\bwww\.)\S*[\w/]|\b[\w-]+\.[a-z][a-z0-9]{1,3}\b"
    r"|\+?\(?\d(?:[ ()-]{0,2}\d){6,14}\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w.])\d+(?:[.:]\d+)*(?: ?[ap]m\b|(?!\w))", re.IGNORECASE)
_PROPER = re.compile(r"(?<=\s)(?!I\b)[A-ZÀ-Þ][\w-]*(?:'[A-Z]\w+)?(?: (?!I\b)[A-ZÀ-Þ][\w-]*(?:'[A-Z]\w+)?)*")
_ARTICLE = r"(?:(?:the|a|an|my) )?"
_NAMED = rf"\b(?:named|called|titled|labell?ed|(?:with|and) {_ARTICLE}(?:title|subject|name|label)) ([^\0]+?){_END}"
_BECOMES = rf"\b(?:to|as|into) {_ARTICLE}([^\0]+?)(?=,| (?:and|in|on|for|when)\b|[.!]?$)"
_TO_WHOM = rf"(?:\bto|^\W*(?:text|message|email|call|dial|ring|tell)) (?:my )?(?!(?:an?|the|to|it)\b)([^\W\d]+){_END}"
# Where an unquoted value of several words stands, by the intent of its clause.
_PHRASES = {
    Intent.SEARCH: [rf"\b(?:search|look) (?:\w+ )*?for {_ARTICLE}([^\0]+?){_END}"],
    Intent.TYPE: [r"\b(?:type|enter|input) ([^\0]+?)(?= (?:in|into|as) |$)"],
    Intent.CREATE: [r"\bnote (?:to|that|about|down) ([^\0]+)$", rf"^add\b.* to {_ARTICLE}([^\W\d]+)[.!]?$"],
    Intent.SET: [_BECOMES],
    Intent.OTHER: [_BECOMES],
}


def read_request(task: str, values: Sequence[Value] = ()) -> tuple[Clause, ...]:
    """The clauses in order. Values from the blackboard go to the clause that can use them."""
    task = task.strip()
    masked = _mask(task, [match.span() for match in _QUOTED.finditer(task)])
    masked = _mask(masked, [match.span(1) for match in _dictated(masked, _verb(task))])
    edges = [0, *(edge for joint in _JOINT.finditer(masked) for edge in joint.span()), len(task)]
    texts: list[str] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        # "In Notes, ..." and "... and phone 555 0142" only look like clauses.
        lone_place = len(texts) == 1 and re.match(r"(?i)(?:in|on|from|using) ", texts[0]) and not _verb(texts[0])
        detail = texts and _INTENTS.get(_verb(texts[-1])) is Intent.CREATE and _is_detail(task[start:end])
        if lone_place or detail:
            start = task.rindex(texts.pop(), 0, start)
        texts.append(task[start:end])
    clauses: list[Clause] = []
    for text in chain.from_iterable(map(_each_switch, texts)):
        clauses.append(_inherit(_clause(text, values), clauses[-1]) if clauses else _clause(text, values))
    return tuple(clauses)


def asks_to_compose(task: str) -> bool:
    """Whether the request asks for text to be written for it."""
    return any(clause.composes for clause in read_request(task[:MAX_TASK]))


def _each_switch(text: str) -> list[str]:
    """ "Turn off Wi-Fi and Bluetooth" is two clauses."""
    both = re.fullmatch(r"(?i)(turn o(?:n|ff)|enable|disable) (\S+(?: \S+)?) and (\S+(?: \S+)?)", text)
    return [f"{both[1]} {both[2]}", f"{both[1]} {both[3]}"] if both else [text]


def _inherit(clause: Clause, before: Clause) -> Clause:
    """The "it" of "find Rome and open it" is what the clause before was about."""
    about = before.slots_for(Part.QUERY, Part.SUBJECT, Part.PARTY, Part.TITLE)
    person = clause.intent in (Intent.SEND, Intent.CALL)
    pronouns = ["him", "her", "them", "his", "their", *([] if person else ["it", "its"])]
    if (
        not about
        or clause.slots_for(Part.SUBJECT, Part.PARTY)
        or not says(clause.wording, pronouns)
        or clause.verb == "save"
    ):
        return clause
    return replace(clause, slots=(Slot(about[0].text, Part.PARTY if person else Part.SUBJECT), *clause.slots))


def _is_detail(text: str) -> bool:
    return _verb(text) in ("phone", "email", "mail", "text") and not _PROPER.search(text)


def _verb(text: str) -> str:
    return opening[1].casefold() if (opening := _OPENING.match(text)) else ""


def _dictated(masked: str, verb: str) -> list[re.Match[str]]:
    match = _DICTATED.search(masked) or (_TOLD.search(masked) if _INTENTS.get(verb) is Intent.SEND else None)
    return [match] if match and not match[1].startswith("\0") else []


def _mask(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + "\0" * (end - start) + text[end:]
    return text


def _clause(text: str, values: Sequence[Value]) -> Clause:
    verb = _verb(text)
    intent = _INTENTS.get(verb, Intent.OTHER)
    if verb == "switch" and says(text, ["on", "off"]):
        intent = Intent.SWITCH
    if intent is Intent.CREATE and verb in ("write", "compose") and says(text, ["to"]) and not says(text, ["note"]):
        intent = Intent.SEND
    slots, wording, previous = [], text, 0
    for start, end in sorted(_spans(text, verb, intent)):
        before = text[previous:start].rstrip("\"'“‘ ")
        slot = Slot(text[start:end], _part(text[start:end], before, verb, intent), terms(before)[-3:])
        slots.append(slot)
        previous = end
        if slot.part in (Part.BODY, Part.TITLE, Part.SECRET):
            wording = _mask(wording, [(start, end)])
    slots += _from_blackboard(text, intent, slots, values)
    return Clause(text, verb or next(iter(words(text)), ""), intent, tuple(slots), wording.replace("\0", ""))


def _spans(text: str, verb: str, intent: Intent) -> Iterator[tuple[int, int]]:
    """Where the values stand. The surest kinds are taken first, and no two overlap."""
    quoted = list(_QUOTED.finditer(text))
    rest = _mask(text, [match.span() for match in quoted])
    for match in _dictated(rest, verb):
        yield match.span(1)
        rest = _mask(rest, [match.span(1)])
        quoted = [each for each in quoted if not match.start(1) <= each.start() < match.end(1)]
    yield from (match.span(match.lastindex or 0) for match in quoted)
    phrases = [re.compile(phrase, re.IGNORECASE) for phrase in (_NAMED, *_PHRASES.get(intent, ()))]
    # "Turn on Wi-Fi" and "tap Save" name a control, not a value.
    names = [] if intent in (Intent.SWITCH, Intent.TOUCH) else [_PROPER]
    parties = [re.compile(_TO_WHOM, re.IGNORECASE)] if intent in (Intent.SEND, Intent.CALL) else []
    for pattern in (*phrases, _ADDRESS, _NUMBER, *names, *parties):
        for match in pattern.finditer(rest):
            start, end = match.span(match.lastindex or 0)
            # "As file a.txt" gives only the file's name.
            if intent in (Intent.SET, Intent.OTHER) and (inner := _ADDRESS.search(rest, start, end)):
                start, end = inner.span()
            place = re.search(r"(?i)\b(?:in|using|of)(?: the)? $", text[:start]) and pattern is _PROPER
            if not (place or text[end:].startswith(" app")):
                yield start, end
            rest = _mask(rest, [(start, end)])


def _part(value: str, before: str, verb: str, intent: Intent) -> Part:
    """What a value is for, judged by the words just `before` it."""
    lead = " ".join(words(before)[-2:])
    becomes = says(lead, ["to", "as", "into"])
    makes = intent in (Intent.CREATE, Intent.SEND)
    dictated = re.search(rf"(?i)(?:{_DICTATION}|:|\bthat|\bbody|\bcontent|\bnote (?:to|about|down))$", before)
    rules = (
        (value.startswith("{{secret:"), Part.SECRET),
        (intent is Intent.TYPE or (makes and dictated), Part.BODY),
        (intent is Intent.SEARCH, Part.QUERY),
        (makes and says(lead, ["subject", "titled", "title"]), Part.TITLE),
        (intent is Intent.SEND and not becomes and _is_prose(value), Part.BODY),
        (intent in (Intent.SEND, Intent.CALL), Part.PARTY),
        (verb == "rename" and becomes, Part.TITLE),
        (intent is Intent.CREATE and says(lead, ["text"]), Part.BODY),
        (intent is Intent.CREATE and (becomes or kind_of(value) is not Kind.TEXT or value[0].isdigit()), Part.TARGET),
        (intent is Intent.CREATE and (verb != "add" or says(before, ["a", "an", "new"])), Part.TITLE),
        (becomes or (intent is Intent.SET and value[0].isdigit()), Part.TARGET),
    )
    return next((part for applies, part in rules if applies), Part.SUBJECT)


def _is_prose(value: str) -> bool:
    return kind_of(value) is Kind.TEXT and not (_PROPER.fullmatch(f" {value}", 1) or value.isalpha())


def _from_blackboard(text: str, intent: Intent, slots: Sequence[Slot], values: Sequence[Value]) -> Iterator[Slot]:
    for value in values:
        cue = terms(value.name)
        if intent not in (Intent.SEND, Intent.CREATE, Intent.TYPE, Intent.CALL, Intent.SET, Intent.OTHER):
            continue
        if not value.text or any(slot.text == value.text for slot in slots):
            continue
        parts = (Part.SECRET, Part.BODY, Part.TITLE, Part.PARTY)
        named = next((part for part in parts if speaks_of(cue, FIELDS[part])), None)
        passed_on = intent is not Intent.CALL and says(text, ["it", "that", "this"])
        yield Slot(value.text, named or (Part.BODY if passed_on else Part.TARGET), cue)
