"""Tells a model's thinking from its answer, by the markers that each family writes. Pure."""

import json
import re
from contextlib import suppress

CLOSINGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>": "<channel|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    # gpt-oss names a channel for each part of its reply.
    "<|channel|>": "final<|message|>",
}
"""For each marker that opens a thought, the one after which the answer comes."""
_OPENS = re.compile(rf"\s*(?:<\|start\|>assistant)?(?:{'|'.join(map(re.escape, CLOSINGS))})")
# The second is gpt-oss again, from a server that drops control tokens.
_CLOSES = re.compile("|".join([*map(re.escape, CLOSINGS.values()), r"\Aanalysis(?s:.*?)assistantfinal"]))
_ENDS = r"im_end|end|return|eot_id|endoftext|user|END_OF_TURN_TOKEN"
_WRAPPERS = re.compile(
    r"\A\s*<(?:answer|response)>|<\|(?:(?:begin|end)_of_(?:box|solution)|(?:START|END)_RESPONSE)\|>"
    rf"|(?:</(?:answer|response)>)?(?:<\|(?:{_ENDS})\|>|<end_of_turn>|</s>)?\Z"
)


def has_thoughts(text: str) -> bool:
    return without_thoughts(text) != text


def without_thoughts(text: str) -> str:
    """What follows the thinking. Some templates write the opening marker themselves, so only the closing one shows."""
    with suppress(ValueError, RecursionError):
        json.loads(text, strict=False)
        return text  # Any marker is inside one of its strings.
    at = 0
    while at == 0 or _OPENS.match(text, at):
        if (closed := _CLOSES.search(text, at)) is None:
            return "" if _OPENS.match(text, at) else text
        at = closed.end()
    return text[at:]


def answer_in(text: str) -> str:
    """`text` without its thinking, and without the markers that thinking models put around what is left."""
    return _WRAPPERS.sub("", without_thoughts(text).strip()).strip()
