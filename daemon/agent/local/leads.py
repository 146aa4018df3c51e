"""What the app map says of each control: how nearly something that lies behind it is what the clause asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.outlook import Outlook
from sideclaw.daemon.agent.local.words import overlap, terms
from sideclaw.models.text import Embedder

Leads = Mapping[int, Sequence[str]]

_FADING = 150
"""A label this far down a control's list counts half, so that the short way wins."""
_EMBEDDED = 200
"""Labels a screen. The nearest behind each control come first."""


@dataclass(frozen=True)
class Promise:
    words: float
    meaning: float


def promises(outlook: Outlook, leads: Leads, embedder: Embedder) -> dict[int, Promise]:
    """By the index of each control's receiver. Only what the page does not offer itself is a reason to leave it."""
    if any(each.role is not Role.TAB for each in outlook.work) or not outlook.progress.missing:
        return {}
    behind = _behind(outlook, leads)
    if not behind:
        return {}
    share = max(1, _EMBEDDED // len(behind))
    asked = embedder.embed([outlook.remainder])[0]
    here = embedder.embed([each.caption or "icon" for each in outlook.controls]) @ asked
    unused, best_here = outlook.stretch.unused, max(map(outlook.match, outlook.controls)) ** 2
    found = {}
    for control, labels in behind.items():
        fits = [overlap(terms(label), unused) ** 2 / (1 + at / _FADING) for at, label in enumerate(labels)]
        meanings = embedder.embed(labels[:share]) @ asked
        found[control.receiver.index] = Promise(max(0, max(fits) - best_here / 2), max(0, meanings.max() - here.max()))
    return found


def _behind(outlook: Outlook, leads: Leads) -> dict[Control, list[str]]:
    page = outlook.page
    # What was in sight on the way here is behind, not ahead.
    passed = {text for each in outlook.stretch.pages for text in each.texts}
    behind: dict[Control, list[str]] = {}
    for index, labels in leads.items():
        control = page.control(page.screen.elements[index])
        if control in outlook.controls and control and (ahead := [each for each in labels if each not in passed]):
            behind.setdefault(control, []).extend(ahead)
    return behind
