"""One wish of a request: what it wants, and the values that it gives."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal

from sideclaw.daemon.agent.local.words import KINDS, POLARITY, SIGNS, VAGUE, Terms, says, speaks_of, terms, words
from sideclaw.daemon.agent.moves import Direction
from sideclaw.daemon.agent.values import Kind, kind_of
from sideclaw.edge.devices.actions import Key, Press

_WRITING = ("write", "compose", "draft")
_SHOWN_VERBS = ("sort", "filter", "hide", "mute", "edit")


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
    implied: bool = False
    """The request means it and does not spell it out, so it may be looked for, and never typed."""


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
    def about_an_item(self) -> bool:
        """It is about one thing in the app, named or pointed at, rather than about the app."""
        pointed = bool(self.terms) and self.intent is not Intent.SWITCH and _points_at_item(self.wording)
        return pointed or bool(self.slots_for(Part.SUBJECT, Part.PARTY, Part.QUERY, Part.TITLE))

    @property
    def is_preference(self) -> bool:
        """It is about how an app or the phone behaves, rather than about something in it."""
        if self.about_an_item:
            return False
        if self.intent in (Intent.SWITCH, Intent.SET):
            return self.verb not in ("sort", "filter", "select", "edit") and not self.slots_for(Part.SUBJECT)
        return speaks_of(self.terms, SIGNS["preference"])

    @property
    def action(self) -> str:
        """The word on the control that carries it out: "text Sam" ends in Send."""
        own = self.verb in ("reply", "draft") or self.intent not in (Intent.SEND, Intent.CALL, Intent.DELETE)
        return self.verb if own else self.intent.value

    @property
    def manner(self) -> Terms:
        """Its negations, and a verb that only says how. "Restart" in "restart Wi-Fi" says more than that."""
        idle = self.intent is not Intent.OTHER or self.verb in (*POLARITY["negative_verbs"], "take", "record")
        return terms(" ".join([self.verb * idle, *POLARITY["negative"]]))

    @property
    def is_deferred(self) -> bool:
        """It cannot be taken back, and is wanted only later or on some condition."""
        wording = self.wording
        for slot in self.slots:
            wording = wording.replace(slot.text, "")
        return self.intent in (Intent.SEND, Intent.CALL, Intent.DELETE) and says(wording, SIGNS["later"])

    @property
    def value_terms(self) -> Terms:
        return tuple(term for slot in self.slots for term in terms(slot.text))

    @property
    def gesture(self) -> Literal["tap", "double_tap", "long_press"]:
        if says(self.wording, ["long press", "press and hold", "tap and hold"]) or self.verb == "hold":
            return "long_press"
        return "double_tap" if says(self.wording, ["double tap", "double click"]) else "tap"

    @property
    def touches_field(self) -> bool:
        return self.intent is Intent.TOUCH and says(self.wording, SIGNS["field"])

    @property
    def captures(self) -> int:
        """How many presses of a capture button it takes: one for a picture, two to start and stop a recording."""
        if self.verb not in ("take", "record") or self.slots or speaks_of(terms(self.wording), SIGNS["preference"]):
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
        negations = sum(map(_negates, words(f"{self.wording} {label}")))
        by_verb = self.verb in POLARITY["negative_verbs"] and not says(label, [self.verb])
        asked, said = set(terms(self.wording)), set(terms(label))
        pairs = (set(terms(pair)) for pair in POLARITY["opposites"])
        opposed = sum(pair <= asked ^ said and not (pair <= asked or pair <= said) for pair in pairs)
        return (negations + by_verb + opposed) % 2 == 0


def _negates(word: str) -> bool:
    return word in POLARITY["negative"] or speaks_of(terms(word), POLARITY["negative"])


def _points_at_item(wording: str) -> bool:
    """As "the last photo" and "this note" do."""
    said = words(wording)
    pointers = [at for at, word in enumerate(said) if word in SIGNS["pointing"]]
    return any(term in KINDS for at in pointers for term in terms(" ".join(said[at + 1 : at + 2])))
