"""Carries out a subtask that is one call of a tool."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from pydantic import JsonValue

from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.pending import BlockedError, Consent, Need, Pending
from sideclaw.daemon.agent.routing import blackboard, shapes
from sideclaw.daemon.agent.deciders.finding import Line, find
from sideclaw.daemon.agent.tools.toolbox import Result, Tool, Toolbox, ToolError
from sideclaw.daemon.agent.values import Kind, Value
from sideclaw.daemon.skills.plans import Output, Subtask
from sideclaw.daemon.skills.templates import fill, names
from sideclaw.models.chat import Caller

_ANSWERING = ("ask", "calculate", "date", "time_between")
"""All that these say is the value. Any other tool's text only holds it."""


def call(toolbox: Toolbox, subtask: Subtask, journal: Journal, consent: Consent | None, caller: Caller) -> Result:
    """Raises BlockedError for a tool that may change something, until the person has approved this very call."""
    tool, values = toolbox.get(subtask.tool, caller), {each.name: _plain(each) for each in journal.values}
    arguments = {key: _typed(tool, key, fill(text, values)) for key, text in subtask.arguments.items()}
    shown = json.dumps(arguments, ensure_ascii=False)
    question = f"It wants to call `{tool.name}`, which may change something, with {shown}."
    approved = consent is not None and consent.pending.question == question
    if not tool.read_only and not approved:
        raise BlockedError(Pending(Need.APPROVAL, question))
    try:
        result = toolbox.call(tool.name, arguments, caller, approved=approved)
    except ToolError as error:
        journal.spend(error.usage)
        raise
    journal.spend(result.usage)
    return result


def value_in(result: Result, subtask: Subtask, output: Output) -> str:
    lines = [Line(each) for each in result.text.splitlines()] if result.gives_values else []
    if subtask.tool == "memory":
        # The nearest fact to "my address" may well be somebody else's address.
        lines = [each for each in lines if names(each.text, fill(subtask.arguments.get("query", ""), {}))]
    if len(found := find(output, lines)) == 1:
        return found[0].text
    if lines and not found and shapes.is_a(output.type, result.text.strip()) and _is_bare(subtask, output):
        return result.text.strip()
    raise blackboard.missing(output, f"what `{subtask.tool}` said{', or more than one was' if found else ''}")


def _is_bare(subtask: Subtask, output: Output) -> bool:
    is_whole = subtask.tool in _ANSWERING or "." in subtask.tool
    return len(subtask.outputs) == 1 and (is_whole or output.type is Kind.NUMBER)


def _plain(value: Value) -> str:
    """An amount without its currency and its thousands' commas, so that it can be reckoned with."""
    return re.sub(r"[^\d.,-]|,(?=\d{3}\b)", "", value.text) if value.kind is Kind.NUMBER else value.text


def _typed(tool: Tool, key: str, text: str) -> JsonValue:
    """A plan holds every argument as text. The tool's schema says which are something else."""
    properties = tool.schema.get("properties")
    shape = properties.get(key) if isinstance(properties, Mapping) else None
    if isinstance(shape, Mapping) and shape.get("type") != "string":
        with suppress(ValueError):
            parsed: JsonValue = json.loads(text)
            return parsed
    return text
