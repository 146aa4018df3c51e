"""The JSON that the host answers with, and how each kind of entry becomes a move on a screen."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sideclaw.daemon.agent import moves
from sideclaw.daemon.agent.deciders.host.listing import Listing, visible
from sideclaw.daemon.agent.deciders.host.move_requests import UnusableReplyError
from sideclaw.daemon.agent.deciders.pages import unseen_end
from sideclaw.daemon.agent.deciders.vision.call_parser import json_object
from sideclaw.daemon.agent.deciders.vision.strokes import OPPOSITE, across
from sideclaw.daemon.agent.moves import Direction, Move, Perform, Situation
from sideclaw.daemon.agent.referee.citations import Citation, State, named, switch_beside, unfounded, was_shown
from sideclaw.daemon.agent.referee.figures import worked_out
from sideclaw.daemon.skills.intents import Act
from sideclaw.daemon.skills.layout import front, is_disabled, name_of, scroller, switch_of, title_of
from sideclaw.daemon.skills.prompting import quoted
from sideclaw.daemon.skills.trace import is_same_page, twin_of
from sideclaw.edge.devices.actions import CloseApp, Drag, Key, OpenApp, OpenLink, Press
from sideclaw.edge.devices.screen import Element
from sideclaw.models.chat import STEERING

# The limit only steers constrained decoding, so that a small model stops. A longer text from a large model is accepted.
Brief = Annotated[str, Field(json_schema_extra={"maxLength": 200, STEERING: True})]
Given = Annotated[str, Field(min_length=1)]
Target = int | str
"""An element's number in the list that the model was shown, or its label."""


class OutOfSightError(UnusableReplyError):
    def __init__(self, label: str) -> None:
        super().__init__(f"nothing on this page is called {quoted(label, 40)}")
        self.label = label


@dataclass(frozen=True)
class MoveScreen:
    """The screen that a move is for, and the listing that the model saw. They differ for a reply's `later` moves."""

    situation: Situation
    listing: Listing
    later: bool = False

    def element(self, target: Target, *, field: bool = False) -> Element:
        screen, seen, is_named = self.situation.screen, self.listing.screen, isinstance(target, str)
        if isinstance(target, int):
            listed = self.listing.element(target)
            if not self.later:
                return listed
            if (screen.app, screen.activity) != (seen.app, seen.activity):
                raise UnusableReplyError("the page has changed")
            if is_same_page(seen, screen) and not screen.labels(listed) and (twin := twin_of(listed, screen)):
                return twin
            target = name_of(listed if listed.editable else title_of(listed, seen) or listed) or listed.id
        reachable = {each.index for each in front(screen) if visible(each, screen).area}
        found = [each for each in named(target, screen) if each.index in reachable and (each.editable or not field)]
        if is_named and not found:
            raise OutOfSightError(target)
        # A heading may say the same as a button.
        controls = {screen.receiver(each).index: each for each in found if screen.receiver(each).touchable}
        if len(found := list(controls.values()) or found) != 1:
            raise UnusableReplyError(f"{len(found)} elements are called {quoted(target, 40)}; give a number")
        return found[0]

    def field(self) -> Element:
        """The focused field, or else the only field."""
        screen = self.situation.screen
        fields = [each for each in front(screen) if each.editable and visible(each, screen).area]
        if len(fields := [each for each in fields if each.focused] or fields) != 1:
            raise UnusableReplyError(f"there are {len(fields)} fields; give a number")
        return fields[0]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class MoveForm(_Strict):
    @abstractmethod
    def to_move(self, screens: MoveScreen) -> Move:
        """The move that this entry of the reply stands for. Raises UnusableReplyError."""


class Touching(MoveForm):
    do: Literal["tap", "double_tap", "long_press"]
    element: Target
    state: Literal["on", "off"] | None = None

    def to_move(self, screens: MoveScreen) -> Move:
        element, screen = screens.element(self.element), screens.situation.screen
        # Some trees report a working control as disabled, so a model that saw the flag may still try it.
        if screens.later and is_disabled(element, screen):
            raise UnusableReplyError(f"element {self.element} is disabled")
        switch = (switch_beside if self.state else switch_of)(element, screen)
        state = ("on" if switch.checked else "off") if switch else None
        if state != self.state and (screens.later or (state and self.state)):
            raise UnusableReplyError(f"element {self.element} is {state}")
        # A switch's label may ignore taps or open a page of its own, so the switch itself is touched.
        is_apart = isinstance(self.element, str) and not switch_of(element, screen)
        return moves.TouchElement(switch if switch and is_apart else element, self.do)


class Filling(MoveForm):
    do: Literal["fill", "append"]
    element: Target | None
    text: str

    def to_move(self, screens: MoveScreen) -> Move:
        screen = screens.situation.screen
        element = (
            screens.field() if self.element is None else screens.element(self.element, field=not screen.from_pixels)
        )
        # OCR cannot tell a field from a label.
        if not (element.editable or element.from_pixels or screen.from_pixels):
            raise UnusableReplyError(f"element {self.element} is not a field")
        seen = (
            "",
            element.hint,
            self.element,
            *(each.text for each in screens.listing.screen.elements if each.editable),
        )
        replaces = self.do == "fill" and screens.situation.intent.act is not Act.CHANGE
        if screens.later and replaces and element.text not in seen:
            raise UnusableReplyError("the field holds a text")
        return moves.Fill(element, self.text, append=self.do == "append")


class Stroking(MoveForm):
    do: Literal["scroll", "scroll_to_end", "swipe"]
    element: Target | None
    direction: Direction

    def to_move(self, screens: MoveScreen) -> Move:
        screen = screens.situation.screen
        element = None if self.element is None else screens.element(self.element)
        if self.do == "swipe":
            return Perform(across(visible(element, screen) if element else screen.geometry.box, self.direction))
        around = screen.lineage(element) if element else sorted(screen.elements, key=lambda each: -each.box.area)
        upright = scroller(screen) if element is None and self.direction in ("up", "down") else None
        if scrollable := upright or next((each for each in around if each.scrollable), None):
            return moves.Scroll(scrollable, self.direction)
        return Perform(across(screen.geometry.box, OPPOSITE[self.direction]))


class Dragging(MoveForm):
    do: Literal["drag"]
    element: int
    to_x: int
    to_y: int

    def to_move(self, screens: MoveScreen) -> Move:
        screen = screens.situation.screen
        if screens.later or not screen.geometry.box.contains(self.to_x, self.to_y):
            raise UnusableReplyError(f"the point {self.to_x},{self.to_y} is not on the screen that was shown")
        return Perform(Drag(*visible(screens.element(self.element), screen).centre, self.to_x, self.to_y))


class Pressing(MoveForm):
    do: Literal["key"]
    key: Key

    def to_move(self, screens: MoveScreen) -> Move:
        return Perform(Press(self.key))


class Opening(MoveForm):
    do: Literal["open_app", "close_app", "open_link"]
    name: Given

    def to_move(self, screens: MoveScreen) -> Move:
        if self.do == "open_link":
            return Perform(OpenLink(self.name))
        return Perform(OpenApp(self.name) if self.do == "open_app" else CloseApp(self.name))


class ReadMove(MoveForm):
    do: Literal["read"]
    name: Given
    text: str

    def to_move(self, screens: MoveScreen) -> Move:
        if not was_shown(self.text, screens.situation):
            line = next((each for each in self.text.splitlines() if not was_shown(each, screens.situation)), "")
            raise UnusableReplyError(f"{quoted(line, 60)} is on none of the screens; copy each line from one label")
        read = moves.Read(self.name, self.text)
        if screens.situation.intent.act is Act.LIST and (why := unseen_end(self.text.splitlines(), screens.situation)):
            raise UnusableReplyError(why, disputed=read)
        return read


class Asking(MoveForm):
    do: Literal["ask"]
    name: Given
    question: Given

    def to_move(self, screens: MoveScreen) -> Move:
        return moves.Ask(self.name, self.question)


class Waiting(MoveForm):
    do: Literal["wait"]

    def to_move(self, screens: MoveScreen) -> Move:
        return moves.Wait()


class Cited(_Strict):
    text: Given
    state: State


class Finishing(MoveForm):
    do: Literal["done"]
    evidence: list[Cited]
    already: bool = False
    calculations: list[Annotated[str, Field(max_length=2000)]] = []
    answer: str = ""

    def to_move(self, screens: MoveScreen) -> Move:
        cited = (Citation(each.text, each.state, self.already) for each in self.evidence)
        done = moves.Done((*map(str, cited), *map(worked_out, self.calculations)), self.answer.strip())
        counted = [each.text for each in self.evidence if each.state == "counted"]
        if why := unfounded(done, screens.situation) or (counted and unseen_end(counted, screens.situation)):
            raise UnusableReplyError(f'"done" does not stand. {why}', disputed=done)
        return done


class GivingUp(MoveForm):
    do: Literal["give_up"]
    why: Brief

    def to_move(self, screens: MoveScreen) -> Move:
        return moves.GiveUp(self.why)


_Gesture = Touching | Filling | Stroking | Dragging | Pressing | Opening


class HostReply(_Strict):
    reason: Brief
    moves: list[Annotated[_Gesture | ReadMove | Asking | Waiting | Finishing | GivingUp, Field(discriminator="do")]]
    sure: bool


@cache
def schema() -> dict[str, object]:
    whole = HostReply.model_json_schema()
    # Servers that constrain decoding know `anyOf`; not all know `oneOf` or discriminators.
    whole["properties"]["moves"]["items"] = {"anyOf": whole["properties"]["moves"]["items"]["oneOf"]}
    return whole


def read_reply(text: str) -> HostReply:
    try:
        return HostReply.model_validate_json(json_object(text))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise UnusableReplyError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
