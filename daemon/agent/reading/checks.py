"""What is checked of a reading before anything is touched, whoever made it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sideclaw.daemon.agent.meaning import Meaning, prompt
from sideclaw.daemon.agent.reading.calls import Misread
from sideclaw.daemon.agent.reading.language import Reading
from sideclaw.daemon.agent.reading.spans import quotations
from sideclaw.daemon.skills.intents import DEVICELESS, LOOKING, Act, describe, spelt_out, summary
from sideclaw.daemon.skills.prompting import quoted
from sideclaw.daemon.skills.templates import fold
from sideclaw.daemon.text.words import mentions

_COMMITTING = (Act.SEND, Act.CALL, Act.DELETE, Act.CREATE)
_VERDICTS = ("right", "wrong")
_LEAST_CHANCE = 0.5
_ALIKE = 0.5


def require_sound(reading: Reading) -> None:
    """Raises Misread for what cannot be meant."""
    orders = Counter(describe(each, whole=True).casefold() for each in reading.intents if each.act in _COMMITTING)
    if twice := next((order for order, times in orders.items() if times > 1), None):
        raise Misread(f"it would {spelt_out(twice)} twice")


def doubt(request: str, earlier: Sequence[str], reading: Reading, meaning: Meaning) -> str:
    """What the person must be told about the reading before it is carried out, or ""."""
    lines = [*summary(reading.intents), *(f"leave {each} as it is" for each in reading.left)]
    if part := next(_unaccounted(request, [*lines, *reading.times], meaning), None):
        return f"It found no place for {quoted(part, 80)}."
    if all(each.act in (*LOOKING, *DEVICELESS) and each.act is not Act.LAUNCH for each in reading.intents):
        return ""
    said = "".join(f"Earlier: {quoted(each, 300)}\n" for each in earlier)
    question = f"{said}Request: {quoted(request, 600)}\nReading: {'; '.join(each[:300] for each in lines)}"
    chances = meaning.chances(prompt(__package__, "check"), question, _VERDICTS)
    return "It is not sure that it has understood." if chances and chances[0] < _LEAST_CHANCE else ""


def _unaccounted(request: str, lines: Sequence[str], meaning: Meaning) -> Iterator[str]:
    """The quotations and numbers that a reading has dropped. A quoted label may have been put into English."""
    told = "\n".join(lines)
    for inner in (each[each.lastindex or 0] for each in quotations(request)):
        if (
            not mentions(told, inner)
            and fold(inner) not in fold(told)
            and meaning.similarity(inner, lines).max() < _ALIKE
        ):
            yield inner
    digits = re.sub(r"\D", "", told)
    yield from (each for each in re.findall(r"(?<!\w)\d+(?!\w)", request) if each not in digits)
