"""Reads a request for a value that it carries from one place to another, and plans that with no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sideclaw.daemon.agent.local import apps as claims
from sideclaw.daemon.agent.local.clause import Clause, Intent
from sideclaw.daemon.agent.local.request import read_request
from sideclaw.daemon.agent.local.slots import without_speech
from sideclaw.daemon.agent.local.words import KINDS, says, terms
from sideclaw.daemon.agent.routing.shapes import kind_named
from sideclaw.daemon.agent.values import Kind
from sideclaw.daemon.skills.plans import MAX_SUBTASKS, Output, Subtask
from sideclaw.daemon.skills.templates import literal, slot
from sideclaw.edge.devices.device import App

_NAME = r"(?-i:[A-ZÀ-Þ][\w-]*(?: [A-ZÀ-Þ][\w-]*){0,3})"
_ITEM = r"(?P<item>e-?mail|mail|message|text|sms|note|contact|event)"
_WHAT = r"(?P<what>(?-i:[a-z][a-z-]{0,11}(?: [a-z][a-z-]{0,11}){0,2}?))"
_PLACE = rf"(?: (?:in|from) (?:the |my )?(?P<app>{_NAME})(?: app)?)?"
_SOURCES = (
    rf"(?:the |my )?(?P<age>latest |last |newest )?{_ITEM} (?:from|titled|called|named) (?:the )?(?P<who>{_NAME})",
    rf"(?:the |my )?(?P<who>{_NAME}(?-i:(?: [a-z]+)??))(?:['’]s)? (?P<age>latest |last |newest )?{_ITEM}\b",
    rf"(?P<who>[a-z]{{2,20}})['’]s (?P<age>latest |last |newest )?{_ITEM}\b",
)
_REFERENCES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        *(rf"\bthe {_WHAT} (?:from|in) {source}{_PLACE}" for source in _SOURCES),
        *(rf"\bwhat {source} says" for source in _SOURCES),
        rf"(?P<who>\b{_NAME})['’]s (?P<what>(?:phone |mobile )?number|(?:e-?mail |home )?address|e-?mail)\b{_PLACE}",
        rf"\b(?P<seen>the {_WHAT} (?:that |which )?(?:was|were|you saw|the camera saw) (?:on|in|at) the [a-z]+)",
        r"\b(?P<own>my (?P<what>(?:home |work |e-?mail )?address|(?:[a-z]{1,12} )?(?:number|code)))\b(?! is\b)",
    )
]
_GETS = re.compile(r"(?i)\W*(?:please )?(?:get|find|tell me|look up|read|copy|check|take|grab|fetch)(?: out)? ")
_PRONOUN = re.compile(r"(?i)\b(?:it|that(?= to\b| in\b|\W*$))\b")
_KEEPS = re.compile(r"(?i)^(?:save|put|write|add|store|paste) (\S+) (?:down )?(?:in|into|to|as) a (?:new )?(.+?)\W*$")
_USING = (Intent.SEND, Intent.CREATE, Intent.CALL)
_USING_VERBS = ("save", "put", "store", "paste", "share", "forward", "type", "enter", "search")
_UNSAID = re.compile(r"(?i)\b(?:what|how (?:many|much|long)|(?:today|tomorrow)['’]s|the (?:sum|total|date|time) of)\b")
_MARK = "\x01"


@dataclass(frozen=True)
class Carry:
    """A value that the request points at, and the things to be done with it."""

    reference: re.Match[str]
    uses: list[str]
    """Each is a clause, with `_MARK` where the value goes."""
    before: list[str]

    def __getitem__(self, group: str) -> str:
        return self.reference.groupdict().get(group) or ""


def carries(request: str) -> bool:
    """Whether the request plainly takes a value from one place to use it in another."""
    carry = _carry(request)
    return carry is not None and not carry["own"]


def points_at_a_value(request: str) -> bool:
    """As `carries`, but also for a value of the person's own, which they can be asked for."""
    return _carry(request) is not None


def may_need_planning(request: str, apps: Sequence[App]) -> bool:
    """Whether it is worth a host's plan: it names several apps, or speaks of a value that it does not give."""
    clauses = read_request(request)
    if _carry(request) or any(each.intent is Intent.SEND and _UNSAID.search(_unspoken(each)) for each in clauses):
        return True
    asks = next((number for number, each in enumerate(clauses) if each.intent is Intent.ASK), len(clauses))
    if any(each.intent in _USING and _PRONOUN.search(_unspoken(each)) for each in clauses[asks + 1 :]):
        return True
    homes = {app.id for each in clauses if (app := _app_for(each.text, apps))} if len(clauses) > 1 else set()
    # "Open Contacts and call Sam" stays where it began.
    return len(homes) > 1 and not any(each.intent is Intent.VIEW for each in clauses)


def plan_by_rules(request: str, apps: Sequence[App]) -> list[Subtask] | None:
    if (carry := _carry(request)) is None:
        return None
    what = (carry["what"] or "content").casefold()
    output = Output(name=re.sub(r"[^a-z]+", "_", what), type=kind_named(what) or Kind.TEXT)
    goals = [_in_usual_words(each) for each in (*carry.before, *carry.uses)]
    homes = [_app_for(each.replace(_MARK, "it"), apps) for each in goals]
    if (source := _source(carry, output, apps)) is None or None in homes or len(goals) >= MAX_SUBTASKS:
        return None
    rest = [
        Subtask(goal=literal(goal).replace(_MARK, slot(output.name)), app=home.id)
        for goal, home in zip(goals, filter(None, homes), strict=True)
    ]
    return [*rest[: len(carry.before)], source, *rest[len(carry.before) :]]


def without_reference(request: str) -> str:
    """The request with "it" for a value that it points at, so that the value's source cannot pass for a recipient."""
    carry = _carry(request)
    return ", and ".join([*carry.before, *carry.uses]).replace(_MARK, "it") if carry else request


def _carry(request: str) -> Carry | None:
    clauses = read_request(request.replace(_MARK, ""))
    texts = [each.text for each in clauses]
    for number, clause in enumerate(clauses):
        # The verb is passed over, since its capital would make it part of a name.
        start = len(clause.text.split(" ", 1)[0])
        for pattern in _REFERENCES:
            text = clause.text if "seen" in pattern.groupindex else _unspoken(clause)
            reference = pattern.search(text, start)
            if reference and _is_words(reference) and (uses := _uses(clause, reference, clauses[number + 1 :])):
                return Carry(reference, uses, texts[:number])
    return None


def _is_words(reference: re.Match[str]) -> bool:
    """A photo in a message is no value."""
    what = reference.groupdict().get("what") or "content"
    return kind_named(what) is not None or not set(terms(what)[-1:]) & {*KINDS, *terms("attachment")}


def _uses(clause: Clause, reference: re.Match[str], later: Sequence[Clause]) -> list[str]:
    groups, (start, end) = reference.groupdict(), reference.span()
    what, before, after = groups.get("what") or "", clause.text[:start], clause.text[end:]
    again = re.compile(rf"{_PRONOUN.pattern}|\bthe {re.escape(what or 'content')}\b", re.IGNORECASE)
    following = [_marked(each, again) for each in later]
    if _GETS.fullmatch(before) and not after.strip(" ,.?"):
        return following if any(_MARK in each for each in following) else []
    if not _is_use(clause) or (what and kind_named(what) is None and not groups.get("seen")):
        return []
    use = replace(clause, text=f"{before}{_MARK}{after}")
    if groups.get("item") and clause.intent is not Intent.SEND and " from " not in reference[0]:
        return []  # "Add the address in the Party note" says where to put it.
    if not groups.get("item") and not _has_other_end(use) and not groups.get("seen"):
        return []  # "Text Sam's number" and "call Sam's number" say whom to reach.
    # A message that is dictated has all its words already.
    return [] if re.search(r"(?i)(?:\bthat|\bsaying|:) ", before) else [use.text, *following]


def _has_other_end(use: Clause) -> bool:
    addressed = re.search(rf"^\W*\w+ {_NAME} {_MARK}\W*$|{_MARK} to \S", use.text)
    return bool(addressed and use.intent is Intent.SEND) or _KEEPS.match(use.text) is not None


def _marked(clause: Clause, again: re.Pattern[str]) -> str:
    found = again.search(_unspoken(clause)) if _is_use(clause) else None
    return f"{clause.text[: found.start()]}{_MARK}{clause.text[found.end() :]}" if found else clause.text


def _is_use(clause: Clause) -> bool:
    return clause.intent in _USING or clause.verb in _USING_VERBS


def _unspoken(clause: Clause) -> str:
    return without_speech(clause.text, clause.intent)


def _in_usual_words(use: str) -> str:
    use = re.sub(rf"^(\w+) ({_NAME}) {_MARK}\W*$", rf"\1 {_MARK} to \2", use.strip(" ,"))
    use = _KEEPS.sub(r"Create a \2 with \1", use) if _MARK in use else use
    return use[:1].upper() + use[1:]


def _source(carry: Carry, output: Output, apps: Sequence[App]) -> Subtask | None:
    if carry["own"]:
        query = literal(carry["own"])
        return Subtask(goal=f"Recall {query}", tool="memory", arguments={"query": query}, outputs=(output,))
    if carry["seen"]:
        question = literal(f"What is {carry['seen']}?")
        return Subtask(goal=question, tool="ask", arguments={"question": question}, outputs=(output,))
    item = carry["item"].casefold() or "contact"
    link = "from " if item not in ("note", "contact", "event") else ""
    goal = f"Open the {carry['age']}{item} {link}{carry['who'][:1].upper()}{carry['who'][1:]}"
    named = [app for app in apps if says(app.name, [carry["app"]])]
    home = next(iter(named), None) if carry["app"] else _app_for(f"Open the {item}", apps)
    return Subtask(goal=literal(goal), app=home.id, outputs=(output,)) if home else None


def _app_for(text: str, apps: Sequence[App]) -> App | None:
    """The one app with the strongest claim on a clause."""
    clause = read_request(text)[0]
    if clause.intent is Intent.SEND:
        # An address book can start a message too, but only by handing it to another app.
        apps = [app for app in apps if claims.topics(app)[0] in ("message", "email") or says(text, [app.name])]
    strengths = sorted(((claims.claim(app, clause), number) for number, app in enumerate(apps)), reverse=True)
    best, second = [*(strength for strength, _ in strengths), 0, 0][:2]
    return claims.named_as_place(clause, apps) or (apps[strengths[0][1]] if best > second else None)
