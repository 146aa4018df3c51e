"""The tool that asks what the cameras and screens showed."""

from collections.abc import Callable, Sequence
from datetime import datetime

from pydantic import Field

from sideclaw.daemon.agent.tools.toolbox import Tool, ToolArguments, ToolError, ToolResult, built_in
from sideclaw.daemon.bank import readings, sources
from sideclaw.daemon.bank.sightings import Scope, Sighting
from sideclaw.daemon.errors import Code
from sideclaw.daemon.recall.answering import Answerer
from sideclaw.daemon.recall.asked import seeing
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.reading import read_question
from sideclaw.daemon.recall.scoping import timed
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.daemon.skills.injection import Injector
from sideclaw.daemon.text.words import words
from sideclaw.models.chat import Caller, ChatModel, Usage
from sideclaw.models.errors import ModelError


class _Question(ToolArguments):
    question: str = Field(min_length=1, max_length=1000)
    source: str = Field(default="", description="a source's name; leave out to ask all")


def ask_tool(index: Index, injector: Injector, planner: Callable[[], ChatModel | None]) -> Tool:
    def ask(form: _Question, caller: Caller) -> ToolResult:
        scope = Scope(sources.named(index.bank, form.source).id if form.source else None)
        spent = list[Usage]()
        answerer = Answerer(index, seeing(planner()), caller, spent.append, injector)
        try:
            question = read_question(index, form.question, "", caller, spent.append)
            question, scope, _ = timed(index.bank, question, scope, datetime.now().astimezone())
            answer = answerer.answer(question, (), scope)
        except ModelError as error:
            reraise_if_cancelled(error)
            if not spent:
                raise
            raise ToolError(Code.TOOL_FAILED, str(error), sum(spent, Usage())) from error
        usage = sum(spent, Usage())
        if not answer.text or not (answer.evidence or answer.said):
            raise ToolError(Code.NOT_SEEN, f"Not seen: {form.question} {answer.note}".strip(), usage)
        if answer.is_a_guess and not _is_legible(index, answer.text, answer.evidence):
            doubt = f"The guess {answer.text[:60]!r} cannot be read in any frame. Give the value in the request."
            raise ToolError(Code.NOT_SEEN, f"Not seen: {form.question} {doubt}", usage)
        return ToolResult(
            answer.text,
            usage,
            keyframes=tuple(each.id for each in answer.evidence),
            apps=frozenset(each.app for each in answer.evidence if each.app),
            sources=frozenset(each.source for each in answer.evidence) | {each.source for each in answer.said},
            utterances=tuple(each.id for each in answer.said),
        )

    return built_in("ask", "Answer a question from what the cameras and watched screens saw or heard.", _Question, ask)


def _is_legible(index: Index, answer: str, evidence: Sequence[Sighting]) -> bool:
    """Whether OCR read each long number of the answer in a frame, since a small model makes such numbers up.

    Short ones, such as counts, are exempt.
    """
    read = readings.get(index.bank, {each.picture_id for each in evidence}).values()
    texts = ["".join(words(each.text)) for each in read]
    numbers = [word for word in words(answer.replace("-", " ")) if any(map(str.isdigit, word))]
    return len("".join(numbers)) < 3 or all(any(number in text for text in texts) for number in numbers)
