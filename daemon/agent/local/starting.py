"""Chooses the app to work in."""

from dataclasses import dataclass

import numpy as np

from sideclaw.daemon.agent.local import apps
from sideclaw.daemon.agent.local.clause import Intent
from sideclaw.daemon.agent.local.evidence import Progress
from sideclaw.daemon.agent.moves import Move, Perform, Situation
from sideclaw.edge.devices.actions import OpenApp
from sideclaw.edge.devices.device import App
from sideclaw.models.text import Embedder

MAX_APPS = 5
_NAMED, _CLAIMED, _USUAL, _GUESSED = 0.95, 0.9, 0.6, 0.1


@dataclass(frozen=True)
class Start:
    apps: list[App]
    """Best first."""
    confidence: float

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(Perform(OpenApp(app.handle, fresh=True)) for app in self.apps)


def elsewhere(progress: Progress, situation: Situation, embedder: Embedder) -> Start | None:
    """Where a clause that has not been begun should begin, unless that is here."""
    stretch, installed = progress.stretch, situation.apps
    if stretch.deeds or not installed or not progress.missing or progress.unsaved:
        return None
    clause = stretch.clause
    front = next((app for app in installed if app.id == situation.screen.app), None)
    if place := apps.named_as_place(clause, installed):
        return None if apps.is_shown(place, installed, stretch.page, progress.deeds) else Start([place], _NAMED)
    defaults = [app for app in installed if apps.role_asked(clause) in app.roles]
    # After "open Signal and ...", the request has said where.
    if defaults and not (front and progress.earlier):
        default = max(defaults, key=lambda app: apps.claim(app, clause))
        return None if apps.is_shown(default, installed, stretch.page, progress.deeds) else Start([default], _CLAIMED)
    best = max(installed, key=lambda app: apps.claim(app, clause))
    # Where a value was looked up says nothing of where it is to be used.
    if front and any(before.intent is Intent.ASK for before in progress.earlier[-1:]):
        return Start([best], _CLAIMED) if apps.claim(best, clause) > apps.claim(front, clause) else None
    if front:
        offered = [*stretch.page.texts, *(label for labels in situation.leads.values() for label in labels)]
        return Start([best], _CLAIMED) if apps.belongs_elsewhere(clause, offered, front, best) else None
    if apps.claim(best, clause):
        return Start([best], _CLAIMED)
    # A dialog of the system's, or a page of an app that has no icon, may be where the request is meant.
    if any(stretch.fit(each) > 0.5 for each in stretch.page.controls) or stretch.page.popup:
        return None
    meanings = embedder.embed([clause.wording, *(", ".join(apps.topics(app)) for app in installed)])
    ranked = [installed[at] for at in np.argsort(-meanings[1:] @ meanings[0], kind="stable")]
    usual = [app for app in installed if clause.is_preference and apps.is_settings(app)]
    return Start(list(dict.fromkeys(usual + ranked))[:MAX_APPS], _USUAL if usual else _GUESSED)


def instead(progress: Progress, situation: Situation) -> Start | None:
    """The phone's own settings, for a preference that the app in front turned out not to have."""
    clause = progress.stretch.clause
    been_in = {situation.screen.app, *(deed.before.screen.app for deed in progress.deeds)}
    usual = [app for app in situation.apps if apps.is_settings(app) and app.id not in been_in]
    edited = any(deed.edits for deed in progress.stretch.deeds)
    if not usual or edited or not clause.is_preference or apps.named_as_place(clause, situation.apps):
        return None
    return Start(usual[:1], _USUAL)
