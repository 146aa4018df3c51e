"""The moves that a page offers, each with the signals that speak for or against it."""

from collections.abc import Iterator

from sideclaw.daemon.agent.local import reading
from sideclaw.daemon.agent.local.clause import Intent, Part
from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.deeds import BACK, ENTER
from sideclaw.daemon.agent.local.leads import Leads, promises
from sideclaw.daemon.agent.local.outlook import Outlook
from sideclaw.daemon.agent.local.ranker import Candidate
from sideclaw.daemon.agent.local.words import SIGNS, found, says, share, speaks_of, squeezed, terms
from sideclaw.daemon.agent.moves import GiveUp, Scroll, TouchElement
from sideclaw.daemon.agent.values import Kind, kind_of
from sideclaw.models.text import Embedder

_DEEDS = terms(" ".join(SIGNS["deeds"]))


def candidates(outlook: Outlook, leads: Leads, embedder: Embedder) -> list[Candidate]:
    """Never empty: that nothing fits is a candidate too, and keeps a poor best from looking sure."""
    why = f"Nothing on this screen leads on. {outlook.progress.shortfall or ''}".strip()
    offered = [*_touches(outlook, leads, embedder), *_fills(outlook), *_detours(outlook), *_answers(outlook)]
    return [*offered, Candidate(GiveUp(why), "give up", {"give_up": 1})]


def _touches(outlook: Outlook, leads: Leads, embedder: Embedder) -> Iterator[Candidate]:
    clause, controls = outlook.clause, outlook.controls
    targets = " ".join(slot.text for slot in outlook.sought if slot.part is Part.TARGET)
    asked, remainder, target = embedder.embed([clause.wording, outlook.remainder, targets])
    captions = embedder.embed([each.caption or "icon" for each in controls])
    details = embedder.embed([each.detail for each in controls])
    ahead = promises(outlook, leads, embedder)
    for control, caption, detail in zip(controls, captions, details, strict=True):
        signals = {
            "meaning": float(caption @ asked),
            "meaning_left": float(caption @ remainder),
            "like_target": float(detail @ target) if targets and control.detail else 0,
            **_word_signals(outlook, control),
            **_role_signals(outlook, control),
        }
        if control in outlook.work:
            # A form is filled from the top down, whatever its words.
            signals = {"meant": 1, "first": control is outlook.work[0]}
        elif promise := ahead.get(control.receiver.index):
            signals |= {"leads": promise.words, "leads_meaning": promise.meaning, "mapped": 1}
        gesture = outlook.gesture(control)
        label = " ".join(control.caption.split())[:40] or "an unlabelled icon"
        yield Candidate(TouchElement(control.element, gesture), f'{gesture.replace("_", " ")} "{label}"', signals)


def _word_signals(outlook: Outlook, control: Control) -> dict[str, float]:
    stretch, clause = outlook.stretch, outlook.clause
    wordless = clause.intent in (Intent.VIEW, Intent.ASK, Intent.SWITCH) or control.on is not None
    does = not wordless and bool(found(terms(clause.action), control.verbs)) and not stretch.did(clause.action)
    early = outlook.seeking
    if clause.captures:
        does = says(control.caption, SIGNS["capture"])
        early = any(outlook.match(each) and each is not control for each in outlook.controls if each.on is None)
    named = outlook.shown_on(control)
    unasked = found(control.terms[:1], _DEEDS) - {*terms(f"{clause.action} {clause.wording}")}
    recording = clause.captures > 1 and says(control.caption, SIGNS["capture"])
    return {
        "words": outlook.match(control),
        "used_words": stretch.fit(control),
        "other_words": share(outlook.wanted, control.all_terms),
        "summary": bool(control.detail) and share(outlook.wanted, terms(control.detail)) > 0.6,
        "heading": bool(outlook.match(control) and found(outlook.wanted, terms(outlook.page.section(control)))),
        "exact": any(squeezed(control.label) == squeezed(slot.text) for slot in named),
        "value": bool(named),
        "verb": does,
        "other_verb": bool(unasked) and control.role is Role.PLAIN and not (named or _opens_form(outlook, control)),
        "too_soon": early and (does or control.terms == terms(clause.verb)),
        "section": outlook.is_section(control),
        "again": any(e.key == control.key for e in stretch.touched) and control.role != Role.CONFIRM and not recording,
        "unlabelled": not control.label,
    }


def _role_signals(outlook: Outlook, control: Control) -> dict[str, float]:
    clause = outlook.clause
    role, lost, preference = control.role, outlook.lost, clause.is_preference
    # "Show seconds", and a verb that is not known here, are often preferences too.
    vague = clause.verb in ("show", "display") or (clause.intent is Intent.OTHER and not clause.captures)
    undecided = vague and not preference and not clause.about_an_item
    if role is Role.OVERFLOW and any(_opens_form(outlook, each) for each in outlook.controls):
        lost /= 2
    retreats = not (outlook.shown_on(control) or says(control.caption, [clause.verb]))
    by_role: dict[Role, dict[str, float]] = {
        Role.OPTION: {"other_choice": 1},
        Role.SWITCH: {"other_choice": 1},
        Role.CONFIRM: {"confirm" if outlook.may_confirm else "confirm_early": 1},
        Role.CANCEL: {"retreat": retreats},
        Role.UP: {"retreat": 1},
        Role.OVERFLOW: {"menu": lost, "settings": lost * preference / 2},
        Role.SETTINGS: {"settings": preference * (1 + lost) / 2, "settings_anyway": lost * undecided},
    }
    return by_role.get(role) or {
        "aside": bool(outlook.work) or (outlook.progress.unsaved and not outlook.stretch.pending),
        "old_value": outlook.clause.intent is Intent.SET and kind_of(control.label) is not Kind.TEXT,
        "mere_action": outlook.mere_action(control),
        "opens_form": not outlook.work and _opens_form(outlook, control),
    }


def _opens_form(outlook: Outlook, control: Control) -> bool:
    """It is the usual way to a place where the clause's values can be put in."""
    clause, stretch = outlook.clause, outlook.stretch
    if clause.intent is Intent.CALL:
        return any(slot.text[-1].isdigit() for slot in outlook.sought) and says(control.caption, SIGNS["keypad"])
    if control.drops_down:
        picks = clause.verb in ("select", "choose", "pick") and not any(map(outlook.shown_on, outlook.controls))
        return bool(outlook.sought) and (picks or not outlook.seeking)
    if clause.intent is Intent.SET:
        edits = says(control.caption, ["edit"]) and not stretch.did("edit")
        return edits and bool(stretch.pending) and not (clause.is_preference or outlook.seeking)
    if clause.intent is Intent.SEND:
        addressed = not outlook.seeking or any(map(stretch.is_subject, outlook.controls))
        opens = speaks_of(control.verbs, ["create", "fab", "start message"])
        return opens and not addressed and not stretch.did("create", "fab")
    creates = clause.intent is Intent.CREATE and bool(clause.slots_for(Part.TITLE) or not outlook.seeking)
    return creates and speaks_of(control.verbs, ["create", "fab"]) and not stretch.did("create", "fab")


def _fills(outlook: Outlook) -> Iterator[Candidate]:
    for entry in outlook.entries:
        signals: dict[str, float] = {"fill": entry.fit}
        if entry.field in outlook.work:
            signals = {"meant": 1, "first": entry.field == outlook.work[0]}
        if entry.field.role is Role.SEARCH and entry.slot.part is not Part.QUERY:
            signals["look_up"] = outlook.lost
        caption = f'type "{entry.slot.text[:30]}" into "{entry.field.caption[:30]}"'
        yield Candidate(entry.move, caption, signals)


def _detours(outlook: Outlook) -> Iterator[Candidate]:
    page, deeds = outlook.page, outlook.progress.deeds
    tried = [deed.move for deed in outlook.tried_here]
    if page.scroller and outlook.progress.missing and (way := outlook.unexplored):
        # A list of notes or photos is worth scrolling only for one of them.
        form = page.of_settings or page.popup or page.having(Role.SWITCH, Role.FIELD, Role.OPTION)
        by_name = outlook.seeking and any(kind_of(slot.text) not in (Kind.PHONE, Kind.EMAIL) for slot in outlook.sought)
        likely = by_name or bool(form)
        signals = {"scroll": 1, "scroll_lost": outlook.lost, "scroll_likely": outlook.lost * likely}
        yield Candidate(Scroll(page.scroller, way), f"scroll {way}", {"evident": 1} if outlook.must_scroll else signals)
    # "Tap X" and "close the dialog" are about what is in front.
    stays = page.popup and (outlook.clause.intent is Intent.TOUCH or says(outlook.clause.wording, ["dialog"]))
    if BACK not in tried and (page.popup or page.having(Role.UP)) and outlook.progress.missing and not stays:
        found_so = not outlook.stretch.touched
        signals = {"back": 1, "back_lost": outlook.lost, "back_found_so": outlook.lost * found_so}
        yield Candidate(BACK, "go back", signals)
    searching = outlook.clause.intent is Intent.SEARCH and outlook.progress.missing and not outlook.work
    if searching and deeds and deeds[-1].typed and not deeds[-1].edits:
        yield Candidate(ENTER, "press Enter", {"evident": 1})


def _answers(outlook: Outlook) -> Iterator[Candidate]:
    if outlook.clause.intent is Intent.ASK and outlook.progress.missing and (read := reading.answer(outlook.stretch)):
        yield Candidate(read, f'answer "{read.text[:40]}"', {"evident": 1})
