"""The English words that skills rely on where no model is asked. They are kept together so that they stay few.

Stored routines need `COURTESY` and `SWITCH_STATES` to match as they did when they were learned. `SETTINGS`,
`DISMISSAL` and `WAY_BACK` shape what is learned. `STOP_WORDS` and `ARTICLES` only tidy a comparison of words. Each list
says what happens in another language.
"""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(word.strip() for word in words.split(','))})\b", re.IGNORECASE)


SETTINGS = re.compile("setting|preference", re.IGNORECASE)
"""In the name of a settings page, or of the control that opens one. A row's title there is made no parameter.

In another language only the page's class name tells, and a setting's name may become a parameter.
"""
DISMISSAL = _any_of("not now, later, maybe later, remind me later, skip, no.? thanks, got it, dismiss")
"""The label of a button that only closes its dialog. Its tap is learned as a pop-up, or left out as a detour.

In another language it stays a step, unless it is the dialog's only control.
"""
WAY_BACK = _any_of("navigate up, back, go back, cancel")
"""The label of a control that only leads back. It ends a detour, and is no way in the app map.

In another language a routine keeps the detour.
"""
SWITCH_STATES = ("on", "off")
"""What a switch shows in place of a name. In another language that word is taken for its name."""
COURTESY = re.compile(r"^\s*(?:please|could you|can you)[\s,]+|,?\s+please(?=[.!?]*\s*$)", re.IGNORECASE)
"""Words that make no difference to a known sentence. In another language the request goes to the reader."""
STOP_WORDS = re.compile(
    "a|about|all|an?d?|any|are|a[st]|be|by|can|did|do|does|for|from|ha[sd]|have|her|his|how|i[fnst]?|its|m[ey]|not?"
    "|o[fnr]|our|please|s|that|the[mny]?|this|to|up|was|we|what|when|where|which|who|will|with|your?"
)
"""Words that are left out of a search for memories. In another language such a word may find an unrelated one."""
ARTICLES = ("a", "an", "the")
"""Words that are ignored when a card's trial compares two answers. In another language the articles must agree."""
