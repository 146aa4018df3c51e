"""Something on a page that takes a touch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from sideclaw.edge.devices.screen import Element


class ControlRole(StrEnum):
    """What a control is for. The first five come from the tree, and the rest from what a label or an id means."""

    FIELD = auto()
    SWITCH = auto()
    OPTION = auto()
    TAB = auto()
    PLAIN = auto()
    CONFIRM = auto()
    CANCEL = auto()
    """A button that declines or dismisses."""
    UP = auto()
    MENU = auto()
    """An overflow menu or a drawer."""
    SETTINGS = auto()
    SEARCH = auto()
    """A search field, or the button that opens one."""
    CREATE = auto()
    EDIT = auto()
    RENAME = auto()
    DELETE = auto()
    CLEAR = auto()
    """A button that deletes all of something."""
    COMPOSE = auto()
    """A button that opens a place to write a message in."""
    SEND = auto()
    CALL = auto()
    HANG_UP = auto()
    KEYPAD = auto()
    SHARE = auto()
    DRASTIC = auto()
    """A button that pays, resets, uninstalls, blocks or signs out."""
    SORT = auto()
    FILTER = auto()
    FAVOURITE = auto()
    DETAILS = auto()
    HELP = auto()
    CAPTURE = auto()
    PLAY = auto()
    PAUSE = auto()


@dataclass(frozen=True, eq=False)
class Control:
    element: Element
    """The element to touch."""
    receiver: Element
    role: ControlRole
    label: str
    """For a field, what it is for, as far as the screen says."""
    detail: str = ""
    """The rest of its row, such as a setting's present value. For a field, the caption before it."""
    name: str = ""
    """The developer's id for the control, as words."""
    on: bool | None = None
    """Whether a switch, an option or a tab is the chosen one."""
    listed: bool = False
    """Whether the control is a row of the page's list, whose words anyone may have written."""
    chances: Mapping[str, float] = field(default_factory=dict)
    """The probability of each ControlRole, or for a field of each Purpose."""

    @property
    def caption(self) -> str:
        return self.label or self.name

    @property
    def drops_down(self) -> bool:
        """Whether the control is a drop-down, whose label is its current value and whose tap lists the others."""
        return self.receiver.kind.endswith("Spinner")

    @property
    def key(self) -> tuple[str, str]:
        """What identifies this control on another visit to the page."""
        return self.name, "" if self.element.editable and self.name else self.label
