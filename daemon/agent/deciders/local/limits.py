"""Limits what the ranker may touch while it looks for the way. No score allows a touch that would do unasked harm."""

from sideclaw.daemon.agent.mapping.survey import survey
from sideclaw.daemon.agent.page import Control, ControlRole, Page
from sideclaw.daemon.agent.referee.choices import Choices
from sideclaw.daemon.agent.referee.label_matching import CLOSE, FAINT, NEAR, RELATED, SAME, share
from sideclaw.daemon.agent.referee.progress import GESTURES, WRITING, IntentProgress
from sideclaw.daemon.skills.appmap import WayKind
from sideclaw.daemon.skills.intents import Act
from sideclaw.daemon.skills.layout import list_row_of

LOOKING = (
    ControlRole.MENU,
    ControlRole.SETTINGS,
    ControlRole.TAB,
    ControlRole.SEARCH,
    ControlRole.DETAILS,
    ControlRole.HELP,
    ControlRole.KEYPAD,
)
DESTROYING = (ControlRole.DELETE, ControlRole.CLEAR, ControlRole.DRASTIC)
_COMMITTING = (*DESTROYING, ControlRole.CALL, ControlRole.SHARE)
_ANSWERING = (ControlRole.CONFIRM, ControlRole.SEND, ControlRole.CANCEL, ControlRole.UP, ControlRole.HANG_UP)
_MAKING = (ControlRole.CREATE, ControlRole.COMPOSE, ControlRole.CAPTURE, ControlRole.KEYPAD)


def may_touch(control: Control, progress: IntentProgress, choices: Choices, wanted: tuple[ControlRole, ...]) -> bool:
    """Whether the ranker may consider a control.

    Fields, switches and a form's own buttons are left to `plain.py`. `wanted` are the roles that fit the act.
    """
    act, role = progress.act, control.role
    if act in GESTURES:
        return role not in _COMMITTING or progress.aims_at(control) >= CLOSE
    if control.element.editable or role in (ControlRole.SWITCH, ControlRole.OPTION) or control.on:
        return False
    if role in _ANSWERING or control is progress.page.confirmer:
        return act is Act.OTHER and not choices.pending_values and progress.aims_at(control) >= CLOSE
    if role in _COMMITTING:
        return _is_asked_for(control, progress, wanted)
    if role in _MAKING and not (control.listed or role in wanted):
        return _asks_to_make(control, progress, choices)
    # Another row would open some other person or thing, and the act would then apply to that.
    seeks_row = act in (*WRITING, Act.CALL, Act.DELETE) and not (progress.at_item or progress.in_settings)
    return not (seeks_row and (control.listed or share(progress.item, control.detail) == 1))


def only_looks(control: Control, progress: IntentProgress) -> bool:
    """Whether a tap on the control is harmless: if it is the wrong one, it has cost a step and changed nothing."""
    if control.role in LOOKING:
        return True
    page = progress.page
    exits = survey(page.screen, progress.meaning.embedder).exits
    way = next((each for each in exits if each.element is control.element), None)
    if way and way.may_be_setting and progress.in_settings and not page.is_dialog:
        return True
    # In a dialog, a row that looks like a link is one only if the dialog is a menu.
    is_asked = page.is_dialog and not (progress.touches and progress.touches[-1].role is not ControlRole.PLAIN)
    is_door = way and way.kind in (WayKind.LINK, WayKind.MENU) and not (way.only_on_top and page.having(ControlRole.UP))
    return bool(is_door and not is_asked)


def _asks_to_make(control: Control, progress: IntentProgress, choices: Choices) -> bool:
    """Whether the intent asks for a control that creates something.

    "New note" is no way to share a note or to set its font, however alike the words are.
    """
    if progress.act in (Act.SWITCH, Act.CHOOSE, Act.DELETE) or not progress.at_item:
        return False
    adds_a_field = any(share(name, control.caption) == 1 for name in choices.pending_values)
    return adds_a_field or progress.topic_roles.get(control.role, 0) > FAINT or progress.aims_at(control) >= SAME


def _is_asked_for(control: Control, progress: IntentProgress, wanted: tuple[ControlRole, ...]) -> bool:
    aim, topic = progress.aims_at(control), progress.topic
    if progress.act is Act.SHOW:
        return control.listed and min(share(topic, control.label), share(control.label, topic)) > CLOSE
    if not (control.role in wanted or progress.topic_roles.get(control.role, 0) > RELATED or aim >= CLOSE):
        return False
    # "Remove the milk from the list" does not allow removing the list.
    covered = share(topic, f"{control.label} {progress.whereabouts}")
    if control.role in DESTROYING and control.role not in wanted and max(covered, aim) <= CLOSE:
        return False
    if progress.item:
        return _falls_on_item(control, progress, progress.page)
    # With no item named, the topic must say what the control acts on, and no unrelated row may have been opened.
    touched = (step.touched for step in progress.touches if step.touched)
    strayed = any(each.listed and progress.aims_at(each) < RELATED for each in touched) and not progress.in_settings
    takes_all = control.role is ControlRole.CLEAR and progress.act is Act.DELETE
    said = aim if takes_all else max(aim, covered)
    return said >= NEAR and not strayed


def _falls_on_item(control: Control, progress: IntentProgress, page: Page) -> bool:
    """Whether the control acts on the intent's item.

    Where each row has such a button, only the one in the item's row does.
    """
    if sum(each.key == control.key for each in page.controls) == 1:
        return progress.at_item
    row = list_row_of(control.receiver, page.screen)
    return row is not None and row in [list_row_of(each.receiver, page.screen) for each in progress.rows(page)]
