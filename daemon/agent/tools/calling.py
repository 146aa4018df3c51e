"""Carries out an intent that is one call of a tool."""

import json
from collections.abc import Mapping
from contextlib import suppress

from pydantic import JsonValue

from sideclaw.daemon.agent.finding import in_text
from sideclaw.daemon.agent.guard.secrets import secret_names
from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.pending import BlockedError, Consent, Need, Pending
from sideclaw.daemon.agent.tools.toolbox import Tool, Toolbox, ToolError, ToolResult
from sideclaw.daemon.agent.values import Value
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.intents import Intent, Output
from sideclaw.daemon.skills.templates import fill, names
from sideclaw.daemon.text import shapes
from sideclaw.daemon.text.kinds import Kind
from sideclaw.models.chat import Caller

_ANSWERING = ("ask", "calculate", "date", "time_between")
"""The tools whose whole result is the value. In any other tool's result, the value must be looked for."""


def call(toolbox: Toolbox, intent: Intent, journal: Journal, consent: Consent | None, caller: Caller) -> ToolResult:
    """Call the intent's tool.

    Raises BlockedError for a tool that may change something, until the person has approved this very call.
    """
    tool, values = toolbox.get(intent.tool, caller), {each.name: _plain(each) for each in journal.values}
    arguments = {key: _typed(tool, key, fill(text, values)) for key, text in intent.arguments.items()}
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


def value_in(result: ToolResult, intent: Intent, output: Output) -> str:
    lines = result.text.splitlines() if result.gives_values else []
    if intent.tool == "memory":
        # The nearest fact to "my address" may well be somebody else's address.
        lines = [each for each in lines if names(each, fill(intent.arguments.get("query", ""), {}))]
    found, whole = in_text(output, "\n".join(lines), of_facts=intent.tool == "memory"), result.text.strip()
    if lines and not found and shapes.is_a(output.type, whole) and _is_bare(intent, output):
        found = [whole]
    if len(found) == 1 and not secret_names(found[0]):
        return found[0]
    where = f"what `{intent.tool}` said{', or more than one was' if found else ''}"
    raise DaemonError(Code.NOT_SEEN, f"No {output.spoken} was found in {where}, so the rest was not done.")


def _is_bare(intent: Intent, output: Output) -> bool:
    is_whole = intent.tool in _ANSWERING or "." in intent.tool
    return len(intent.outputs) == 1 and (is_whole or output.type is Kind.NUMBER)


def _plain(value: Value) -> str:
    """The value as a tool's argument. An amount loses its currency and its thousands separators."""
    figure = shapes.number(value.text) if value.kind is Kind.NUMBER else None
    return value.text if figure is None else f"{figure:f}"


def _typed(tool: Tool, key: str, text: str) -> JsonValue:
    """An argument in the type that the tool's schema gives it. A plan holds every argument as text."""
    properties = tool.schema.get("properties")
    shape = properties.get(key) if isinstance(properties, Mapping) else None
    if isinstance(shape, Mapping) and shape.get("type") != "string":
        with suppress(ValueError):
            parsed: JsonValue = json.loads(text)
            return parsed
    return text
