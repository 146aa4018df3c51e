"""What counts as evidence that one clause is done, for each thing that a clause can want."""

from collections.abc import Callable, Sequence

from sideclaw.daemon.agent.local import apps, choices, forms, reading
from sideclaw.daemon.agent.local.clause import Intent, Part
from sideclaw.daemon.agent.local.control import Role
from sideclaw.daemon.agent.local.deeds import ENTER, committed
from sideclaw.daemon.agent.local.stretch import MOST, Stretch
from sideclaw.daemon.agent.local.words import KINDS, SIGNS, found, says, share, squeezed, terms
from sideclaw.daemon.agent.moves import Perform, Read, Scroll, TouchElement
from sideclaw.edge.devices.actions import CloseApp, OpenLink, Swipe
from sideclaw.edge.devices.device import App

_NEARLY_ALL = 0.75
_TIMES = terms(" ".join(SIGNS["times"]))


def missing(stretch: Stretch, installed: Sequence[App]) -> str | None:
    """What the clause still lacks, in a line, or None."""
    clause = stretch.clause
    unproven = f'Nothing shows that "{" ".join(clause.wording.split())[:80]}" was done.'
    if (outright := _outright(stretch, installed)) is not None:
        return None if outright else unproven
    if state := choices.switch_state(stretch):
        switch, on, settles = state
        if on != choices.wanted_on(stretch, switch):
            return f'"{switch.label}" is still {"on" if on else "off"}.'
        if settles and all(slot.part is Part.SUBJECT for slot in stretch.pending):
            return None
    if _already_so(stretch):
        return None
    if not stretch.deeds:
        return "Nothing has been done yet."
    if stretch.pending:
        slot = stretch.pending[0]
        verb = "found" if slot.part is Part.SUBJECT else "entered or chosen"
        return f'"{" ".join(slot.text.split())[:60]}" has not been {verb}.'
    if option := _option_passed_over(stretch):
        return f'"{option}" has not been chosen.'
    # An "and" may bring a second wish, with a verb that is not known here.
    ignored = any(stretch.accounted(terms(rest)) == 0 for rest in clause.wording.split(" and ")[1:])
    return None if _EFFECTS[clause.intent](stretch) and not ignored else unproven


def _outright(stretch: Stretch, installed: Sequence[App]) -> bool | None:
    """Whether a clause that names one bare action is done; None for any other clause."""
    clause, front = stretch.clause, stretch.page.screen.app
    actions = [deed.move.action for deed in stretch.deeds if isinstance(deed.move, Perform)]
    app = apps.only_names(clause, installed, stretch.page)
    if app and clause.closes:
        return CloseApp in map(type, actions) and front != app.id
    if app and clause.intent is Intent.VIEW and apps.is_shown(app, installed, stretch.page, stretch.deeds):
        return True
    if clause.link:
        return OpenLink(clause.link) in actions and any(deed.changed for deed in stretch.deeds)
    if clause.scrolls:
        return Swipe in map(type, actions) or any(isinstance(deed.move, Scroll) for deed in stretch.deeds)
    if key := clause.key:
        return any(deed.move == Perform(key) for deed in stretch.deeds)
    return None


def _already_so(stretch: Stretch) -> bool:
    """The setting's own row shows the value that is wanted, or the tab that is wanted is in front."""
    clause, page = stretch.clause, stretch.page
    if clause.intent is Intent.VIEW:
        return not stretch.pending and any(each.on and each.terms == clause.terms for each in page.having(Role.TAB))
    rows = [each for each in page.having(Role.PLAIN) if share(each.terms, clause.terms) == 1 and each.terms]
    targets = clause.slots_for(Part.TARGET)
    if clause.intent is not Intent.SET or len(targets) != 1 or any(slot not in targets for slot in stretch.pending):
        return False
    shown = (row for row in rows if squeezed(row.detail) == squeezed(targets[0].text))
    return any(share(stretch.telling, row.all_terms) == 1 for row in shown)


def _option_passed_over(stretch: Stretch) -> str | None:
    last_seen = {each.key: each for page in stretch.pages for each in choices.options_meant(stretch, page)}
    touched = {each.key for each in stretch.touched}
    still_shown = {each.key for each in stretch.page.controls}
    wrong = (each for key, each in last_seen.items() if not each.on and (key in still_shown or key not in touched))
    return next((each.label for each in wrong), None)


def _onward(stretch: Stretch) -> bool:
    """The page offers something that the clause speaks of and that has not been touched."""
    offered = stretch.page.having(Role.PLAIN, Role.SETTINGS)
    return choices.tab_meant(stretch) is not None or any(share(each.terms, stretch.unused) > MOST for each in offered)


def _viewed(stretch: Stretch) -> bool:
    if _chose(stretch) or (stretch.clause.verb in ("check", "see") and reading.answer(stretch)):
        return True
    asked = [*stretch.clause.terms, *(term for slot in stretch.clause.slots for term in terms(slot.text))]
    arrived = any(found(asked, each.all_terms) and not says(each.caption, ["toggle"]) for each in stretch.touched[-1:])
    moved = any(deed.changed for deed in stretch.deeds if deed.touched and deed.touched in stretch.touched[-1:])
    shown = stretch.accounted(stretch.substance) >= _NEARLY_ALL
    return shown and not _onward(stretch) and ((arrived and moved) or bool(found(asked, stretch.page.heading_terms)))


def _answered(stretch: Stretch) -> bool:
    reads = [(deed.move.text, deed.before) for deed in stretch.deeds if isinstance(deed.move, Read)]
    return any(text and page.shows(text) for text, page in reads)


def _chose(stretch: Stretch) -> bool:
    """The option that the clause names is the chosen one, in a list that the clause's other words led to."""
    return any(choices.options_meant(stretch, page) for page in stretch.pages) and stretch.understood


def _set(stretch: Stretch) -> bool:
    targets = stretch.clause.slots_for(Part.TARGET)
    from_menu = any(d.before.popup and d.touched and stretch.fit(d.touched) > MOST for d in stretch.deeds[-1:])
    return (bool(targets) or _chose(stretch) or (from_menu and not stretch.opened_page)) and stretch.understood


def _toggled(stretch: Stretch) -> bool:
    """A button that stands in for a switch shows no state, so it must say the verb, and its touch must show."""
    last = stretch.deeds[-1]
    worded = last.touched and last.touched.on is None and says(last.touched.caption, [stretch.clause.verb])
    polar = last.touched and stretch.clause.wants_on(last.touched.caption)
    if stretch.clause.wants_on("") and (_chose(stretch) or _plays(stretch)):
        return True
    return bool(worded and polar and last.changed and not stretch.opened_page) and stretch.understood


def _created(stretch: Stretch) -> bool:
    if any(deed.edits or deed.before.wheels for deed in stretch.deeds):
        # Typing over something that was there already would be an edit.
        fresh = stretch.did("create", "fab") or all(d.control.blank for d in stretch.deeds if d.typed and d.control)
        return bool(fresh) and committed(stretch.deeds) and not stretch.page.popup and _nothing_left_out(stretch)
    if stretch.did("create", "fab") and stretch.deeds[-1].commits and stretch.deeds[-1].changed:
        return stretch.understood and not stretch.page.having(Role.CONFIRM)
    # As in "add this to the favourites": a touch names the place, and did not just go there.
    places = [term for slot in stretch.clause.slots_for(Part.TARGET) for term in terms(slot.text)]
    acts = [each for each in stretch.touched[-2:] if each.role is not Role.TAB and found(places, each.terms)]
    undone = any(found(terms("delete"), each.terms) for each in acts)
    return acts == [stretch.deeds[-1].touched] and not undone and not stretch.opened_page and stretch.understood


def _nothing_left_out(stretch: Stretch) -> bool:
    """An event "for tomorrow" is not made by saving one for today."""
    cues = [term for slot in stretch.clause.slots for term in slot.cue[-2:]]
    mute = (*KINDS, *cues, *terms(stretch.clause.verb), *terms("create"))
    details = tuple(term for term in stretch.telling if term not in mute)
    return stretch.accounted(details) >= 0.5 and stretch.accounted(tuple(found(details, _TIMES))) == 1


def _deleted(stretch: Stretch) -> bool:
    deed = stretch.did("delete")
    if deed is None or not deed.changed or any(each.role is Role.CANCEL for each in stretch.touched[-1:]):
        return False
    subjects = stretch.clause.slots_for(Part.SUBJECT)
    remains = any(squeezed(text) == squeezed(slot.text) for slot in subjects for text in stretch.page.texts)
    return not remains and stretch.understood


def _sent(stretch: Stretch) -> bool:
    typed = [index for index, deed in enumerate(stretch.deeds) if deed.typed and deed.edits]
    if stretch.clause.verb == "draft":
        return bool(typed) and not stretch.did("send")
    if not typed or not Stretch(stretch.clause, stretch.deeds[typed[-1] :], stretch.page).did("send"):
        return False
    waiting = {squeezed(each.element.text) for each in stretch.page.having(Role.FIELD)}
    parties = [squeezed(slot.text) for slot in stretch.clause.slots_for(Part.PARTY)]
    written = {squeezed(text) for text in stretch.typed}.difference(parties)
    stayed = all(each.role in (Role.FIELD, Role.CONFIRM) for each in stretch.touched)
    addressed = parties or stayed or stretch.did("reply")
    return bool(written and addressed) and written.isdisjoint(waiting) and not stretch.page.popup


def _called(stretch: Stretch) -> bool:
    return any(says(text, SIGNS["calling"]) for text in (*stretch.page.texts, *stretch.deeds[-1].notices))


def _searched(stretch: Stretch) -> bool:
    """The query is in a search field, and the page has answered it."""
    typed = [deed for deed in stretch.deeds if deed.typed and (not deed.edits or stretch.did("search"))]
    if not typed or choices.tab_meant(stretch):
        return False
    query, before = squeezed(typed[-1].typed or ""), typed[-1].before
    then, now = (
        [each.label for each in page.elements if each.label and not each.editable] for page in (before, stretch.page)
    )
    echoed = sum(query in squeezed(each.label) for each in stretch.page.elements) > 1
    return then != now or echoed or stretch.deeds[-1].move == ENTER


def _touched(stretch: Stretch) -> bool:
    aimed = (deed for deed in stretch.deeds if deed.touched and stretch.fit(deed.touched) > MOST)
    return any(not isinstance(d.move, TouchElement) or d.move.gesture == stretch.clause.gesture for d in aimed)


def _other(stretch: Stretch) -> bool:
    clause, last = stretch.clause, stretch.deeds[-1]
    if clause.captures:
        made = sum(says(each.caption, SIGNS["capture"]) for each in stretch.touched)
        # A camera with no modes to choose from takes photos.
        given = () if stretch.page.having(Role.TAB) else terms("photo")
        manner = tuple(term for term in stretch.telling[1:] if term not in given)
        return made >= clause.captures and stretch.accounted(manner) == 1
    if _chose(stretch) or _plays(stretch):
        return True
    if clause.verb in ("join", "connect", "log in", "sign in"):
        return last.commits and last.changed and bool(stretch.typed) and not stretch.page.having(Role.CONFIRM)
    if clause.verb == "rename" and stretch.typed:
        return committed(stretch.deeds) and stretch.accounted(stretch.telling[1:]) > MOST
    deed = stretch.did(clause.verb)
    return deed is not None and deed.changed and not _onward(stretch) and stretch.understood


def _plays(stretch: Stretch) -> bool:
    """What was to be played was picked, and can now be paused."""
    clause = stretch.clause
    wanted = [term for term in stretch.telling if term not in (*KINDS, *terms("play"), *terms(clause.verb))]
    picked = stretch.deeds[-1].changed and any(found(wanted, each.terms) for each in stretch.touched[-1:])
    pausable = any(says(each.caption, ["pause"]) for each in stretch.page.controls)
    return says(clause.wording, ["play"]) and picked and pausable and stretch.accounted(tuple(wanted)) == 1


_EFFECTS: dict[Intent, Callable[[Stretch], bool]] = {
    Intent.VIEW: _viewed,
    Intent.ASK: _answered,
    Intent.SWITCH: _toggled,
    Intent.SET: _set,
    Intent.CREATE: _created,
    Intent.DELETE: _deleted,
    Intent.SEND: _sent,
    Intent.CALL: _called,
    Intent.SEARCH: _searched,
    Intent.TYPE: lambda stretch: bool(stretch.typed) and not forms.confirmations(stretch),
    Intent.TOUCH: _touched,
    Intent.OTHER: _other,
}
