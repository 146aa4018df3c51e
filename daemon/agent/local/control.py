"""Something on a page that takes a touch, as a person would describe it."""

from dataclasses import dataclass
from enum import StrEnum, auto

from sideclaw.daemon.agent.local.words import FIELDS, SIGNS, Terms, found, terms
from sideclaw.edge.devices.screen import Element


class Role(StrEnum):
    FIELD = auto()
    SEARCH = auto()
    SWITCH = auto()
    OPTION = auto()
    TAB = auto()
    CONFIRM = auto()
    CANCEL = auto()
    UP = auto()
    OVERFLOW = auto()
    SETTINGS = auto()
    PLAIN = auto()


@dataclass(frozen=True)
class Control:
    element: Element
    """What to touch."""
    receiver: Element
    role: Role
    label: str
    """For a field, what it is for, as far as the screen says."""
    detail: str = ""
    """The rest of its row, such as a setting's present value."""
    name: str = ""
    """The developer's name for it, as words."""
    on: bool | None = None
    """Whether a switch, an option or a tab is the chosen one."""

    @property
    def caption(self) -> str:
        return self.label or self.name

    @property
    def terms(self) -> Terms:
        return terms(self.caption)

    @property
    def all_terms(self) -> Terms:
        return terms(f"{self.label} {self.detail} {self.name}")

    @property
    def verbs(self) -> Terms:
        """Where it may say what it does. A row's detail is content, and says nothing of that."""
        return terms(f"{self.label} {self.name}")

    @property
    def blank(self) -> bool:
        """Of a field. Android gives an empty one's hint as its text, so a text that reads like a hint counts too."""
        text = terms(self.element.text)
        hints = (self.name, *(word for role in FIELDS.values() for word in role), *SIGNS["prompting"])
        return self.element.text in ("", self.element.hint) or (
            len(text) < 5 and bool(found(text, terms(" ".join(hints))))
        )

    @property
    def drops_down(self) -> bool:
        """Its label is the value that it has now, and a tap lists the others."""
        return self.receiver.kind.endswith("Spinner")

    @property
    def key(self) -> tuple[str, str]:
        """The same for this control on another visit."""
        return self.name, "" if self.element.editable and self.name else self.label
