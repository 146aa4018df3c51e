"""Says whether a condition holds in a picture.

A small model says yes to most things, so its yes is never enough. A condition holds only when the model also tells of
it unprompted: in one description if it is sure, and otherwise in two. It misjudges a posture or a state
more often than a thing, so those must be told of the mirrored picture too.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

from sideclaw.daemon.agent.conditions import entailment
from sideclaw.daemon.agent.conditions.condition import Condition, Sense
from sideclaw.daemon.agent.conditions.witness import Witness
from sideclaw.daemon.bank.triggers import Region
from sideclaw.daemon.skills.contracts import Verdict
from sideclaw.models.chat import Caller, ChatModel, Usage
from sideclaw.models.text import Reader

_LIKELY, _SURE, _CERTAIN = 0.5, 0.8, 0.9
_OPEN = ("caption", "survey")
_PICTURES_REMEMBERED = 12
"""Several triggers look at one keyframe, and an empty scene keeps coming back."""
_OPPOSITE = {Verdict.HOLDS: Verdict.BROKEN, Verdict.BROKEN: Verdict.HOLDS, Verdict.UNKNOWN: Verdict.UNKNOWN}


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    seen: str = ""
    """What it rests on, for the person."""

    @property
    def word(self) -> str:
        return {Verdict.HOLDS: "holds", Verdict.BROKEN: "no", Verdict.UNKNOWN: "unsure"}[self.verdict]


class Judge:
    """For one thread."""

    def __init__(self, model: ChatModel, reader: Reader, spend: Callable[[Usage], None] = lambda usage: None) -> None:
        self._witness = lru_cache(_PICTURES_REMEMBERED)(partial(Witness, model=model, reader=reader, spend=spend))

    def judge(self, condition: Condition, picture: bytes, region: Region | None, caller: Caller) -> Finding:
        witness = self._witness(picture, region)
        if witness.dark and (condition.subject or condition.sense is not Sense.PRESENT):
            return Finding(Verdict.UNKNOWN, "It is too dark.")
        if condition.quotes:
            read = _read(condition, witness.text(caller))
            if not condition.subject or read.verdict is not Verdict.HOLDS:
                return read if condition.sense is Sense.PRESENT else _denied(condition, read)
        if condition.sense is Sense.PRESENT and condition.count is None:
            return _present(condition, witness, caller)
        # What is counted or denied must first have been seen.
        seen = next((said for said in _open(witness, caller) if entailment.mentions(said, condition.subject)), None)
        if condition.sense is Sense.ABSENT:
            if seen:
                return Finding(Verdict.BROKEN, seen)
            doubted = witness.belief(condition.claim, caller) >= _SURE
            return Finding(Verdict.UNKNOWN if doubted else Verdict.HOLDS, witness.say("caption", caller))
        if seen is None:
            # Not being described is no count of none, but neither is it proof of too many.
            none_will_do = condition.count is not None and 0 in condition.count
            return Finding(Verdict.UNKNOWN if none_will_do else Verdict.BROKEN, witness.say("caption", caller))
        return (
            _counted(condition, witness, caller)
            if condition.count is not None
            else _contrary(condition, witness, caller)
        )


def _read(condition: Condition, text: str) -> Finding:
    verdicts = {entailment.shows_quote(quote, text) for quote in condition.quotes}
    if verdicts == {Verdict.HOLDS}:
        return Finding(Verdict.HOLDS, "It reads " + " and ".join(f'"{quote}"' for quote in condition.quotes))
    return Finding(Verdict.BROKEN if Verdict.BROKEN in verdicts else Verdict.UNKNOWN)


def _denied(condition: Condition, read: Finding) -> Finding:
    """Words on a thing may only be turned away, so their absence says nothing of it."""
    return Finding(Verdict.UNKNOWN if condition.subject else _OPPOSITE[read.verdict], read.seen)


def _present(condition: Condition, witness: Witness, caller: Caller) -> Finding:
    if (belief := witness.belief(condition.claim, caller)) < _LIKELY:
        return Finding(Verdict.BROKEN)
    agreeing = []
    for said in _accounts(condition, witness, caller):
        agreeing += [said] if entailment.entails(said, condition) else []
        if len(agreeing) >= (1 if belief >= _SURE else 2):
            again = _accounts(condition, witness.mirrored, caller) if condition.detailed else agreeing
            confirmed = any(entailment.entails(each, condition) for each in again)
            return Finding(Verdict.HOLDS if confirmed else Verdict.UNKNOWN, agreeing[0])
    # An event ends only on good evidence, or a visitor who is overlooked once would come twice.
    doubted = agreeing or belief >= _CERTAIN
    return Finding(Verdict.UNKNOWN if doubted else Verdict.BROKEN, witness.say("caption", caller))


def _contrary(condition: Condition, witness: Witness, caller: Caller) -> Finding:
    for said in _accounts(condition, witness, caller):
        if entailment.entails(said, condition):
            return Finding(Verdict.BROKEN, said)
    denied = witness.belief(condition.claim, caller) <= 1 - _SURE
    return Finding(Verdict.HOLDS if denied else Verdict.UNKNOWN, witness.say("caption", caller))


def _counted(condition: Condition, witness: Witness, caller: Caller) -> Finding:
    """It is not asked how many there are: that leads too, and a small model then makes two of one."""
    agreeing = [said for said in _open(witness, caller) if entailment.count_matches(said, condition)]
    if not agreeing:
        return Finding(Verdict.BROKEN, witness.say("caption", caller))
    whole = len(agreeing) == len(_OPEN) and any(entailment.entails(said, condition) for said in agreeing)
    return Finding(Verdict.HOLDS if whole and condition.sense is Sense.PRESENT else Verdict.UNKNOWN, agreeing[0])


def _open(witness: Witness, caller: Caller) -> Iterator[str]:
    return (witness.say(prompt, caller) for prompt in _OPEN)


def _accounts(condition: Condition, witness: Witness, caller: Caller) -> Iterator[str]:
    """The open descriptions, and then a closer one of the subject, if they name it and more is asked of it."""
    yield from _open(witness, caller)
    if not condition.detailed:
        return
    for subject in condition.subject:
        if any(entailment.mentions(said, [subject]) for said in _open(witness, caller)):
            acts = any(group[0][0].endswith("ing") for group in condition.needs[1:])
            yield witness.say(
                "wearing" if "wear" in condition.claim else "doing" if acts else "closer", caller, subject
            )
