"""The cascade that answers a question: examples, tracks, text and speech; then the vision model; then the host."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sideclaw.daemon.bank import hearing, sightings, transcripts
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.recall import digest
from sideclaw.daemon.recall.candidates import Candidate
from sideclaw.daemon.recall.corrections import corrected
from sideclaw.daemon.recall.counting import from_tracks
from sideclaw.daemon.recall.crops import keyframes_for
from sideclaw.daemon.recall.descriptions import visible_subject
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.inquiry import Answer, Inquiry
from sideclaw.daemon.recall.looking import Looker
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.question import OF_TEXT, Question, Spend, Wants
from sideclaw.daemon.recall.quoting import from_text
from sideclaw.daemon.recall.retrieval import MOST_FRAMES, best_first, few
from sideclaw.daemon.recall.scoping import beside, place_of
from sideclaw.daemon.recall.showing import showing
from sideclaw.daemon.recall.sight import by_sight, by_words
from sideclaw.daemon.recall.speech import from_speech, unheard
from sideclaw.daemon.recall.state_answers import from_states
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.daemon.skills.injection import Injector, Knowledge, PromptUse
from sideclaw.daemon.text.words import stems
from sideclaw.models.chat import Caller, ChatModel
from sideclaw.models.errors import ModelError

_HOST_BUDGET, _HINT_BUDGET = 500, 110
"""Tokens for what the bank knows, in a host's prompt and in a local model's.

With three frames, a prompt must still cost far less than eight frames, and a frame costs the default local model about
70 tokens.
"""
_EVENTS_TOLD = 20
_NOT_IN_TEXT = (Wants.COLOUR, Wants.EVENTS, Wants.SEEN, Wants.PRESENT, Wants.ARRIVAL, Wants.DEPARTURE, Wants.DURATION)


@dataclass(frozen=True)
class Answerer:
    """Answers the questions of one run. The cost of each model call is passed to `spend` as the call ends."""

    index: Index
    host: ChatModel | None
    caller: Caller
    spend: Spend
    injector: Injector | None = None
    shown: Callable[[Knowledge], None] = lambda knowledge: None
    """Called with the knowledge from the bank that went into a prompt."""
    corrections: bool = True
    """Whether the person's corrections hold."""

    def answer(self, question: Question, options: Sequence[str], scope: Scope) -> Answer:
        """Answer `question`. The caller has already narrowed `scope` to the question's time."""
        self.index.catch_up(scope, self.caller)
        inquiry = self.inquiry(question, options, scope)
        answer = self._uncorrected(inquiry)
        mended = corrected(inquiry, answer) if self.corrections else answer
        return answer if mended is answer else _among(mended, options) or answer

    def inquiry(self, question: Question, options: Sequence[str], scope: Scope) -> Inquiry:
        place, scope = place_of(self.index, question, scope)
        return Inquiry(self.index, question, options, scope, place, self.caller, self.spend)

    def _uncorrected(self, inquiry: Inquiry) -> Answer:
        question, bank, scope = inquiry.question, self.index.bank, inquiry.scope
        has_keyframes, has_speech = bool(sightings.latest(bank, scope, 1)), bool(transcripts.latest(bank, scope, 1))
        is_digest = question.wants is Wants.EVENTS and not (question.anchor or question.edge or inquiry.options)
        if is_digest and (has_keyframes or has_speech):
            return self._events(scope, inquiry.place)
        if not has_keyframes:
            blind = "There is no keyframe from then." if scope.timed else "There are no keyframes."
            is_of_sound = question.wants is Wants.SAID or hearing.coverage(bank, scope).heard
            return self._from_speech(inquiry) or Answer(None, note=unheard(bank, scope) if is_of_sound else blind)
        # Talk of a dog is no sign that one was there.
        if not has_speech or question.wants in (Wants.SEEN, Wants.PRESENT):
            return self._seen(inquiry)
        # "What time is the meeting?" may have been written or said.
        is_unwritten = question.wants in OF_TEXT and not any(each.coverage for each in inquiry.matches)
        if question.wants is Wants.SAID or is_unwritten:
            return self._from_speech(inquiry) or self._seen(inquiry)
        seen = self._seen(inquiry)
        return seen if seen.text else self._from_speech(inquiry) or seen

    def _from_speech(self, inquiry: Inquiry) -> Answer | None:
        answer = from_speech(inquiry)
        return answer and _among(answer, inquiry.options)

    def _seen(self, inquiry: Inquiry) -> Answer:
        question, options = inquiry.question, inquiry.options
        if question.anchor:
            if (narrowed := beside(self.index, question.anchor, inquiry.scope, self.caller, self.spend)) is None:
                return Answer(None, note=f"Nothing shows {question.anchor.text!r}.")
            inquiry = replace(inquiry, scope=narrowed)
        if (answer := from_states(inquiry)) and (answer := _among(answer, options)):
            return answer
        is_misread = question.is_doubtful and question.wants in OF_TEXT
        if is_misread and not any(
            each.candidate.is_page or any(map(each.candidate.reads, question.phrases)) for each in inquiry.matches
        ):
            inquiry = replace(inquiry, question=self.index.language.unwritten(question, self.caller, self.spend))
        if not (subject := visible_subject(inquiry)):
            return self._from_pictures(inquiry)
        answer = self._from_pictures(replace(inquiry, question=replace(inquiry.question, subject=subject)))
        remark = f'"{inquiry.question.subject}" is taken as any {subject}, since a picture cannot tell more.'
        return replace(answer, note=f"{answer.note} {remark}".strip())

    def _from_pictures(self, inquiry: Inquiry) -> Answer:
        for stage in (from_tracks, self._from_text, by_words):
            if (answer := stage(inquiry)) and (answer := _among(answer, inquiry.options)):
                break
        else:
            if inquiry.question.wants is Wants.SAID:
                return Answer(None, note=unheard(self.index.bank, inquiry.scope))
            if not self.index.vision.abilities.local:
                return self._consult(self.host or self.index.vision, inquiry)
            answer = self._by_sight(inquiry)
        return answer if answer.sure else self._checked(inquiry, answer)

    def _events(self, scope: Scope, place: ZoneFilter) -> Answer:
        found = digest.digest(self.index, replace(scope, showing=None), place, _EVENTS_TOLD)
        if not (found.events or found.talk):
            return Answer(None, note="Nothing happened.")
        return Answer(
            "\n".join(digest.lines_of(found)),
            [each.shown for each in found.events],
            said=[e for own in found.talk for e in own[: digest.QUOTED]],
        )

    def _from_text(self, inquiry: Inquiry) -> Answer | None:
        wants, best = inquiry.question.wants, best_first(inquiry.matches)[:MOST_FRAMES]
        if wants in OF_TEXT or (wants not in _NOT_IN_TEXT and any(each.candidate.is_page for each in best[:1])):
            text = inquiry.question.english
            hints = self.injector.hint(text, PromptUse.QUESTION, _HINT_BUDGET) if self.injector else Knowledge()
            if answer := from_text(inquiry, hints.text):
                self.shown(hints)
            return answer
        return None

    def _by_sight(self, inquiry: Inquiry) -> Answer:
        try:
            return by_sight(inquiry)
        except ModelError as error:
            reraise_if_cancelled(error)
            if self.host is None:
                raise
            return self._consult(self.host, inquiry)

    def _checked(self, inquiry: Inquiry, answer: Answer) -> Answer:
        """Have the host check an unsure answer. If there is no host or it fails, the answer stands."""
        try:
            return self._consult(self.host, inquiry, answer) if self.host else answer
        except ModelError as error:
            reraise_if_cancelled(error)
            return replace(answer, note=f"The host could not check this. {error}")

    def _consult(self, model: ChatModel, inquiry: Inquiry, unsure: Answer | None = None) -> Answer:
        """Ask a large vision model, showing it the few best keyframes at once."""
        question, frames = inquiry.question, []
        candidates = {each.sighting.id: each.candidate for each in inquiry.matches}
        for each in few([*(unsure.evidence if unsure else ()), *keyframes_for(inquiry)]):
            with suppress(OSError):
                if reading := self.index.reading(each.picture_id):
                    frames.append((candidates.get(each.id) or Candidate(each, reading), self.index.picture(reading)))
        if not (keyframes := [each.sighting for each, _ in frames]):
            return Answer(None)
        caller, known = showing(self.index.bank, self.caller, keyframes), Knowledge()
        if self.injector:
            # An example from a source that this model may not see would keep the whole question from it.
            known = self.injector.inject(
                question.text, _HOST_BUDGET, use=PromptUse.QUESTION, cold=0, within=caller.shown
            )
        looker = Looker(model, caller.showing(sources=known.sources, apps=known.apps), self.spend)
        try:
            text = looker.consult(question.english, inquiry.options, frames, known.text)
        except ModelError as error:
            self.spend(error.usage)
            raise
        self.shown(known)
        return Answer(text, keyframes) if text else Answer(None)


def _among(answer: Answer, options: Sequence[str]) -> Answer | None:
    """`answer` with its text replaced by the one option that it supports. None if it supports none, or several."""
    if not options or not answer.text:
        return answer
    fitting = [option for option in options if stems(option) and set(stems(option)) <= set(stems(answer.text))]
    return replace(answer, text=fitting[0]) if len(fitting) == 1 else None
