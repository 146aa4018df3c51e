"""Which app a clause is for."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sideclaw.daemon.agent.local.clause import Clause, Intent, Part
from sideclaw.daemon.agent.local.control import Role
from sideclaw.daemon.agent.local.deeds import Deed
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.words import APP_KINDS, BEHIND, Terms, says, speaks_of, terms, words
from sideclaw.daemon.agent.moves import Perform
from sideclaw.edge.devices.actions import OpenApp
from sideclaw.edge.devices.device import App, AppRole
from sideclaw.edge.devices.naming import folded

_PLACE_ENDS = r"(?!\w)(?! (?!(?:and|to|for|with|on|off|by|as|called|named|titled|saying)\b)\w)"
_FAINT_CLAIM = 0.5
"""Less than any other."""
_KINDS = {
    AppRole.SMS: "messages",
    AppRole.DIALER: "phone",
    AppRole.BROWSER: "browser",
    AppRole.EMAIL: "mail",
    AppRole.ALARM: "clock",
    AppRole.CAMERA: "camera",
    AppRole.MAPS: "maps",
    AppRole.CALENDAR: "calendar",
    AppRole.CONTACTS: "contacts",
    AppRole.SETTINGS: "settings",
}
"""The default app for a job is of that kind, whatever it is called."""


def is_settings(app: App) -> bool:
    return AppRole.SETTINGS in app.roles or any(says(name, ["settings"]) for name in app.names)


def role_asked(clause: Clause) -> AppRole | None:
    """To text or call somebody is the default app's job. To message or answer them may be any app's."""
    if not clause.slots_for(Part.PARTY):
        return None
    if clause.intent is Intent.CALL:
        return AppRole.DIALER
    by_sms = clause.verb == "text" or says(clause.wording, ["sms", "a text"])
    return AppRole.SMS if clause.intent is Intent.SEND and by_sms else None


def is_shown(app: App, installed: Sequence[App], page: Page, deeds: Sequence[Deed]) -> bool:
    """Nothing on a screen tells which of a package's two icons led to it, so such an icon must have been opened."""
    actions = (deed.move.action for deed in deeds if isinstance(deed.move, Perform))
    opened = [action.app for action in actions if isinstance(action, OpenApp)]
    is_sole = sum(each.id == app.id for each in installed) < 2
    return page.screen.app == app.id and (is_sole or any(each in (app.handle, app.name) for each in opened[-1:]))


def topics(app: App) -> list[str]:
    """What requests for the app tend to speak of, its main business first."""
    return list(dict.fromkeys([*_kinds_of(app), app.name]))


def _kinds_of(app: App) -> list[str]:
    called = " ".join([*app.names, "" if app.labelled else app.id.rpartition(".")[2]])
    return [*_topics_of(called), *(topic for role in sorted(app.roles) for topic in _topics_of(_KINDS[role]))]


def _topics_of(called: str) -> list[str]:
    return [topic for names, each in APP_KINDS.items() if says(called, names) for topic in each]


def only_names(clause: Clause, apps: Sequence[App], page: Page) -> App | None:
    """The app, where the clause is a verb and an app's name and no more, and the page has no tab of that name."""
    rest = [word for word in words(clause.text) if word not in (*words(clause.verb), "the", "my", "app", "please")]
    name = "".join(word for word in rest if word != "to")
    if any(each.terms == terms(" ".join(rest)) for each in page.having(Role.TAB)) and not says(clause.text, ["app"]):
        return None
    if says(clause.text, ["page", "tab"]):
        return None
    exact = [app for app in apps if folded(name) in (folded(app.name), folded(app.handle))]
    exact = exact or [app for app in apps if folded(name) in map(folded, app.aliases)]
    default = [app for app in exact if app.roles]
    close = [app for app in apps if rest and set(terms(" ".join(rest))) == set(terms(app.name))]
    partial = [app for app in apps if rest and says(app.name, [" ".join(rest)])]
    return next((each[0] for each in (exact, default, close, partial) if len(each) == 1), None)


def named_as_place(clause: Clause, apps: Sequence[App]) -> App | None:
    """The app that the clause says to work in: "in Notes", "on Signal", "with the calendar app"."""
    named = ((name, app) for app in apps for name in app.names)
    # Of two that bear one name, the phone's default is meant.
    for name, app in sorted(named, key=lambda each: (-len(each[0]), each[0] != each[1].name, not each[1].roles)):
        # Any app has settings, and "search for the Clock app" is not done in it.
        if is_settings(app) or any(slot.text == name for slot in clause.slots_for(Part.QUERY)):
            continue
        if name.casefold() in clause.wording.casefold() and _place(clause, name).search(clause.wording):
            return app
    return None


def without_place(clause: Clause, apps: Sequence[App]) -> Clause:
    """The app of "text Maya on Signal" is no value to be found or typed."""
    names = {name.casefold() for name in place.names} if (place := named_as_place(clause, apps)) else set()
    kept = (each for each in clause.slots if each.part in (Part.BODY, Part.TITLE) or each.text.casefold() not in names)
    return replace(clause, slots=tuple(kept))


def _place(clause: Clause, name: str) -> re.Pattern[str]:
    leads = "(?:in|using|via) (?:the )?"
    # The "on" of "turn on Camera" and "tap on Photos" belongs to the verb.
    if clause.intent in (Intent.SEND, Intent.CALL):
        leads += "|(?:on|over|through|with) "
    elif clause.intent not in (Intent.SWITCH, Intent.TOUCH):
        leads += rf"|(?<!{re.escape(clause.verb)} )on "
    name = re.escape(name)
    return re.compile(rf"(?i)\b(?:{leads}){name}{_PLACE_ENDS}|\b{name} app\b|\ba (?-i:{name}) (?:message|call)\b")


def claim(app: App, clause: Clause) -> float:
    """How strongly the clause's words point at `app`. The verb counts most: "text Bob my note" is for messages."""
    asked = terms(clause.wording)
    if clause.intent is Intent.SEND and not speaks_of(asked, ["email"]):
        by_mail = any("@" in slot.text for slot in clause.slots_for(Part.PARTY))
        asked = terms("email" if by_mail else "message") + asked
    if re.search(r"(?i)\w['’]s (?:\w+ )?(?:e-?mail|number)\b", clause.wording) and clause.intent is not Intent.SEND:
        asked = terms("contact")
    if clause.is_preference and not is_settings(app) and not speaks_of(_thing_set(clause), topics(app)):
        # Any app may have a preference about calls or photos.
        return float(speaks_of(asked, [app.name]) and not says(app.name, ["phone"]))

    jobs = [_topics_of(_KINDS[role]) for role in app.roles]

    def strength(rank: int, topic: str) -> float:
        main = rank == 0 or topic == app.name or any(topic == each[0] for each in jobs)
        default = any(topic in each for each in jobs)
        return 1 + len(terms(topic)) / 2 + 1 / (1 + asked.index(terms(topic)[0])) + main / 4 + default / 8

    # A label is any word, so only that very word is its name: "a new note" does not speak of News.
    kinds = _kinds_of(app)
    spoken = (each for each in enumerate(topics(app)) if speaks_of(asked, each[1:]))
    claims = (strength(at, e) if e in kinds or says(clause.wording, [e]) else _FAINT_CLAIM for at, e in spoken)
    return max(claims, default=0)


def _thing_set(clause: Clause) -> Terms:
    """In "set an alarm for 7" it is an alarm, and in "set the alarm volume to 3" a volume."""
    phrase = re.split(r"(?i) (?:for|to|at|on|in|of|as)\b", clause.wording)[0]
    return terms(phrase)[-1:] if clause.intent is Intent.SET else ()


def could_be_any_apps(clause: Clause, app: App) -> bool:
    """Whether the clause is about what every app has its own of, such as a theme or an About page, and not `app`'s."""
    is_common = clause.is_preference or speaks_of(terms(clause.wording), BEHIND[("about",)])
    return is_common and not claim(app, clause) and not is_settings(app)


def belongs_elsewhere(clause: Clause, offered: Sequence[str], front: App, rival: App) -> bool:
    """Whether to leave the app in front. It keeps a request that it has a claim on, or `offered` the words for."""
    asked = terms(clause.wording)
    spoken = [topic for topic in topics(rival) if speaks_of(asked, [topic])]
    subjects = [slot.text for slot in clause.slots_for(Part.SUBJECT)]
    if any(speaks_of(terms(label), [*spoken, *subjects]) for label in offered if len(terms(label)) < 5):
        return False
    if clause.is_preference and not is_settings(rival):
        return False
    return claim(rival, clause) > 0 and not claim(front, clause)
