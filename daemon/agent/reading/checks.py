"""What is checked of a reading before anything is touched, whoever made it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sideclaw.daemon.agent.goal import COMMITTING
from sideclaw.daemon.agent.meaning import YES_OR_NO, Meaning, prompt
from sideclaw.daemon.agent.move_wording import no_app
from sideclaw.daemon.agent.reading.calls import Misread
from sideclaw.daemon.agent.reading.language import Reading
from sideclaw.daemon.agent.reading.numerals import dropped_numerals
from sideclaw.daemon.agent.reading.spans import as_given, span_rules
from sideclaw.daemon.skills.intents import (
    APPENDED,
    DEVICELESS,
    LOOKING,
    Act,
    Intent,
    describe,
    summary,
    with_slots_in_words,
)
from sideclaw.daemon.skills.prompting import quoted
from sideclaw.daemon.skills.templates import fill, fold, literal, names
from sideclaw.daemon.text.words import mentions, quoted_texts, spaced, words

_ONCE_ONLY = (Act.SEND, Act.CALL, Act.DELETE, Act.CREATE)
_SURE, _AGREED = 0.7, 0.6
"""From _SURE up, a reading is not put back to the model. From _AGREED up, the model's yes to a reading counts."""
_RETOLD = 0.85
"""From this similarity up, a reading is little more than the request said again."""
_FOUND, _SURELY_NONE = 0.35, 0.9
"""The probabilities from which a model is believed that a request has certain words, and that it has none."""
_CLAUSE = re.compile(r"[,;.!?–—] |\s-\s|[，。、…]")
_GUESS = 0.1
"""Below this chance a reading is a guess, on which nothing is sent, called or deleted unasked."""
_FOLLOWED = 0.15
_ALIKE = 0.5
_SHOWN = 600
NOT_UNDERSTOOD = "It is not sure that it has understood."


def require_sound(reading: Reading) -> None:
    """Raise Misread for a reading that cannot be meant: one that answers with the request's words, or commits twice."""
    if not reading.from_facts and any(each.act is Act.ANSWER and not each.inputs for each in reading.intents):
        raise Misread("answer() is for a value that is found out, and not for the request's own words")
    orders = Counter(describe(each, whole=True).casefold() for each in reading.intents if each.act in _ONCE_ONLY)
    if twice := next((order for order, times in orders.items() if times > 1), None):
        raise Misread(f"it would {with_slots_in_words(twice)} twice")


def without_echo(intents: Sequence[Intent], request: str) -> list[Intent]:
    """The intents without an earlier order that a small model wrote out again ahead of a follow-up.

    "Once more" takes everything from the earlier request too, but then no order is new, and all are kept.
    """
    said = [each for each in intents if _draws_on(each, request)]
    # A value that is found out may be what the follow-up is about, unless an order in its own words has that value too.
    passed_on = [(each.act, each.inputs) for each in said]
    new = [each for each in intents if each in said or (each.inputs and (each.act, each.inputs) not in passed_on)]
    repeatable = {each.act for each in new}.intersection(_ONCE_ONLY)
    return [each for each in intents if each.act not in repeatable or each in new]


def doubt(request: str, earlier: Sequence[str], reading: Reading, meaning: Meaning) -> str:
    """What the person must be told about the reading before it is carried out, or "".

    Asked whether a whole reading is right, a small model overlooks a time. So it looks for that by itself.
    """
    # The first intent needs no question: it fails before anything is touched, unless the name is on the screen.
    for each in reading.intents[1:]:
        if each.act in (Act.LAUNCH, Act.CLOSE) and not each.app:
            reading.question(no_app(each.topic), each.topic)
    if reading.doubt:
        return reading.doubt
    # Only what exists can be added to, so such a reading contradicts itself.
    if any(each.act is Act.CREATE and APPENDED in each.arguments for each in reading.intents):
        return "It is not sure whether to make a new one, or to add to one that you have."
    lines = [*summary(reading.intents), *(f"leave {each} as it is" for each in reading.left)]
    if part := next(unaccounted(request, [*lines, *reading.times], meaning), None):
        return f"It found no place for {quoted(part, 80)}."
    if len(reading.apps) == 1:
        lines[0] += f" in {''.join(reading.apps.values())}"
    orders, chance = _orders(reading), reading.chance or 0
    is_guess = reading.chance is not None and chance < _GUESS
    # A question changes nothing, but an order that was taken for one would end as done.
    if not orders:
        return NOT_UNDERSTOOD if is_guess and _is_denied(request, lines, orders, meaning) else ""
    # A reading that says the request word for word is right, unless a text of it has swallowed the rest.
    if set(words(request)) == set(words(" ".join(lines))) and not _unquoted(request, orders):
        return ""
    bare, is_put_off = without_texts(request, orders), any(each.later for each in orders)
    if not any(each.only_if for each in orders) and waits(bare, meaning, chance) not in (None, is_put_off):
        return "It is not sure when this is to be done."
    if is_guess and any(each.act in COMMITTING for each in orders):
        is_wrong = True
    elif earlier:
        # A follow-up says too little to be compared with a reading, so the reader's own probability decides.
        is_wrong = reading.chance is not None and chance < _FOLLOWED
    else:
        is_wrong = chance < _SURE and _is_denied(request, lines, orders, meaning)
    return NOT_UNDERSTOOD if is_wrong else ""


def _is_denied(request: str, lines: Sequence[str], orders: Sequence[Intent], meaning: Meaning) -> bool:
    """Whether the model says that `lines` are not what the request asks for.

    A small model denies at random that two nearly identical sentences agree, so for those it must quote the words that
    were missed. That test overlooks a text which has swallowed a further order, and is not used where one may have.
    """
    may_swallow = any(len(spaced(text).split()) > 1 for text in _unquoted(request, orders))
    if len(lines) == 1 and not may_swallow and meaning.similarity(request, lines)[0] >= _RETOLD:
        return bool(_copied("missed", request, meaning, _to_do(lines))[0])
    return (agreed := asked_for(request, lines, meaning)) is not None and agreed < _AGREED


def asked_for(request: str, lines: Sequence[str], meaning: Meaning) -> float | None:
    """The chance that `lines` are all that `request` wants. None where no model can say."""
    question = " ".join(request[:_SHOWN].split()) + _to_do(lines)
    chances = meaning.chances(prompt(__package__, "check"), question, YES_OR_NO)
    return None if chances is None else chances[0]


def _to_do(lines: Sequence[str]) -> str:
    return f"\nTo do: {'; '.join(each[:_SHOWN] for each in lines)}"


def waits(request: str, meaning: Meaning, least: float = 0) -> bool | None:
    """Whether the request is for another time or has a condition.

    None where the model wavers or is less sure than `least`.
    """
    found, chance = _copied("waits", request, meaning)
    return bool(found) if chance >= max(least, _FOUND if found else _SURELY_NONE) else None


def without_texts(request: str, intents: Sequence[Intent]) -> str:
    """The request with its typed texts replaced by "…". What a message says has no bearing on what is done with it."""
    for text in sorted((text for each in intents for text in each.arguments.values() if text), key=len, reverse=True):
        request = request.replace(text.replace("$$", "$"), "…", 1)
    return " ".join(request[:_SHOWN].split())


def unaccounted(request: str, lines: Sequence[str], meaning: Meaning, also: Sequence[str] = ()) -> Iterator[str]:
    """The request's quotations and numbers, and the words in `also`, that `lines` have dropped.

    Words may also match by meaning, since a label may have been put into English.
    """
    told = "\n".join(lines)
    for inner in (*quoted_texts(request), *also):
        is_told = mentions(told, inner) or fold(inner) in fold(told)
        if not is_told and meaning.similarity(inner, lines).max() < _ALIKE:
            yield inner
    yield from dropped_numerals(request, lines)


def _draws_on(intent: Intent, request: str) -> bool:
    return any(names(request, fill(template, {})) for template in (intent.item, *intent.arguments.values()))


def _orders(reading: Reading) -> list[Intent]:
    return [each for each in reading.intents if each.act not in (*LOOKING, *DEVICELESS) or each.act is Act.LAUNCH]


def _unquoted(request: str, orders: Sequence[Intent]) -> list[str]:
    """The texts to be typed whose ends the person has not marked."""
    marked = list(map(literal, quoted_texts(request)))
    return [text for each in orders for text in each.arguments.values() if text not in marked]


def taken_back(request: str, reading: Reading, meaning: Meaning) -> str:
    """The words of a correction, where the reading may hold both what was said first and what took its place."""
    orders = _orders(reading)
    texts, is_double = _unquoted(request, orders), len(orders) + len(reading.left) > 1
    if not (is_double or any(_CLAUSE.search(text) for text in texts)):
        return ""
    for text in quoted_texts(request):
        request = request.replace(text, "…")
    found, chance = _copied("corrects", request, meaning)
    return found if chance >= _FOUND and (is_double or any(names(text, found) for text in texts)) else ""


def _copied(name: str, request: str, meaning: Meaning, more: str = "") -> tuple[str, float]:
    """The request's words that the prompt `name` asks for, or "", with their probability.

    Asked whether there are such words, a small model does little better than guess. Asked to quote them, it does well.
    """
    request = " ".join(request[:_SHOWN].split())
    reply = meaning.written(
        prompt(__package__, name), request + more, f'root ::= "None" | span\n{span_rules([request])}'
    )
    if reply is None or (found := "" if reply.text.strip() == "None" else as_given(reply.text, [request])) is None:
        return "", 0
    return found if words(found) else "", 1 if reply.chance is None else reply.chance
