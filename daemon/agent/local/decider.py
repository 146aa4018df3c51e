"""The local decider: plain steps first, then the ranker, and the model only where the ranker is unsure."""

from collections.abc import Sequence
from dataclasses import replace

from sideclaw.daemon.agent.local import consulting, forms, offer, starting
from sideclaw.daemon.agent.local.deeds import BACK
from sideclaw.daemon.agent.local.evidence import Progress, assess
from sideclaw.daemon.agent.local.last_resort import worth_asking
from sideclaw.daemon.agent.local.outlook import Outlook
from sideclaw.daemon.agent.local.plain import plain_step
from sideclaw.daemon.agent.local.ranker import Candidate, Weights, chances, shipped_weights
from sideclaw.daemon.agent.local.starting import Start
from sideclaw.daemon.agent.moves import Decision, Fill, GiveUp, Situation, TouchElement, Who
from sideclaw.models.chat import Caller, ChatModel, Usage
from sideclaw.models.text import Embedder

SURE = 0.8
"""From this confidence up, a step is not passed up."""
WORTH_TRYING = 0.4
"""From this confidence up, an unsure step is still taken where there is no host to pass it to.

Below it, most taps on the recorded steps are wrong.
"""
PLAIN = 0.95
SHORTLIST = 6


class LocalDecider:
    def __init__(self, embedder: Embedder, model: ChatModel | None, weights: Weights | None = None) -> None:
        """Without a `model` the ranker decides alone."""
        self._embedder, self._model = embedder, model
        self._weights = weights or shipped_weights()

    def decide(self, situation: Situation, caller: Caller) -> Decision:
        progress = assess(situation)
        if decision := self._without_ranking(progress, situation, caller):
            return decision
        outlook = Outlook(progress)
        candidates, usage = offer.candidates(outlook, situation.leads, self._embedder), Usage()
        ranked = chances(candidates, self._weights)
        if self._model and ranked[0][1] < SURE:
            candidates, usage = consulting.with_opinion(self._model, ranked, progress, caller)
        decision = self._best(candidates, usage)
        if outlook.namesakes:
            return replace(decision, confidence=0, sure=False, reason="several rows have that name")
        if outlook.blind_spots and (decision.move == BACK or isinstance(decision.move, GiveUp)):
            icons = tuple(TouchElement(each.element) for each in outlook.blind_spots[: SHORTLIST - 1])
            return Decision(icons[0], decision.who, 0, False, "an icon here has no label", usage, (*icons, BACK))
        stuck = isinstance(decision.move, GiveUp) or (decision.confidence or 0) < WORTH_TRYING
        if stuck and (start := starting.instead(progress, situation)):
            return replace(self._open(start, progress, caller), usage=usage)
        if isinstance(decision.move, GiveUp) and (moves := worth_asking(outlook, situation.task)[:SHORTLIST]):
            shortlist = tuple(dict.fromkeys([*moves, *decision.shortlist]))[:SHORTLIST]
            return Decision(moves[0], decision.who, 0, False, "nothing here plainly leads on", usage, shortlist)
        return decision

    def _best(self, candidates: Sequence[Candidate], usage: Usage) -> Decision:
        ranked = chances(candidates, self._weights)
        moves = [pair for pair in ranked if not isinstance(pair[0].move, GiveUp)]
        # Giving up ends the run. Short of a majority for that, the person can still pick from the shortlist.
        best, chance = ranked[0] if ranked[0][1] > 0.5 else moves[0]
        shortlist = tuple(each.move for each, _ in moves[:SHORTLIST])
        who = Who.RANKER if usage == Usage() else Who.LOCAL
        sure = chance >= SURE and not isinstance(best.move, GiveUp)
        if best.looks_elsewhere:
            # Whichever of these is right, the others cost no more than a step.
            chance = sum(share for each, share in ranked if each.looks_elsewhere)
        return Decision(best.move, who, chance, sure, best.caption, usage, shortlist)

    def _without_ranking(self, progress: Progress, situation: Situation, caller: Caller) -> Decision | None:
        if step := plain_step(progress, situation):
            sure = not isinstance(step[0], GiveUp)
            return Decision(step[0], Who.RANKER, PLAIN if sure else None, sure, step[1])
        if progress.missing and (ask := forms.unsaid(progress.stretch)):
            return Decision(ask, Who.RANKER, PLAIN, True, f"the request gives no {ask.name}")
        if start := starting.elsewhere(progress, situation, self._embedder):
            return self._open(start, progress, caller)
        return self._get_value(progress, caller)

    def _open(self, start: Start, progress: Progress, caller: Caller) -> Decision:
        confidence, who, usage = start.confidence, Who.RANKER, Usage()
        if self._model and len(start.apps) > 1 and confidence < WORTH_TRYING:
            choice = consulting.which_app(self._model, start.apps, progress, caller)
            # Two guesses that agree are worth the opening of an app.
            confidence = WORTH_TRYING if start.apps[choice.index] is start.apps[0] else confidence
            who, usage = Who.LOCAL, choice.usage
        reason = f"open {start.apps[0].name}"
        return Decision(start.moves[0], who, confidence, confidence >= SURE, reason, usage, start.moves)

    def _get_value(self, progress: Progress, caller: Caller) -> Decision | None:
        if not progress.missing or not (lack := forms.lacking(progress.stretch)):
            return None
        (field, ask), clause = lack, progress.stretch.clause
        if self._model and clause.composes and ask.name in ("message", "text"):
            text, usage = consulting.compose(self._model, clause, caller)
            move = Fill(field.element, text, composed=True) if text else ask
            return Decision(move, Who.LOCAL, None, False, "write the text that the request asks for", usage)
        return Decision(ask, Who.RANKER, PLAIN, True, f"the request gives no {ask.name}")
