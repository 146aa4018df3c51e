"""Whose page a screen is, and which of its parts are an item's name, row, body and switches. Pure."""

from collections import Counter
from collections.abc import Sequence

from sideclaw.daemon.agent.deciders.rows import Row, main_list, rows_of
from sideclaw.daemon.agent.finding import OutputForm, ScreenLine, lines_of
from sideclaw.daemon.agent.moves import Fill, Past, Read, Scroll, Situation, TouchElement, Wait
from sideclaw.daemon.agent.referee.citations import was_shown
from sideclaw.daemon.skills.layout import front, is_dialog, list_of, list_row_of, name_of, scroller
from sideclaw.daemon.skills.templates import fold, names
from sideclaw.daemon.text.kinds import Kind
from sideclaw.daemon.text.shapes import is_a
from sideclaw.edge.devices.screen import Element, Screen

_FURTHER_WORDS = 3
_CENTRED = 0.01
_OF_HEADERS = (Kind.DATETIME, Kind.EMAIL)


def scrolls(situation: Situation) -> list[Past]:
    """The scrolls made since the page in front was opened."""
    found: list[Past] = []
    for past in situation.history:
        if isinstance(past.move, Scroll):
            found.append(past)
        elif not isinstance(past.move, Read | Wait):
            found.clear()
    return found


def is_stuck(*screens: Screen) -> bool:
    """Whether the scroll between these two found the end. A clock or a counter may have changed meanwhile."""
    before, after = ([line.text for line in lines_of(each)] for each in screens)
    return len(before) == len(after) and sum(a != b for a, b in zip(before, after, strict=True)) <= len(before) // 10


def is_waiting(screen: Screen) -> bool:
    """Whether the screen is empty or shows a spinner.

    A spinner is round, while a bar may only show one row's progress.
    """
    spinners = (each.box for each in front(screen) if each.kind == "ProgressBar")
    return not screen.elements or any(0 < box.width < 2 * box.height for box in spinners)


def is_same_list(one: Screen, other: Screen) -> bool:
    """Whether two screens show the same list, however far it is scrolled.

    Without a heading, the list's own id decides.
    """

    def marks(screen: Screen) -> object:
        holder = main_list(screen)
        return screen.activity, is_dialog(screen), list_title(screen), holder and (holder.kind, holder.id)

    return marks(one) == marks(other)


def unseen_end(lines: Sequence[str], situation: Situation) -> str | None:
    """Why the list that `lines` are from may have further rows. Its end is where a scroll changes nothing."""
    history, screens = situation.history, [*(past.before for past in situation.history), situation.screen]
    bearing = (e for e in reversed(screens) if any(was_shown(line, Situation(situation.intent, e)) for line in lines))
    if scroller(page := next(bearing, situation.screen)) is None:
        return None
    stuck = (past for past in history if is_same_list(past.before, page) and is_stuck(past.before, past.after))
    ends = {past.move.direction for past in stuck if isinstance(past.move, Scroll)}
    # A page that this intent opened begins at one of its ends.
    was_in_front = all(is_same_list(each, page) for each in screens)
    if (unseen := [each for each in ("down", "up") if each not in ends]) and (was_in_front or not ends):
        return f"The list may have more rows. Scroll {unseen[0]} until nothing changes."
    return None


def heading(screen: Screen) -> str:
    """The first text of the page, unless that is the content of a list or a field."""
    first = next((each.element for each in lines_of(screen)), None)
    return first.text if first and not first.editable and not list_of(first, screen) else ""


def list_title(screen: Screen) -> str:
    """The title of the page's list: the one selected tab, or else the heading."""
    tabs = {each.label for each in front(screen) if each.selected and each.label and not list_of(each, screen)}
    return tabs.pop() if len(tabs) == 1 else heading(screen)


def is_in_row(line: ScreenLine, screen: Screen) -> bool:
    """Whether the line is part of a row that opens a page of its own."""
    holder, receiver = list_of(line.element, screen), screen.receiver(line.element)
    is_inside = holder is not None and holder.index < receiver.index < line.element.index
    return is_inside and receiver.clickable


def row_called(item: str, screen: Screen) -> Row | None:
    """The one row whose title is the item, or else begins with it."""
    rows = [each for each in rows_of(screen) if _is_called(each.title, item)]
    rows = [each for each in rows if fold(each.title) == fold(item)] or rows
    return rows[0] if len(rows) == 1 else None


def name_on_own_page(situation: Situation) -> ScreenLine | None:
    """The line that shows this to be the page of the intent's item. It may since have been scrolled away."""
    item, (came, screen) = situation.intent.item, _arrival(situation)
    lines, title = lines_of(screen), heading(screen)
    twins = Counter(each.id for each in lines)
    if came and _opened(came, item):
        found = [each for each in lines if names(each.text, item) and (not each.id or twins[each.id] < 3)]
        if best := min(found, key=lambda each: not _is_called(each.text, item), default=None):
            return best
    if is_dialog(screen) or any(is_in_row(each, screen) and _is_called(each.text, item) for each in lines):
        return None
    was_typed = any(isinstance(past.move, Fill) and fold(past.move.text) == fold(item) for past in situation.history)
    for line in (each for each in lines if _is_called(each.text, item)):
        if line.element.editable:
            # A search field holds the name too, and a later field may only speak of it.
            is_first = line is next(each for each in lines if each.element.editable)
            is_name = is_first and not (was_typed or line.element.focused)
        else:
            # Under another heading, or followed by more words, the text only mentions the item.
            goes_on = any(word.islower() for word in line.text.split()[len(item.split()) :])
            is_content = bool(title and list_of(line.element, screen)) or screen.receiver(line.element).touchable
            is_name = line.text == title or (twins[line.id] == 1 and not goes_on and not is_content)
        if is_name:
            return line
    return None


def was_opened(situation: Situation) -> bool:
    """Whether a tap on a row led to the page in front."""
    past = _arrival(situation)[0]
    return bool(past and isinstance(past.move, TouchElement) and list_of(past.move.element, past.before))


def bodies(lines: Sequence[ScreenLine], name: ScreenLine | None, screen: Screen) -> list[ScreenLine]:
    """What an open item says: its other fields, or else the texts under its name."""
    shown = [each for each in lines if each != name and each.text != heading(screen) and not is_in_row(each, screen)]
    is_edited = name.element.editable if name else all(each.element.editable for each in shown)
    shown = [each for each in shown if each.element.editable == is_edited]
    if name and name in lines_of(screen):
        row = list_row_of(name.element, screen) or name.element
        shown = [e for e in shown if e.element.index > row.index and not screen.is_within(e.element, row)] or [
            each for each in shown if each.element.index > name.element.index
        ]
    return shown


def bulkiest(lines: Sequence[ScreenLine]) -> list[ScreenLine]:
    """The lines of the ids that hold most of the text.

    Lines that are only a date or an email address are left out first.
    """
    kinds = {each.id or each.text for each in lines if not any(is_a(kind, each.text) for kind in _OF_HEADERS)}
    lines = [each for each in lines if (each.id or each.text) in kinds] or lines
    bulk = Counter[str]()
    for each in lines:
        bulk[each.id] += len(each.text)
    return [each for each in lines if 2 * bulk[each.id] > max(bulk.values())]


def is_conversation(lines: Sequence[ScreenLine], screen: Screen) -> bool:
    """Whether the lines are a chat: texts above a reply field, or several texts with one id.

    A mail has each part once.
    """
    has_field = any(each.editable for each in front(screen)) and not any(each.element.editable for each in lines)
    return has_field or max(Counter(each.id for each in bulkiest(lines)).values(), default=0) > 1


def newest(lines: Sequence[ScreenLine], form: OutputForm, screen: Screen) -> list[ScreenLine]:
    """The latest messages of the wanted side.

    The person's own messages are on the right. If theirs is the last, NEWEST may mean either side's last, and both are
    returned.
    """
    shifts = [(each, (each.element.box.centre[0] - screen.room.centre[0]) / screen.room.width) for each in lines]
    # Dates and notices stand in the middle.
    shifts = [pair for pair in shifts if abs(pair[1]) > _CENTRED] or shifts
    theirs = bulkiest([each for each, shift in shifts if shift <= _CENTRED])
    ours = bulkiest([each for each, shift in shifts if shift > _CENTRED])
    if form is not OutputForm.NEWEST:
        return (theirs if form is OutputForm.RECEIVED else ours)[-1:]
    return [*theirs[-1:], *sorted([*theirs, *ours], key=lambda each: each.element.index)[-1:]]


def switches(screen: Screen) -> list[tuple[str, Element]]:
    """Each switch with its label, which is its own or else the first text of its row."""
    found = []
    for switch in (each for each in front(screen) if each.checked is not None):
        row = list_row_of(switch, screen) or screen.elements[switch.parent or 0]
        parts = list(screen.subtree(row))
        is_alone = sum(each.checked is not None for each in parts) == 1
        beside = next((each.text for each in parts if each.text and each.checked is None and is_alone), "")
        if label := name_of(switch) or beside:
            found.append((label, switch))
    return found


def _arrival(situation: Situation) -> tuple[Past | None, Screen]:
    """The move that led to the page in front, and that page before it was scrolled."""
    screen = situation.screen
    for past in reversed(situation.history):
        if not isinstance(past.move, Scroll | Read | Wait):
            return past, screen
        screen = screen if isinstance(past.move, Wait) else past.before
    return None, screen


def _is_called(text: str, item: str) -> bool:
    """Whether `text` is the item's name. A first name also matches a full name that begins with it."""
    said, wanted = fold(text).split(), fold(item).split()
    return said[: len(wanted)] == wanted and len(said) <= len(wanted) + _FURTHER_WORDS


def _opened(past: Past, item: str) -> bool:
    """Whether the move was a tap on the item's row, which led away from that list."""
    if not isinstance(past.move, TouchElement) or past.move.gesture != "tap":
        return False
    labels = past.before.labels(past.before.receiver(past.move.element))
    others = {line.text for line in lines_of(past.before)} - set(labels)
    stayed = others & {line.text for line in lines_of(past.after)}
    # A row's later texts count too, as a mail's subject does, unless the page is headed by another of them.
    title = heading(past.after)
    is_named = any(_is_called(label, item) for label in ([title] if title in labels else labels[:3]))
    return is_named and len(stayed) <= len(others) / 2
