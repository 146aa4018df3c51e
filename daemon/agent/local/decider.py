"""The local decider: plain steps first, then the ranker, and the model only where the ranker is unsure."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files

from sideclaw.daemon.agent.local import forms, offer, starting
from sideclaw.daemon.agent.local.evidence import Progress, assess
from sideclaw.daemon.agent.local.outlook import Outlook
from sideclaw.daemon.agent.local.plain import plain_step
from sideclaw.daemon.agent.local.ranker import Candidate, Weights, chances, shipped_weights
from sideclaw.daemon.agent.local.starting import Start
from sideclaw.daemon.agent.moves import Decision, Fill, GiveUp, Situation, Who
from sideclaw.models.chat import Caller, ChatModel, Message, Usage
from sideclaw.models.text import Embedder

SURE = 0.8
"""From this confidence up, a step is not passed up."""
WORTH_TRYING = 0.3
"""From this confidence up, an unsure step is still taken where there is no host to pass it to."""
PLAIN = 0.95
SHORTLIST = 6
OPTIONS = 4


def _prompt(name: str) -> Message:
    return Message("system", files(__package__).joinpath(name).read_text(encoding="utf-8").strip())


class LocalDecider:
    def __init__(self, embedder: Embedder, model: ChatModel, weights: Weights | None = None) -> None:
        self._embedder, self._model = embedder, model
        self._weights = weights or shipped_weights()

    def decide(self, situation: Situation, caller: Caller) -> Decision:
        progress = assess(situation)
        if step := plain_step(progress, situation):
            sure = not isinstance(step[0], GiveUp)
            return Decision(step[0], Who.RANKER, PLAIN if sure else None, sure, step[1])
        if progress.missing and (ask := forms.unsaid(progress.stretch.clause)):
            return Decision(ask, Who.RANKER, PLAIN, True, f"the request gives no {ask.name}")
        if start := starting.elsewhere(progress, situation, self._embedder):
            return self._open(start, progress, caller)
        if decision := self._get_value(progress, caller):
            return decision
        outlook = Outlook(progress)
        candidates, usage = offer.candidates(outlook, situation.leads, self._embedder), Usage()
        if chances(candidates, self._weights)[0][1] < SURE:
            candidates, usage = self.consult(candidates, progress, caller)
        ranked = chances(candidates, self._weights)
        best, chance = ranked[0]
        if (isinstance(best.move, GiveUp) or chance < WORTH_TRYING) and (
            start := starting.instead(progress, situation)
        ):
            return replace(self._open(start, progress, caller), usage=usage)
        if outlook.namesakes:
            chance = min(chance, WORTH_TRYING / 2)
        shortlist = tuple(each.move for each, _ in ranked if not isinstance(each.move, GiveUp))[:SHORTLIST]
        who = Who.RANKER if usage == Usage() else Who.LOCAL
        sure = chance >= SURE and not isinstance(best.move, GiveUp)
        return Decision(best.move, who, chance, sure, best.caption, usage, shortlist)

    def consult(
        self, candidates: Sequence[Candidate], progress: Progress, caller: Caller
    ) -> tuple[list[Candidate], Usage]:
        """The candidates, with the model's opinion of the best few as one more signal."""
        ranked = [each for each, _ in chances(candidates, self._weights)]
        options = [each for each in ranked if not isinstance(each.move, GiveUp)][:OPTIONS]
        if len(options) < 2:
            return ranked, Usage()
        steps = ", ".join(f'"{each.caption[:24]}"' for each in progress.stretch.touched[-3:]) or "nothing"
        question = Message("user", f"Request: {progress.stretch.clause.text[:300]}\nTapped so far: {steps}")
        choice = self._model.choose([_prompt("choose.txt"), question], [each.caption for each in options], caller)
        logprobs = choice.logprobs or [0 if index == choice.index else -2 for index in range(len(options))]
        mean = sum(logprobs) / len(logprobs)
        heard = [replace(e, signals={**e.signals, "model": p - mean}) for e, p in zip(options, logprobs, strict=True)]
        return heard + [each for each in ranked if each not in options], choice.usage

    def _open(self, start: Start, progress: Progress, caller: Caller) -> Decision:
        app, who, usage = start.apps[0], Who.RANKER, Usage()
        if len(start.apps) > 1 and start.confidence < WORTH_TRYING:
            question = Message("user", f"Request: {progress.stretch.clause.text[:300]}")
            choice = self._model.choose(
                [_prompt("choose.txt"), question], [f"open {a.name}" for a in start.apps], caller
            )
            # Two guesses that agree are worth the opening of an app, which harms nothing.
            start = replace(start, confidence=WORTH_TRYING) if choice.index == 0 else start
            who, usage = Who.LOCAL, choice.usage
        sure = start.confidence >= SURE
        return Decision(start.moves[0], who, start.confidence, sure, f"open {app.name}", usage, start.moves)

    def _get_value(self, progress: Progress, caller: Caller) -> Decision | None:
        if not (lack := forms.lacking(progress.stretch)):
            return None
        field, ask = lack
        if not progress.stretch.clause.composes:
            return Decision(ask, Who.RANKER, PLAIN, True, f"the request gives no {ask.name}")
        wish = Message("user", progress.stretch.clause.text)
        reply = self._model.complete([_prompt("compose.txt"), wish], caller, max_tokens=80)
        fill = Fill(field.element, reply.text.strip().strip('"'), composed=True)
        return Decision(fill, Who.LOCAL, None, False, "write the text that the request asks for", reply.usage)
