import random
import zlib
from functools import cache, partial
from itertools import count

import numpy as np

from sideclaw.daemon.bank import cards as stored
from sideclaw.daemon.bank import runs, verdicts
from sideclaw.daemon.skills import memories as remembering
from sideclaw.daemon.skills.card import compose
from sideclaw.daemon.skills.card_shelf import CardShelf
from sideclaw.daemon.skills.cards import CardAction, CardOrigin, Cards
from sideclaw.daemon.skills.evolver import Evolver, Mode, ProposedCard
from sideclaw.daemon.skills.feedback import FeedbackRecorder
from sideclaw.daemon.skills.hygiene import Hygiene
from sideclaw.daemon.skills.injection import BUDGET, Injector, Knowledge, PromptUse, cost
from sideclaw.daemon.skills.memories import Among, MemoryStore
from sideclaw.models.chat import Caller, Usage

pytest_plugins = ["support.memories"]

USE = PromptUse.WORKSPACE


class Unrelated:
    """An embedder to which no two texts mean the same, so that merging cannot be what bounds the bank."""

    def embed(self, texts):
        return np.array([*map(_direction, texts)])


@cache
def _direction(text):
    vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=384).astype(np.float32)
    return vector / np.linalg.norm(vector)


class Rig:
    def __init__(self, bank, embedder, cap=8, seeds=()):
        self.bank, self.cards = bank, Cards(bank, embedder, str, seeds)
        self.memories, self.hygiene = MemoryStore(bank, embedder, str), Hygiene(self.cards, cap)
        self.injector = Injector(self.memories, [CardShelf(self.cards)], partial(verdicts.note_hot, bank))

    def add(self, name, origin, body=None):
        self.cards.put(compose(name, "Files", body or f"Advice of {name}.", USE), origin, CardAction.IMPORTED, "")
        return self.cards.named(name).id

    def round(self, task, known, right):
        with self.bank.write():
            run = runs.create(self.bank, "workspace", task, "person")
            runs.spend(self.bank, run, Usage(local_calls=1))
            verdicts.keep_replay(self.bank, run, USE, "{}")
            self.injector.shown(run, known)
        FeedbackRecorder(self.hygiene, self.memories).record(run, right, given="done")

    def names(self):
        return {each.name for each in self.cards.listed()}


def test_the_bank_stays_bounded_over_1000_rounds(bank, monkeypatch):
    monkeypatch.setattr(stored, "KEPT_CHANGES", 60)
    monkeypatch.setattr(remembering, "MAX_OF_A_KIND", 20)
    rig, numbers, luck, sizes = Rig(bank, Unrelated()), count(), random.Random(0), []
    mine = rig.add("mine", CardOrigin.WRITTEN)

    def write(brief, caller, spend):
        return [
            ProposedCard(compose(f"card-{number}", "Files", f"Advice {number}.", USE)) for number in [next(numbers)]
        ]

    def rehearse(case, injector, caller, spend):
        """The worst case for growth: every card on trial helps."""
        return case.right or injector.shelves[0].on_trial is not None

    evolver = Evolver(rig.hygiene, rig.injector, write, {USE: rehearse})
    for number in range(1, 1001):
        known = rig.injector.inject(task := f"task {number}", use=USE)
        rig.round(task, known, right=mine not in known.cards and luck.random() < 0.7)
        if number % 25 == 0:
            evolver.evolve(Mode.GUIDE, None, Caller(), lambda usage: None)
            sizes.append(len(rig.names()))
            assert 0 < cost(rig.injector.inject(task, use=USE).text) <= BUDGET

    assert sum(each.action == "admitted" for each in stored.changes(bank)) > 25
    assert max(sizes) == 8 + 1
    assert (len(stored.changes(bank)), rig.memories.count(Among())) == (60, 20)
    held = rig.cards.find(mine)
    assert (held.successes, held.failures > 100) == (0, True)


def test_a_card_is_pruned_by_its_own_record_and_can_be_brought_back(bank):
    seed = compose("seed", "Files", "Advice of the project.", USE)
    rig = Rig(bank, Unrelated(), seeds=[seed])
    bad = rig.add("bad", CardOrigin.EVOLVED), rig.add("mine", CardOrigin.WRITTEN), rig.cards.named("seed").id
    unlucky, _ = rig.add("unlucky", CardOrigin.EVOLVED), rig.add("cold", CardOrigin.EVOLVED)
    for number in range(20):
        rig.round("task", Knowledge(), right=number % 5 > 0)
    for number in range(10):
        assert len(rig.names()) == 5
        rig.round("task", Knowledge(cards=(unlucky,)), right=number < 6)
        rig.round("task", Knowledge(cards=bad), right=number < 1)
    assert rig.names() == {"mine", "unlucky", "cold"}
    assert rig.cards.named("cold").uses == 0
    assert Rig(bank, Unrelated(), seeds=[seed]).names() == rig.names()

    (change, *_) = stored.changes(bank, card_id=bad[0])
    assert change.why == "1 of 10 runs were right with it, 22 of 30 without."
    rig.cards.undo(change.id)
    rig.round("task", Knowledge(cards=bad), right=False)
    assert "bad" in rig.names()


def test_twins_are_merged_by_meaning_whatever_their_names(bank, embedder):
    rig = Rig(bank, embedder)
    proven = rig.add("look-first", CardOrigin.EVOLVED, "Read a file before you change it.")
    rig.add("careful-edits", CardOrigin.IMPORTED, "Before changing a file, always read it.")
    rig.add("look-first-2", CardOrigin.IMPORTED, "Write dates as year, month and day.")
    for name in ("mine", "mine-too"):
        rig.add(name, CardOrigin.WRITTEN, "Cite the time of the frame.")
    rig.round("task", Knowledge(cards=(proven,)), right=True)
    rig.hygiene.merge()
    assert rig.names() == {"look-first", "look-first-2", "mine", "mine-too"}
