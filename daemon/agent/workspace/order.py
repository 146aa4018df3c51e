"""What a task asks for. A model reads it as `order.toml` shows, and code checks the reading against the task."""

import ast
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from pathlib import PurePosixPath

from sideclaw.daemon.agent.meaning import prompt
from sideclaw.daemon.agent.reading.asking import ask
from sideclaw.daemon.agent.reading.calls import Misread, call_in, parse, text_in
from sideclaw.daemon.agent.reading.spans import as_given, span_rules
from sideclaw.daemon.agent.workspace.folder import TaskRefusedError
from sideclaw.daemon.agent.workspace.frame_views import CITATION
from sideclaw.daemon.skills.prompting import defused, quoted
from sideclaw.daemon.text import shapes
from sideclaw.daemon.text.kinds import Kind
from sideclaw.daemon.text.words import BY_CHARACTER, quoted_texts, words
from sideclaw.models.chat import Caller, ChatModel, Message

_LETTER = rf"[^\W{BY_CHARACTER}]"
_SUFFIXES = "md|txt|csv|tsv|jsonl?|ya?ml|toml|ini|log"
_START, _END = rf"(?<!{_LETTER})(?<![@./-])", rf"(?!\.?{_LETTER}|[/-])"
# Given a call for "I cannot", a small model uses it for any odd wording. So it names what is asked, and code refuses.
_UNSUPPORTED = ("delete", "rename", "send", "calculate", "only_if", "then")
_FORMS = {
    r'set (?:the )?(?P<name>[\w-]+(?: [\w-]+)?) to (?P<value>"[^"]+"|[^\s"]+) in (?P<file>.+?)\.?': (
        "edit({file})\nset({name}, {value})"
    ),
    r'add (?P<line>"[^"]+") to (?P<file>.+?)\.?': "edit({file})\nappend({line})",
}
_GRAMMAR = r"""
task ::= (other "\n")? (question | summarize | change ("\n" change)?) ("\n" other)? | other
question ::= "answer(" ("text" | "appearance") ", " sources ")" | "compare(" sources ")"
change ::= ("edit(" | "create(") (file | "None") ")\n" (set ("\n" set)* | append | fill | summarize | other) "\ncite()"?
set ::= "set(" span ", " (value | "True" | "False" | find | "citation") (", of=" span)? ")"
append ::= "append(" span (", " find)? ")"
fill ::= "fill(" sources ")"
summarize ::= "summarize(" sources ")"
find ::= "find(" ("text" | "number" | "phone" | "email" | "url" | "appearance") ", " sources ")"
sources ::= "anywhere" | source (", " source)*
other ::= unsupported "(" span ")"
"""


class WorkspaceAction(StrEnum):
    ANSWER = auto()
    COMPARE = auto()
    SUMMARIZE = auto()
    SET = auto()
    FILL = auto()
    APPEND = auto()


class Wanted(StrEnum):
    """What sort of value is to be found."""

    TEXT = auto()
    NUMBER = auto()
    PHONE = auto()
    EMAIL = auto()
    URL = auto()
    APPEARANCE = auto()
    """Something that shows only in a picture."""
    CITATION = auto()
    """Where the other values were found."""


@dataclass(frozen=True)
class OrderEntry:
    """One value to give or to write."""

    name: str = ""
    row: str = ""
    """Whose value it is, where the task says so."""
    stated: str | None = None
    """The value that the task states, or None if it is to be found."""
    wanted: Wanted = Wanted.TEXT


@dataclass(frozen=True)
class WorkOrder:
    action: WorkspaceAction
    entries: tuple[OrderEntry, ...]
    target: str | None
    """The one file to write."""
    creates: bool
    reads: tuple[str, ...]
    sees: bool
    """Whether the task speaks of what was recorded."""

    @property
    def has_source(self) -> bool:
        return self.sees or bool(self.reads)

    def __str__(self) -> str:
        values = [
            " ".join(filter(None, [each.name, each.row and f"of {each.row}", each.stated and quoted(each.stated)]))
            for each in self.entries
        ]
        sources = " and ".join([*(["the frames"] if self.sees else []), *self.reads])
        parts = [self.action, ", ".join(values), self.target and f"in {self.target}", sources and f"from {sources}"]
        return " ".join(filter(None, parts))


def read_order(model: ChatModel, task: str, names: Sequence[str], caller: Caller, *, is_question: bool) -> WorkOrder:
    """Read a task. The model sees the task alone, so nothing in a file or a frame has a say in what is done."""
    task = " ".join(task.split())
    files = _named_files(task, names)
    if not is_question and (calls := _spelt_out(task, files)):
        return _Reading(task, files).order(calls, is_question)
    spelt = [json.dumps(quoted(each, None), ensure_ascii=False) for each in files]
    rules = [
        f"root ::= {'question' if is_question else 'task'}",
        "file ::= " + " | ".join(spelt or ['"None"']),
        "source ::= " + " | ".join(['"video"', *spelt]),
        "unsupported ::= " + " | ".join(map(json.dumps, _UNSUPPORTED)),
        "value ::= span" + (r' | "\"\""' if '""' in task else ""),
    ]
    grammar = "\n".join([*rules, _GRAMMAR, span_rules([task])])
    messages = [*prompt(__package__, "order"), Message("user", defused(task))]
    try:
        return ask(model, messages, caller, grammar, lambda said: _Reading(task, files).order(said.text, is_question))
    except Misread as fault:
        raise TaskRefusedError(
            f"The task was not understood: {fault}. Put it in other words, or pair a host."
        ) from None


def _spelt_out(task: str, files: Mapping[str, str]) -> str | None:
    """The calls for a task that is in one of the two forms which, by the manual, need no model."""
    for form, call in _FORMS.items():
        if (found := re.fullmatch(form, task, re.IGNORECASE)) and found["file"] in files:
            return call.format(**{name: repr(text) for name, text in found.groupdict().items()})
    return None


@dataclass
class _Reading:
    """Makes an order of a model's calls. A faulty reading raises Misread, and an impossible task TaskRefusedError."""

    task: str
    files: Mapping[str, str]
    spans: list[str] = field(default_factory=list)
    """The parts of the task that the calls account for."""
    reads: list[str] = field(default_factory=list)
    sees: bool = False

    def order(self, text: str, is_question: bool) -> WorkOrder:
        actions, entries, targets = set[WorkspaceAction](), list[OrderEntry](), dict[str, bool]()
        for statement in parse(text):
            name, given, keywords = call_in(statement.value if isinstance(statement, ast.Expr) else statement)
            match name, given, list(keywords):
                case _, [part, *_], _ if name in _UNSUPPORTED:
                    said = f"{name.replace('_', ' ')} {quoted(self._span(part))}"
                    raise TaskRefusedError(f"The local models cannot do this: {said}. Leave that out, or pair a host.")
                case "edit" | "create", [ast.Constant(None)], []:
                    raise TaskRefusedError(
                        "The task names no file to write. Name one, or pair a host, which can find it."
                    )
                case "edit" | "create", [file], []:
                    targets[self._file(file)] = name == "create"
                case "cite", [], []:
                    pass  # What is found is always cited. Without this call, a model makes a field of such words.
                case "compare" | "summarize" | "fill", _, []:
                    entries.append(self._sought(Wanted.TEXT, given))
                case "answer", [ast.Name(wanted), *sources], []:
                    entries.append(self._sought(wanted, sources))
                case "append", [line], []:
                    entries.append(OrderEntry(stated=self._span(line)))
                case ("set", [key, value], [] | ["of"]) | ("append", [key, ast.Call() as value], []):
                    if (span := self._span(key)) in self.files:
                        raise Misread(f"{quoted(span)} is a file, which goes into edit or is a source")
                    row = self._span(keywords["of"]) if keywords else ""
                    entries.append(replace(self._value(value), name=span, row=row))
                case _:
                    raise Misread(f"{ast.unparse(statement)[:60]} is none of the calls")
            actions |= {each for each in WorkspaceAction if each == name}
        if len(targets) > 1:
            raise TaskRefusedError("The local models write one file for each task. Split it up, or pair a host.")
        if len(actions) != 1 or (entries[1:] and WorkspaceAction.SET not in actions):
            raise Misread("it must do exactly one thing")
        if all(each.wanted is Wanted.CITATION for each in entries):
            raise Misread("it sets only citations, and finds no value to cite")
        action, target = actions.pop(), next(iter(targets), None)
        if action is not WorkspaceAction.SUMMARIZE and (target is None) != (
            action in (WorkspaceAction.ANSWER, WorkspaceAction.COMPARE)
        ):
            raise Misread("a change needs edit or create, and a question has neither")
        if target and is_question:
            raise Misread("this is a question")
        reads = tuple(dict.fromkeys(each for each in (self.reads if target else self.files.values()) if each != target))
        quotes = quoted_texts(self.task)
        creates = any(targets.values()) or all(each.name in quotes for each in entries)
        sees = self.sees or bool(CITATION.search(self.task)) or (action is WorkspaceAction.COMPARE and len(reads) == 1)
        order = WorkOrder(action, tuple(entries), target, creates, reads, sees)
        if target:
            self._check_complete(order, quotes)
        return order

    def _check_complete(self, order: WorkOrder, quotes: Sequence[str]) -> None:
        """Refuses a reading that leaves out a file, a key or a stated value."""
        needed = [*self.files, *(each for each in quotes if order.creates and each.isidentifier())]
        if not order.has_source and order.action in (WorkspaceAction.SET, WorkspaceAction.APPEND):
            # With nothing to search, a number or a quotation can only be a value or a row.
            needed += [*quotes, *(each for each in words(self.task) if re.search(r"\d", each))]
        accounted = set(words(" ".join(self.spans)))
        if left := [each for each in needed if not accounted.issuperset(words(each))]:
            raise Misread(f"it leaves out {quoted(left[0])}, which the task gives")

    def _value(self, node: ast.expr) -> OrderEntry:
        match node:
            case ast.Call(ast.Name("find"), [ast.Name(wanted), *sources]):
                return self._sought(wanted, sources)
            case ast.Name("citation"):
                return OrderEntry(wanted=Wanted.CITATION)
            case ast.Constant(bool() as flag):
                return OrderEntry(stated=json.dumps(flag))
            case ast.Constant("") if '""' in self.task:
                return OrderEntry(stated="")
        # A model tends to leave out a number's sign or currency.
        span, numbers = self._span(node), (self.task[slice(*each)] for each in shapes.spans(Kind.NUMBER, self.task))
        whole = [each for each in numbers if span in each and words(each) == words(span)]
        return OrderEntry(stated=whole[0] if len(whole) == 1 else span)

    def _sought(self, wanted: str, sources: Sequence[ast.expr]) -> OrderEntry:
        if wanted not in list(Wanted):
            raise Misread(f"{wanted} is no kind of value")
        self.sees |= "video" in map(text_in, sources)
        self.reads += [self._file(each) for each in sources if text_in(each) not in ("video", "anywhere")]
        return OrderEntry(wanted=Wanted(wanted))

    def _span(self, node: ast.expr) -> str:
        if (span := as_given(text_in(node), [self.task])) is None:
            raise Misread(f"{quoted(text_in(node))} does not stand in the task")
        self.spans.append(span)
        return span

    def _file(self, node: ast.expr) -> str:
        if (span := self._span(node)) not in self.files:
            raise Misread(f"{quoted(span)} is not a file that the task names")
        return self.files[span]


def _named_files(task: str, names: Sequence[str]) -> dict[str, str]:
    """The path of each file that the task names, by the task's spelling.

    An existing file may be named without its folder, and in any letter case.
    """
    bases = Counter(PurePosixPath(name).name.casefold() for name in names)
    paths = {base: name for name in names if bases[base := PurePosixPath(name).name.casefold()] == 1}
    paths |= {name.casefold(): name for name in names}
    known = [each for each in paths if each in task.casefold() and ("." in each or "/" in each)]
    new = rf"(?:{_LETTER}|[./-])*{_LETTER}\.(?:{_SUFFIXES})"
    pattern = "|".join([*map(re.escape, sorted(known, key=len, reverse=True)), new])
    found = re.findall(rf"{_START}(?!//)(?:{pattern}){_END}", task, re.I)
    return {each: each if each in names else paths.get(each.casefold(), each) for each in found}
