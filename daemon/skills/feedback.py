"""Takes the verdict on a run: its hot cards get the credit or the blame, and a right answer enters memory."""

from dataclasses import dataclass, field
from textwrap import shorten
from threading import Lock

from sideclaw.daemon.bank import answer_evidence, memories, reflections, runs, verdicts
from sideclaw.daemon.bank.verdicts import VerdictRow
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.hygiene import Hygiene
from sideclaw.daemon.skills.injection import PromptUse
from sideclaw.daemon.skills.memories import Author, MemoryKind, MemoryStore, NewMemory

_PART_CHARACTERS = 450


@dataclass(frozen=True)
class FeedbackResult:
    cards: list[str]
    """The names of the cards that were hot in the run."""
    example: int | None


@dataclass(frozen=True)
class FeedbackRecorder:
    hygiene: Hygiene
    memories: MemoryStore
    _lock: Lock = field(default_factory=Lock)

    def record(
        self,
        run: int,
        right: bool,
        answer: str | None = None,
        note: str = "",
        given: str | None = None,
        correction: int | None = None,
    ) -> FeedbackResult:
        """Record whether a run was right, replacing any earlier verdict.

        `answer` is the right answer, and `correction` the id of the memory that was made of it. `given` is the run's
        own answer, for a run that has not ended yet.
        """
        cards = self.hygiene.cards
        bank, row = cards.bank, runs.get(cards.bank, run)
        replay = verdicts.replay(bank, run)
        if replay is None and row.kind != "do":
            raise DaemonError(Code.BAD_REQUEST, f"Run {run} is no question or task, so nothing can be learned from it.")
        use, answer = PromptUse(replay[0]) if replay else PromptUse.TASK, answer and cards.mask(answer)
        with self._lock:
            earlier, example = verdicts.get(bank, run), correction
            # A second "wrong" keeps the answer and the note of the first.
            if earlier and not (right or earlier.right or answer):
                answer, note, example = earlier.answer, note or earlier.note, earlier.memory_id
            keyframes = reflections.keyframes(bank, run)
            is_heard = answer_evidence.utterances_of_run(bank, run)
            # An example is forgotten with its frames. So none is made if they are gone, or if it rests on speech.
            may_keep = (use is PromptUse.WORKSPACE or (use is PromptUse.QUESTION and keyframes)) and not is_heard
            if right and may_keep and (given := given or row.outcome.answer):
                task, said = (shorten(each, _PART_CHARACTERS, placeholder="…") for each in (row.task, answer or given))
                draft = NewMemory(MemoryKind.EXAMPLE, f"{task} Last time: {said}", Author.MODEL, keyframes=keyframes)
                example = self.memories.add(draft).memory.id
            with bank.write():
                verdicts.put(bank, VerdictRow(run, use, right, answer, cards.mask(note), example))
                if earlier and earlier.memory_id not in (None, example):
                    memories.delete(bank, [earlier.memory_id or 0])
        hot = verdicts.hot(bank, run)
        names = [each.name for each in cards.listed() if each.id in hot]
        self.hygiene.prune(hot)
        return FeedbackResult(names, example)
