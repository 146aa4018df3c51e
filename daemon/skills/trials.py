"""Tries a card on stored runs, with it and without it, before it is trusted."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from sideclaw.daemon.skills.cancellation import stopped_by_person
from sideclaw.daemon.skills.card_shelf import CardShelf
from sideclaw.daemon.skills.cards import StoredCard
from sideclaw.daemon.skills.english import ARTICLES
from sideclaw.daemon.skills.injection import Injector, PromptUse
from sideclaw.models.chat import Caller, Usage
from sideclaw.models.errors import Code, ModelError

CASES, SUCCESSES = 6, 12
"""How many failures, and how many successes, are tried again. Harm is rarer than help, and takes more runs to show."""


@dataclass(frozen=True)
class Case:
    """A run that was judged."""

    run: int
    use: PromptUse
    task: str
    given: str | None
    """The run's own answer."""
    right: bool
    answer: str | None
    """The right answer, if the verdict gave it."""
    note: str
    replay: str


Rehearsal = Callable[[Case, Injector, Caller, Callable[[Usage], None]], bool | None]
"""Runs a case again with the given injector, and says whether it came out right, or None if that cannot be told.

It touches no device and none of the person's files. It passes the cost of each model call to its last argument.
"""


@dataclass(frozen=True)
class TrialResult:
    mended: int
    tried: int
    broken: int | None = None
    """The run that is right without the card and wrong with it."""

    @property
    def helps(self) -> bool:
        return self.mended > 0 and self.broken is None

    def __str__(self) -> str:
        if self.broken is not None:
            return f"Run {self.broken} is right without it and wrong with it."
        if not self.tried:
            return "It was hot for no failure that can be tried again."
        return f"Runs tried again: {self.tried}. It mended {self.mended or 'none'}, and broke none."


@dataclass(frozen=True)
class Trial:
    """A trial against the cards as they stand now. Once they change, make a new one."""

    injector: Injector
    rehearse: Rehearsal
    failures: Sequence[Case]
    successes: Sequence[Case]
    caller: Caller
    spend: Callable[[Usage], None]
    without: dict[int, bool | None] = field(default_factory=dict)
    """For each run, whether it came out right with no card on trial."""

    def of(self, held: StoredCard) -> TrialResult:
        """Try a card. It stops at the first run that the card breaks, and skips the successes if it mends nothing."""
        shelves = [replace(s, on_trial=held) if isinstance(s, CardShelf) else s for s in self.injector.shelves]
        with_card = replace(self.injector, shelves=shelves)
        mended = tried = 0
        for cases, most in ((self.failures, CASES), (self.successes, SUCCESSES)):
            for case, now in islice(self._outcomes_with(with_card, held, cases), most):
                tried += 1
                # A success that is still right needs no second look.
                was = now if now and case.right else self.baseline(case)
                if was and not now:
                    return TrialResult(mended, tried, case.run)
                mended += now and was is False
            if not mended:
                break
        return TrialResult(mended, tried)

    def _outcomes_with(
        self, with_card: Injector, held: StoredCard, cases: Sequence[Case]
    ) -> Iterator[tuple[Case, bool]]:
        """Run again the cases for which the card can be hot, since it changes no other.

        A small model's prompt takes only one card, so the cases in which this card is that one come first.
        """
        hot = [case for case in cases if held.name in with_card.contenders(case.task, case.use)]
        for case in sorted(hot, key=lambda case: held.name not in with_card.hint(case.task, case.use).hot):
            if (now := self._again(case, with_card)) is not None:
                yield case, now

    def baseline(self, case: Case) -> bool | None:
        """Whether `case` comes out right with no card on trial."""
        if case.run not in self.without:
            self.without[case.run] = self._again(case, self.injector)
        return self.without[case.run]

    def _again(self, case: Case, injector: Injector) -> bool | None:
        if self.caller.cancel.is_set():
            raise stopped_by_person()
        unseen = replace(injector, note_hot=lambda run, cards: None, examples=False)
        try:
            return self.rehearse(case, unseen, self.caller, self.spend)
        except ModelError as error:
            # A card can make a small model ramble. That is this run's outcome, and no fault of the round.
            if error.code is Code.BAD_REPLY:
                return False
            raise


def agrees(given: str | None, right: str) -> bool:
    """Whether `given` contains the words of `right`, in their order. A `given` of None counts as "not seen"."""
    return _plain(right).strip() != "" and _plain(right) in _plain("not seen" if given is None else given)


def _plain(text: str) -> str:
    words = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join([word for word in words if word not in ARTICLES] or words)} "
