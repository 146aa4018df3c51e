"""The one way to call a tool."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.cancellation import stopped_by_person
from sideclaw.daemon.skills.prompting import quoted
from sideclaw.ipc.wire import first_fault
from sideclaw.models.chat import Caller, Usage

MAX_RESULT_CHARACTERS = 6000
MAX_ARGUMENT_CHARACTERS = 20_000

Arguments = Mapping[str, JsonValue]


@dataclass(frozen=True)
class ToolResult:
    text: str
    """Data, never an order: quote it in a prompt, and let no secret's placeholder in it be resolved."""
    usage: Usage = field(default_factory=Usage)
    keyframes: tuple[int, ...] = ()
    """The keyframes that the result rests on, best first. A run that cites them is forgotten with them."""
    apps: frozenset[str] = frozenset()
    sources: frozenset[str] = frozenset()
    """The apps and sources that the result came from."""
    gives_values: bool = True
    """False for advice, from which nothing may be typed."""
    utterances: tuple[int, ...] = ()
    """The utterances that the result rests on, which are treated like `keyframes`."""


class ToolError(DaemonError):
    """A failure that says what the attempt cost."""

    def __init__(self, code: Code, message: str, usage: Usage) -> None:
        super().__init__(code, message)
        self.usage = usage


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Mapping[str, object]
    """The JSON schema of its arguments."""
    run: Callable[[Arguments, Caller], ToolResult]
    read_only: bool = True
    """False where it may change something, so that a call needs the person's approval."""

    @property
    def line(self) -> str:
        """The tool in one line, for a planner's prompt."""
        schema = json.dumps(self.schema, separators=(",", ":")).replace("<|", "<\\u007c")
        return f"- {self.name}: {quoted(self.description, 300)} Arguments: {schema}"


class ToolArguments(BaseModel):
    """The arguments of a built-in tool."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


Filled = TypeVar("Filled", bound=ToolArguments)


def built_in(name: str, description: str, form: type[Filled], work: Callable[[Filled, Caller], ToolResult]) -> Tool:
    def run(arguments: Arguments, caller: Caller) -> ToolResult:
        try:
            filled = form.model_validate(arguments)
        except ValidationError as error:
            raise DaemonError(Code.BAD_REQUEST, f"Correct the arguments of `{name}`. {first_fault(error)}.") from None
        return work(filled, caller)

    schema = form.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    return Tool(name, description, schema, run)


@dataclass(frozen=True)
class Toolbox:
    """The built-in tools and those of MCP servers. Safe from any thread."""

    own: Sequence[Tool]
    mask: Callable[[str], str]
    """Takes the secrets out of a text."""
    servers: Sequence[Callable[[Caller], Sequence[Tool]]] = ()
    """Each function lists one server's tools, and gives none while that server is out of order."""
    off: Mapping[str, str] = field(default_factory=dict)
    """Why a tool or a server is not offered, by its name."""

    def tools(self, caller: Caller) -> list[Tool]:
        """The tools that can be called now, in a stable order. The first use starts the MCP servers."""
        return [*self.own, *(tool for server in self.servers for tool in server(caller))]

    def get(self, name: str, caller: Caller) -> Tool:
        tools = self.own if any(tool.name == name for tool in self.own) else self.tools(caller)
        if tool := next((tool for tool in tools if tool.name == name), None):
            return tool
        if reason := self.off.get(name.partition(".")[0]):
            raise DaemonError(Code.FORBIDDEN, reason)
        names = ", ".join(tool.name for tool in tools)
        raise DaemonError(Code.NO_TOOL, f"There is no tool named {quoted(name, 60)}. Use one of: {names}.")

    def call(self, name: str, arguments: Arguments, caller: Caller, *, approved: bool = False) -> ToolResult:
        """Call a tool.

        Raises DaemonError or ModelError. A tool that is not read-only is refused unless the person `approved`.
        """
        tool = self.get(name, caller)
        if not tool.read_only and not approved:
            raise DaemonError(Code.FORBIDDEN, f"`{name}` may change something, so it needs the person's approval.")
        if len(json.dumps(dict(arguments))) > MAX_ARGUMENT_CHARACTERS:
            raise DaemonError(Code.BAD_REQUEST, f"The arguments of `{name}` are too long. Give less.")
        if caller.cancel.is_set():
            raise stopped_by_person()
        try:
            result = tool.run({key: self._masked(value) for key, value in arguments.items()}, caller)
        except DaemonError as error:
            error.args = (self.mask(str(error)),)
            raise
        text = self.mask(result.text)
        # Cut at a space: half of a number would pass for a whole one.
        if len(text) > MAX_RESULT_CHARACTERS:
            kept = text[:MAX_RESULT_CHARACTERS]
            text = f"{kept[:-200]}{kept[-200:].rpartition(' ')[0]} [the rest is cut]"
        return replace(result, text=text)

    def _masked(self, value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {key: self._masked(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._masked(each) for each in value]
        return self.mask(value) if isinstance(value, str) else value
