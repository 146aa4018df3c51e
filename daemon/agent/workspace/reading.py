"""Puts one question about gathered evidence to a small model, and says where the answer stands."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

from sideclaw.daemon.text import shapes
from sideclaw.daemon.agent.values import Kind
from sideclaw.daemon.agent.workspace.desk import Desk
from sideclaw.daemon.agent.workspace.folder import RefusedError
from sideclaw.daemon.agent.workspace.order import spoken, terms
from sideclaw.daemon.agent.workspace.passages import Passage
from sideclaw.daemon.agent.workspace.views import CITATION, View
from sideclaw.daemon.errors import Code
from sideclaw.daemon.skills.injection import Knowledge
from sideclaw.daemon.skills.prompting import defused
from sideclaw.models.chat import ChatModel, Message

_VALUE_TOKENS, _COMPOSED_TOKENS = 60, 200
_SHORT_OPTION = 40
_NEGATED = re.compile(r"\b(?:not|never|except|neither)\b|n['’]t\b", re.I)
_OF_LOOKS = re.compile(r"\b(?:colou?r|look like|wearing|holding|(?:switch|turn)ed (?:on|off)|on or off)\b", re.I)


@dataclass(frozen=True)
class Papers:
    """Both best first."""

    views: Sequence[View]
    passages: Sequence[Passage]
    remarks: Sequence[str] = ()
    """What rules found in comparing the two."""

    @property
    def all(self) -> list[View | Passage]:
        return [*self.views, *self.passages]


@dataclass(frozen=True)
class Found:
    text: str
    papers: Sequence[View | Passage]
    """What it rests on."""

    @property
    def views(self) -> list[View]:
        return [each for each in self.papers if isinstance(each, View)]

    @property
    def citations(self) -> list[str]:
        return list(dict.fromkeys(each.citation for each in self.papers))


@dataclass(frozen=True)
class Reader:
    """Text is put to the text model. Pictures are sent only where they have no text, or their looks are asked about."""

    text: ChatModel
    vision: ChatModel
    desk: Desk
    papers: Papers
    known: Knowledge

    def choose(self, question: str, options: Sequence[str]) -> Found:
        if max(len(json.dumps(each)) for each in options) <= _SHORT_OPTION and not self._looks(question):
            # A small model copies words from a text far better than it matches them to a letter.
            can_copy = not self.papers.remarks and any(self._holding(option, question) for option in options)
            listed = "" if can_copy and not _NEGATED.search(question) else f"\nOne of: {'; '.join(options)}"
            picked = self._constrained(_prompt("pick").format(question=question + listed), {"enum": list(options)})
            if picked not in options:  # Some servers ignore a schema.
                raise RefusedError(f"The model's answer, {picked[:60]!r}, is none of the options.", Code.NOT_SEEN)
        else:
            model, messages = self._pose(question)
            choice = model.choose(messages, options, self.desk.caller)
            self.desk.spend(choice.usage)
            picked = options[choice.index]
        return Found(picked, self._holding(picked, question) or self.papers.all[:1])

    def answer(self, question: str) -> Found:
        return self._borne_out(self._complete(_prompt("answer").format(question=question), _VALUE_TOKENS), question)

    def compose(self, task: str) -> Found:
        text = self._complete(_prompt("compose").format(task=task), _COMPOSED_TOKENS)
        if not text or not all(self._holding(number, task) for number in re.findall(r"\d[\d.,:-]+\d", text)):
            raise RefusedError("The model's text was empty, or had a number that is in no evidence.", Code.NOT_SEEN)
        return Found(text, self.papers.all)

    def value(self, task: str, field: str, row: str = "") -> Found:
        name = spoken(field)
        shape: dict[str, object] = {"type": "string"}
        if candidates := _shaped(name, [each.text for each in self.papers.all]):
            shape = {"enum": candidates}
        asking = _prompt("value").format(task=task, name=f"{name} of {row}" if row else name)
        said = self._constrained(asking, shape)
        return self._borne_out(said, f"{task} {row} {name}", name)

    def _borne_out(self, said: str, question: str, name: str = "answer") -> Found:
        said = said.strip(' ."')
        if holding := self._holding(said, question):
            if not _is_about(holding[0], question):
                raise RefusedError(f"The {name} was not found. {said[:60]!r} belongs to something else.", Code.NOT_SEEN)
            return Found(locate(said, holding[0].text) or said, holding)
        # What a picture shows stands in no text, but a small model makes up long numbers.
        if said and self._looks(question) and not re.search(r"\d\D?\d\D?\d", said):
            return Found(said, self.papers.views[:1])
        guess = f" The model's guess, {said[:60]!r}, stands in no frame or file." if said else ""
        raise RefusedError(f"The {name} was not found.{guess}", Code.NOT_SEEN)

    def _holding(self, said: str, question: str) -> list[View | Passage]:
        """The one paper that has these words, and most of the question's."""
        holding = [each for each in self.papers.all if locate(said, each.text)]
        return sorted(holding, key=lambda each: -len(terms(question) & terms(each.text)))[:1]

    def _constrained(self, asking: str, shape: Mapping[str, object]) -> str:
        schema = {"type": "object", "properties": {"value": shape}, "required": ["value"]}
        return str(json.loads(self._complete(asking, _VALUE_TOKENS, schema))["value"])

    def _complete(self, asking: str, max_tokens: int, schema: Mapping[str, object] | None = None) -> str:
        model, messages = self._pose(asking)
        reply = model.complete(messages, self.desk.caller, max_tokens=max_tokens, schema=schema)
        self.desk.spend(reply.usage)
        return reply.text if schema else " ".join(CITATION.sub("", reply.text).split())

    def _looks(self, question: str) -> bool:
        views = self.papers.views
        return bool(views) and bool(_OF_LOOKS.search(question) or not any(each.is_page for each in self.papers.views))

    def _pose(self, asking: str) -> tuple[ChatModel, list[Message]]:
        if not self.papers.all:
            raise RefusedError("Nothing in the files or the keyframes bears on this.", Code.NOT_SEEN)
        # Frames go first and in time order: of all parts they are likeliest to be in the model's cache.
        views = sorted(self.papers.views, key=lambda each: (each.sighting.source, each.sighting.t))
        parts = [f"{each.citation}\n{defused(each.text)}".strip() for each in Papers(views, self.papers.passages).all]
        prompt = "\n\n".join(filter(None, [*parts, defused("\n".join(self.papers.remarks)), self.known.text, asking]))
        self.desk.shown(self.known)
        if self._looks(asking):
            return self.vision, [Message("user", prompt, tuple(each.picture for each in views))]
        return self.text, [Message("system", _prompt("system")), Message("user", prompt)]


def _is_about(paper: View | Passage, question: str) -> bool:
    """Asked for what is not there, a small model gives what is. So the paper must have a name from the question."""
    if CITATION.search(question) or (isinstance(paper, Passage) and paper.file in question):
        return True
    names = terms(" ".join(re.findall(r"(?<=[\w,] )[A-Z][a-z]+(?![\w/-]|\.\w)", question)))
    return not (names or terms(question)).isdisjoint(terms(f"{paper.text} {getattr(paper, 'caption', '')}"))


def _shaped(name: str, texts: Sequence[str]) -> list[str]:
    """All that could be a value of this name, where the name says what one looks like."""
    text, kind = "\n".join(texts), shapes.kind_named(name)
    if kind is Kind.TEXT:
        found = re.findall(r"(?<![\w$:.])(?=[\w-]*\d)\w[\w-]{2,}(?![\w:-]|\.\d)", text)
    elif kind is Kind.NUMBER and (money := re.findall(shapes.MONEY, text)):
        found = money
    elif kind is Kind.DATETIME:
        found = re.findall(shapes.CLOCK if name.endswith("time") else shapes.DAY, text)
    else:
        found = [text[start:end] for start, end in shapes.spans(kind, text)] if kind else []
    return list(dict.fromkeys(found))


def locate(said: str, text: str) -> str | None:
    """`said` as `text` spells it. OCR drops and adds spaces, so they do not count."""
    letters = r"\s*".join(map(re.escape, "".join(said.split())))
    # Part of a number or of a word is not that number or word.
    start = r"(?<!\d)(?<!\d[.,:])" if said[:1].isdigit() else r"(?<![^\W\d])" if said[:1].isalpha() else ""
    end = r"(?![.,:]?\d)" if said[-1:].isdigit() else r"(?![^\W\d])"
    found = re.search(f"{start}{letters}{end}", text, re.I) if re.search(r"\w", said) else None
    return " ".join(found[0].split()) if found else None


def _prompt(name: str) -> str:
    return files(__package__).joinpath(f"{name}.txt").read_text("utf-8").strip()
