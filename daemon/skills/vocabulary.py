"""The few English words that routines treat specially. In other languages they are only more cautious or literal."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(word.strip() for word in words.split(','))})\b", re.IGNORECASE)


POLARITY = _any_of("on, off, enabled?, disabled?, yes, no, not, never, always, show, hide, allow, deny, start, stop")
"""These turn a request into its opposite, so they are never a parameter."""
SETTINGS = re.compile("setting|preference", re.IGNORECASE)
TOUCHING = _any_of("tap, click, press")
"""What such a request quotes is to be touched, whatever it says."""
LATEST = _any_of("latest, newest, most recent, last")
DISMISSAL = _any_of("not now, later, maybe later, remind me later, skip, no.? thanks, got it, dismiss")
WAY_BACK = _any_of("navigate up, back, go back, cancel")
LINKING = _any_of(
    "and, or, then, but, also, in, on, at, to, from, with, without, for, by, into, as, via, using, named, called,"
    "if, unless, when, after, before, until, except, not, every, all, twice, again, today, tonight, tomorrow"
)
"""Inside an unquoted value, these are more likely the start of something else that the request wants."""
PRONOUN = _any_of("it, him, her, them, this, that, me, something, someone, everything, everyone")
DETERMINER = _any_of("a, an, the, my, our, his, her, their, this, that, some, what, whatever, where, how, about")
"""Unquoted words that begin so describe a value, as "my address" does, and are not the value."""
PROSE_FOLLOWS = re.compile(r"(?:\b(?:that|saying|says)|:)\s*$", re.IGNORECASE)
SEQUEL = re.compile(
    r"(?:[,;.]?\s+(?:and\s+)?(?:then|after that|also),?\s+|[,;]?\s+and\s+|[;.]\s+)"
    r"(?=\S)",
    re.IGNORECASE,
)
"""Where one thing that a request wants may end, and the next begin."""
ORDER = re.compile(
    r"\b(?:then|(?:and|also) (?:also |please )?(?:add|archive|call|change|check|close|copy|create|delete|disable"
    r"|email|enable|find|forward|go|make|mark|move|open|remove|rename|reply|save|search|send|set|share|show|star|start"
    r"|switch|tell|text|turn))\b",
    re.IGNORECASE,
)
"""Inside an unquoted message, these may be a further order to the phone."""
