"""The JSON that the host answers with, and the move that each form of it means."""

from abc import abstractmethod
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sideclaw.daemon.agent import moves
from sideclaw.daemon.agent.moves import Direction, Move, Perform, Situation
from sideclaw.daemon.agent.deciders.host.asking import Answer, UnusableReplyError
from sideclaw.daemon.agent.deciders.host.briefing import is_given
from sideclaw.daemon.agent.deciders.host.listing import Listing, visible
from sideclaw.daemon.agent.deciders.vision.strokes import OPPOSITE, across
from sideclaw.daemon.agent.deciders.vision.syntax import json_object
from sideclaw.edge.devices.actions import CloseApp, Drag, Key, OpenApp, OpenLink, Press
from sideclaw.models.chat import STEERING

# The limit steers constrained decoding, so that a small model stops; a longer text from a large one is no fault.
Brief = Annotated[str, Field(json_schema_extra={"maxLength": 200, STEERING: True})]
Given = Annotated[str, Field(min_length=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Form(_Strict):
    @abstractmethod
    def meaning(self, listing: Listing, situation: Situation) -> Move: ...


class Touching(_Form):
    do: Literal["tap", "double_tap", "long_press"]
    element: int

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        element = listing.element(self.element)
        if not element.enabled:
            raise UnusableReplyError(f"element {self.element} is disabled")
        return moves.TouchElement(element, self.do)


class Filling(_Form):
    do: Literal["fill"]
    element: int
    text: str
    composed: bool

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        element = listing.element(self.element)
        # OCR cannot tell a field from a label.
        if not (element.editable or element.from_pixels or listing.screen.from_pixels):
            raise UnusableReplyError(f"element {self.element} is not a field")
        return moves.Fill(element, self.text, self.composed and not is_given(self.text, situation))


class Stroking(_Form):
    do: Literal["scroll", "swipe"]
    element: int | None
    direction: Direction

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        screen = listing.screen
        element = None if self.element is None else listing.element(self.element)
        if self.do == "swipe":
            return Perform(across(visible(element, screen) if element else screen.geometry.box, self.direction))
        around = screen.lineage(element) if element else sorted(screen.elements, key=lambda each: -each.box.area)
        if scrollable := next((each for each in around if each.scrollable), None):
            return moves.Scroll(scrollable, self.direction)
        return Perform(across(screen.geometry.box, OPPOSITE[self.direction]))


class Dragging(_Form):
    do: Literal["drag"]
    element: int
    to_x: int
    to_y: int

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        if not listing.screen.geometry.box.contains(self.to_x, self.to_y):
            raise UnusableReplyError(f"the point {self.to_x},{self.to_y} is outside the screen")
        return Perform(Drag(*visible(listing.element(self.element), listing.screen).centre, self.to_x, self.to_y))


class Pressing(_Form):
    do: Literal["key"]
    key: Key

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        return Perform(Press(self.key))


class Switching(_Form):
    do: Literal["open_app", "close_app"]
    app: Given

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        return Perform(OpenApp(self.app) if self.do == "open_app" else CloseApp(self.app))


class Linking(_Form):
    do: Literal["open_link"]
    link: Given

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        return Perform(OpenLink(self.link))


class Reading(_Form):
    do: Literal["read"]
    name: Given
    text: Given

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        readable = (each for each in listing.screen.elements if not each.password)
        shown = (" ".join(text.split()) for each in readable for text in (each.text, each.description))
        wanted = " ".join(self.text.split())
        if not wanted or not any(wanted in text for text in shown):
            raise UnusableReplyError("the text to read is not on the screen; copy it exactly from one element")
        return moves.Read(self.name, self.text)


class Asking(_Form):
    do: Literal["ask"]
    name: Given
    question: Given

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        return moves.Ask(self.name, self.question)


class Resting(_Form):
    do: Literal["wait", "done"]

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        return moves.Wait() if self.do == "wait" else moves.Done()


class GivingUp(_Form):
    do: Literal["give_up"]
    why: Brief

    def meaning(self, listing: Listing, situation: Situation) -> Move:
        return moves.GiveUp(self.why)


class HostReply(_Strict):
    reason: Brief
    move: Annotated[
        Touching
        | Filling
        | Stroking
        | Dragging
        | Pressing
        | Switching
        | Linking
        | Reading
        | Asking
        | Resting
        | GivingUp,
        Field(discriminator="do"),
    ]
    sure: bool


def schema() -> dict[str, object]:
    whole = HostReply.model_json_schema()
    # Servers that constrain decoding know `anyOf`; not all know `oneOf` or discriminators.
    whole["properties"]["move"] = {"anyOf": whole["properties"]["move"]["oneOf"]}
    return whole


def read_reply(text: str, listing: Listing, situation: Situation) -> Answer:
    try:
        reply = HostReply.model_validate_json(json_object(text))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise UnusableReplyError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    return Answer(reply.move.meaning(listing, situation), reply.reason, reply.sure)
