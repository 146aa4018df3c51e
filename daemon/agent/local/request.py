"""Splits a request into clauses, and says what each one wants."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from sideclaw.daemon.agent.local.clause import Clause, Intent, Part, Slot
from sideclaw.daemon.agent.local.slots import PLACE_FIRST, from_blackboard, has_name, read_slots, without_speech
from sideclaw.daemon.agent.local.words import IDIOMS, SIGNS, VERBS, says, terms, words
from sideclaw.daemon.agent.values import Value

MAX_TASK = 4000

_INTENTS = {verb: Intent(name) for name, verbs in VERBS.items() for verb in verbs}
_VERB = "|".join(map(re.escape, sorted(_INTENTS, key=len, reverse=True)))
_POLITE = r"(?:(?:please|can you|could you|help me|i want to|i'd like to|i need to|also|then|now)\W+)*"
_LEAD_IN = re.compile(rf"\W*{_POLITE}{PLACE_FIRST}", re.IGNORECASE)
_OPENING = re.compile(rf"{_LEAD_IN.pattern}({_VERB})\b", re.IGNORECASE)
_JOINT = re.compile(rf"(?:[,;.] +(?:and +)?(?:then +)?| and +(?:then +)?| then +)(?=(?:{_VERB})\b)", re.IGNORECASE)
_SEVERAL = re.compile(r"""(turn o(?:n|ff)|enable|disable|select|tick|untick|uncheck) ([^"“]+)""", re.IGNORECASE)
_FORMERLY = re.compile(r""" from ["'“]?([^"'“”]{1,40}?)["'”]?(?= to )""", re.IGNORECASE)


def read_request(task: str, values: Sequence[Value] = ()) -> tuple[Clause, ...]:
    """The clauses in order. Values from the blackboard go to the clause that can use them."""
    clauses: list[Clause] = []
    for text in chain.from_iterable(map(_each_switch, _split(task[:MAX_TASK].strip()))):
        clause = _clause(text, values)
        if clauses:
            before, alone = clauses[-1], clause
            clause = _inherit(clause, before)
            # "Edit Sam, and set his number ..." is one wish, and so is "find Rome and delete it".
            edits = before.verb == "edit" and not before.slots_for(Part.TARGET)
            if edits or (before.verb == "find" and (clause != alone or not before.terms[1:])):
                clauses.pop()
        clauses.append(clause)
    return tuple(clauses)


def asks_to_compose(task: str) -> bool:
    """Whether the request asks for text to be written for it."""
    return any(clause.composes for clause in read_request(task))


def _split(task: str) -> list[str]:
    texts: list[str] = []
    start = 0
    while joint := _JOINT.search(without_speech(task[start:], _intent(task[start:]))):
        texts.append(task[start : start + joint.start()])
        start += joint.end()
    joined: list[str] = []
    for text in [*texts, task[start:]]:
        if joined and _continues(joined[-1], text):
            joined[-1] += f", {text}"
        else:
            joined.append(text)
    return joined


def _continues(before: str, text: str) -> bool:
    """ "In Notes, ..." and "... and phone 555 0142" only look like clauses."""
    if re.match(r"(?i)(?:in|on|for|from|using) ", before) and not _verb(before):
        return True
    detail = _verb(text) in ("phone", "email", "mail", "text") and not has_name(text)
    return _intent(_plainly(before)) is Intent.CREATE and (detail or text.casefold().startswith("call it "))


def _each_switch(text: str) -> list[str]:
    """ "Turn off Wi-Fi and Bluetooth" is two clauses, and "tick ham, eggs and tea" three."""
    if not (several := _SEVERAL.fullmatch(text)):
        return [text]
    names = re.split(r",? and |, ", several[2])
    return [f"{several[1]} {name}" for name in names] if all(len(name.split()) <= 2 for name in names) else [text]


def _plainly(text: str) -> str:
    """With an opening idiom put in the usual words: "give Sam a call" is "call Sam"."""
    start = lead_in.end() if (lead_in := _LEAD_IN.match(text)) else 0
    for idiom, plain in IDIOMS:
        if match := idiom.match(text, start):
            return text[:start] + match.expand(plain) + text[match.end() :]
    bare = not _verb(text) and words(text)[-1:] in (["on"], ["off"])
    return f"turn {text}" if bare else text


def _inherit(clause: Clause, before: Clause) -> Clause:
    """The "it" of "find Rome and open it" is what the clause before was about."""
    about = before.slots_for(Part.QUERY, Part.SUBJECT, Part.PARTY, Part.TITLE)
    person = clause.intent in (Intent.SEND, Intent.CALL)
    pronouns = [word for word in SIGNS["pronouns"] if not (person and word.startswith("it"))]
    sought = SIGNS["kinds"] if before.intent is Intent.SEARCH else ()
    kinds = [f"{which} {kind}" for which in ("the", "that") for kind in sought]
    refers = says(clause.wording, [*pronouns, *kinds]) and clause.verb != "save" and clause.intent is not Intent.TYPE
    if not about or not refers or clause.slots_for(Part.SUBJECT, Part.PARTY if person else Part.SUBJECT):
        return clause
    return replace(clause, slots=(Slot(about[0].text, Part.PARTY if person else Part.SUBJECT), *clause.slots))


def _verb(text: str) -> str:
    return opening[1].casefold() if (opening := _OPENING.match(text.replace("’", "'"))) else ""


def _intent(text: str) -> Intent:
    verb = _verb(text)
    if verb == "switch" and says(text, ["on", "off"]):
        return Intent.SWITCH
    if verb in ("write", "compose", "draft") and says(text, ["to"]) and not says(text, ["note"]):
        return Intent.SEND
    if verb == "write" and not says(text, ["a", "an"]):
        return Intent.TYPE
    return _INTENTS.get(verb, Intent.OTHER)


def _clause(written: str, values: Sequence[Value]) -> Clause:
    text = _plainly(written)
    verb, intent = _verb(text), _intent(text)
    # The old value of "from 5 to 10" is not to be chosen. It only tells which field is meant.
    former = _FORMERLY.search(text) if intent is Intent.SET else None
    slots, wording = read_slots(text.replace(former[0], "", 1) if former else text, verb, intent)
    if former:
        slots = [replace(slot, cue=slot.cue + terms(former[1])) for slot in slots]
    slots = [replace(slot, implied=slot.text not in written) for slot in slots]
    slots += from_blackboard(text, intent, slots, values)
    return Clause(text, verb or next(iter(words(text)), ""), intent, tuple(slots), wording)
