"""The cascade that answers a question: the index, then the local vision model, then the host."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sideclaw.daemon.bank import readings, sightings
from sideclaw.daemon.bank.sightings import Scope, Sighting
from sideclaw.daemon.recall import choosing
from sideclaw.daemon.recall.finding import Fit, find, synonyms
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.looking import Glance, Looker
from sideclaw.daemon.recall.lookup import look_up
from sideclaw.daemon.recall.question import Edge, Question, parse
from sideclaw.daemon.recall.showing import showing
from sideclaw.daemon.recall.words import FILLER, stem, stems, words
from sideclaw.daemon.skills.injection import Injector, Knowledge, Use
from sideclaw.models.chat import Caller, ChatModel, Usage
from sideclaw.models.errors import Code, ModelError

_READ_AT_ONCE = 20
"""How many of the latest pictures a question reads for itself, where the indexer has not come to them."""
_HOST_BUDGET, _HINT_BUDGET = 500, 110
"""For what the bank knows. Three frames and this must cost far less than eight frames, and a frame costs the default
local model some 70 tokens."""


@dataclass(frozen=True)
class Answer:
    text: str | None
    """None: not seen."""
    evidence: Sequence[Sighting] = ()
    """Best first."""
    note: str = ""


@dataclass(frozen=True)
class Answerer:
    """Answers for one run. Every model call is passed to `spend` as it ends."""

    index: Index
    host: ChatModel | None
    caller: Caller
    spend: Callable[[Usage], None]
    injector: Injector | None = None
    shown: Callable[[Knowledge], None] = lambda knowledge: None
    """Told what of the bank went into a prompt."""

    def answer(self, question: Question, options: Sequence[str], scope: Scope) -> Answer:
        self._read_latest(scope)
        if question.anchor:
            if (narrowed := self._beside(question.anchor.text, question.anchor.after, scope)) is None:
                return Answer(None, note=f"Nothing shows {question.anchor.text!r}.")
            scope = narrowed
        hints = [word for option in options for word in words(option) if word not in FILLER and word.isalpha()]
        fits = [fit for fit in find(self.index, question, scope, hints) if self.index.has(fit.candidate.reading)]
        if not fits:
            return Answer(None, note="There is no keyframe from then." if scope.timed else "There are no keyframes.")
        eligible = choosing.eligible(question, fits)
        if eligible and (found := look_up(question, fits, eligible)) and (text := _among(found.text, options)):
            return _answer(text, found.fits)
        nearest = choosing.best_first(choosing.current(fits) if question.edge is Edge.NOW else fits)
        return self._look(question, options, choosing.few(eligible or nearest), has_subject=bool(eligible))

    def _look(self, question: Question, options: Sequence[str], frames: list[Fit], *, has_subject: bool) -> Answer:
        vision, host = self.index.vision, self.host
        if not vision.abilities.local:
            return self._consult(host or vision, question, options, frames)
        try:
            answer, sure = self._look_here(question, options, frames, has_subject=has_subject)
        except ModelError as error:
            if host is None or error.code is Code.CANCELLED:
                raise
            return self._consult(host, question, options, frames)
        if sure or host is None:
            return answer
        try:
            return self._consult(host, question, options, frames)
        except ModelError as error:
            if error.code is Code.CANCELLED:
                raise
            return replace(answer, note=f"The host could not check this. {error}")

    def _look_here(
        self, question: Question, options: Sequence[str], frames: list[Fit], *, has_subject: bool
    ) -> tuple[Answer, bool]:
        """The local model's answer, and whether it is sure."""
        looker = Looker(self.index, self.index.vision, self.caller, self.spend)
        if not has_subject:
            frames = next(([fit] for fit in frames if self._shows_after_all(looker, question, fit)), [])
        glances: dict[Fit, Glance] = {}
        hints = self.injector.hints(question.text, Use.QUESTION, _HINT_BUDGET, hot=1) if self.injector else Knowledge()
        # Where time picks the picture, the others are only its neighbours, and get no say.
        for fit in frames[:1] if question.edge or question.anchor else choosing.matches(frames):
            glance = looker.glance(question, options, fit.candidate, hints)
            self.shown(hints)
            # A value that is to be read must stand in the picture, as must one whose subject does not.
            must_stand = question.form or (fit.candidate.is_page and not has_subject)
            if glance.text and (glance.borne_out or not must_stand):
                glances[fit] = glance
            if glance.sure:
                break
        if not glances:
            return Answer(None), False
        votes: Counter[frozenset[str]] = Counter()
        for place, glance in enumerate(glances.values()):
            votes[stems(glance.text)] += round(100 * glance.confidence * (1 + glance.borne_out) * 0.8**place)
        winner = max(glances, key=lambda fit: votes[stems(glances[fit].text)])
        answer = _answer(glances[winner].text, [winner, *frames])
        if not has_subject and winner.candidate.is_page:
            return replace(answer, note=f"This is a guess: no text says {' '.join(question.subject)!r}."), False
        return answer, glances[winner].sure

    def _shows_after_all(self, looker: Looker, question: Question, fit: Fit) -> bool:
        """Whether a fuller description has the subject that the caption lacked."""
        if fit.has_subject or question.names or question.layer or question.occasion:
            return False
        if fit.candidate.is_page:
            # A page seldom names its parts: "the sauce in the recipe" may be there wherever the recipe is.
            return any(map(fit.candidate.shows, question.context))
        said = words(looker.describe(fit.candidate))
        alike = synonyms(self.index.embedder, question.subject, said)
        return not set(map(stem, said)).isdisjoint(stem(word) for group in alike.values() for word in group)

    def _consult(self, model: ChatModel, question: Question, options: Sequence[str], frames: list[Fit]) -> Answer:
        caller = showing(self.index.bank, self.caller, [fit.candidate.sighting for fit in frames])
        known = Knowledge()
        if self.injector:
            # An example from a source that this model may not see would keep the whole question from it.
            known = self.injector.inject(question.text, _HOST_BUDGET, use=Use.QUESTION, cold=0, within=caller.shown)
        looker = Looker(self.index, model, caller.showing(sources=known.sources, apps=known.apps), self.spend)
        try:
            text = looker.consult(question, options, [fit.candidate for fit in frames], known)
        except ModelError as error:
            self.spend(error.usage)
            raise
        self.shown(known)
        return _answer(text, frames) if text else Answer(None)

    def _beside(self, event: str, after: bool, scope: Scope) -> Scope | None:
        """The part of `scope` after or before the keyframes that show `event`, in their source."""
        question = parse(event, datetime.now().astimezone())
        fits = find(self.index, question, scope)
        if not (eligible := choosing.eligible(question, fits)):
            return None
        own = [fit for fit in fits if fit.candidate.sighting.source == eligible[0].candidate.sighting.source]
        onwards = own[own.index(eligible[0]) :: 1 if after else -1]
        showing = set(choosing.matches(eligible))
        # The event lasts as long as the keyframes show it; one that never ends is taken at its best keyframe.
        place = next((place for place, fit in enumerate(onwards) if fit not in showing), 1)
        edge = onwards[place - 1].candidate.sighting
        scope = replace(scope, source_id=edge.source_id)
        return replace(scope, after_id=edge.id) if after else replace(scope, before_id=edge.id)

    def _read_latest(self, scope: Scope) -> None:
        latest = sightings.latest(self.index.bank, scope, _READ_AT_ONCE)
        for reading in readings.get(self.index.bank, {each.picture_id for each in latest}).values():
            if reading.lines is None:
                try:
                    with suppress(OSError):
                        self.index.read(reading, self.caller)
                    for read in readings.get(self.index.bank, [reading.picture_id]).values():
                        self.index.embed(read, self.caller)
                except ModelError as error:
                    # The indexer reports the fault, and the answer mentions the backlog.
                    if error.code is Code.CANCELLED:
                        raise


def _among(text: str, options: Sequence[str]) -> str | None:
    """The one option that `text` bears out; without options, `text` itself."""
    if not options:
        return text
    fitting = [option for option in options if stems(option) and stems(option) <= stems(text)]
    return fitting[0] if len(fitting) == 1 else None


def _answer(text: str, fits: Sequence[Fit]) -> Answer:
    return Answer(text, [fit.candidate.sighting for fit in choosing.few(fits)])
