"""Which app a clause is for."""

import re
from collections.abc import Sequence

from sideclaw.daemon.agent.local.clause import Clause, Intent, Part
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.words import APP_KINDS, says, speaks_of, squeezed, terms, words
from sideclaw.edge.devices.device import App


def _topics(app: App) -> list[str]:
    called = f"{app.name} {app.id.rpartition('.')[2]}"
    return [topic for names, topics in APP_KINDS.items() if says(called, names) for topic in topics]


def only_names(clause: Clause, apps: Sequence[App]) -> App | None:
    """The app, where the clause is a verb and an app's name and no more: "open the Notes app"."""
    rest = [word for word in words(clause.text) if word not in (*words(clause.verb), "the", "my", "app", "please")]
    name = "".join(word for word in rest if word != "to")
    exact = [app for app in apps if name in (squeezed(app.name), squeezed(app.id))]
    close = [app for app in apps if rest and set(terms(" ".join(rest))) == set(terms(app.name))]
    partial = [app for app in apps if rest and says(app.name, [" ".join(rest)])]
    return next((each[0] for each in (exact, close, partial) if len(each) == 1), None)


def named_as_place(clause: Clause, apps: Sequence[App]) -> App | None:
    """The app that the clause says to work in: "in Notes", "with the calendar app"."""
    for app in sorted(apps, key=lambda app: -len(app.name)):
        name = re.escape(app.name)
        if re.search(rf"(?i)\b(?:in|using|via) (?:the )?{name}\b|\b{name} app\b", clause.wording):
            return app
    return None


def claim(app: App, clause: Clause) -> float:
    """How strongly the clause's words point at `app`. The verb counts most: "text Bob my note" is for messages."""
    asked = terms(clause.wording)
    topics = [topic for topic in (*_topics(app), app.name) if speaks_of(asked, [topic])]
    if clause.intent is Intent.SEND and not says(clause.wording, ["email", "mail"]):
        topics += [topic for topic in _topics(app) if topic == "message"]
    if not topics:
        return 0
    earliest = min((asked.index(term) for topic in topics for term in terms(topic) if term in asked), default=9)
    return 1 + max(len(terms(topic)) for topic in topics) / 2 + 1 / (1 + earliest)


def belongs_elsewhere(clause: Clause, page: Page, front: App, rival: App) -> bool:
    """Whether to leave the app in front. It keeps a request that it has a claim on, or shows the words for."""
    asked = terms(clause.wording)
    topics = [topic for topic in (*_topics(rival), rival.name) if speaks_of(asked, [topic])]
    offered = [term for each in page.controls for term in each.terms if len(each.terms) < 4]
    shown = speaks_of([*offered, *page.heading_terms], [*topics, rival.name])
    # Any app may have a preference about numbers or photos.
    own_business = clause.intent in (Intent.SWITCH, Intent.SET) and not clause.slots_for(Part.SUBJECT)
    if own_business and not says(rival.name, ["settings"]):
        return False
    return claim(rival, clause) > 0 and not claim(front, clause) and not shown
