"""A routine as data. This is its form in the bank and in an export, so a field is never renamed or removed.

Text marked as a template holds parameters as `${name}`, a dollar as `$$`, and `${_}` for words that may vary.
"""

import hashlib
import re
from collections.abc import Iterator
from enum import StrEnum, auto
from string import Template
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from sideclaw.daemon.skills.acts import Act
from sideclaw.daemon.text.kinds import Kind
from sideclaw.edge.devices.actions import Key

MAX_STEPS = 200
MAX_PARAMETERS = 20
MAX_REQUESTS = 50
ANY = "_"
ITEM = "item"
"""The name of the parameter that picks the intent's item. It is all that marks that role in a stored routine."""
_DIGEST = re.compile("‹[0-9a-f]{5}›")


def is_item_name(name: str) -> bool:
    """Whether a parameter of this name picks an item. A second one is called `item_2`."""
    return name.startswith(ITEM)


def digest(folded: str) -> str:
    """What stands in a routine for a label that it must recognise and may not keep.

    Its 20 bits are enough to tell labels apart, and too few to give a sentence back.
    """
    return f"‹{hashlib.sha256(folded.encode(errors='replace')).hexdigest()[:5]}›"


def is_digest(text: str) -> bool:
    return _DIGEST.fullmatch(text) is not None


def _well_formed(text: str) -> str:
    if not Template(text).is_valid():
        raise ValueError("write a parameter as ${name}, and a dollar sign as $$")
    return text


Text = Annotated[str, StringConstraints(max_length=20_000)]
Templated = Annotated[Text, AfterValidator(_well_formed)]
Share = Annotated[float, Field(ge=-100, le=100)]
Direction = Literal["up", "down", "left", "right"]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def as_stored(self) -> str:
        """The JSON that the bank keeps."""
        return self.model_dump_json(exclude_defaults=True)


class Selector(Part):
    """Names an element by what it is, never by where it is. What is left empty may be anything."""

    kind: Text = ""
    id: Text = ""
    label: Templated = ""
    """The element's name. For a field, that is its hint and not its content."""
    near: Templated = ""
    """A label in the same row, which tells the element from others that look the same."""
    reach: int = Field(default=0, ge=0, le=50)
    """How many parents up that row lies. At 0, `near` is the label that comes just before it."""
    place: tuple[int, int] | None = None
    """Among identical elements that nothing else tells apart: this one's number from 0, and how many there must be."""
    edge: Literal["first", "last"] | None = None
    """The end of its list at which the element must be, because the request asks for the latest."""
    part: int | None = Field(default=None, ge=0, le=50)
    """Set where the parameter in `label` or `near` is only one part of the text: that part's number, from 0.

    The title in "Dune, by Frank Herbert" is part 0.
    """


class Fact(Part):
    """An element, and the state that it is in."""

    element: Selector
    holds: Templated | None = None
    checked: bool | None = None
    selected: bool | None = None
    listed: bool = False
    """The element lies in a list, and may be out of sight if the list scrolls."""


class Contract(Part):
    app: Text
    activity: Text = ""
    required: tuple[Fact, ...] = ()
    forbidden: tuple[Fact, ...] = ()
    states: tuple[Fact, ...] = ()
    """These elements may be out of sight. If they are in sight, they must be in this state."""
    landmarks: tuple[Selector, ...] = ()
    """At least half must be there."""
    only: tuple[Templated, ...] | None = None
    """The text of a confirmation. Outside its lists and fields, the dialog must say these things and nothing else."""
    behind: bool = False
    """The target lies behind a pop-up that does not block it, such as a list of suggestions."""


class Verb(StrEnum):
    TAP = auto()
    DOUBLE_TAP = auto()
    LONG_PRESS = auto()
    SWIPE = auto()
    DRAG = auto()
    SCROLL = auto()
    TYPE = auto()
    READ = auto()
    KEY = auto()
    OPEN = auto()
    CLOSE = auto()
    LINK = auto()
    PICK = auto()
    """Set a calendar or a clock face to `text`, in as many touches as that takes."""


TOUCHES = (Verb.TAP, Verb.DOUBLE_TAP, Verb.LONG_PRESS)
ANYWHERE = (Verb.OPEN, Verb.CLOSE, Verb.LINK)
"""The verbs that need no particular screen."""


class Dating(Part):
    """How to read a date that leaves something open."""

    ahead: int = Field(default=0, ge=-1, le=1)
    """For a date with no year: the next such day (1), the last (-1), or the one in the year that is shown (0)."""
    day_first: bool | None = None
    """Whether the day comes first in a date such as 3/4/2031. With None, such a date is refused."""


class Step(Part):
    verb: Verb
    target: Selector | None = None
    text: Templated = ""
    """What is typed; a key, direction, app, link, date or time; or a label with the parameter that is read from it."""
    app: Text = ""
    """The app that must open a link."""
    append: bool = False
    want: bool | None = None
    """The state in which the step leaves its switch. Where that holds already, the step is skipped."""
    optional: bool = False
    """The step answers a dialog that the step before it raises, and is skipped if that step is."""
    disabled: bool = False
    """The tree called the target disabled, and the touch worked all the same."""
    path: tuple[tuple[Share, Share], ...] = Field(default=(), max_length=2)
    """Where the place on the target matters: points as shares of its width and height."""
    risks: tuple[Text, ...] = Field(default=(), max_length=10)
    """The kinds of risky action that this touch was taken for, where they are known."""
    dating: Dating | None = None
    """A `pick` step that has this sets a date, and one without it a time."""
    contract: Contract | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.contract is None and self.verb not in ANYWHERE:
            raise ValueError(f"a `{self.verb}` step needs a `contract`")
        if self.target in (None, Selector()) and self.verb not in (*ANYWHERE, Verb.KEY, Verb.PICK):
            raise ValueError(f"a `{self.verb}` step needs a `target`")
        if self.verb in (Verb.SWIPE, Verb.DRAG) and len(self.path) != 2:
            raise ValueError(f"a `{self.verb}` step needs a `path` of two points")
        choices = {Verb.KEY: list(Key), Verb.SCROLL: get_args(Direction)}.get(self.verb)
        if choices and self.text not in choices:
            raise ValueError(f"the `text` of a `{self.verb}` step is one of {', '.join(choices)}")
        if self.verb in (*ANYWHERE, Verb.PICK) and not self.text:
            raise ValueError(f"a `{self.verb}` step needs a `text`")
        if self.verb is Verb.READ and len(set(Template(self.text).get_identifiers()) - {ANY}) != 1:
            raise ValueError("the `text` of a `read` step holds the one parameter that it reads")
        return self

    @property
    def shape(self) -> object:
        """Equal for steps that do the same thing, whatever they check."""
        return self.verb, self.target, self.text, self.append, self.want


class Parameter(Part):
    name: Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
    type: Kind = Kind.TEXT
    typed: bool = True
    """False where it only picks a row, so that a value that names none does no harm."""
    examples: tuple[Text, ...] = ()
    """The values that it has been run with, as the request gave them."""
    spellings: dict[Text, Text] = Field(default_factory=dict)
    """Examples that were typed in another letter case, or that the screen offered in other words."""
    value: Text = ""
    """The parameter's name on the blackboard, where it is an input, an answer or something read."""
    short: bool = False
    """The value is a first name, where the screen gave the surname too."""

    @property
    def example(self) -> str:
        return next((each for each in self.examples if not is_digest(each)), self.name)


class Routine(Part):
    app: Annotated[str, StringConstraints(min_length=1, max_length=300)]
    requests: tuple[Templated, ...] = Field(max_length=MAX_REQUESTS)
    """The sentences that the routine answers. Empty for a fragment, which only 0.1.0 made and which is never run."""
    parameters: tuple[Parameter, ...] = Field(default=(), max_length=MAX_PARAMETERS)
    steps: tuple[Step, ...] = Field(max_length=MAX_STEPS)
    popups: tuple[Step, ...] = Field(default=(), max_length=50)
    """Dialogs that may come at any time, each with the tap that gets past it."""
    end: Contract
    risks: tuple[Text, ...] = Field(default=(), max_length=10)
    """The kinds of risky action among its steps, where they are known."""
    act: Act | None = None
    """The act of the intent that it was learned from. None if it was taught, or the request was not read."""

    @model_validator(mode="after")
    def _parameters_are_given(self) -> Self:
        names = {each.name for each in self.parameters}
        used = {name for text in _strings(self.model_dump(exclude={"parameters"})) for name in _names(text)}
        if unknown := sorted(used - names - {ANY}):
            raise ValueError(f"`${{{unknown[0]}}}` is not among the `parameters`")
        spoken = {each.name for each in self.parameters if not each.value}
        doing = [step.model_dump(include={"text", "target"}) for step in self.steps]
        if idle := sorted(spoken - {name for text in _strings(tuple(doing)) for name in _names(text)}):
            raise ValueError(f"no step types or picks `${{{idle[0]}}}`, so its value would be ignored")
        for request in self.requests:
            if set(Template(request).get_identifiers()) != spoken:
                raise ValueError(f"each of the `requests` must hold just these parameters: {sorted(spoken)}")
            if not any(map(str.isalpha, Template(request).substitute(dict.fromkeys(spoken, "")))):
                raise ValueError("each of the `requests` needs a word of its own")
        if any(ANY in _names(step.text) for step in self.steps if step.verb is not Verb.READ):
            raise ValueError("`${_}` cannot be typed or opened")
        if any(step.verb not in TOUCHES for step in self.popups):
            raise ValueError("each of the `popups` is a tap")
        return self

    @property
    def inputs(self) -> list[str]:
        """The values that must be on the blackboard before it begins."""
        read = {name for step in self.steps if step.verb is Verb.READ for name in _names(step.text)}
        return [each.value for each in self.parameters if each.value and each.name not in read]

    @property
    def examples(self) -> dict[str, str]:
        return {each.name: each.example for each in self.parameters}


_TEMPLATED = ("requests", "label", "near", "holds", "only", "text")


def _strings(data: object, templated: bool = False) -> Iterator[str]:
    """Every template in a dumped routine."""
    if isinstance(data, dict):
        yield from (text for key, value in data.items() for text in _strings(value, key in _TEMPLATED))
    elif isinstance(data, tuple):
        yield from (text for value in data for text in _strings(value, templated))
    elif templated and isinstance(data, str):
        yield data


def _names(template: str) -> list[str]:
    return Template(template).get_identifiers() if "$" in template else []
