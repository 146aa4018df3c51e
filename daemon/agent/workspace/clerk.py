"""Does a task with small models: rules gather the evidence and edit the file, and a model only picks from it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from sideclaw.daemon.agent.moves import Who
from sideclaw.daemon.agent.workspace.desk import Desk, Finding, Task
from sideclaw.daemon.agent.workspace.fields import Field, fields_of, filled
from sideclaw.daemon.agent.workspace.folder import RefusedError
from sideclaw.daemon.agent.workspace.order import Order, chosen, is_proof, read_order, spoken
from sideclaw.daemon.agent.workspace.passages import Passage, ranked
from sideclaw.daemon.agent.workspace.reading import Found, Papers, Reader, locate
from sideclaw.daemon.agent.workspace.views import View
from sideclaw.daemon.errors import Code
from sideclaw.daemon.recall.choosing import MOST_FRAMES
from sideclaw.daemon.skills.injection import Use
from sideclaw.daemon.skills.prompting import quoted
from sideclaw.models.chat import ChatModel
from sideclaw.models.text import Embedder

MOST_FIELDS = 12
_PASSAGES = 3
_RELEVANT, _NEARLY = 0.6, 0.25
_HINT_BUDGET = 220
_STRUCTURED = (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".toml", ".ini")


@dataclass(frozen=True)
class Clerk:
    """It writes only the file that the task names, so nothing that it reads can send it to another."""

    text: ChatModel
    vision: ChatModel
    embedder: Embedder
    desk: Desk

    def carry_out(self, task: Task) -> Finding:
        draft = self.desk.draft
        order = read_order(task.text, draft.names(), is_question=bool(task.options))
        if order.target is None:
            reader = self._reader(order, task.options)
            found = reader.choose(order.wording, task.options) if task.options else reader.answer(order.wording)
            return _finding(found.text, [found])
        name = draft.folder.name(order.target)
        old, suffix = draft.read(name) or "", PurePosixPath(name).suffix.lower()
        if suffix == ".json" and not old.strip() and order.keys:
            old = json.dumps(dict.fromkeys(order.keys, ""), indent=2, ensure_ascii=False) + "\n"
            fields = fields_of(name, old)
        else:
            fields = [] if order.composes else chosen(order, fields_of(name, old))
        if fields:
            return self._fill(order, name, old, fields)
        if suffix in _STRUCTURED or not order.may_add:
            fix = "Name one that it has" if old.strip() else "Name a file that exists, or a new .json's keys in quotes"
            raise RefusedError(f"The task names no field of {quoted(name)} to set. {fix}, or pair a host.")
        if len(order.keys) == 1 and not (order.sees or order.reads or order.composes):
            found = Found(order.keys[0], ())
        else:
            reader = self._reader(order, ())
            found = reader.compose(order.wording) if order.composes else reader.answer(order.wording)
        gap = "\n" if old and not old.endswith("\n") else ""
        bullet = "- " if re.search(r"^- .*\n*\Z", old[-1000:], re.M) else ""
        self._write(name, f"{old}{gap}{bullet}{' '.join([found.text, *found.citations])}\n")
        return _finding(found.text, [found])

    def _fill(self, order: Order, name: str, old: str, fields: Sequence[Field]) -> Finding:
        if len(fields) > MOST_FIELDS:
            raise RefusedError(f"That is {len(fields)} fields, and {MOST_FIELDS} can be set at once. Name fewer.")
        wanted = [each for each in fields if not is_proof(each.name) or order.stated(each) is not None] or fields
        found = {each: Found(value, ()) for each in wanted if (value := order.stated(each)) is not None}
        # The row is worth saying only where the task itself does not tell the fields apart.
        rows = len({each.name for each in wanted}) < len(wanted)
        if sought := [each for each in wanted if each not in found]:
            reader = self._reader(order, [f"{each.row} {spoken(each.name)}" for each in sought])
            found |= {each: reader.value(order.wording, each.name, each.row if rows else "") for each in sought}
        finding = _finding("; ".join(each.text for each in found.values()), list(found.values()))
        values = {each: found[each].text if each in found else " ".join(finding.citations) for each in fields}
        self._write(name, filled(old, values))
        named = {f"{each.row} {each.name}" if rows else each.name: found[each].text for each in wanted}
        return replace(finding, values=named, note="" if self.desk.draft.changes else f"{name} says so already.")

    def _write(self, name: str, text: str) -> None:
        if self.desk.draft.write(name, text) in self.desk.draft.changes:
            self.desk.step(f"write {name}", Who.LOCAL)

    def _reader(self, order: Order, hints: Sequence[str]) -> Reader:
        desk = self.desk
        views = self._views(order, hints) if order.sees or not order.reads else []
        if order.sees and not views and not order.reads and desk.sight.sources():
            raise RefusedError("Not seen. There is no keyframe to look at.", Code.NOT_SEEN)
        passages = self._passages(order, hints) if order.reads or not order.sees or not views else []
        if views:
            desk.looked(views)
            desk.step(f"look at {' '.join(view.citation for view in views)}", Who.RANKER)
        if passages:
            desk.step(f"read {', '.join(dict.fromkeys(each.file for each in passages))}", Who.RANKER)
        compared = order.reads if order.compares and any(view.is_page for view in views) else ()
        remarks = [remark for name in compared for remark in self._compare(name, views)]
        known = desk.injector.hints(order.wording, Use.WORKSPACE, _HINT_BUDGET)
        return Reader(self.text, self.vision, desk, Papers(views, passages, remarks), known)

    def _compare(self, name: str, views: Sequence[View]) -> list[str]:
        """A small model cannot tell whether two texts have the same value, so it is told."""
        fields = [
            each for each in fields_of(name, self.desk.mask(self.desk.draft.read(name) or "")) if not each.is_blank
        ]
        if not 0 < len(fields) <= MOST_FIELDS:
            return []
        odd = [each for each in fields if not any(locate(each.value, view.text) for view in views)]
        said = [f"The {spoken(each.name)} in {name}, {each.value}, differs from what was seen." for each in odd]
        return said or [f"All entries in {name} agree with what was seen."]

    def _views(self, order: Order, hints: Sequence[str]) -> list[View]:
        sight, caller = self.desk.sight, self.desk.caller
        if not order.times:
            return sight.about(order.wording, hints, caller)
        if len(order.times) > MOST_FRAMES:
            raise RefusedError(f"The task cites {len(order.times)} moments, and {MOST_FRAMES} can be looked at.")
        each_time = [sight.at(source, time, caller) for source, time in order.times]
        return each_time[0] if len(each_time) == 1 else list(dict.fromkeys(views[0] for views in each_time))

    def _passages(self, order: Order, hints: Sequence[str]) -> list[Passage]:
        draft = self.desk.draft
        for name in order.reads:
            if draft.read(name) is None:
                raise RefusedError(f"There is no file {quoted(name)} in the workspace. Check its name.")
        # What the file says now is what is to be replaced, and no evidence.
        target = order.target and draft.folder.name(order.target)
        texts = {name: self.desk.mask(text) for name, text in draft.texts().items() if name != target}
        named = {draft.folder.name(name) for name in order.reads}
        found = ranked(texts, " ".join([order.wording, *hints]), self.embedder, named)[:_PASSAGES]
        return [each for each, score in found if each.file in named or score >= max(_RELEVANT, found[0][1] - _NEARLY)]


def _finding(answer: str, found: Sequence[Found]) -> Finding:
    views = [view for each in found for view in each.views]
    return Finding(answer, views, list(dict.fromkeys(citation for each in found for citation in each.citations)))
