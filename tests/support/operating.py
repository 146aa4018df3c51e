"""A daemon that is paired with the practice phone, through the real adb server."""

from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from sideclaw.daemon.agent import loop
from sideclaw.daemon.agent.moves import Decision, Fill, TouchElement, Who
from sideclaw.ipc import Action
from support.daemon import serving
from support.models import TINY_TEXT, TINY_VISION

TINY_MODELS = f'[models]\nexecutor = "{TINY_TEXT}"\nvision = "{TINY_VISION}"\n'


@dataclass
class Rig:
    phone: object
    home: object
    parts: object = None
    client: object = None
    _running: ExitStack | None = None

    def start(self, config="", models=TINY_MODELS):
        """Start the daemon, or restart it with another config."""
        self.stop()
        self._running = ExitStack()
        self.parts, self.client = self._running.enter_context(serving(self.home, models + config))
        if not self.client.status().devices:
            self.client.pair_android(self.phone.address, name="pixel")
            self.phone.inputs.clear()
        return self

    def stop(self):
        if self._running:
            self._running.close()

    def do(self, task, **options):
        return self.finish(self.client.do(task, **options))

    def replay(self, task, **options):
        return self.do(task, skills_only=True, **options)

    def finish(self, run):
        return self.client.wait(run.run, timeout=200)

    def act(self, kind, **fields):
        run = self.client.act(Action(kind=kind, **fields))
        assert run.status == "done", run.reason
        return run

    def show(self, task, app, *steps):
        """Teach with `act`. A step is a label to tap, a (field, text) pair, or a dict of an action's fields."""
        self.client.teach_start(task)
        self.act("open", app=app)
        for step in steps:
            if isinstance(step, dict):
                self.act(**step)
                continue
            self.act("tap", at=self.phone.where(step if isinstance(step, str) else step[0]))
            if not isinstance(step, str):
                self.act("type", text=step[1], replace=True)
        return self.client.teach_stop()

    def teach(self, task, app, *steps):
        """Returns the skill's number, with the phone on its home screen and no input on its record."""
        run = self.show(task, app, *steps)
        assert run.status == "done", run.reason
        self.act("close", app=app)
        self.act("key", key="home")
        self.phone.inputs.clear()
        return run.steps[-1].skill

    @property
    def tapped(self):
        return [each.target for each in self.phone.inputs if each.kind == "tap"]

    def stored(self):
        """Every byte that the daemon keeps, but for its file of secrets."""
        files = (each for each in self.home.rglob("*") if each.is_file() and each.name != "secrets.json")
        return b"".join(each.read_bytes() for each in files)


@pytest.fixture
def rig(phone, scratch_home, embedder, tiny_text, monkeypatch):
    monkeypatch.setattr(loop, "WAIT_SECONDS", 0.05)
    phone.set(stock_only=True)
    rig = Rig(phone, scratch_home).start()
    yield rig
    rig.stop()


@pytest.fixture
def script(monkeypatch):
    """`script(move, ...)` stands in for the choice of an app and for the local decider.

    A function is asked for its move, given the screen.
    """
    moves, seen = deque(), []

    def decide(situation, caller):
        seen.append(situation)
        assert moves, "The script has no move left"
        move = moves.popleft()
        move = move(situation.screen) if callable(move) else move
        sure = Decision(move, Who.LOCAL, 0.9, True, "scripted")
        return move if isinstance(move, Decision) else sure

    def add(*more):
        monkeypatch.setattr(loop, "AppChooser", lambda *given, **named: SimpleNamespace(decide=lambda *asked: None))
        monkeypatch.setattr(loop, "WithSecondStart", lambda *given: SimpleNamespace(decide=decide))
        moves.extend(more)
        return seen

    return add


def element(screen, label):
    return next(each for each in screen.elements if label in (each.text, each.description, each.hint, each.id))


def tap(label):
    return lambda screen: TouchElement(element(screen, label))


def fill(label, text, **more):
    return lambda screen: Fill(element(screen, label), text, **more)
