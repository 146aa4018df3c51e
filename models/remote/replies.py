"""Finds the answer in what a model wrote. Pure; None means that there is no answer to be sure of."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate

from sideclaw.models.remote.wire import Token

_THOUGHT_OPENS = re.compile(r"\s*<think(?:ing)?>")
_THOUGHT_CLOSES = re.compile(r"</think(?:ing)?>")
_FENCED = re.compile(r"```(?:json)?(.*?)```|<answer>(.*?)</answer>", re.DOTALL | re.IGNORECASE)
# The letter must stand alone: "A good choice would be B" is not A.
_LETTER = re.compile(
    r"\W*(?i:(?:the )?(?:correct |best )?(?:answer|option|letter)(?: is)?\W+)?([A-Z])(?=[.):*\"'`<\]]| *(?:\n|$))"
)


def without_thoughts(text: str) -> str:
    """What follows the thinking. Some templates write the opening tag themselves, so only the closing one shows."""
    with suppress(ValueError, RecursionError):
        json.loads(text, strict=False)
        return text  # Any tag is inside one of its strings.
    if closed := _THOUGHT_CLOSES.search(text):
        return text[closed.end() :]
    return "" if _THOUGHT_OPENS.match(text) else text


def json_in(text: str, schema: Mapping[str, object]) -> str | None:
    """The one JSON value in `text`: bare, fenced, or an object amid prose. It has the keys that `schema` requires."""
    fenced = ["".join(groups) for groups in _FENCED.findall(text)]
    candidates = [text, *fenced] if len(fenced) == 1 else [text]
    wants_object, required = schema.get("type") == "object", schema.get("required")
    if wants_object:
        candidates.append(text[text.find("{") : text.rfind("}") + 1])
    for candidate in candidates:
        with suppress(ValueError, RecursionError):
            value = json.loads(candidate, strict=False)
            if wants_object and not isinstance(value, dict):
                return None
            if wants_object and isinstance(required, list) and not all(key in value for key in required):
                return None
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
    return None


def letter_in(text: str, letters: str) -> str | None:
    found = _LETTER.match(text)
    return found[1] if found and found[1] in letters else None


def letter_scores(tokens: Sequence[Token], letters: str) -> list[float] | None:
    """Each letter's log probability at the place where the answer's letter stands."""
    whole = "".join(token.token for token in tokens)
    found = _LETTER.match(whole, len(whole) - len(without_thoughts(whole)))
    if not found:
        return None
    ends = accumulate(len(token.token) for token in tokens)
    rivals = next(token for token, end in zip(tokens, ends, strict=True) if end > found.start(1)).top_logprobs or []
    if len(rivals) < 2:
        return None
    # A letter that is not listed is at most as likely as the last that is, so the margin is never overstated.
    floor = min(rival.logprob for rival in rivals)
    shares = [sum(math.exp(r.logprob) for r in rivals if r.token.strip(" \n*(.") == letter) for letter in letters]
    return [math.log(share) if share else floor for share in shares]
