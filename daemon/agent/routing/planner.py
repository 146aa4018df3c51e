"""Asks a model for a plan. It sees the request, the apps, the tools and what is known, and nothing of any screen."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files

from pydantic import BaseModel, JsonValue, ValidationError

from sideclaw.daemon.agent.remote.asking import UnusableReplyError
from sideclaw.daemon.agent.remote.briefing import name_of_app
from sideclaw.daemon.agent.routing.checking import Grounds, fault
from sideclaw.daemon.agent.routing.shapes import kind_named
from sideclaw.daemon.agent.tools.toolbox import Tool
from sideclaw.daemon.agent.values import Kind
from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.skills.injection import Injector, Knowledge
from sideclaw.daemon.skills.plans import MAX_HINTS, MAX_OUTPUTS, MAX_SUBTASKS, Output, Subtask
from sideclaw.daemon.skills.prompting import fitting, quoted, section, tokens
from sideclaw.daemon.skills.templates import literal, slot
from sideclaw.ipc.wire import first_fault
from sideclaw.models.chat import STEERING, Caller, ChatModel, Message, Usage
from sideclaw.models.errors import Code, ModelError

ATTEMPTS = 3
_REPLY_TOKENS = 1000
_MAX_PROMPT_TOKENS = 8000
_BLANK = re.compile(r"\$?(?<!\{)\{([A-Za-z][\w -]{0,39})\}")


class _Output(BaseModel):
    name: str
    type: Kind = Kind.TEXT


class _Subtask(BaseModel):
    use: str
    goal: str
    outputs: list[_Output] = []
    hints: list[str] = []
    arguments: dict[str, JsonValue] = {}


class _Reply(BaseModel):
    subtasks: list[_Subtask]
    skill: str | None = None


@dataclass(frozen=True)
class Planner:
    model: ChatModel
    injector: Injector
    knowledge: Knowledge
    tools: Sequence[Tool]
    grounds: Grounds
    spend: Callable[[Usage], None]

    def plan(self, caller: Caller, done: Sequence[Subtask] = (), failed: Subtask | None = None) -> list[Subtask]:
        """The subtasks that follow those that are `done`. Raises ModelError or UnusableReplyError."""
        caller = caller.showing(apps=self.knowledge.apps, sources=self.knowledge.sources)
        instructions = files(__package__).joinpath("planner.txt").read_text("utf-8")
        reply_tokens = min(_REPLY_TOKENS, self.model.abilities.context // 8)
        room = min(self.model.abilities.context - reply_tokens, _MAX_PROMPT_TOKENS) - tokens(instructions)
        notes, why = list[str](), ""
        for _ in range(ATTEMPTS):
            messages = [
                Message("system", instructions),
                Message("user", "\n\n".join([*self._brief(room, done, failed), *notes])),
            ]
            try:
                reply = self._ask(messages, caller, reply_tokens)
                if reply.skill and not reply.subtasks:
                    why = "it only asked for skills"
                    notes.append(self._skill(reply.skill))
                    continue
                subtasks = [self._subtask(each) for each in reply.subtasks]
            except ValidationError as error:
                why = first_fault(error)
            except UnusableReplyError as error:
                why = str(error)
            else:
                if not subtasks:
                    raise UnusableReplyError(f"{self.model.name} sees no way to do it")
                if not (why := fault([*done, *subtasks], self.grounds) or ""):
                    return subtasks
            notes.append(f"Your last plan could not be used: {why[:200]}. Reply with a better one.")
        raise UnusableReplyError(f"in the last plan of {self.model.name}, {why}")

    def _ask(self, messages: Sequence[Message], caller: Caller, reply_tokens: int) -> _Reply:
        try:
            reply = self.model.complete(messages, caller, max_tokens=reply_tokens, schema=self._schema())
        except ModelError as error:
            self.spend(error.usage)
            if error.code is not Code.BAD_REPLY:
                raise
            raise UnusableReplyError("the reply was empty, cut short or not in the form asked for") from error
        self.spend(reply.usage)
        return _Reply.model_validate_json(reply.text)

    def _brief(self, room: int, done: Sequence[Subtask], failed: Subtask | None) -> list[str]:
        """What changes least comes first, so that a server can cache it."""
        grounds = self.grounds
        apps = sorted(
            grounds.apps, key=lambda app: (app.name.casefold() not in grounds.request.casefold(), not app.roles)
        )
        values = [*grounds.values, *(output.name for each in done for output in each.outputs)]
        return [
            *section("Tools", fitting((each.line for each in self.tools), room // 3)),
            f"Apps: {', '.join(fitting(map(name_of_app, apps), room // 5))}",
            *filter(None, ["\n".join(fitting(self.knowledge.text.splitlines(), room // 4))]),
            *section("The request before this one, which is over", [quoted(each, 1000) for each in grounds.said]),
            *section("Values at hand", [f"{{{name}}}" for name in values]),
            f"Request: {grounds.request}",
            *section("Done already, and not to be planned again", [quoted(each.task) for each in done]),
            *section("This failed, so plan the rest in another way", [quoted(failed.task)] if failed else []),
        ]

    def _skill(self, name: str) -> str:
        # Only the catalogue's, whose apps the caller has declared.
        if name.strip().casefold() not in self.knowledge.cold:
            raise UnusableReplyError(f"{quoted(name, 60)} is not among the other skills")
        try:
            return f"The skill that you asked for:\n{self.injector.skill(name).full}"
        except DaemonError as error:
            raise UnusableReplyError(str(error)) from error

    def _subtask(self, given: _Subtask) -> Subtask:
        use = given.use.strip().casefold()
        tool = next((each.name for each in self.tools if each.name == given.use), "")
        apps = sorted({app.id for app in self.grounds.apps if use in (app.name.casefold(), app.id.casefold())})
        if not tool and len(apps) > 1:
            raise UnusableReplyError(f"several apps have that name, so use one of: {', '.join(apps)}")
        arguments = {k: v if isinstance(v, str) else json.dumps(v) for k, v in given.arguments.items() if tool}
        return Subtask(
            goal=_template(given.goal),
            app="" if tool else next(iter(apps), given.use),
            tool=tool,
            arguments={key: _template(value) for key, value in arguments.items()},
            outputs=tuple(map(_output, given.outputs)),
            hints=tuple(_template(each) for each in given.hints[:MAX_HINTS]),
        )

    def _schema(self) -> dict[str, object]:
        def record(optional: dict[str, object], **fields: object) -> dict[str, object]:
            shape = {"type": "object", "properties": fields | optional, "required": list(fields)}
            return shape | {"additionalProperties": False}

        def listed(item: object, most: int) -> dict[str, object]:
            return {"type": "array", "items": item, "maxItems": most, "default": []}

        text = {"type": "string"}
        called = [app.name for app in self.grounds.apps]
        means = [app.name if called.count(app.name) == 1 else app.id for app in self.grounds.apps]
        subtask = record(
            {"arguments": {"type": "object"}} if self.tools else {},
            use={"type": "string", "enum": [*means, *(each.name for each in self.tools)], STEERING: True},
            goal=text,
            outputs=listed(record({}, name=text, type={"type": "string", "enum": list(map(str, Kind))}), MAX_OUTPUTS),
            hints=listed(text, MAX_HINTS),
        )
        return record({"skill": text} if self.knowledge.cold else {}, subtasks=listed(subtask, MAX_SUBTASKS))


def _template(text: str) -> str:
    pieces = _BLANK.split(text.strip())
    return "".join(slot(_name(piece)) if number % 2 else literal(piece) for number, piece in enumerate(pieces))


def _name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.casefold()).strip("_")


def _output(given: _Output) -> Output:
    """A name such as "address" says more than the type "text" does, and a "tracking number" may have letters."""
    name = _name(given.name)
    named = kind_named(name.replace("_", " "))
    is_vague = given.type is Kind.TEXT or (given.type is Kind.NUMBER and named is Kind.TEXT)
    return Output(name=name, type=named if named and is_vague and name != "number" else given.type)
