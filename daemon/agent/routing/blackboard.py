"""Puts a subtask's outputs on the blackboard: each of its type, and only from where it really stands."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.guard.secrets import secret_names
from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.moves import Decision, Read, Scroll, Who
from sideclaw.daemon.agent.pending import BlockedError, Consent, Need, Pending
from sideclaw.daemon.agent.routing import shapes
from sideclaw.daemon.agent.routing.finding import Find, Line, find, lines_of, locate
from sideclaw.daemon.agent.values import Kind, Provenance
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.layout import scroller
from sideclaw.daemon.skills.plans import Output, Place
from sideclaw.daemon.skills.prompting import fitting, quoted
from sideclaw.daemon.skills.trace import looks_alike
from sideclaw.edge.devices.screen import Screen
from sideclaw.models.chat import Caller, ChatModel, Message
from sideclaw.models.errors import Code as ModelCode
from sideclaw.models.errors import ModelError

MAX_SCROLLS = 5
MAX_OPTIONS = 9
_SCHEMA = {"type": "object", "properties": {"value": {"type": "string"}}, "required": ["value"]}


def put(journal: Journal, output: Output, text: str, where: str) -> None:
    # A secret that was seen is masked as its placeholder, which must not travel on to be typed.
    if not shapes.is_a(output.type, text) or secret_names(text):
        raise missing(output, where)
    journal.put(output.name, text, Provenance.SCREEN, output.type)


def missing(output: Output, where: str) -> DaemonError:
    return DaemonError(Code.NOT_SEEN, f"No {output.spoken} was found in {where}, so the rest was not done.")


@dataclass(frozen=True)
class Reader:
    """Reads outputs off the page that a subtask has opened."""

    gateway: Gateway
    app: str
    where: str
    host: ChatModel | None
    """Asked only to point at free text that no rule finds."""
    caller: Caller

    def read(self, output: Output, consent: Consent | None) -> Place:
        """Raises BlockedError where the page shows several, and DaemonError where it shows none."""
        screen = self._look(output)
        chosen = consent.pending.release(consent.index, screen) if consent else None
        if chosen and isinstance(chosen.move, Read) and (picked := locate(chosen.move.text, lines_of(screen))):
            return self._keep(output, picked, screen, Who.PERSON)
        for _ in range(MAX_SCROLLS + 1):
            lines = lines_of(screen)
            if len(found := find(output, lines)) > 1:
                raise BlockedError(_which(output, found, screen))
            if found:
                return self._keep(output, found[0], screen, Who.ROUTINE if output.place else Who.RANKER)
            if pointed := self._ask_host(output, lines):
                return self._keep(output, pointed, screen, Who.HOST)
            if (holder := scroller(screen)) is None:
                break
            self.gateway.send(Decision(Scroll(holder), Who.RANKER, None, True, f"look for the {output.spoken}"), screen)
            before, screen = screen, self._look(output)
            if looks_alike(before, screen):
                break
        raise missing(output, self.where)

    def _look(self, output: Output) -> Screen:
        if (screen := self.gateway.look()).app != self.app:
            raise missing(output, self.where)
        return screen

    def _keep(self, output: Output, found: Find, screen: Screen, who: Who) -> Place:
        put(self.gateway.journal, output, found.text, self.where)
        self.gateway.journal.note(Decision(Read(output.name, found.text), who, None, True, "it stands there"), screen)
        # A plan keeps the words before a value, which an excluded app must not give it.
        return Place(id=found.place.id) if self.gateway.journal.private else found.place

    def _ask_host(self, output: Output, lines: Sequence[Line]) -> Find | None:
        """Whatever the page says to it, the most that it can do is to point at other words of that page."""
        if self.host is None or output.type not in (Kind.TEXT, Kind.LIST) or shapes.is_code(output.spoken):
            return None
        shown = fitting((quoted(each.text, 2000) for each in lines), self.host.abilities.context // 2)
        messages = [
            Message("system", files(__package__).joinpath("reading.txt").read_text("utf-8")),
            Message("user", "\n".join(["Screen:", *shown, f"Wanted: the {output.spoken}"])),
        ]
        try:
            reply = self.host.complete(messages, self.caller.showing(apps=[self.app]), max_tokens=400, schema=_SCHEMA)
        except ModelError as error:
            self.gateway.journal.spend(error.usage)
            if error.code is ModelCode.CANCELLED:
                raise
            self.caller.report(f"Going on without the host. {error}")
            return None
        self.gateway.journal.spend(reply.usage)
        answer = json.loads(reply.text)
        value = answer.get("value") if isinstance(answer, dict) else None
        return locate(value.strip(), lines) if isinstance(value, str) else None


def _which(output: Output, found: Sequence[Find], screen: Screen) -> Pending:
    texts = tuple(each.text for each in found[-MAX_OPTIONS:])
    choices = [Decision(Read(output.name, text), Who.PERSON, None, True, "the person chose it") for text in texts]
    question = f"The screen shows more than one {output.spoken}. Which is meant?"
    return Pending(Need.CHOICE, question, options=texts).holding(choices, screen)
