"""The moves that a page offers, each with the signals that speak for or against it."""

from collections.abc import Iterator, Mapping, Sequence

from sideclaw.daemon.agent.local import reading
from sideclaw.daemon.agent.local.clause import Intent, Part
from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.deeds import BACK, ENTER
from sideclaw.daemon.agent.local.outlook import Outlook
from sideclaw.daemon.agent.local.ranker import Candidate
from sideclaw.daemon.agent.local.stretch import names
from sideclaw.daemon.agent.local.words import BEHIND, SIGNS, found, overlap, says, share, speaks_of, terms
from sideclaw.daemon.agent.moves import Direction, Done, Fill, GiveUp, Scroll, TouchElement
from sideclaw.models.text import Embedder

Leads = Mapping[int, Sequence[str]]


def candidates(outlook: Outlook, leads: Leads, embedder: Embedder) -> list[Candidate]:
    """Never empty: that nothing fits is a candidate too, and keeps a poor best from looking sure."""
    why = f"Nothing on this screen leads on. {outlook.progress.shortfall or ''}".strip()
    offered = [*_touches(outlook, leads, embedder), *_fills(outlook), *_detours(outlook), *_endings(outlook)]
    return [*offered, Candidate(GiveUp(why), "give up", {"give_up": 1})]


def _touches(outlook: Outlook, leads: Leads, embedder: Embedder) -> Iterator[Candidate]:
    clause, controls = outlook.clause, outlook.controls
    targets = [slot.text for slot in outlook.sought if slot.part is Part.TARGET]
    asked, target = embedder.embed([clause.wording, " ".join(targets)])
    captions = embedder.embed([each.caption or "icon" for each in controls])
    for control, caption in zip(controls, captions, strict=True):
        signals = {
            "meaning": float(caption @ asked),
            **_word_signals(outlook, control),
            **_role_signals(outlook, control),
        }
        signals["leads"] = _leads(outlook, control, leads)
        if targets and control.detail:
            signals["like_target"] = float(embedder.embed([control.detail])[0] @ target)
        gesture = clause.gesture if outlook.match(control) > 0.5 else "tap"
        label = " ".join(control.caption.split())[:40] or "an unlabelled icon"
        yield Candidate(TouchElement(control.element, gesture), f'{gesture.replace("_", " ")} "{label}"', signals)


def _leads(outlook: Outlook, control: Control, leads: Leads) -> float:
    parts = outlook.page.screen.subtree(control.receiver)
    known = [
        label
        for each in parts
        if each.index in leads and outlook.page.control(each) is control
        for label in leads[each.index]
    ]
    if outlook.work or not outlook.progress.missing:
        return 0
    return max((overlap(terms(label), outlook.wanted) for label in known), default=0)


def _word_signals(outlook: Outlook, control: Control) -> dict[str, float]:
    stretch, clause = outlook.stretch, outlook.clause
    verbs = SIGNS["capture"] if clause.captures else [clause.verb]
    if clause.intent in (Intent.VIEW, Intent.ASK, Intent.SWITCH) or control.on is not None:
        verbs = []
    does = bool(found(terms(" ".join(verbs)), control.verbs)) and (clause.captures > 0 or not stretch.did(clause.verb))
    named = [slot for slot in outlook.sought if names(control.label, slot)]
    topics = [topic for places, topics in BEHIND.items() if speaks_of(control.terms, places) for topic in topics]
    recording = clause.captures > 1 and says(control.caption, SIGNS["capture"])
    return {
        "words": outlook.match(control),
        "used_words": stretch.fit(control),
        "other_words": share(outlook.wanted, control.all_terms),
        "value": any(slot.part is not Part.TARGET or not outlook.seeking for slot in named),
        "verb": does,
        "too_soon": does and outlook.seeking,
        "section": speaks_of(stretch.unused, topics),
        "again": any(e.key == control.key for e in stretch.touched) and control.role != Role.CONFIRM and not recording,
        "unlabelled": not control.label,
    }


def _role_signals(outlook: Outlook, control: Control) -> dict[str, float]:
    role, lost, preference = control.role, outlook.lost, outlook.preference
    if control in outlook.work:
        sure = outlook.stretch.fit(control) if role is Role.SWITCH else 1
        return {"meant": sure, "first": control is outlook.work[0]}
    by_role: dict[Role, dict[str, float]] = {
        Role.OPTION: {"other_choice": 1},
        Role.SWITCH: {"other_choice": 1},
        Role.CONFIRM: {"confirm" if outlook.may_confirm else "confirm_early": 1},
        Role.CANCEL: {"retreat": 1},
        Role.UP: {"retreat": 1},
        Role.OVERFLOW: {"menu": lost, "settings": lost * preference / 2},
        Role.SETTINGS: {"settings": preference * (1 + lost) / 2},
    }
    return by_role.get(role) or {
        "aside": bool(outlook.work) or (outlook.progress.unsaved and not outlook.stretch.pending),
        "mere_action": outlook.mere_action(control),
        "opens_form": not outlook.work and _opens_form(outlook, control),
    }


def _opens_form(outlook: Outlook, control: Control) -> bool:
    """It is the usual way to a place where the clause's values can be put in."""
    clause, stretch = outlook.clause, outlook.stretch
    if clause.intent is Intent.CALL:
        return any(slot.text[-1].isdigit() for slot in outlook.sought) and says(control.caption, SIGNS["keypad"])
    if clause.intent is Intent.SET:
        return not (outlook.preference or outlook.seeking or stretch.did("edit")) and says(control.caption, ["edit"])
    if clause.intent is Intent.SEND:
        addressed = not outlook.seeking or any(outlook.match(each) == 1 for each in outlook.controls)
        opens = speaks_of(control.verbs, ["create", "fab", "start message"])
        return opens and not addressed and not stretch.did("create", "fab")
    creates = clause.intent is Intent.CREATE and not clause.slots_for(Part.SUBJECT)
    return creates and speaks_of(control.verbs, ["create", "fab"]) and not stretch.did("create", "fab")


def _fills(outlook: Outlook) -> Iterator[Candidate]:
    for entry in outlook.entries:
        signals = {"fill": entry.fit, "meant": entry.field in outlook.work, "first": [entry.field] == outlook.work[:1]}
        if entry.field.role is Role.SEARCH and entry.slot.part is not Part.QUERY:
            signals["look_up"] = outlook.lost
        caption = f'type "{entry.slot.text[:30]}" into "{entry.field.caption[:30]}"'
        yield Candidate(Fill(entry.field.element, entry.slot.text), caption, signals)


def _detours(outlook: Outlook) -> Iterator[Candidate]:
    page, deeds = outlook.page, outlook.progress.deeds
    tried = [deed.move for deed in outlook.tried_here]
    if page.scroller and outlook.progress.missing and (way := _unexplored(outlook)):
        yield Candidate(Scroll(page.scroller, way), f"scroll {way}", {"scroll": 1, "scroll_lost": outlook.lost})
    if BACK not in tried and (page.popup or page.having(Role.UP)) and outlook.progress.missing:
        found_so = not outlook.stretch.touched
        signals = {"back": 1, "back_lost": outlook.lost, "back_found_so": outlook.lost * found_so}
        yield Candidate(BACK, "go back", signals)
    searching = outlook.clause.intent is Intent.SEARCH and outlook.progress.missing and not outlook.work
    if searching and deeds and deeds[-1].typed and not deeds[-1].edits:
        yield Candidate(ENTER, "press Enter", {"evident": 1})


def _unexplored(outlook: Outlook) -> Direction | None:
    """Down until that changes nothing. Then up, unless the page was opened in this run, and so at its top."""
    deeds, place = outlook.progress.deeds, outlook.page.place
    ended = {
        d.move.direction for d in deeds if isinstance(d.move, Scroll) and not d.changed and d.before.place == place
    }
    if "down" not in ended:
        return "down"
    moved = any(isinstance(d.move, Scroll) and d.changed and d.before.place == place for d in deeds)
    found_so = all(isinstance(deed.move, Scroll) for deed in deeds)
    return "up" if "up" not in ended and (moved or found_so) else None


def _endings(outlook: Outlook) -> Iterator[Candidate]:
    progress = outlook.progress
    if not progress.shortfall:
        yield Candidate(Done(), "stop, it is done", {"done": 1})
    elif outlook.clause.intent is Intent.ASK and progress.missing and (read := reading.answer(outlook.stretch)):
        yield Candidate(read, f'answer "{read.text[:40]}"', {"evident": 1})
