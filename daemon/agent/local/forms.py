"""Which value goes into which field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sideclaw.daemon.agent.local.clause import Intent, Part, Slot
from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.stretch import Stretch
from sideclaw.daemon.agent.local.words import FIELDS, KINDS, SIGNS, Terms, found, says, speaks_of, squeezed, terms
from sideclaw.daemon.agent.moves import Ask, Fill
from sideclaw.daemon.agent.values import Kind, kind_of

_SHAPED = (Kind.EMAIL, Kind.PHONE, Kind.URL)
GOOD = 0.5
_HINT_WORDS = 3


@dataclass(frozen=True)
class Entry:
    field: Control
    slot: Slot
    fit: float
    """From 0 to 1."""

    @property
    def move(self) -> Fill:
        """A text is added to one that is there already, which replacing would destroy."""
        held = self.field.element.text
        prose = speaks_of(terms(self.field.name), FIELDS["body"]) or len(held.split()) > _HINT_WORDS
        adds = self.slot.part is Part.BODY and prose and not self.field.blank
        return Fill(self.field.element, self.slot.text, append=adds)


def entries(stretch: Stretch) -> list[Entry]:
    """The best field for each value that is still to be typed, in the order of the form."""
    filled = {d.control.key for d in stretch.deeds if d.typed and d.control and d.after.place == stretch.page.place}
    shown = stretch.page.having(Role.FIELD, Role.SEARCH)
    fields = [
        each
        for each in shown
        if not (each.key in filled and squeezed(each.element.text) in map(squeezed, stretch.typed))
    ]
    given = [slot for slot in stretch.pending if not slot.implied]
    slots = [piece for slot in given for piece in _pieces(slot, stretch.page) if not stretch.entered(piece)]
    pairs = [Entry(field, slot, _fit(field, slot, stretch, shown)) for slot in slots for field in fields]
    chosen: list[Entry] = []
    for pair in sorted(pairs, key=lambda each: -each.fit):
        free = all(pair.field != other.field and pair.slot != other.slot for other in chosen)
        if pair.fit > 0 and free and squeezed(pair.field.element.text) != squeezed(pair.slot.text):
            chosen.append(pair)
    # Until the person or the thing that the clause is about has been reached, this form is someone else's.
    placed = [each.slot for each in chosen if each.fit >= GOOD]
    if any(slot.part in (Part.SUBJECT, Part.PARTY) and slot not in placed for slot in stretch.pending):
        chosen = [each for each in chosen if each.slot.part in (Part.SUBJECT, Part.PARTY, Part.QUERY)]
    return sorted([*chosen, *confirmations(stretch)], key=lambda each: each.field.element.index)


def confirmations(stretch: Stretch) -> list[Entry]:
    """The empty fields that want the password that was just typed, once more."""
    secrets = stretch.clause.slots_for(Part.SECRET)[-1:]
    fields = (each for each in stretch.page.having(Role.FIELD) if each.element.password and not each.element.text)
    again = [each for each in fields if says(f"{each.label} {each.detail} {each.name}", SIGNS["repeated"])]
    return [Entry(field, slot, 1) for slot in secrets if stretch.entered(slot) for field in again]


def _about(field: Control) -> Terms:
    # What a field holds says nothing of what it is for, unless it is short enough to be its hint.
    return terms(f"{field.label if len(field.label) < 30 else ''} {field.detail} {field.name}")


def _pieces(slot: Slot, page: Page) -> Iterator[Slot]:
    """A form may want a person's name in two fields, a file's name without its extension, or 7:30 as 7 and 30."""
    fields = page.having(Role.FIELD)
    first, _, last = slot.text.rpartition(" ")
    stem, _, extension = slot.text.rpartition(".")
    if slot.part is Part.TITLE and first and any(speaks_of(_about(each), FIELDS["surname"]) for each in fields):
        yield replace(slot, text=first, cue=terms("first given"))
        yield replace(slot, text=last, cue=terms(" ".join(FIELDS["surname"])))
    elif stem and extension.isalnum() and slot.part is Part.TITLE and _adds_extension(page, extension):
        yield replace(slot, text=stem)
    elif re.fullmatch(r"\d+(:\d+)+", slot.text) and sum(each.element.text.isdecimal() for each in fields) > 1:
        yield from (replace(slot, text=number) for number in slot.text.split(":"))
    else:
        yield slot


def _adds_extension(page: Page, extension: str) -> bool:
    """The form has the file's type in a place of its own, or proposes a name that has none."""
    named = (each for each in page.having(Role.FIELD) if speaks_of(_about(each), ["filename", "file name"]))
    proposed = any(not each.blank and "." not in each.element.text for each in named)
    return proposed or any(text.lstrip(".") == extension or f" .{extension}" in text for text in page.headings)


def _fit(field: Control, slot: Slot, stretch: Stretch, fields: list[Control]) -> float:
    about, kind = _about(field), kind_of(slot.text)
    if field.element.password or speaks_of(about, FIELDS["secret"]):
        return float(slot.part is Part.SECRET or speaks_of(slot.cue, FIELDS["secret"]))
    if slot.part is Part.SECRET:
        here = stretch.clause.intent is Intent.TYPE and len(slot.cue) < 2 and field.element.focused
        return 0.6 if here or found([term for term in slot.cue if term not in terms("type")], about) else 0
    searches = field.role is Role.SEARCH
    if slot.part is Part.QUERY:
        return 1 if searches else 0.6 * (stretch.did("search") is not None and field.element.focused)
    if searches or slot.part is Part.SUBJECT:
        return 0.3 * (searches and slot.part in (Part.SUBJECT, Part.PARTY))
    takes = next(
        (each for each in _SHAPED if speaks_of(about, FIELDS[each]) or kind_of(field.element.text) is each), None
    )
    addressed = slot.part is Part.PARTY and (says(field.label, ["to"]) or says(field.name, ["to"]))
    if addressed or (kind is takes and slot.part is not Part.BODY):
        return 1
    # "Note title" takes the title, and not the note.
    titled = speaks_of(about, FIELDS["title"])
    for_part = speaks_of(about, FIELDS.get(slot.part, ())) and not (slot.part is Part.BODY and titled)
    mute = (*stretch.app_terms, *terms(stretch.clause.verb), *(() if slot.part is Part.PARTY else KINDS))
    cued = bool(found([term for term in slot.cue if term not in mute], about))
    if slot.part is Part.PARTY:
        return 0.8 * (for_part and not speaks_of(about, FIELDS["body"]))
    alone = sum(each.role is Role.FIELD for each in fields) == 1
    if stretch.clause.intent is Intent.CREATE and not stretch.did("create", "fab") and not field.blank:
        return 0
    numeric = kind is Kind.NUMBER and kind_of(field.element.text) is Kind.NUMBER
    other = takes or any(speaks_of(about, FIELDS[part]) for part in (Part.TITLE, Part.BODY) if part is not slot.part)
    # Told to type, with one empty field in sight.
    plain = alone and stretch.clause.intent is Intent.TYPE and field.blank
    fit = 0.2 + 0.5 * for_part + 0.5 * cued + 0.3 * numeric + 0.2 * alone + 0.2 * plain + 0.1 * field.element.focused
    return min(1, max(0, fit - 0.3 * bool(other and not for_part and not cued)))


def lacking(stretch: Stretch) -> tuple[Control, Ask] | None:
    """A field that has to be filled although the request gives nothing for it, and the question to put."""
    clause = stretch.clause
    fields = stretch.page.having(Role.FIELD)
    if locked := _locked(stretch):
        return locked, Ask("password", "What is the password? Keep it as a secret, and answer {{secret:NAME}}.")
    if stretch.pending and clause.intent is not Intent.SEND:
        return None
    needs = {
        Intent.SEND: [(Part.PARTY, "recipient", "Who is it for?"), (Part.BODY, "message", "What should it say?")],
        Intent.CREATE: [(Part.BODY, "text", "What should it say?"), (Part.TITLE, "name", "What should it be called?")],
    }.get(clause.intent, [])
    if clause.verb == "rename" and stretch.did("rename"):
        needs = [(Part.TITLE, "name", "What should it be called?")]
    if clause.intent is Intent.CREATE and any(deed.refused for deed in stretch.deeds[-1:]):
        needs = needs[1:]
    elif clause.intent is Intent.CREATE and (clause.slots or stretch.typed or not stretch.did("create", "fab")):
        return None
    if clause.verb == "reply":
        needs = needs[1:]
    for part, name, question in needs:
        given = clause.slots_for(part) or (part is Part.BODY and (clause.slots_for(Part.TITLE) or _written(stretch)))
        fits = [each for each in fields if _fit(each, Slot("", part), stretch, fields) >= GOOD]
        if fits and not given and not any(slot.part is Part.PARTY for slot in stretch.pending):
            return fits[0], Ask(name, question)
    return None


def unsaid(stretch: Stretch) -> Ask | None:
    """What a bare "text Sam", or a message to nobody, lacks is plain before any screen has been touched."""
    clause, page = stretch.clause, stretch.page
    if clause.intent is not Intent.SEND or stretch.deeds or clause.slots_for(Part.SUBJECT):
        return None
    if not clause.slots_for(Part.PARTY):
        in_conversation = (page.having(Role.FIELD) and page.having(Role.CONFIRM)) or clause.verb == "reply"
        return None if in_conversation else Ask("recipient", "Who is it for?")
    bare = set(clause.terms) <= {*terms("send write draft create message email"), *clause.value_terms}
    return Ask("message", "What should it say?") if bare and not clause.slots_for(Part.BODY, Part.TITLE) else None


def _locked(stretch: Stretch) -> Control | None:
    """An empty password field that the clause's own steps led to."""
    if not stretch.touched or stretch.pending or stretch.clause.slots_for(Part.SECRET):
        return None
    fields = stretch.page.having(Role.FIELD)
    return next((each for each in fields if each.element.password and "•" not in each.element.text), None)


def _written(stretch: Stretch) -> bool:
    return any(isinstance(deed.move, Fill) and deed.move.composed for deed in stretch.deeds)
