"""Has a model read a question about what was seen, or a trigger's condition."""

import ast
import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial, reduce

from sideclaw.daemon.agent.meaning import YES_OR_NO, Metered, prompt
from sideclaw.daemon.agent.reading.asking import ask, resource
from sideclaw.daemon.agent.reading.calls import Misread, call_in, calls_in, text_in
from sideclaw.daemon.agent.reading.remembering import RememberingReader, unreadable
from sideclaw.daemon.agent.reading.spans import as_given, span_rules
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.host.errors import WithheldError
from sideclaw.daemon.recall.condition import Claim, PresenceClaim, SpeechClaim, StateClaim, TextClaim, TriggerCondition
from sideclaw.daemon.recall.question import OF_TEXT, Anchor, Edge, Question, Quotation, QuotationForm, Spend, Wants
from sideclaw.daemon.recall.subjects import Group, Subject
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.daemon.text.ranges import reckon
from sideclaw.daemon.text.words import quoted_texts
from sideclaw.models.chat import Caller, ChatModel, Expect, Message, Reply
from sideclaw.models.errors import ModelError
from sideclaw.models.text import Embedder

_NO_RANGE = ("unknown", "none", *Edge)
_FORMS = {
    "part": (Wants.COLOUR, Wants.LOOKS),
    "worded": (Wants.WHO, Wants.WHAT, Wants.TEXT),
    "bare": (Wants.TOAST, Wants.TYPED, Wants.MENU, Wants.SAID, Wants.EVENTS),
}
"""The grammar rule for each call's arguments, where that rule is not `whole`."""
_WORDED = (*OF_TEXT, Wants.SAID)
_GIVE = {
    "yes or no": (Wants.SEEN, Wants.PRESENT, Wants.LOOKS, Wants.WEARING, Wants.DOING, Wants.SAID),
    "a number": (Wants.COUNT, Wants.FEWEST, Wants.VISITS, *_WORDED),
    "how often": (Wants.VISITS, *_WORDED),
    "a time": (Wants.ARRIVAL, Wants.DEPARTURE, Wants.DURATION, *_WORDED),
    "a place": (Wants.WHERE, Wants.LOOKS, *_WORDED),
    "a colour": (Wants.COLOUR,),
    "something worn": (Wants.WEARING,),
    "something else": (
        *(Wants.LOOKS, Wants.WEARING, Wants.DOING, Wants.NEAR, Wants.WHO, Wants.WHAT, Wants.EVENTS),
        *_WORDED,
    ),
}
"""The calls that can give each kind of answer."""
_SURE = 0.7
_TASK_CHARACTERS = 400
_COUNT_DIGITS = 9
_WORDS_SEARCHED, _WORDS_OF_A_TIME, _LIKE_A_TIME = 40, 4, 0.8
_LEAST_CHANCE = 0.1
"""The least probability of a reading. A grammar forces some form on any words, so a less likely one is rejected."""


class QuestionReader(RememberingReader):
    def __init__(self, model: ChatModel, find_host: Callable[[], ChatModel | None], embedder: Embedder) -> None:
        super().__init__(model, find_host)
        self._embedder = embedder

    def question(self, text: str, earlier: str, caller: Caller, spend: Spend) -> Question:
        text = english = " ".join(text.split())

        def read(shown: str, root: str, calls: Sequence[Wants] = tuple(Wants)) -> tuple[Question, float]:
            return self._call(shown, english, root, calls, caller, spend)

        # The model reads English best. A text with letters that English lacks is always translated first.
        if earlier or any(each.isalpha() and not each.isascii() for each in text):
            question, chance = read(f"Earlier: {earlier}\nQuestion: {text}" if earlier else text, "english")
        else:
            question, chance = read(text, "english | time? call")
            # It skips about one translation in four, and is then unsure of its reading.
            if question.text and chance < _SURE and not self._is_english(text, caller, spend):
                question, chance = read(text, "english")
        if not question.text:
            question, chance = read(english := question.english, "time? call")
        # A small model picks the wrong call far more often than it mistakes what kind of answer is wanted.
        calls = _GIVE[self._choose("wanted", english, list(_GIVE), caller, spend)] if chance < _SURE else tuple(Wants)
        if question.wants not in calls:
            question, _ = read(english, f"{'time' * bool(question.time_words)} call", calls)
        if not question.time_words and (overlooked := self._time_in(english)):
            timed, _ = read(english, "time call", calls)
            timed = timed if overlooked in timed.time_words else replace(question, time_words=overlooked)
            question = replace(timed, time_may_be_text=True)
        question = replace(question, is_doubtful=chance < _SURE)
        if not (said := question.time_words):
            return replace(question, text=text)
        match form := self._form(said, caller, spend):
            case "unknown":
                fix = "Name a day or a time of day, or give --since and --until."
                raise DaemonError(Code.NOT_UNDERSTOOD, f'It cannot tell which time "{said}" is. {fix}')
            case "none":
                return replace(read(english, "call", calls)[0], text=text)
            case Edge.START | Edge.END | Edge.NOW:
                return replace(question, text=text, edge=Edge(form))
        return replace(question, text=text, time=form)

    def timing(self, text: str, caller: Caller, spend: Spend) -> Question:
        bare = Question(text, text)
        if not self._time_in(text):
            return bare
        try:
            read = self.question(text[:_TASK_CHARACTERS], "", caller, spend)
        except DaemonError:
            return bare
        return replace(read, english=text, subject=None, part="", premise="", place="", anchor=None)

    def unwritten(self, question: Question, caller: Caller, spend: Spend) -> Question:
        calls = [
            each
            for each in _GIVE[self._choose("wanted", question.english, list(_GIVE), caller, spend)]
            if each not in OF_TEXT
        ]
        root = f"{'time' * bool(question.time_words)} call"
        read, _ = self._call(question.english, question.english, root, calls, caller, spend)
        return replace(question, wants=read.wants, subject=read.subject, part=read.part, premise=read.premise)

    def visible(self, description: str, caller: Caller, spend: Spend) -> str:
        with suppress(DaemonError):
            return self._read("visible", description, "", _visible, caller, spend) or description
        return description

    def condition(self, text: str, caller: Caller, spend: Spend) -> TriggerCondition:
        if not re.search(r"\w", text := " ".join(text.split())):
            raise _unwatchable(text, "it names nothing to look for")
        condition = self._read("condition", text, span_rules([text]), partial(_condition, text), caller, spend)
        unquoted = reduce(
            lambda rest, e: rest.replace(e.text, "") if isinstance(e, TextClaim | SpeechClaim) else rest,
            condition.claims,
            text,
        )
        if overlooked := self._time_in(unquoted):
            raise _unwatchable(text, f'one picture cannot show "{overlooked}"')
        # A negation is checked separately, since a reading that inverts the condition would fire most often.
        presences = [each for each in condition.claims if isinstance(each, PresenceClaim)]
        if len(presences) == len(condition.claims):
            denies = any(each.without or each.most == 0 for each in presences)
            if denies != (self._choose("denies", text, YES_OR_NO, caller, spend) == "yes"):
                raise unreadable(f'it is not sure that you mean "{condition}"')
        return condition

    def quote(
        self, question: str, screens: Sequence[Sequence[str]], caller: Caller, spend: Spend, advice: str = ""
    ) -> Quotation | None:
        """Quote the answer from the screens' texts. The result is not cached, since what was seen may be forgotten."""
        pieces = list(dict.fromkeys(piece for screen in screens for piece in screen))
        text = "\n".join(f"Screen: {' | '.join(screen)}" for screen in screens) + (advice and f"\nAdvice: {advice}")
        messages = [*prompt(__package__, "quote"), Message("user", f"{text}\nQuestion: {question}")]
        grammar = f'root ::= "none" | span\n{span_rules(pieces)}'
        try:
            return ask(Metered(self._model, spend), messages, caller, grammar, partial(_quotation, pieces))
        except (Misread, WithheldError):
            return None

    def heard(self, question: str, said: Sequence[str], caller: Caller, spend: Spend) -> Quotation | None:
        """Quote the answer from what was said, uncached like `quote`.

        The host is asked where the local model finds nothing.
        """
        text = "\n".join([*(f"Said: {each}" for each in said), f"Question: {question}"])
        messages = [*prompt(__package__, "heard"), Message("user", text)]
        grammar = f'root ::= "none" | ("yes " | "no " | "when ")? span\n{span_rules(said)}'

        def by(model: ChatModel) -> Quotation | None:
            with suppress(Misread, WithheldError):
                return ask(Metered(model, spend), messages, caller, grammar, partial(_heard, said))
            return None

        if (found := by(self._model)) or not (host := self._find_host()):
            return found
        try:
            return by(host)
        except ModelError as error:
            reraise_if_cancelled(error)
            return None

    def _call(
        self, shown: str, english: str, root: str, calls: Sequence[Wants], caller: Caller, spend: Spend
    ) -> tuple[Question, float]:
        """One reading, with its chance. `root` is the grammar's, and `calls` are those that it allows."""
        rules = f"root ::= {root}\n{_call_rule(calls)}\n{span_rules([english])}"
        return self._read("question", shown, rules, lambda e: (_question(english, e), e.chance or 1), caller, spend)

    def _is_english(self, text: str, caller: Caller, spend: Spend) -> bool:
        """The model is asked to name the language, since it answers "is this English?" no better than by chance."""
        model = Metered(self._model, spend)
        messages = [*prompt(__package__, "which_language"), Message("user", text)]
        ask_model = partial(model.complete, messages, caller.showing(), max_tokens=1, expect=Expect.START)
        return self._once(("which_language", text), ask_model).text.strip() == "English"

    def _form(self, said: str, caller: Caller, spend: Spend) -> str:
        """The time words in a form that `reckon` takes.

        No model is needed if they are such a form already, or one of the prompt's examples.
        """
        _, *examples = (each.text for each in prompt(__package__, "range"))
        with suppress(ValueError):
            reckon(said.lower(), datetime.now().astimezone())
            if ":" not in said:  # "7:30" may be in the evening.
                return said.lower()
        known = dict(zip(examples[::2], examples[1::2], strict=True)).get(said.lower())
        return known or self._read("range", said, "", _range, caller, spend)

    def _time_in(self, text: str) -> str:
        """The words of `text` that closely resemble a time expression, or "". A small model sometimes overlooks one."""
        times = tomllib.loads(resource("times.toml"))["times"]
        said = text.strip("?!. ").split()[:_WORDS_SEARCHED]
        runs = [
            " ".join(said[at : at + length]) for at in range(len(said)) for length in range(1, _WORDS_OF_A_TIME + 1)
        ]
        cosines = (self._embedder.embed(runs) @ self._embedder.embed(times).T).max(axis=1)
        return runs[cosines.argmax()] if runs and cosines.max() >= _LIKE_A_TIME else ""


def _call_rule(calls: Sequence[Wants]) -> str:
    forms = {call: form for form, own in _FORMS.items() for call in own}
    return "call ::= " + " | ".join(f'"{each}" {forms.get(each, "whole")}' for each in calls)


def _question(text: str, reply: Reply) -> Question:
    """The question that a reply's calls stand for.

    If its `text` is empty, the reply was only a translation into English.
    """
    calls = calls_in(reply.text)
    said = {call: text_in(arguments[0]) for call, arguments, _ in calls if arguments and call in ("english", "time")}
    if "english" in said:
        return Question("", said["english"])
    name, given, keywords = calls[-1]
    if name not in tuple(Wants) or len(calls) > 1 + len(said):
        raise Misread("it is not one of the calls for a question")
    if "time" in said and as_given(said["time"], [text]) is None:
        raise Misread("the time is not copied from the question")
    wants, more = Wants(name), {key: text_in(value) for key, value in keywords.items()}
    is_event = wants in (Wants.WHO, Wants.WHAT)
    side, nth = next((each for each in ("after", "before") if more.get(each)), None), more.get("nth", "")
    return Question(
        text=text,
        english=text,
        wants=wants,
        subject=_subject(given[0]) if given and not is_event else None,
        part=text_in(given[1]).lower() if given[1:] else "",
        premise=text_in(given[0]) if given and is_event else "",
        place=more.get("at", ""),
        time_words=said.get("time", ""),
        ordinal=-1 if nth == "last" else _count(nth) - 1 if nth.isdecimal() else None,
        anchor=Anchor(more[side], side == "after") if side else None,
    )


def _count(digits: str) -> int:
    if len(digits) > _COUNT_DIGITS:
        raise Misread(f"{digits[:20]}… is too large a count")
    return int(digits)


def _subject(node: ast.expr) -> Subject:
    if not isinstance(node, ast.Call):
        name = text_in(node).lower()
        return Subject(Group(name)) if name in tuple(Group) else Subject(Group.THING, name)
    group, given, _ = call_in(node)
    if group not in tuple(Group):
        raise Misread(f"{group} is neither person, animal nor vehicle")
    description = text_in(given[0]).lower() if given else ""
    return Subject(Group(group), "" if description == group else description)


def _visible(reply: Reply) -> str:
    return reply.text.strip(" \n`\"'.").lower()


def _range(reply: Reply) -> str:
    if reply.chance is not None and reply.chance < _LEAST_CHANCE:
        return "unknown"
    if (form := reply.text.strip(" \n`\"'").lower()) not in _NO_RANGE:
        try:
            reckon(form, datetime.now().astimezone())
        except ValueError as error:
            raise Misread(f'"{form[:60]}" is no time: {error}') from None
    return form


def _quotation(pieces: Sequence[str], reply: Reply) -> Quotation | None:
    said = reply.text.strip().removeprefix('"').removesuffix('"').replace('\\"', '"')
    found = reply.text.strip(" .").lower() != "none" and as_given(re.sub(r"^(?:typed|toast): ", "", said), pieces)
    return Quotation(found, reply.chance or 1) if found else None


def _heard(said: Sequence[str], reply: Reply) -> Quotation | None:
    begun = re.match(r"\s*(yes|no|when):? +(?=\")", reply.text, re.IGNORECASE)
    found = _quotation(said, replace(reply, text=reply.text[begun.end() :]) if begun else reply)
    return replace(found, form=QuotationForm(begun[1].lower())) if found and begun else found


def _condition(text: str, reply: Reply) -> TriggerCondition:
    if reply.chance is not None and reply.chance < _LEAST_CHANCE / 5:
        raise Misread("it is unlikely to be what the words say")
    claims = tuple(dict.fromkeys(_claim(text, *call) for call in calls_in(reply.text)))
    kept = [each.text.casefold() for each in claims if isinstance(each, TextClaim | SpeechClaim)]
    if lost := [each for each in quoted_texts(text) if each.strip().casefold() not in kept]:
        raise Misread(f'"{lost[0]}" is in quotes, so it must be in written(), no_longer_written() or hears()')
    return TriggerCondition(claims)


def _claim(text: str, name: str, given: list[ast.expr], keywords: dict[str, ast.expr]) -> Claim:
    more = {key: text_in(value) for key, value in keywords.items()}
    numbers = {key: _count(more[key]) for key in ("least", "most", "exactly") if more.get(key, "").isdecimal()}
    if more.keys() - numbers.keys() - {"at", "doing", "wearing", "without"}:
        raise Misread(f"{name} is given a keyword that it does not have")
    match name, given:
        case "present", [_, *_]:
            most = numbers.get("exactly", numbers.get("most"))
            least = numbers.get("exactly", numbers.get("least", int(most is None)))
            subjects = tuple(map(_subject, given))
            if worn := more.get("wearing"):
                subjects = tuple(replace(each, words=f"{each} wearing {worn}") for each in subjects)
            return PresenceClaim(
                subjects, least, most, more.get("without", ""), more.get("at", ""), more.get("doing", "")
            )
        case "absent", [_, *_]:
            return PresenceClaim(tuple(map(_subject, given)), 0, 0, place=more.get("at", ""))
        case "state", [thing, claim, opposite]:
            return StateClaim(text_in(thing), text_in(claim), text_in(opposite), more.get("at", ""))
        case "written" | "no_longer_written", [said] if words := as_given(text_in(said), [text]):
            return TextClaim(words, name == "written")
        case "hears", [said] if words := as_given(text_in(said), [text]):
            return SpeechClaim(words)
        case "talk", [] | [_]:
            return SpeechClaim(topic=text_in(given[0]) if given else "")
        case "unclear", [why]:
            raise _unwatchable(text, f"one picture cannot show {text_in(why)}")
    raise Misread(f"{name} is not one of the calls for a condition, or lacks something")


def _unwatchable(text: str, why: str) -> DaemonError:
    fix = 'Name what is to be seen, as in "a person is at the door", or quote words that are to be read or heard.'
    return DaemonError(Code.BAD_REQUEST, f"{text!r} cannot be watched for: {why}. {fix}")
