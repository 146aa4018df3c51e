"""Which app a clause is for."""

import re
from collections.abc import Sequence

from sideclaw.daemon.agent.local.clause import Clause, Intent, Part
from sideclaw.daemon.agent.local.control import Role
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.words import APP_KINDS, BEHIND, says, speaks_of, squeezed, terms, words
from sideclaw.edge.devices.device import App

_PLACE_ENDS = r"\b(?! (?!(?:and|to|for|with|on|off|by|as|called|named|titled|saying)\b)\w)"


def topics(app: App) -> list[str]:
    """What requests for the app tend to speak of, its main business first."""
    called = f"{app.name} {app.id.rpartition('.')[2]}"
    return [*(topic for names, each in APP_KINDS.items() if says(called, names) for topic in each), app.name]


def only_names(clause: Clause, apps: Sequence[App], page: Page) -> App | None:
    """The app, where the clause is a verb and an app's name and no more, and the page has no tab of that name."""
    rest = [word for word in words(clause.text) if word not in (*words(clause.verb), "the", "my", "app", "please")]
    name = "".join(word for word in rest if word != "to")
    if any(each.terms == terms(" ".join(rest)) for each in page.having(Role.TAB)) and not says(clause.text, ["app"]):
        return None
    if says(clause.text, ["page", "tab"]):
        return None
    exact = [app for app in apps if name in (squeezed(app.name), squeezed(app.id))]
    close = [app for app in apps if rest and set(terms(" ".join(rest))) == set(terms(app.name))]
    partial = [app for app in apps if rest and says(app.name, [" ".join(rest)])]
    return next((each[0] for each in (exact, close, partial) if len(each) == 1), None)


def named_as_place(clause: Clause, apps: Sequence[App]) -> App | None:
    """The app that the clause says to work in: "in Notes", "with the calendar app"."""
    for app in sorted(apps, key=lambda app: -len(app.name)):
        name = re.escape(app.name)
        # Any app has settings, and "search for the Clock app" is not done in it.
        if says(app.name, ["settings"]) or any(slot.text == app.name for slot in clause.slots_for(Part.QUERY)):
            continue
        if re.search(rf"(?i)\b(?:in|using|via) (?:the )?{name}{_PLACE_ENDS}|\b{name} app\b", clause.wording):
            return app
    return None


def claim(app: App, clause: Clause) -> float:
    """How strongly the clause's words point at `app`. The verb counts most: "text Bob my note" is for messages."""
    asked = terms(clause.wording)
    if clause.intent is Intent.SEND and not speaks_of(asked, ["email"]):
        by_mail = any("@" in slot.text for slot in clause.slots_for(Part.PARTY))
        asked = terms("email" if by_mail else "message") + asked
    if re.search(r"(?i)\w['’]s (?:\w+ )?(?:e-?mail|number)\b", clause.wording) and clause.intent is not Intent.SEND:
        asked = terms("contact")
    if clause.is_preference and not says(app.name, ["settings"]):
        # Any app may have a preference about calls or photos.
        return float(speaks_of(asked, [app.name]) and not says(app.name, ["phone"]))

    def strength(rank: int, topic: str) -> float:
        main = rank == 0 or topic == app.name
        return 1 + len(terms(topic)) / 2 + 1 / (1 + asked.index(terms(topic)[0])) + main / 4

    return max((strength(*each) for each in enumerate(topics(app)) if speaks_of(asked, each[1:])), default=0)


def could_be_any_apps(clause: Clause, app: App) -> bool:
    """Whether the clause is about what every app has its own of, such as a theme or an About page, and not `app`'s."""
    is_common = clause.is_preference or speaks_of(terms(clause.wording), BEHIND[("about",)])
    return is_common and not claim(app, clause) and not says(app.name, ["settings"])


def belongs_elsewhere(clause: Clause, offered: Sequence[str], front: App, rival: App) -> bool:
    """Whether to leave the app in front. It keeps a request that it has a claim on, or `offered` the words for."""
    asked = terms(clause.wording)
    spoken = [topic for topic in topics(rival) if speaks_of(asked, [topic])]
    subjects = [slot.text for slot in clause.slots_for(Part.SUBJECT)]
    if any(speaks_of(terms(label), [*spoken, *subjects]) for label in offered if len(terms(label)) < 5):
        return False
    if clause.is_preference and not says(rival.name, ["settings"]):
        return False
    return claim(rival, clause) > 0 and not claim(front, clause)
