"""The cheapest decider that is sure decides; an unsure one passes the question up, in the end to the person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sideclaw.daemon.agent.aiming import Sendable, aim
from sideclaw.daemon.agent.guard.risk import Judge
from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.signature import signature
from sideclaw.daemon.agent.local.decider import WORTH_TRYING
from sideclaw.daemon.agent.local.evidence import shortfall
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.moves import (
    Ask,
    Decider,
    Decision,
    Done,
    Fill,
    GiveUp,
    Move,
    Perform,
    Read,
    Situation,
    Wait,
    Who,
)
from sideclaw.daemon.agent.pending import BlockedError, Need, Pending
from sideclaw.daemon.agent.deciders.host.decider import HostDecider
from sideclaw.daemon.agent.deciders.vision.decider import VisionDecider
from sideclaw.daemon.agent.wording import tell
from sideclaw.edge.devices.actions import Key, Press
from sideclaw.edge.devices.screen import Screen
from sideclaw.edge.errors import DeviceError
from sideclaw.models.chat import Caller
from sideclaw.models.errors import Code, ModelError

RISKY_FLOOR = 0.5
"""A risky move that is more likely wrong than right is not made, whatever kinds the request approved."""
MAX_WAITS = 10
_REPEATABLE = (Perform(Press(Key.VOLUME_UP)), Perform(Press(Key.VOLUME_DOWN)))

Mismatch = Callable[[Decision, Screen], str | None]
"""Why the guard would refuse a move for its subject or its content."""


@dataclass(frozen=True)
class Cascade:
    local: Decider
    judge: Judge
    find_host: Callable[[], HostDecider | VisionDecider | None] = lambda: None
    """Asked at each step, since a host can be paired or unpaired at any time."""

    @property
    def needs_picture(self) -> bool:
        return any(isinstance(each, VisionDecider) for each in (self.local, self.find_host()))

    def decide(self, situation: Situation, journal: Journal, caller: Caller, mismatch: Mismatch) -> Decision:
        """Raises BlockedError where only the person can tell."""
        caller = caller.showing(apps=[*situation.screen.apps, *(a for e in situation.history for a in e.before.apps)])
        try:
            first = self.local.decide(situation, caller)
        except ModelError as error:
            journal.spend(error.usage)
            raise
        journal.spend(first.usage)
        doubt = objection(first.move, situation) or mismatch(first, situation.screen)
        if first.sure and not doubt:
            return first
        if second := self._ask_host(situation, first.shortlist, journal, caller):
            doubt = objection(second.move, situation) or mismatch(second, situation.screen)
            if not doubt and (second.sure or isinstance(second.move, GiveUp | Ask)):
                return second
            raise BlockedError(_choice(doubt, [second.move, first.move, *first.shortlist], situation, mismatch))
        if not doubt and _worth_trying(first, situation, self.judge):
            return first
        raise BlockedError(_choice(doubt, [first.move, *first.shortlist], situation, mismatch))

    def _ask_host(
        self, situation: Situation, shortlist: Sequence[Move], journal: Journal, caller: Caller
    ) -> Decision | None:
        if (host := self.find_host()) is None:
            return None
        try:
            decision = host.decide(situation, caller, shortlist)
        except ModelError as error:
            journal.spend(error.usage)
            if error.code is Code.CANCELLED:
                raise
            caller.report(f"Going on without the host. {error}")
            return None
        journal.spend(decision.usage)
        return decision


def objection(move: Move, situation: Situation) -> str | None:
    """Why `move` cannot be right, whoever chose it."""
    if isinstance(move, Done):
        return shortfall(situation)
    if isinstance(move, Read) and not Page(situation.screen).shows(move.text):
        return f"The {move.name} that was read is not on the screen."
    if isinstance(move, Wait):
        recent = [past.move for past in situation.history[-MAX_WAITS:]]
        return "The screen does not finish loading." if recent == [move] * MAX_WAITS else None
    return "It is going round in circles." if _repeats(move, situation) else None


def _repeats(move: Move, situation: Situation) -> bool:
    """The same move on the same screen closes a loop of any length: A-A, A-B-A-B and so on."""
    same = [past for past in situation.history if _bare(past.move) == _bare(move)]
    here = signature(situation.screen) if same else ""
    return move not in _REPEATABLE and any(signature(past.before) == here for past in same)


def _bare(move: Move) -> object:
    """On screens that are alike, an element is known by its index: its clock or its focus may differ."""
    return type(move), [
        getattr(part, "index", part) if name == "element" else part for name, part in vars(move).items()
    ]


def _worth_trying(decision: Decision, situation: Situation, judge: Judge) -> bool:
    move, confidence = decision.move, decision.confidence
    if isinstance(move, GiveUp | Ask) or (isinstance(move, Fill) and move.composed):
        return True
    if confidence is None or confidence < WORTH_TRYING:
        return False
    if confidence >= RISKY_FLOOR or not isinstance(move, Sendable):
        return True
    try:
        return not judge(aim(move, situation.screen), situation.screen)
    except DeviceError:
        return False


def _choice(doubt: str | None, moves: Sequence[Move], situation: Situation, mismatch: Mismatch) -> Pending:
    screen = situation.screen
    fit = (move for move in moves if isinstance(move, Done) or not objection(move, situation))
    picks = (Decision(move, Who.PERSON, None, True, "the person chose it") for move in dict.fromkeys(fit))
    offered = [each for each in picks if not isinstance(each.move, GiveUp | Ask) and not mismatch(each, screen)]
    doubt = doubt or "It is not sure of the next step."
    if not offered:
        return Pending(Need.HELP, f"{doubt} Take the next step on the device yourself.")
    pending = Pending(Need.CHOICE, f"{doubt} Which is right?")
    return replace(pending, options=tuple(tell(each.move, screen) for each in offered)).holding(offered, screen)
