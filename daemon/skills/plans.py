"""A plan as data. This is its form in the bank and in an export, so a field is never renamed or removed.

Templates are written as in a routine. `${name}` is one of the plan's parameters, or a value on the blackboard.
"""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from sideclaw.daemon.text.kinds import Kind
from sideclaw.daemon.skills.routine import MAX_PARAMETERS, Parameter, Part, Templated, Text
from sideclaw.daemon.skills.templates import Arguments, fill, literal, slots

MAX_SUBTASKS = 8
MAX_OUTPUTS = 5
MAX_HINTS = 10


class Place(Part):
    """Where on a screen a value stood."""

    id: Text = ""
    """Of the element that showed it."""
    lead: Text = ""
    """The last few words before it."""


class Output(Part):
    name: Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
    type: Kind = Kind.TEXT
    place: Place | None = None

    @property
    def spoken(self) -> str:
        return self.name.replace("_", " ")


class Subtask(Part):
    """A goal in one app, or one call of a tool."""

    goal: Annotated[Templated, StringConstraints(min_length=1)]
    app: Text = ""
    tool: Text = ""
    arguments: dict[Text, Templated] = Field(default_factory=dict, max_length=20)
    outputs: tuple[Output, ...] = Field(default=(), max_length=MAX_OUTPUTS)
    hints: tuple[Templated, ...] = Field(default=(), max_length=MAX_HINTS)

    @model_validator(mode="after")
    def _has_one_means(self) -> Self:
        if bool(self.app) == bool(self.tool):
            raise ValueError("a subtask has either an `app` or a `tool`")
        return self

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(name for text in (self.goal, *self.arguments.values()) for name in slots(text)))

    @property
    def task(self) -> str:
        """The goal as a request. It names its inputs and never holds them, so nothing that was read is an order."""
        return spelt_out(self.goal)


class Plan(Part):
    request: Templated
    parameters: tuple[Parameter, ...] = Field(default=(), max_length=MAX_PARAMETERS)
    subtasks: tuple[Subtask, ...] = Field(min_length=1, max_length=MAX_SUBTASKS)

    @model_validator(mode="after")
    def _parameters_are_used(self) -> Self:
        names = {each.name for each in self.parameters}
        if set(slots(self.request)) != names:
            raise ValueError(f"the `request` must hold just these parameters: {sorted(names)}")
        if not any(map(str.isalpha, fill(self.request, dict.fromkeys(names, "")))):
            raise ValueError("the `request` needs a word of its own")
        if idle := sorted(names - {name for each in self.subtasks for name in each.inputs}):
            raise ValueError(f"no subtask uses `${{{idle[0]}}}`, so its value would be ignored")
        return self

    @property
    def title(self) -> str:
        return fill(self.request, {each.name: each.example for each in self.parameters})

    @property
    def sentence(self) -> str:
        return _with_blanks(self.request)

    def outline(self) -> Iterator[str]:
        for subtask in self.subtasks:
            reads = "".join(f"; read <{each.name}> ({each.type})" for each in subtask.outputs)
            yield f"{subtask.app or subtask.tool}: {_with_blanks(subtask.goal)}{reads}"

    def subtasks_for(self, arguments: Arguments) -> list[Subtask]:
        """With the parameters filled in, so that only values on the blackboard are left to come."""

        def bound(template: str) -> str:
            kept = {name: f"${{{name}}}" for name in slots(template)}
            given = {name: literal(value) for name, value in arguments.items()}
            return "$$".join(fill(piece, kept | given) for piece in template.split("$$"))

        return [
            each.model_copy(
                update={"goal": bound(each.goal), "arguments": {k: bound(v) for k, v in each.arguments.items()}}
            )
            for each in self.subtasks
        ]


def spelt_out(template: str) -> str:
    return fill(template, {name: f"this {name.replace('_', ' ')}" for name in slots(template)})


def _with_blanks(template: str) -> str:
    return fill(template, {name: f"<{name}>" for name in slots(template)})
