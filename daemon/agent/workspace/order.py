"""Reads a task by rules: which file it writes, which it reads, and what is to be found. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from sideclaw.daemon.agent.workspace.fields import ROW_SEPARATOR, Field
from sideclaw.daemon.agent.workspace.folder import RefusedError
from sideclaw.daemon.agent.workspace.views import CITATION
from sideclaw.daemon.recall.words import FILLER, stem, words
from sideclaw.daemon.skills.prompting import quoted

_CHANGES = "update|correct|fix|set|change|fill in|fill|complete|replace|reconcile"
_TELLS = "note|copy|list|summari[sz]e|describe"
"""With these, a file that something is "in" is only read, unless it is new."""
_ADDS = f"write|create|make|save|record|add|append|log|put|enter|store|{_TELLS}"
_REMOVES = re.compile(r"^(?:please )?(?:delete|remove|erase|move|rename)\b", re.I)
_VERB = re.compile(rf"(?:^|[.:;,!?]\s+|\b(?:please|(?:can|could) you) )({_CHANGES}|{_ADDS})\b(?!\.\w)", re.I)
_LATER_VERB = re.compile(rf"\b(?:and|then) ({_CHANGES}|{_ADDS})\b(?!\.\w)", re.I)
_FILE = re.compile(r"(?<![\w@./:-])[\w./-]*[\w-]\.(?:md|txt|csv|tsv|jsonl?|ya?ml|toml|ini|log)\b", re.I)
_TO = re.compile(
    rf"\b(?:in|into|to|at|as|of|{_CHANGES}|create|write|make)(?: (?:the|a|new|file|named|called))* \W?$", re.I
)
_ORIGIN = re.compile(
    r"\b(?:from|using|according to|as shown|to match|so that)\b.*?(?=\b(?:in|into|to) \x00|\. |$)", re.I
)
_SEEING = re.compile(r"\b(?:clip|video|recording|footage|camera|screen|seen|saw|frame)s?\b", re.I)
_COMPOSING = re.compile(r"\b(?:summar\w+|describ\w+|description|draft|report on)\b", re.I)
_COMPARING = re.compile(r"\b(?:compar|differ|(?:dis)?agree|conflict|contradict|match|wrong|out of date)", re.I)
_CITING = re.compile(r"[^.?!]*\b(?:cite|citing|citation)\b.*?(?:[.?!](?=\s|$)|$)|\[\w+ @ MM:SS\]", re.I)
_STATED = re.compile(
    r" to (?:[\"“](?P<quoted>[^\"“”\0]*)[\"”]"
    r"|(?!(?:what|whatever|match|the|its|their)\b)(?P<bare>[^\0]{1,200}?)(?= in \0|(?:,| and) [^,]{1,80} to |\.?$))"
)
_KEYS = re.compile(r"\b(?:keys?|fields?|columns?):? ((?:\w+, )*\w+(?:,? and \w+)?)", re.I)
_PROOF = frozenset({"evidence", "citation", "cite", "source", "seen at"})


@dataclass(frozen=True)
class Order:
    target: str | None
    """The path to write, as the task gives it."""
    reads: tuple[str, ...]
    """The other files that it names."""
    wording: str
    """The task, with no word on how to cite."""
    head: str
    """The part that says what to write, without where it comes from."""
    times: tuple[tuple[str, str], ...]
    """The source and the time of each citation in it."""
    sees: bool
    """It speaks of what was seen."""
    may_add: bool
    composes: bool
    compares: bool
    keys: tuple[str, ...]
    """What it puts in quotes, or calls keys: those of a new JSON file, or a line to add."""
    given: tuple[tuple[str, str], ...]
    """For each value that it states, the words before it and the value."""

    def stated(self, field: Field) -> str | None:
        """The first value that comes after the field's name."""
        return next((value for before, value in self.given if terms(field.name) <= terms(before)), None)


def read_order(task: str, names: Sequence[str], *, is_question: bool = False) -> Order:
    task = " ".join(task.split())
    mentions = _mentions(task, names)
    # "Did he open the box and put it down?" orders nothing.
    verb = None if is_question else _VERB.search(task) or (None if task.endswith("?") else _LATER_VERB.search(task))
    if not is_question and not verb and _REMOVES.search(task):
        raise RefusedError("The local models delete, move and rename nothing. Do that yourself.")
    target, marked = verb and _target(task, verb[1].lower(), mentions, names), task
    for _, (start, end) in reversed(mentions):
        marked = f"{marked[:start]}\0{marked[end:]}"
    sees, reads = (
        bool(_SEEING.search(marked) or CITATION.search(task)),
        [name for name, _ in mentions if name != target],
    )
    stated = list(_STATED.finditer(marked)) if verb and re.fullmatch(_CHANGES, verb[1], re.I) else []
    stated = [each for each in stated if each["quoted"] is not None or not (sees or reads)]
    given = tuple((marked[: each.start()], each["quoted"] or each["bare"] or "") for each in stated)
    for each in reversed(stated):
        marked = marked[: each.start()] + marked[each.end() :]
    keys = re.findall(r"[\"`“]([^\"`“”\0]{1,60})[\"`”]", marked)
    keys = keys or [key for found in _KEYS.findall(marked) for key in re.split(r",? and |, ", found)]
    return Order(
        target=target,
        reads=tuple(dict.fromkeys(reads)),
        wording=" ".join(_CITING.sub("", task).split()) or task,
        head=_ORIGIN.sub("", _CITING.sub("", marked)),
        times=tuple((found["source"], found["time"]) for found in CITATION.finditer(task)),
        sees=sees,
        given=given,
        may_add=verb is not None and not re.fullmatch(_CHANGES, verb[1], re.I),
        composes=bool(_COMPOSING.search(marked)),
        compares=bool(_COMPARING.search(marked)),
        keys=tuple(dict.fromkeys(keys)),
    )


def chosen(order: Order, fields: Sequence[Field]) -> list[Field]:
    """The fields that the task names, each in the row that it names; for "fill in", otherwise, the blank ones."""
    head, said = terms(order.head), terms(order.wording)
    named = [each for each in fields if terms(each.name) and terms(each.name) <= head]
    # "The due date" names that field, and not one that is called "date" as well.
    names = {terms(each.name) for each in named}
    named = [each for each in named if not any(terms(each.name) < other for other in names)]
    # A column whose value the task gives only says which row is meant.
    telling = {each.name for each in named if terms(each.value) and terms(each.value) <= said and each.row}
    named = [each for each in named if each.name not in telling] or named
    if not named:
        return (
            [each for each in fields if each.is_blank] if re.search(r"\b(?:fill|complete)\b", order.head, re.I) else []
        )
    found = []
    for name in dict.fromkeys(each.name for each in named):
        same = [each for each in named if each.name == name]
        # In a table one shared word is not enough: Sam Young is not Sam Carter.
        rows = [each for each in same if not each.is_cell or _names_row(order, each)]
        fits = {each: (len(terms(each.row) & said), each.is_blank) for each in rows}
        best = [each for each in fits if fits[each] == max(fits.values())]
        if order.may_add and not (best and best[0].is_blank):
            continue
        if not best or (best[1:] and not best[0].is_blank):
            raise RefusedError(f"It is not clear which {quoted(name)} in {order.target} is meant. Name its row.")
        found += best
    return found


def _names_row(order: Order, field: Field) -> bool:
    """The task has one of the row's cells in full; or a word of one, with no other name beside it."""
    said, cells = terms(order.wording), [terms(cell) for cell in field.row.split(ROW_SEPARATOR)]
    names = [terms(name) for name in re.findall(r"(?<= )[A-Z]\w*(?: [A-Z]\w*)*", order.head)]
    return any(cell and (cell <= said or any(name and name <= cell for name in names)) for cell in cells)


def is_proof(name: str) -> bool:
    """Whether a field of this name holds a citation."""
    return " ".join(words(name)) in _PROOF


def spoken(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).split()).lower()


def terms(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(spoken(text)) if word not in FILLER)


def _target(task: str, verb: str, mentions: Sequence[tuple[str, tuple[int, int]]], names: Sequence[str]) -> str | None:
    # "Copy the total in a.csv to b.md": the file that something goes to outranks one that something is in.
    written = {name for name, (start, _) in mentions if re.search(r"\b(?:to|into) \W?$", task[:start], re.I)}
    if not written:
        written = {name for name, (start, _) in mentions if _TO.search(task[:start])}
        if re.fullmatch(_TELLS, verb):
            written -= set(names)
    if not written and re.fullmatch(_CHANGES, verb):
        written = {name for name, _ in mentions[:1]}
    if len(written) > 1:
        listed = " or ".join(map(quoted, sorted(written)))
        raise RefusedError(f"It is not clear whether to write {listed}. Say 'from FILE' for one that is only read.")
    if not written and not re.fullmatch(_TELLS, verb):
        raise RefusedError("The task names no file to write. Name one, or pair a host, which can find it.")
    return next(iter(written), None)


def _mentions(task: str, names: Sequence[str]) -> list[tuple[str, tuple[int, int]]]:
    """In order. A file is known by its path or its own name, in any letter case."""
    found: dict[tuple[int, int], str] = {}
    spellings = [(name, name) for name in names if "." in name or "/" in name]
    bases = [PurePosixPath(name).name.casefold() for name in names]
    spellings += [
        (base, name) for base, name in zip(bases, names, strict=True) if "." in base and bases.count(base) == 1
    ]
    spellings.sort(key=lambda pair: (-len(pair[0]), pair[0] not in task))
    folded = task.casefold()
    hits = [
        (each.span(), name)
        for spelling, name in spellings
        if spelling.casefold() in folded
        for each in re.finditer(rf"(?<![\w./-]){re.escape(spelling)}(?![\w/-]|\.\w)", task, re.I)
    ]
    for (start, end), name in [*hits, *((each.span(), each[0]) for each in _FILE.finditer(task))]:
        if not any(start < other_end and other_start < end for other_start, other_end in found):
            found[start, end] = name
    return [(found[span], span) for span in sorted(found)]
