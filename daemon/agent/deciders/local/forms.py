"""Which value goes into which field."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sideclaw.daemon.agent.guard.secrets import secret_names
from sideclaw.daemon.agent.moves import Ask, Fill
from sideclaw.daemon.agent.page import Control, Role
from sideclaw.daemon.agent.page.labels import NONE, Purpose, agreement
from sideclaw.daemon.agent.referee.choices import Choices
from sideclaw.daemon.agent.referee.matching import CLOSE, RELATED, closeness, share, squeezed
from sideclaw.daemon.agent.referee.progress import MESSAGE, NAME, PASSWORD, RECIPIENT, TEXT, WRITING, Progress, partings
from sideclaw.daemon.agent.values import Kind, kind_of
from sideclaw.daemon.skills.intents import APPENDED, Act
from sideclaw.daemon.text.words import spelt_out

_ENOUGH = 0.45
_SHAPED = {Kind.PHONE: Purpose.PHONE, Kind.EMAIL: Purpose.EMAIL}
_REPLY = "reply"
"""The topic of a SEND that answers the conversation in front."""


@dataclass(frozen=True)
class Entry:
    field: Control
    move: Fill
    fit: float
    """From 0 to 1."""


def entries(progress: Progress, choices: Choices) -> list[Entry]:
    """The best field for each value that is still to be typed, in the order of the form."""
    page = progress.page
    done = set(map(squeezed, progress.typed))
    filled = {e.control.key for e in progress.steps if e.typed and e.control and e.after.place == page.place}
    fields = [
        each for each in page.having(Role.FIELD) if not (each.key in filled and squeezed(each.element.text) in done)
    ]
    fields = [each for each in fields if not (each.element.password and not page.is_blank(each))]
    if progress.act is Act.TYPE:
        fields += page.having(Role.SEARCH) if not fields else []
        fields = [each for each in fields if each.element.editable]
    wanted = [each for each in _wanted(progress, choices, fields) if squeezed(each[1]) not in done]
    pairs = [
        (_fit(progress, field, name, text, len(fields)), field, name, text) for name, text in wanted for field in fields
    ]
    chosen: dict[str, Entry] = {}
    for fit, field, name, text in sorted(pairs, key=lambda each: -each[0]):
        if fit >= _ENOUGH and name not in chosen and all(each.field is not field for each in chosen.values()):
            chosen[name] = Entry(field, _fill(progress, field, name, text), min(fit, 1))
    again = [each for each in fields if each.element.password and each.chances.get(Purpose.REPEAT, 0) > RELATED]
    secrets = [
        text
        for name, text in progress.values.items()
        if _purposes(progress, name, text).get(Purpose.PASSWORD, 0) > RELATED
    ]
    repeats = [Entry(field, Fill(field.element, text), 1) for field in again for text in secrets[-1:]]
    return sorted([*chosen.values(), *repeats], key=lambda each: each.field.element.index)


def _wanted(progress: Progress, choices: Choices, fields: list[Control]) -> Iterator[tuple[str, str]]:
    act, page = progress.act, progress.page
    if act in WRITING and (not progress.at_item or any(map(page.is_blank, _for(fields, Purpose.RECIPIENT)))):
        yield from [(RECIPIENT, progress.item)] if progress.item and _for(fields, Purpose.RECIPIENT) else []
        return
    # Until the item has been reached, a form is some other thing's.
    if not progress.at_item or act in (Act.SEARCH, Act.SHOW):
        return
    if act is Act.CREATE and not progress.did(Role.CREATE, Role.COMPOSE) and not progress.typed:
        is_new = all(map(page.is_blank, fields)) or any(step.moved for step in progress.touches)
        if not is_new or (page.having(Role.CREATE) and not (page.confirmer or len(page.controls) < 2 + len(fields))):
            return
    for name, text in choices.pending_values.items():
        ways = partings(text)
        if "name" in ways and _for(fields, Purpose.SURNAME) and progress.purposes(name)[Purpose.TITLE] > RELATED:
            yield from zip(("first name", "last name"), ways["name"], strict=True)
        elif "time" in ways and len(digits := [each for each in fields if each.element.text.isdecimal()]) > 1:
            yield from zip((each.name or each.label for each in digits), ways["time"], strict=False)
        elif "file" in ways and any(f".{text.rpartition('.')[2]}" in each.label for each in page.headings):
            yield name, ways["file"][0]
        else:
            yield name, text
    opened = progress.touches and progress.on_topic and not page.having(Role.OPTION)
    if opened and (
        page.is_dialog or len(fields) == 1 or any(share(progress.topic, _about(e)) > RELATED for e in fields)
    ):
        yield from ((progress.topic, each) for each in choices.pending_options[:1] if not choices.option(each, page))


def _for(fields: list[Control], purpose: Purpose) -> list[Control]:
    return [each for each in fields if each.chances.get(purpose, 0) > RELATED]


def _about(field: Control) -> str:
    return f"{field.label} {field.detail} {field.name}"


def _purposes(progress: Progress, name: str, text: str) -> Mapping[str, float]:
    purposes = progress.purposes(name)
    if secret_names(text) and purposes[Purpose.BODY] > RELATED and progress.act is Act.TYPE:
        return {Purpose.PASSWORD: 1}
    shaped = _SHAPED.get(kind_of(text)) if name not in (TEXT, APPENDED, RECIPIENT) else None
    return {shaped: 1} if shaped and purposes[Purpose.OTHER] < RELATED else purposes


def _fit(progress: Progress, field: Control, name: str, text: str, count: int) -> float:
    page, purposes, element = progress.page, _purposes(progress, name, text), field.element
    at_hand = progress.act is Act.TYPE and name == TEXT
    if at_hand and (element.focused or count == 1):
        return 1
    is_secret = purposes.get(Purpose.PASSWORD, 0) > RELATED
    if element.password or is_secret:
        takes = element.password or field.chances.get(Purpose.PASSWORD, 0) > RELATED
        return float(is_secret and takes and field.chances.get(Purpose.REPEAT, 0) < RELATED)
    if name == RECIPIENT or field.chances.get(Purpose.RECIPIENT, 0) > CLOSE:
        return agreement(purposes, field.chances)
    blank = page.is_blank(field)
    labels = [field.label if blank or element.hint else "", field.detail, field.name]
    said = max(closeness(progress.meaning, TEXT if name == APPENDED else spelt_out(name) or name, labels))
    agreed = agreement(purposes, field.chances)
    # What a field holds tells what it is for: the old name, or a value of the same kind.
    if not blank and (kind := kind_of(element.text)) is not Kind.TEXT and kind is kind_of(text) and name != APPENDED:
        agreed = max(agreed, 0.9 if kind in _SHAPED else 0.3)
    if not blank and squeezed(element.text) == squeezed(progress.item):
        agreed = purposes.get(Purpose.TITLE, 0)
    titles = purposes.get(Purpose.TITLE, 0) * field.chances.get(Purpose.GIVEN_NAME, 0)
    clash = (1 - purposes.get(NONE, 0)) * (1 - field.chances.get(NONE, 0)) - agreed - titles > RELATED
    # The one field of a dialog that was opened for this takes the value, whatever it is called.
    alone = count == 1 and (page.is_dialog or (blank and not clash) or name == APPENDED or progress.act in WRITING)
    prose = purposes.get(Purpose.BODY, 0) > RELATED and element.box.height > 0.15 * page.screen.room.height
    fit = max(agreed, 0.9 * titles, said if said >= CLOSE or not clash else 0, 0.7 * alone, 0.7 * prose)
    # Of a text that is to be replaced, more must be known than of an empty field.
    return fit + 0.1 * said + 0.02 * element.focused if blank or page.is_dialog or fit >= 0.6 else 0


def _fill(progress: Progress, field: Control, name: str, text: str) -> Fill:
    held = "" if progress.page.is_blank(field) else field.element.text
    is_prose = field.chances.get(Purpose.BODY, 0) > RELATED or len(held.split()) > 3
    if held and (name == APPENDED or (name == TEXT and is_prose and progress.act in (Act.TYPE, Act.OTHER))):
        return Fill(field.element, text if held[-1].isspace() else f" {text}", append=True)
    return Fill(field.element, text)


def unsaid(progress: Progress) -> Ask | None:
    """What a message lacks is plain before any screen has been touched."""
    if progress.act not in WRITING:
        return None
    if not progress.item and progress.topic != _REPLY:
        return Ask(RECIPIENT, "Who is it for?")
    return None if TEXT in progress.values else Ask(MESSAGE, "What should it say?")


def lacking(progress: Progress, choices: Choices) -> Ask | None:
    """The question for a field that has to be filled, although the intent has nothing for it."""
    page, act = progress.page, progress.act
    blank = [each for each in page.having(Role.FIELD) if page.is_blank(each)]
    if (
        act in WRITING
        and not progress.at_item
        and progress.item in progress.typed
        and _for(page.having(Role.FIELD), Purpose.RECIPIENT)
    ):
        ask = Ask(RECIPIENT, "The app offers nobody by that name. What is the number or the address?")
    elif not progress.touches or choices.pending_values or not progress.at_item or act is Act.SHOW:
        return None
    elif any(each.element.password for each in blank):
        ask = Ask(PASSWORD, "What is the password? Keep it as a secret, and answer {{secret:NAME}}.")
    elif act is not Act.CREATE or not progress.did(Role.CREATE):
        return None
    elif not progress.values and not progress.intent.options and _for(blank, Purpose.BODY):
        ask = Ask(TEXT, "What should it say?")
    elif (progress.refused or not (progress.values or page.having(Role.SWITCH))) and (
        _for(blank, Purpose.TITLE) or _for(blank, Purpose.GIVEN_NAME)
    ):
        ask = Ask(NAME, "What should it be called?")
    else:
        return None
    return None if ask.name in progress.answers else ask
