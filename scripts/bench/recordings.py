"""Recorded episodes as the situations that a decider would have met, each with the move that was made."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sideclaw.daemon.agent.guard.risk import Judge
from sideclaw.daemon.agent.local.control import Role
from sideclaw.daemon.agent.local.transitions import BACK
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.moves import Done, Fill, GiveUp, Move, Past, Scroll, Situation, TouchElement
from sideclaw.daemon.agent.learning.steps import transitions_of
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.skills.atlas import Atlas
from sideclaw.edge.devices.android.status import Focus, full_class
from sideclaw.edge.devices.android.tree import parse_tree
from sideclaw.edge.devices.android.windows import app_screen
from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.naming import names_from_ids
from sideclaw.edge.devices.screen import Box, Element, Geometry, Screen


@dataclass(frozen=True)
class Step:
    screen: Screen
    move: Move
    focuses_for: str | None = None
    """The text that the next step types into the field that this one taps."""

    def accepts(self, move: Move) -> bool:
        """A touch is right where it lands on what took the recorded one. A Fill includes the tap that focuses."""
        match self.move, move:
            case TouchElement(wanted), TouchElement(chosen, "tap"):
                return self.screen.receiver(wanted).box.contains(*chosen.box.centre)
            case TouchElement(wanted), Fill(chosen, text):
                return (chosen, text) == (wanted, self.focuses_for)
        return move == self.move


@dataclass(frozen=True)
class Episode:
    app: str
    name: str
    task: str
    steps: Sequence[Step]

    def situations(self, apps: Sequence[App]) -> Iterator[tuple[Situation, Step]]:
        """Each has the recorded past, whatever was decided before it."""
        history: list[Past] = []
        for step, after in zip(self.steps, [*self.steps[1:], None], strict=True):
            yield Situation(self.task, step.screen, tuple(history), apps=apps), step
            if after:
                history.append(Past(step.move, step.screen, after.screen))


@dataclass(frozen=True)
class Case:
    app: str
    situation: Situation
    step: Step
    gone: bool = False
    """What was touched has been taken off the screen, so it is right to look elsewhere."""

    def accepts(self, move: Move) -> bool:
        if not self.gone:
            return self.step.accepts(move)
        control = Page(self.situation.screen).control(move.element) if isinstance(move, TouchElement) else None
        return isinstance(move, Scroll | GiveUp) or move == BACK or bool(control and control.role is Role.OVERFLOW)

    def without_target(self) -> "Case | None":
        """The recordings never lack what is wanted, and alone would teach that the best of a bad lot is right."""
        move, screen = self.step.move, self.step.screen
        control = Page(screen).control(move.element) if isinstance(move, TouchElement) else None
        if not control or control.role not in (Role.PLAIN, Role.SWITCH):
            return None
        row = {each.index for each in screen.subtree(control.receiver)}
        left = tuple(replace(each, box=Box(0, 0, 0, 0)) if each.index in row else each for each in screen.elements)
        screen, history = replace(screen, elements=left), self.situation.history
        history = (*history[:-1], *(replace(past, after=screen) for past in history[-1:]))
        return replace(self, situation=replace(self.situation, screen=screen, history=history), gone=True)


def cases(folder: Path, judge: Judge) -> list[Case]:
    """Every step. Each half of the episodes has the map that the other half teaches."""
    episodes = load(folder)
    apps, halves, found = installed(episodes), (episodes[::2], episodes[1::2]), []
    for taught, asked in (halves, halves[::-1]):
        with TemporaryDirectory() as scratch, closing(Bank(Path(scratch, "bank"))) as bank:
            atlas = Atlas(bank)
            for episode in taught:
                *_, (last, _) = episode.situations(apps)
                atlas.chart(transitions_of(last.history, last.screen, judge))
            for episode in asked:
                for situation, step in episode.situations(apps):
                    leads = atlas.of(step.screen.app).leads(step.screen)
                    found.append(Case(episode.app, replace(situation, leads=leads), step))
    return found


def load(folder: Path) -> list[Episode]:
    """The episodes in `folder/APP/episodes/*.json` that a person made of taps and typing."""
    episodes = []
    for path in sorted(folder.glob("*/episodes/*.json")):
        raw, home = json.loads(path.read_text(encoding="utf-8-sig")), path.parent.parent
        if raw["actor"] != "human" or {step["action"]["type"] for step in raw["steps"]} - {"tap", "type", "done"}:
            continue
        screens, moves = [], []
        for step in raw["steps"]:
            package, _, page = (step["activity"] or f"{raw['package']}/.MainActivity").partition("/")
            focus = Focus(app=package, activity=full_class(package, page))
            screens.append(app_screen(parse_tree((home / step["xml"]).read_bytes()), Geometry(*raw["size"]), focus))
            if not (target := step["target"]):
                moves.append(Done())
                continue
            element = _find(screens[-1], Box(*target["bounds"]), target["class"], target["text"] or "")
            text = step["action"].get("text")
            moves.append(Fill(element, text) if text else TouchElement(element))
        steps = [Step(s, m, _typed_next(m, n)) for s, m, n in zip(screens, moves, [*moves[1:], Done()], strict=True)]
        episodes.append(Episode(home.name, path.stem, raw["task"], steps))
    return episodes


def installed(episodes: Sequence[Episode]) -> list[App]:
    """The recorded apps, named as on a phone that tells no labels."""
    names = names_from_ids(sorted({episode.steps[0].screen.app for episode in episodes}))
    return [App(app, name, labelled=False) for app, name in names.items()]


def _find(screen: Screen, box: Box, kind: str, text: str) -> Element:
    alike = [each for each in screen.elements if each.box == box and kind.endswith(each.kind)]
    return max(alike, key=lambda each: each.text == text)


def _typed_next(move: Move, following: Move) -> str | None:
    if isinstance(move, TouchElement) and isinstance(following, Fill) and move.element.editable:
        return following.text if move.element.id == following.element.id else None
    return None
