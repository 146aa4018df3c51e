"""Starts the evolver, on request or when enough failures wait and the daemon is idle. Each round is a run."""

from functools import partial

from sideclaw.daemon.agent.deciders.host.rehearsing import ScreenRehearsal
from sideclaw.daemon.agent.learning.drafting import Drafter
from sideclaw.daemon.agent.workspace.stored_task import weighed
from sideclaw.daemon.bank import runs, verdicts
from sideclaw.daemon.bank.runs import Outcome, RunStatus
from sideclaw.daemon.recall.asked import QuestionRehearsal
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.service.chore import Chore
from sideclaw.daemon.service.config import CardSettings
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.roles import Roles
from sideclaw.daemon.service.runner import Runner
from sideclaw.daemon.skills.cards import Cards
from sideclaw.daemon.skills.evolver import Evolver, Mode
from sideclaw.daemon.skills.feedback import FeedbackRecorder
from sideclaw.daemon.skills.hygiene import Hygiene
from sideclaw.daemon.skills.injection import Injector, PromptUse
from sideclaw.daemon.skills.trials import Rehearsal
from sideclaw.models.chat import Caller, Priority

EVERY_SECONDS = 30.0
_LOOKS_BETWEEN_TRIES = 120
"""After a round that left its failures waiting, as when the host is away or the person cancelled it: an hour."""


class Evolution:
    def __init__(
        self, settings: CardSettings, cards: Cards, injector: Injector, index: Index, roles: Roles, events: EventLog
    ) -> None:
        self._settings, self._bank, self._events = settings, cards.bank, events
        find_planner = roles.find_planner
        self.cards, self.hygiene = cards, Hygiene(cards, settings.max_learned)
        self.feedback = FeedbackRecorder(self.hygiene, injector.memories)
        self.rehearsals: dict[PromptUse, Rehearsal] = {
            PromptUse.QUESTION: QuestionRehearsal(index, find_planner),
            PromptUse.TASK: ScreenRehearsal(self._bank, find_planner),
        }
        drafter = Drafter(self._bank, find_planner, roles.executor, lambda case: cards.mask(weighed(case)))
        self._evolver = Evolver(self.hygiene, injector, drafter, self.rehearsals)
        self.runner = Runner("evolver", events, Priority.INDEXING)
        self._last_run: list[int] = []
        self._resting = 0
        self._chore = Chore("evolution", self._look, after_fault=EVERY_SECONDS)
        self._chore.start()

    def start(self, mode: Mode | None, origin: str) -> int:
        self.runner.check_room()
        mode = mode or Mode(self._settings.mode)
        run = runs.create(self._bank, "evolve", task := f"Evolve cards ({mode})", origin)
        self._events.emit(RunStatus.QUEUED, task, run=run)
        self.runner.submit(run, partial(self._round, mode, run))
        return run

    def start_if_due(self) -> int | None:
        """The daemon is idle when no run is under way, and none has begun since the last look."""
        earlier, self._last_run = self._last_run, runs.latest(self._bank, 1)
        self._resting = max(0, self._resting - 1)
        busy = earlier != self._last_run or any(runs.with_status(self._bank, status) for status in runs.ACTIVE)
        waiting = max(map(len, verdicts.waiting(self._bank).values()), default=0)
        if busy or self._resting or waiting < self._settings.after_failures:
            return None
        self._resting = _LOOKS_BETWEEN_TRIES
        return self.start(None, "trigger")

    def stop(self) -> None:
        self._chore.stop()
        self.runner.stop()

    def _round(self, mode: Mode, run: int, caller: Caller) -> Outcome:
        told = self._evolver.evolve(mode, run, caller, partial(runs.spend, self._bank, run))
        self._resting = 0
        return Outcome(RunStatus.DONE, told)

    def _look(self) -> float | None:
        if not self._settings.evolve:
            return None
        self.start_if_due()
        return EVERY_SECONDS
