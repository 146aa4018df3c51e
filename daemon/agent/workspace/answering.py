"""Puts one question about gathered evidence to a small model, and checks that the answer stands in it."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from sideclaw.daemon.agent.workspace.folder import TaskRefusedError
from sideclaw.daemon.agent.workspace.frame_views import CITATION, FrameView
from sideclaw.daemon.agent.workspace.order import OrderEntry, Wanted
from sideclaw.daemon.agent.workspace.passages import Passage, terms
from sideclaw.daemon.agent.workspace.speech import SpokenPassage
from sideclaw.daemon.errors import Code
from sideclaw.daemon.skills.prompting import defused
from sideclaw.daemon.text import shapes
from sideclaw.daemon.text.kinds import Kind
from sideclaw.daemon.text.words import BY_CHARACTER, spelt_out, words
from sideclaw.models.chat import Caller, ChatModel, Message

_PROMPTS: dict[str, str] = tomllib.loads(files(__package__).joinpath("answering.toml").read_text("utf-8"))
_VALUE_TOKENS, _COMPOSED_TOKENS = 60, 200
_SHORT_OPTION = 40


@dataclass(frozen=True)
class WorkspaceAnswer:
    text: str
    evidence: Sequence[FrameView | Passage] = ()


@dataclass(frozen=True)
class WorkspaceAnswerer:
    """Answers from gathered evidence.

    The vision model gets the pictures where they hold no text, or where an appearance is wanted.
    """

    text: ChatModel
    vision: ChatModel
    caller: Caller
    task: str
    views: Sequence[FrameView]
    passages: Sequence[Passage]
    findings: Sequence[str]
    """What code found when it compared files with the frames."""
    advise: Callable[[str], str]
    """Given the evidence for the text model, returns the cards' advice.

    The vision model gets none, as it cannot follow it.
    """

    def choose(self, options: Sequence[str], entry: OrderEntry) -> WorkspaceAnswer:
        # With the texts beside it, a small model compares them again by itself, and mostly gets that wrong.
        asked = replace(self, views=(), passages=()) if self.findings else self
        if max(len(json.dumps(each)) for each in options) <= _SHORT_OPTION and not asked._needs_pictures(entry):
            # A small model copies words from a text far better than it matches them to a letter.
            asking = _PROMPTS["pick"].format(task=self.task, options="; ".join(options))
            if (picked := asked._complete(asking, entry, {"enum": list(options)})) not in options:
                raise TaskRefusedError(f"The model's answer, {picked[:60]!r}, is none of the options.", Code.NOT_SEEN)
        else:
            model, messages = asked._prompt(self.task, entry)
            picked = options[model.choose(messages, options, self.caller).index]
        return WorkspaceAnswer(picked, self._holding(picked) or self.views[:1] or self.passages[:1])

    def compose(self) -> WorkspaceAnswer:
        text = self._complete(_PROMPTS["compose"].format(task=self.task), OrderEntry(), tokens=_COMPOSED_TOKENS)
        if not text or not all(map(self._holding, re.findall(r"\d[\d.,:-]+\d", text))):
            raise TaskRefusedError("The model's text was empty, or had a number that is in no evidence.", Code.NOT_SEEN)
        return WorkspaceAnswer(text, [*self.views, *self.passages])

    def find(self, entry: OrderEntry) -> WorkspaceAnswer:
        """The value that `entry` names, or with no name the answer to the task."""
        name = spelt_out(entry.name) or "answer"
        asking = _PROMPTS["value" if entry.name else "answer"]
        asking = asking.format(task=self.task, name=f"{name} of {entry.row}" if entry.row else name)
        said = self._complete(asking, entry, {"type": "string"} if entry.name else None).strip(' ."<>')
        if said and not (entry.name or self._holding(said) or self._needs_pictures(entry)):
            # A small model may wrap the answer in a sentence. Asked for the bare value, it must give a part of that.
            bare = self._complete(_PROMPTS["value"].format(task=self.task, name=name), entry, {"type": "string"})
            said = locate(bare, said) or said
        if holding := self._holding(said, f"{entry.row} {name}"):
            if not self._is_about(holding[0]) or _is_of_other_kind(said, entry.wanted, holding[0].text):
                raise TaskRefusedError(
                    f"The {name} was not found. {said[:60]!r} belongs to something else.", Code.NOT_SEEN
                )
            return WorkspaceAnswer(
                _whole(locate(said, holding[0].text) or said, entry.wanted, holding[0].text), holding
            )
        # What a picture shows is in no text, so it is accepted. Long numbers are not, since a small model makes them
        # up.
        if said and self._needs_pictures(entry) and not re.search(r"\d\D?\d\D?\d", said):
            return WorkspaceAnswer(said, self.views[:1])
        guess = f" The model's guess, {said[:60]!r}, stands in no frame or file." if said else ""
        raise TaskRefusedError(f"The {name} was not found.{guess}", Code.NOT_SEEN)

    def _holding(self, said: str, about: str = "") -> list[FrameView | Passage]:
        """The frame or passage that has the words `said` and most of the task's words, as a list of at most one."""
        evidence: list[FrameView | Passage] = [*self.views, *self.passages]
        holding, asked = [each for each in evidence if locate(said, each.text)], terms(f"{self.task} {about}")
        return sorted(holding, key=lambda each: -len(asked & terms(each.text)))[:1]

    def _is_about(self, evidence: FrameView | Passage) -> bool:
        """Whether the evidence has one of the task's names.

        Asked for something that is not there, a small model gives what is.
        """
        if CITATION.search(self.task) or (isinstance(evidence, Passage) and evidence.is_named):
            return True
        names = terms(" ".join(filter(str.istitle, re.findall(r"(?<=[\w,] )\w\w+(?![\w/-]|\.\w)", self.task))))
        return not names or not names.isdisjoint(terms(f"{evidence.text} {getattr(evidence, 'caption', '')}"))

    def _complete(
        self, asking: str, entry: OrderEntry, shape: Mapping[str, object] | None = None, tokens: int = _VALUE_TOKENS
    ) -> str:
        model, messages = self._prompt(asking, entry)
        schema = {"type": "object", "properties": {"value": shape}, "required": ["value"]} if shape else None
        text = model.complete(messages, self.caller, max_tokens=tokens, schema=schema).text
        return str(json.loads(text)["value"]) if shape else " ".join(CITATION.sub("", text).split())

    def _needs_pictures(self, entry: OrderEntry) -> bool:
        has_words = any(each.is_page for each in self.views) or any(isinstance(e, SpokenPassage) for e in self.passages)
        return bool(self.views) and (entry.wanted is Wanted.APPEARANCE or not has_words)

    def _prompt(self, asking: str, entry: OrderEntry) -> tuple[ChatModel, list[Message]]:
        # Frames go first and in time order: of all parts they are likeliest to be in the model's cache.
        views = sorted(self.views, key=lambda each: (each.sighting.source, each.sighting.t))
        evidence: list[FrameView | Passage] = [*views, *self.passages]
        parts = [f"{each.citation}\n{each.text}".strip() for each in evidence]
        weighed = _joined(*parts, *self.findings)
        if self._needs_pictures(entry):
            return self.vision, [Message("user", _joined(weighed, asking), tuple(each.picture for each in views))]
        text = _joined(weighed, self.advise(weighed), asking)
        return self.text, [Message("system", _PROMPTS["system"]), Message("user", text)]


def _joined(*parts: str) -> str:
    return defused("\n\n".join(filter(None, parts)))


def _is_of_other_kind(said: str, wanted: Wanted, text: str) -> bool:
    """Whether `said` lacks the wanted shape although `text` has a value with it.

    No pattern covers every way to write a value, so only such an answer is doubted.
    """
    return bool(_shaped(wanted, text)) and not _shaped(wanted, said)


def _shaped(wanted: Wanted, text: str) -> list[str]:
    return [text[slice(*span)] for kind in Kind if kind.name == wanted.name for span in shapes.spans(kind, text)]


def _whole(said: str, wanted: Wanted, text: str) -> str:
    """The answer trimmed or widened to a whole value.

    A small model drops a number's currency, and copies the label beside an address or a phone number.
    """
    if wanted is Wanted.NUMBER:
        fitting = [each for each in _shaped(wanted, text) if said in each and words(each) == words(said)]
    else:
        fitting = _shaped(wanted, said)
    return fitting[0] if len(set(fitting)) == 1 else said


def locate(said: str, text: str) -> str | None:
    """`said` as `text` spells it. OCR drops and adds spaces, so they do not count."""
    letters = r"\s*".join(map(re.escape, "".join(said.split())))
    # Part of a number or of a word is not that number or word.
    letter = rf"[^\W\d{BY_CHARACTER}]"
    start = r"(?<!\d)(?<!\d[.,:])" if said[:1].isdigit() else rf"(?<!{letter})" if said[:1].isalpha() else ""
    end = r"(?![.,:]?\d)" if said[-1:].isdigit() else rf"(?!{letter})"
    found = re.search(f"{start}{letters}{end}", text, re.I) if re.search(r"\w", said) else None
    return " ".join(found[0].split()) if found else None
