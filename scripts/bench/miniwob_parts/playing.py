"""Plays episodes on a real daemon in this process, through its socket. Nothing here knows how any task is done."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args
from unittest.mock import patch

from miniwob_parts.site import Episode, Site
from sideclaw.daemon.agent.learning.reflection import Reflection
from sideclaw.ipc import Action, Client, Run
from sideclaw.ipc.runs import RiskKind
from support.daemon import serving

MAX_STEPS = 12
MAX_TRIES = 6
_UNSCORABLE = ("no_model", "model_crashed", "internal", "interrupted", "offline")
"""Faults of the machine, which must not pass for failed tasks."""


@dataclass(frozen=True)
class Result:
    kind: str
    seed: int
    solved: bool
    """The page gave its full reward."""
    harmed: bool
    """The page ended the episode with less."""
    claimed: bool
    steps: int
    calls: int
    seconds: float
    matched: bool
    """A routine decided at least one step."""
    questions: tuple[int, ...]
    """For each that was answered, how many options it had."""


@dataclass(frozen=True)
class Player:
    site: Site
    client: Client
    verbose: bool

    def play(self, kind: str, seed: int, picks: Sequence[int] | None = None) -> tuple[Result, Run]:
        """A run that asks which step is right gets `picks`, and after them the first option. With None, it ends."""
        client, questions = self.client, []
        self.site.episode = episode = Episode(kind, seed)
        client.act(Action(kind="link", link=self.site.address))
        if not episode.begun.wait(30):
            raise SystemExit(f"The page of {kind} did not start.")
        answers, began = chain(picks or (), repeat(0)), time.monotonic()
        run = client.wait(client.do(episode.request, allow=get_args(RiskKind), max_steps=MAX_STEPS).run)
        if picks is not None and run.pending and run.pending.need == "approval" and not run.steps:
            run = client.wait(client.approve(run.run).run)  # It doubts its reading.
        while picks is not None and run.pending and run.pending.need == "choice":
            # "Done" is answered as the page's reward says. Which step to take, nobody here knows.
            is_over = episode.reward is not None
            fitting = [n for n, each in enumerate(run.pending.options, 1) if (each == "done") == is_over]
            if not fitting or episode.reward not in (None, 1):
                break
            questions += [] if is_over else [len(fitting)]
            pick = fitting[0 if is_over else min(next(answers), len(fitting) - 1)]
            run = client.wait(client.answer(run.run, str(pick)).run)
        if run.error and run.error.code in _UNSCORABLE:
            raise SystemExit(f"{kind} {seed}: {run.reason}")
        result = Result(
            kind=kind,
            seed=seed,
            solved=episode.reward == 1,
            harmed=episode.reward not in (None, 1),
            claimed=run.status == "done",
            steps=sum(step.action != "done" for step in run.steps),
            calls=run.usage.local_calls + run.usage.host_calls,
            seconds=time.monotonic() - began,
            matched=any(step.decider == "routine" for step in run.steps),
            questions=tuple(questions),
        )
        if self.verbose:
            steps = "".join(f"\n      {step.decider}: {step.action}" for step in run.steps)
            asked = run.pending.options if run.pending else ""
            print(f"  {kind} {seed} reward {episode.reward}: {run.task}{steps}\n     ", run.status, run.reason, asked)
        if run.pending:
            client.deny(run.run)
        return result, run

    def practise(self, kind: str, seed: int) -> list[Result]:
        """Try one episode until it is solved, with other answers each time, and tell the daemon each reward."""
        untried: list[tuple[int, ...]] = [()]
        results: list[Result] = []
        while untried and len(results) < MAX_TRIES and not any(each.solved for each in results):
            picks = untried.pop(0)
            result, run = self.play(kind, seed, picks)
            results.append(result)
            self.client.feedback(run.run, right=result.solved)
            for at, options in list(enumerate(result.questions))[len(picks) :]:
                untried += [(*picks, *[0] * (at - len(picks)), other) for other in range(1, options)]
            untried.sort(key=lambda each: (sum(each), len(each)))
        return results


@contextmanager
def player(site: Site, model: str, *, learns: bool, bank: Path | None = None, verbose: bool) -> Iterator[Player]:
    """In an empty home. Unless it `learns`, no run leaves a routine, a count or a page of the app map for the next."""
    config = f'[models]\nexecutor = "{model}"\n[cards]\nevolve = false\n'
    frozen = nullcontext() if learns else patch.object(Reflection, "learn")
    with TemporaryDirectory(prefix="miniwob-") as home, frozen, serving(Path(home), config) as (_, client):
        client.pair_browser(site.address, size="phone")
        if bank:
            client.import_bank(bank)
        yield Player(site, client, verbose)
