"""Composes episodes from open data.

The labels, their translations and their paraphrases are real. How often a thing lies in a toolbar, a menu, a tab or the
settings is a judgement of how Android apps are usually built, since no open set has whole tasks with their trees.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from risk_parts.sources import Public

from ranker_parts.views import GIVE_UP, GO_BACK, SCROLL, TYPE, Row, View, Walk, situations
from sideclaw.daemon.agent.moves import Move, Situation, TouchElement
from sideclaw.daemon.skills.intents import Act, Intent
from sideclaw.edge.devices.screen import Box, Element, Geometry, Screen

LANGUAGES = (*["en"] * 7, "de", "es", "zh")
KINDS = (
    "note",
    "contact",
    "alarm",
    "event",
    "task",
    "playlist",
    "folder",
    "file",
    "recording",
    "photo",
    "list",
    "album",
)
_BUTTONS = {
    Act.CREATE: ("Add", "Create", "New {}", "Add {}", "Create a new {}", "#fab", "#add_button"),
    Act.DELETE: ("Delete", "Remove", "Delete {}", "Move to trash", "#action_delete"),
    Act.CHANGE: ("Edit", "Edit {}", "Rename", "#edit_button"),
    Act.CALL: ("Call", "Voice call", "Call contact", "#call_button"),
    Act.SEND: ("Compose", "Start chat", "New message", "Message", "Reply", "#fab"),
    Act.SEARCH: ("Search", "Search {}s", "#search_icon"),
}
_MESSAGE_AND_MAIL = (("Text", "Email"), ("Send a text", "Send email"), ("SMS", "New email"), ("Chat", "Compose email"))
_SAID_MANY_WAYS = ("capture", "play", "pause", "favourite", "share", "sort", "filter", "details", "help")
_ORDERS = {
    Act.SWITCH: ("turn on {}", "disable {}", "I don't want {} any more", "enable {} in the app"),
    Act.CHOOSE: ("set {} to", "change the {} to", "make the {}"),
    Act.SHOW: ("open {}", "show me the {}", "go to the {} page", "check {}"),
}
_VALUES = ("10 minutes", "30 seconds", "Large", "Small", "Dark", "Never", "English", "High", "50%", "Weekly", "Blue")
_CLICKED = re.compile(
    r"(?:click|tap|go|select|open)(?: on| to)?(?: the)? ([\w &']{2,24}?) (button|option|icon|tab|section)\b.*", re.I
)
Case = tuple[Situation, Move]


class Composer:
    def __init__(self, public: Public) -> None:
        self._public, self._random, self._language = public, Random(0), "en"
        apps = sorted({key.partition(":")[0] for key in public.strings})
        texts = [each["text"] for app in apps for each in public.records(f"strings/{app}") if "en" in each["text"]]
        self._texts = {each["en"]: each for each in texts}
        # Two English strings that a translator rendered alike say the same.
        alike, self._paraphrases = defaultdict(set), defaultdict(set)
        for each in (each for each in texts if len(each["en"]) < 40):
            for language, text in each.items():
                alike[language, text.lower()].add(each["en"].lower())
        for group in alike.values():
            for english in group:
                self._paraphrases[english] |= group - {english}
        menus = (each for each in public.records("strings/widgets") if each["kind"] == "menu")
        commands = {each.get("text", "") for menu in menus for each in menu["elements"]}
        self._commands = sorted(each for each in commands if each and not re.search("%|Settings|More", each))
        self._pages = [each for each in public.records("gui/settings_pages") if len(self._rows(each)) > 1]
        slots = re.findall(r"\[(\w+) : ([^\]]+)\]", " ".join(e["annot"] for e in public.records("requests/massive_en")))
        self._names = sorted({text.title() for kind, text in slots if kind in ("person", "event_name", "list_name")})[
            ::3
        ]
        self._tasks = [
            (
                each["request"],
                [
                    found.groups()
                    for step in each["steps"]
                    if (found := _CLICKED.fullmatch(step["instruction"].strip()))
                ],
            )
            for each in public.records("gui/androidcontrol_steps")
        ]
        seeds = tomllib.loads((Path(__file__).parent.parent / "labels.toml").read_text(encoding="utf-8"))["role"]
        self._synonyms = [re.split("; |\n", seeds[role]["examples"]) for role in _SAID_MANY_WAYS]
        self._tabs = sorted({label.title() for _, steps in self._tasks for label, kind in steps if kind == "tab"})

    def cases(self, episodes: int) -> Iterator[Case]:
        makers = (
            self._preference,
            self._preference,
            self._system_setting,
            self._page,
            self._command,
            self._action,
            self._action,
        )
        for _ in range(episodes):
            self._language = self._random.choice(LANGUAGES)
            intent, walk, app = (maker := self._random.choice(makers))()
            if maker in (self._command, self._action) and self._chance(0.12):
                intent, walk = self._in_a_tab(intent, walk)
            yield from situations(intent, self._with_mishaps(walk), app)
        self._language = "en"
        for _ in range(episodes // 40):
            yield from situations(*self._drop_down())
            for maker in (self._by_role, self._by_map) * 2:
                yield from situations(*maker())
        yield from self._peoples_tasks(episodes // 12)
        yield from self._peoples_taps(episodes // 20)

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _some(self, pool: Sequence[str], least: int, most: int) -> list[str]:
        return [self._said(each) for each in self._random.sample(pool, self._random.randint(least, most))]

    def _mixed(self, *things):
        return self._random.sample(things, len(things))

    def _said(self, english: str) -> str:
        return self._texts.get(english, {}).get(self._language, english)

    def _reworded(self, english: str, context: str = "", keywords: str = "") -> str:
        """As a reader might put what a label says."""
        words, others = english.lower().split(), sorted(self._paraphrases[english.lower()])
        shorter = [each for each in words if each != self._random.choice(words)] or words
        ways = [words, words, shorter, [*context.lower().split()[:1], *words], [self._random.choice(KINDS), *shorter]]
        ways += [[self._random.choice(others)]] * 3 if others else []
        ways += [[self._random.choice(keywords.split(", "))]] if keywords else []
        return " ".join(self._random.choice(ways))

    def _intent(self, act: Act, topic: str, **parts) -> Intent:
        goal = self._random.choice(_ORDERS.get(act, ("{}", "please {}") if act is Act.OTHER else (f"{act} a {{}}",)))
        values = [parts.get("item", ""), *parts.get("options", ()), *parts.get("arguments", {}).values()]
        return Intent(goal=" ".join([goal.format(topic), *values]).replace("$", ""), act=act, topic=topic, **parts)

    def _home(self, tabs: float = 0.4) -> View:
        usual = {"Search": 0.4, "Sort by": 0.2, "Settings": 0.2, "Add": 0.4, "More options": 0.75, "#icon": 0.3}
        bar = [
            *self._some(self._commands, 0, 2),
            *(self._said(e) for e, chance in usual.items() if self._chance(chance)),
        ]
        rows = [
            Row(each, self._random.choice(["", *self._some(self._names, 1, 1)]))
            for each in self._some(self._names, 0, 7)
        ]
        return View(
            self._random.choice(KINDS).title(),
            bar,
            rows,
            self._some(self._tabs, 2, 4) if self._chance(tabs) else (),
            self._said("Search") if self._chance(0.2) else "",
            scrolls=self._chance(0.55),
            is_list=self._chance(0.8),
        )

    def _to(self, label: str, view: View, in_menu: float, in_tab: float = 0) -> Walk:
        """The way to a label that is put into the view's menu, its tabs, or else its toolbar or its rows."""
        more, others = self._said("More options"), [each for each in view.bar if each != label]
        if self._chance(in_tab):
            return [(replace(view, tabs=[*self._some(self._tabs, 1, 3), label]), label)]
        if self._chance(in_menu) and not label.startswith("#"):
            rest = [*self._some(self._commands, 1, 6), *[self._said("Settings")] * self._chance(0.7)]
            menu = View(rows=[Row(each) for each in self._mixed(*{label: 0, **dict.fromkeys(rest)})], is_menu=True)
            return [(replace(view, bar=list(dict.fromkeys([*others, more]))), more), (menu, label)]
        if self._chance(0.2) and not label.startswith("#"):
            return [(replace(view, bar=others, rows=self._mixed(Row(label), *view.rows)), label)]
        return [(replace(view, bar=self._mixed(label, *others)), label)]

    def _rows(self, page: dict) -> list[dict]:
        return [each for each in page["rows"] if each.get("title") and not re.search("Category|Footer", each["class"])]

    def _down(self, page: dict, title: str, detail: str = "") -> Walk:
        """The way to a row of a page of settings, which shows eight at a time."""
        rows = [
            Row(
                self._said(e["title"]),
                detail
                if e["title"] == title and detail
                else self._said(e.get("summary", ""))
                if "List" not in e["class"]
                else self._random.choice(_VALUES),
                "Switch" in e["class"],
            )
            for e in self._rows(page)
        ]
        at = next(at for at, each in enumerate(self._rows(page)) if each["title"] == title)
        view = View(self._said(page.get("title") or ""), has_up=True, scrolls=len(rows) > 8, is_list=self._chance(0.6))
        walk = [(replace(view, rows=rows[top : top + 8]), SCROLL) for top in range(0, at - at % 8, 8)]
        return [*walk, (replace(view, rows=rows[at - at % 8 :][:8]), rows[at].label)]

    def _setting(self, page: dict) -> tuple[Intent, Walk]:
        row = self._random.choice(self._rows(page))
        topic = self._reworded(row["title"], page.get("title") or "", row.get("keywords", ""))
        if "Switch" in row["class"]:
            return self._intent(Act.SWITCH, topic, on=True), self._down(page, row["title"])
        if self._chance(0.25):
            return self._intent(Act.SHOW, topic), self._down(page, row["title"])
        at = self._random.randrange(0, 4, 2)
        old, new = self._mixed(*_VALUES[at : at + 2])
        return self._intent(Act.CHOOSE, topic, options=(new,)), self._down(
            page, row["title"], old if self._chance(0.6) else ""
        )

    def _system_setting(self) -> tuple[Intent, Walk, str]:
        page = self._random.choice([each for each in self._pages if 0 < len(each.get("path") or ()) < 3])
        intent, walk = self._setting(page)
        while above := next(
            (
                (p, r)
                for p in self._pages
                for r in self._rows(p)
                if r.get("opens") == page["page"] and len(p.get("path") or ()) < len(page.get("path") or ())
            ),
            None,
        ):
            page, walk = above[0], [*self._down(above[0], above[1]["title"]), *walk]
        return intent, [(replace(view, has_up=bool(at)), target) for at, (view, target) in enumerate(walk)], "Settings"

    def _preference(self) -> tuple[Intent, Walk, str]:
        """An app's own settings are one long page of unrelated rows, with a few pages below it."""
        page = self._random.choice(self._pages)
        rows = [each for other in self._random.sample(self._pages, 3) for each in self._rows(other)[:3]]
        if self._chance(0.25):
            row = self._random.choice(self._rows(page))
            act = self._random.choice([Act.CHOOSE, Act.CHOOSE, Act.SWITCH])
            intent = self._intent(
                act, self._reworded(row["title"]), options=(self._random.choice(_VALUES),) * (act is Act.CHOOSE)
            )
            return intent, self._to(self._said(row["title"]), self._home(), 0.5), ""
        if self._chance(0.3) and page.get("title"):
            intent, walk = self._setting(page)
            door = {"title": page["title"], "class": ""}
            walk = [*self._down({"title": "Settings", "rows": self._mixed(door, *rows[:7])}, page["title"]), *walk]
        else:
            intent, walk = self._setting({"title": "Settings", "rows": self._mixed(*self._rows(page)[:5], *rows)})
        home = self._home()
        home = replace(home, bar=[each for each in home.bar if each != self._said("Settings")])
        if home.tabs and self._chance(0.4):
            # A setting is often called after the part of the app that it is for.
            home = replace(home, tabs=[*home.tabs, intent.topic.split()[0].title()])
        return intent, [*self._to(self._said("Settings"), home, 0.6, 0.1), *walk], ""

    def _page(self) -> tuple[Intent, Walk, str]:
        label = self._random.choice(self._tabs)
        return self._intent(Act.SHOW, self._reworded(label)), self._to(self._said(label), self._home(), 0.5, 0.45), ""

    def _open(self, item: str) -> tuple[Walk, View]:
        """The way to an item's row, and the page that it opens."""
        home, walk = self._home(), []
        there = replace(home, rows=self._mixed(Row(item), *home.rows))
        if home.search and self._chance(0.6):
            walk = [(home, TYPE)]
        elif home.scrolls and self._chance(0.85):
            walk = [(home, SCROLL)]
        elif self._said("Search") in home.bar:
            walk = [(home, self._said("Search")), (View(search=self._said("Search"), has_up=True), TYPE)]
        bar = [
            *self._some(self._commands, 0, 3),
            *(self._said(e) for e in ("Edit", "Share", "More options") if self._chance(0.5)),
        ]
        rows = [Row(each) for each in self._some(self._names, 0, 3)]
        return [*walk, (there, item)], View(item, bar, rows, has_up=True, scrolls=self._chance(0.3), is_list=False)

    def _command(self) -> tuple[Intent, Walk, str]:
        label, item = self._random.choice(self._commands), self._random.choice(self._names) * self._chance(0.4)
        topic = f"{self._reworded(label)} {self._random.choice(['', 'the ' + self._random.choice(KINDS)])}".strip()
        walk, view = self._open(item) if item else ([], self._home())
        if not item and self._chance(0.15):
            tab = self._random.choice(KINDS)
            topic, walk = f"{topic} {tab}", self._to(tab.title(), view, 0, 1)
            view = replace(view, title=tab.title(), tabs=walk[0][0].tabs[::-1])
        return self._intent(Act.OTHER, topic, item=item), [*walk, *self._to(self._said(label), view, 0.45)], ""

    def _by_role(self) -> tuple[Intent, Walk, str]:
        """The order and the label say one thing in quite other words, as "take a picture" and "Shutter" do."""
        topic, label = self._random.sample(self._random.choice(self._synonyms), 2)
        return self._intent(Act.OTHER, topic.lower()), self._to(self._said(label), self._home(), 0.3), ""

    def _by_map(self) -> tuple[Intent, Walk, str]:
        """The way leads through a control whose label tells nothing, and the map has been there."""
        intent, walk = self._setting(self._random.choice(self._pages))
        (view, door), *_ = self._to(self._said(self._random.choice(self._tabs)), self._home(), 0, 0.3)
        behind = {**self._map(view, door, []), door: [row.label for each, _ in walk for row in each.rows]}
        return intent, [(replace(view, behind=behind), door)], ""

    def _action(self) -> tuple[Intent, Walk, str]:
        act, kind, name = (self._random.choice(each) for each in (list(_BUTTONS), KINDS, self._names))
        label = self._said((wording := self._random.choice(_BUTTONS[act])).format(kind))
        # The like button for another kind of thing.
        rival = [wording.format(self._random.choice(KINDS))] if "{}" in wording and self._chance(0.6) else []
        if act is Act.SEND and self._chance(0.4):
            label, *rival = self._random.choice(_MESSAGE_AND_MAIL)
        if act in (Act.CREATE, Act.SEARCH):
            home, walk = self._home(), []
            home = replace(home, bar=[e for e in home.bar if e != self._said("Add" if act is Act.CREATE else "Search")])
            home = replace(home, bar=[*home.bar, *rival])
            if act is Act.CREATE and self._chance(0.25):
                walk = self._to(kind.title(), home, 0, 1)
                home = replace(home, tabs=walk[0][0].tabs[::-1])
            typed = [(home, TYPE)] if act is Act.SEARCH and home.search else []
            intent = self._intent(
                act, kind * (act is Act.CREATE), arguments={"query" if act is Act.SEARCH else "name": name}
            )
            return intent, typed or [*walk, *self._to(label, home, 0.15)], ""
        arguments = {Act.SEND: {"text": "see you"}, Act.CHANGE: {"name": "Other"}}.get(act, {})
        if act in (Act.SEND, Act.CALL) and self._chance(0.45):
            item = "555-0142" if act is Act.CALL or self._chance(0.5) else name
            way = self._to(
                self._said("Dialpad") if act is Act.CALL else label, self._home(), 0, 0.3 * (act is Act.CALL)
            )
            return self._intent(act, "message" * (act is Act.SEND), item=item, arguments=arguments), way, ""
        walk, view = self._open(name)
        view = replace(view, bar=[each for each in view.bar if act is not Act.CHANGE or each != self._said("Edit")])
        view = replace(view, bar=[*view.bar, *rival])
        topic = {Act.SEND: "message", Act.CALL: ""}.get(act, kind)
        return self._intent(act, topic, item=name, arguments=arguments), [*walk, *self._to(label, view, 0.35)], ""

    def _in_a_tab(self, intent: Intent, walk: Walk) -> tuple[Intent, Walk]:
        """The request names the tab to work in, which a reader may leave out of the topic."""
        tab, (view, target) = self._random.choice(self._tabs), walk[0]
        if target in view.tabs:
            return intent, walk
        way = self._to(tab, replace(view, rows=self._home().rows), 0, 1)
        named = intent.model_copy(update={"goal": f"{intent.goal} in {tab.lower()}"})
        return named, [*way, (replace(view, tabs=way[0][0].tabs[::-1]), target), *walk[1:]]

    def _drop_down(self) -> tuple[Intent, Walk]:
        old, new = self._random.sample(_VALUES, 2)
        topic = self._reworded(self._random.choice(self._rows(self._random.choice(self._pages)))["title"])
        return self._intent(Act.CHOOSE, topic, options=(new,)), [(replace(self._home(), drop_down=old), old)]

    def _with_mishaps(self, walk: Walk) -> Walk:
        """A run may begin on some other page, take a wrong turn, look for what is not there, or have a map."""
        stray = View(
            self._random.choice(self._names),
            rows=[Row(each) for each in self._some(self._commands, 1, 4)],
            has_up=(is_page := self._chance(0.6)),
            is_menu=not is_page,
            is_list=self._chance(0.5),
        )
        at = self._random.randrange(len(walk))
        view, target = walk[at]
        wrong = [e for e in (*view.bar, *(r.label for r in view.rows if not r.is_switch)) if e != target]
        if self._chance(0.1):
            return [(stray, GO_BACK), *walk]
        if self._chance(0.15) and wrong and not view.is_menu:
            return [*walk[:at], (view, f"!{self._random.choice(wrong)}"), (stray, GO_BACK), *walk[at:]]
        if self._chance(0.06):
            return [(replace(stray, has_up=False, is_menu=False), GIVE_UP)]
        if self._chance(0.45):
            return [
                (replace(view, behind=self._map(view, target, walk[at + 1 :])), target)
                for at, (view, target) in enumerate(walk)
            ]
        return walk

    def _map(self, view: View, target: str, onward: Walk) -> dict[str, list[str]]:
        """A map knows a wrong way as often as the right one, and may know the right one only in part."""
        doors = (*view.bar, *view.tabs[1:], *(row.label for row in view.rows if not row.is_switch))
        titles = [row["title"] for page in self._pages for row in self._rows(page)]
        known = {each: self._some(titles, 3, 25) for each in doors if self._chance(0.5)}
        if target in known and self._chance(0.7):
            known[target] += [label for each, _ in onward for label in (*each.bar, *(row.label for row in each.rows))]
        return known

    def _peoples_tasks(self, count: int) -> Iterator[Case]:
        """AndroidControl's requests with the labels that were touched for them, among those of other requests."""
        labels = sorted({label for _, steps in self._tasks for label, _ in steps})[::4]
        for request, steps in self._random.sample(
            [each for each in self._tasks if each[1] and len(each[0]) < 70], count
        ):
            walk = [(View(bar=self._mixed(label, *self._some(labels, 4, 7))), label) for label, _ in steps[:3]]
            yield from situations(self._intent(Act.OTHER, request), walk)

    def _peoples_taps(self, count: int) -> Iterator[Case]:
        """RefExp's descriptions of one element on a real screen."""
        records = [each for each in self._public.records("gui/refexp") if each["target"] is not None]
        for record in self._random.sample([each for each in records if len(each["elements"]) < 20], count):
            elements = [
                Element(
                    at,
                    Box(*e["box"]),
                    0,
                    id=e.get("id", ""),
                    text=e.get("text", ""),
                    description=e.get("desc", ""),
                    clickable=True,
                )
                for at, e in enumerate(record["elements"], 1)
            ]
            screen = Screen(Geometry(1000, 1000), (Element(0, Box(0, 0, 1000, 1000)), *elements))
            item = re.sub(r"^\w+( on| to)?( the)? ", "", record["request"])
            yield (
                Situation(Intent(goal=record["request"], act=Act.TAP, item=item), screen),
                TouchElement(elements[record["target"]]),
            )
