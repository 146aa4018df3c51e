"""Finds the values in a clause. Each is a piece of the request or of the blackboard, character for character."""

import re
from collections.abc import Iterator, Sequence

from sideclaw.daemon.agent.local.clause import Intent, Part, Slot
from sideclaw.daemon.agent.local.words import FIELDS, KINDS, SIGNS, says, speaks_of, terms, words
from sideclaw.daemon.agent.values import Kind, Provenance, Value, kind_of

Span = tuple[int, int]

# Text that is spoken for is overwritten with NULs, which keeps every offset.
_QUOTED = re.compile(
    r"""(?<!\w)(?:"(.+?)"|“(.+?)”|‘(.+?)’|'(.+?)'+)(?!\w)|(\{\{secret:[^{}]+\}\})""",
    re.DOTALL,
)
_DICTATION = (
    r"(?:\b(?:saying|that says|which says|that reads|(?:with|and the|with the) (?:text|message|words|body|content))\b:?"
    r"|(?:,| and) (?:body|content)\b:?|, text\b:?|(?<=\w):(?= ))"
)
PLACE_FIRST = r"(?:(?:in|on|for|from|using) [^,]{1,30}, *)?"
"""What follows its comma is the clause's verb, and no cue to dictate."""
_DICTATED = re.compile(rf"{_DICTATION} +(.+?)(?=,? (?:and )?then |$)", re.IGNORECASE | re.DOTALL)
_TOLD = re.compile(r" that +(.+?)(?=,? (?:and )?then |$)", re.IGNORECASE | re.DOTALL)
_END = r"(?=,| (?:and|with|in|into|on|to|from|at|for|saying|that)\b|[.?!]?$| *\0)"
_FILE = r"\b[\w-]+\.[a-z][a-z0-9]{1,3}\b"
_PHONE = r"(?:\+?\d(?:[ ()-]{0,2}\d){6,14}|\(\d{2,5}\)(?:[ -]?\d){5,12})\b"
_ADDRESS = re.compile(
    rf"[^\s@\0]+@[^\s@]+\.\w+|(?:\b[a-z][a-z0-9+.-]*://|\bwww\.)\S*[\w/]|{_FILE}|{_PHONE}",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w.])\d+(?:[.:]\d+)*(?: ?[ap]m\b|(?!\w))", re.IGNORECASE)
_CAPITALISED = r"(?!I\b)[A-ZÀ-Þ][\w-]*(?:'[A-Z]\w+)?"
_PROPER = re.compile(rf"(?<=\s){_CAPITALISED}(?: {_CAPITALISED})*")
_ARTICLE = r"(?:(?:the|a|an|my) )?"
_KIND = f"(?:{'|'.join(SIGNS['kinds'])})"
# A name may have "to" or "for" in it, so it runs on until something else plainly begins.
_NAME_END = (
    r"(?=,| \(?\+?\d[\d ()-]{6}| (?:with|saying|that)\b| and (?:the|a|an|its|body|content|text|number|phone|email)\b"
    r"| (?:in|into|to|from|on|at|and(?= \0)) (?:(?:the|my) |(?-i:[A-Z\d\0]))|[.?!]?$| *\0)"
)
_NAMING = rf"named|called|titled|labell?ed|(?:name|call) it|(?:with|and) {_ARTICLE}(?:title|subject|name|label)"
_NAMED = rf"\b(?:{_NAMING}) ([^\0]+?){_NAME_END}"
_BECOMES = rf"\b(?:to|as|into) {_ARTICLE}([^\0 ]+?(?: [^\0 ]+?){{0,3}}?)(?=,(?: |$)| (?:and|in|on|for|when)\b|[.!]?$)"
_TO_WHOM = (
    rf"(?:\bto|^\W*{PLACE_FIRST}(?:text|message|email|call|dial|ring|tell))"
    rf" (?:my )?(?!(?:an?|the|to)\b)([^\W\d]+){_END}"
)
_TO_THE = r"^\W*(?:text|message|email|call|tell) the ([^\W\d]+)(?= saying| that|[:.!]?$|:? *\0)"
_PARTIES = (re.compile(_TO_WHOM, re.IGNORECASE), re.compile(_TO_THE, re.IGNORECASE))
_LINKING = rf"named|called|titled|labell?ed|with|and|in|on|at|of|to|from|about|for|saying|that|{_KIND}"
# Where an unquoted value of several words stands, by the intent of its clause.
_PHRASES = {
    Intent.SEARCH: [rf"\b(?:search|look) (?:\w+ )*?for {_ARTICLE}([^\0]+?){_END}"],
    Intent.TYPE: [r"\b(?:type|enter|input) ([^\0]+?)(?= (?:in|into|as) |$)"],
    Intent.CREATE: [
        r"\bnote (?:to|that|about|down) ([^\0]+)$",
        rf"^add\b.* to {_ARTICLE}([^\W\d]+)[.!]?$",
        rf"\b(?:an?|new) (?:\w+ )?{_KIND} (?:for (?=(?-i:[A-Z])))?(?!(?:{_LINKING})\b)([^\0\d\W][^\0]*?){_END}",
    ],
    Intent.SET: [_BECOMES],
    Intent.OTHER: [_BECOMES],
}
_LABELLED = re.compile(rf"{_KIND} ([A-Z].*)|([A-Z].*?) (?:{_KIND}|(?i:wi-?fi)(?: network)?)")
_COUNTED = re.compile(r"\d+(?= [a-z]{3})")
_WRITES_FILE = ("export", "save", "print")
_BARE_QUERY = re.compile(rf"(?i)^\W*(?:search|find) {_ARTICLE}([^\0]+?){_END}")


def mask(text: str, spans: Sequence[Span]) -> str:
    for start, end in spans:
        text = text[:start] + "\0" * (end - start) + text[end:]
    return text


def without_speech(text: str, intent: Intent) -> str:
    """`text` with whatever it quotes or dictates masked."""
    rest = mask(text, [match.span() for match in _QUOTED.finditer(text)])
    return mask(rest, _dictated(rest, intent))


def has_name(text: str) -> bool:
    return _PROPER.search(text) is not None


def read_slots(text: str, verb: str, intent: Intent) -> tuple[list[Slot], str]:
    """The values in `text`, and `text` without those that are only there to be typed."""
    slots: list[Slot] = []
    wording, previous, opening = text, 0, _opening(text)
    spans = sorted(_spans(text, intent))
    for start, end in spans:
        value, before = text[start:end], text[max(previous, opening * (start > opening)) : start].rstrip("\"'“‘ ")
        quoted = text[start - 1 : start] in tuple("\"'“‘")
        # In 'text Sam "Hi"', one of the two must be the message.
        spoken = quoted and len(spans) > 1 and not any(slot.part is Part.BODY for slot in slots)
        part = _part(value, before, verb, intent, spoken)
        # "Add Sam to the team" is about someone who is there already.
        if verb == "add" and part is Part.TITLE and text[end:].lstrip("\"'”’").startswith(" to "):
            part = part if re.search(rf"(?i)\b(?:{_NAMING})$", before) else Part.SUBJECT
        slots.append(Slot(value, part, terms(before)[-3:]))
        previous = end
        if slots[-1].part in (Part.BODY, Part.TITLE, Part.SECRET):
            wording = mask(wording, [(start, end)])
    return [slot for slot in slots if not _names_a_control(slot, intent)], wording.replace("\0", "")


def _names_a_control(slot: Slot, intent: Intent) -> bool:
    """As the quotation in "disable 'show seconds'" does."""
    return intent is Intent.SWITCH and slot.part is Part.SUBJECT and len(words(slot.text)) > 2 and len(slot.cue) < 2


def _opening(text: str) -> int:
    """Where the clause begins, after any "In Notes, "."""
    place = re.match(rf"(?i)\W*(?:please )?{PLACE_FIRST}(?<=, )", text)
    return place.end() if place else 0


def _dictated(masked: str, intent: Intent) -> list[Span]:
    if intent not in (Intent.SEND, Intent.CREATE, Intent.TYPE, Intent.OTHER):
        return []
    match = _DICTATED.search(masked, _opening(masked)) or (_TOLD.search(masked) if intent is Intent.SEND else None)
    return [match.span(1)] if match and not match[1].startswith("\0") else []


def _spans(text: str, intent: Intent) -> list[Span]:
    """Where the values stand. The surest kinds are taken first, and no two overlap."""
    quoted = list(_QUOTED.finditer(text))
    spans = _dictated(mask(text, [match.span() for match in quoted]), intent)
    spans += [m.span(m.lastindex or 0) for m in quoted if not any(start <= m.start() < end for start, end in spans)]
    rest = without_speech(text, intent)
    phrases = [re.compile(phrase, re.IGNORECASE) for phrase in (_NAMED, *_PHRASES.get(intent, ()))]
    # "Turn on Wi-Fi" and "tap Save" name a control, not a value.
    names = [] if intent in (Intent.SWITCH, Intent.TOUCH) else [_PROPER]
    parties = _PARTIES if intent in (Intent.SEND, Intent.CALL) else ()
    for pattern in (*phrases, _ADDRESS, _NUMBER, *names, *parties):
        for match in pattern.finditer(rest):
            start, end = _narrowed(rest, match.span(match.lastindex or 0), intent)
            place = pattern is _PROPER and re.search(r"(?i)\b(?:in|using)(?: the)? $", text[:start])
            app = text[end:].startswith(" app") and intent is not Intent.SEARCH
            common = pattern is _PROPER and " ".join(words(text[start:end])) in SIGNS["capitalised"]
            if not (place or app or common or text[start:end].casefold() in SIGNS["pronouns"]):
                spans.append((start, end))
            rest = mask(rest, [(start, end)])
    if intent is Intent.SEARCH and not spans and (bare := _BARE_QUERY.search(text)):
        spans.append(_narrowed(text, bare.span(1), intent))
    return spans


def _narrowed(text: str, span: Span, intent: Intent) -> Span:
    """ "As file a.txt" gives only the file's name, "to 30 pixels" the number, and "the Work folder" only Work."""
    start, end = span
    if intent not in (Intent.SET, Intent.OTHER, Intent.SEARCH):
        return span
    inner = _LABELLED.fullmatch(text, start, end)
    if intent is not Intent.SEARCH:
        inner = _ADDRESS.search(text, start, end) or _COUNTED.match(text, start, end) or inner
    return inner.span(inner.lastindex or 0) if inner else span


def _part(value: str, before: str, verb: str, intent: Intent, spoken: bool) -> Part:
    """What a value is for, judged by the words just `before` it."""
    lead = " ".join(word for word in words(before)[-3:] if word not in ("the", "a", "my", *SIGNS["kinds"]))
    becomes = says(" ".join(lead.split()[-2:]), ["to", "as", "into"])
    makes = intent in (Intent.CREATE, Intent.SEND)
    dictated = re.search(rf"(?i)(?:{_DICTATION}|:|\bthat|\bbody|\bcontent|\bnote (?:to|about|down))$", before)
    titled = re.search(rf"(?i)\b(?:{_NAMING}|subject|title)$", before)
    plain_text = kind_of(value) is Kind.TEXT and not value[0].isdigit()
    rules = (
        (makes and dictated, Part.BODY),
        (value.startswith("{{secret:") or lead.endswith(("password", "passcode")), Part.SECRET),
        (intent is Intent.TYPE, Part.BODY),
        (intent is Intent.SEARCH, Part.QUERY),
        (titled and (makes or says(before, ["a", "new"])), Part.TITLE),
        (intent is Intent.SEND and not becomes and (spoken or _is_prose(value)), Part.BODY),
        (intent is Intent.SEND and says(lead, ["from"]), Part.SUBJECT),
        (intent in (Intent.SEND, Intent.CALL) or (verb == "forward" and becomes), Part.PARTY),
        (verb == "rename" and becomes, Part.TITLE),
        (intent is Intent.CREATE and words(before)[-1:] == ["text"], Part.BODY),
        (intent is Intent.CREATE and (becomes or not plain_text), Part.TARGET),
        (intent is Intent.CREATE and says(lead, ["in", "inside", "under"]), Part.SUBJECT),
        (intent is Intent.CREATE, Part.TITLE),
        (intent in (Intent.VIEW, Intent.ASK), Part.SUBJECT),
        (verb in _WRITES_FILE and says(before, ["to", "as"]) and re.fullmatch(_FILE, value), Part.TITLE),
        (becomes or verb == "sort", Part.TARGET),
        (intent is Intent.SET and value[0].isdigit(), Part.TARGET),
    )
    return next((part for applies, part in rules if applies), Part.SUBJECT)


def _is_prose(value: str) -> bool:
    return kind_of(value) is Kind.TEXT and not (_PROPER.fullmatch(f" {value}", 1) or value.isalpha())


def from_blackboard(text: str, intent: Intent, slots: Sequence[Slot], values: Sequence[Value]) -> Iterator[Slot]:
    """The run's inputs and the person's answers are there to be used. What was read is used only where referred to."""
    if intent not in (Intent.SEND, Intent.CREATE, Intent.TYPE, Intent.CALL, Intent.SET, Intent.OTHER):
        return
    text = without_speech(text, intent)
    for value in values:
        cue = terms(value.name)
        referred = says(text, ["it", "that", "this"]) or bool(set(cue) & set(terms(text)) - set(KINDS))
        if not value.text or any(slot.text == value.text for slot in slots):
            continue
        if value.provenance is Provenance.SCREEN:
            if referred:
                shaped = intent in (Intent.SEND, Intent.CREATE) and not says(text, ["contact"])
                part = Part.PARTY if intent is Intent.CALL else Part.BODY if shaped else Part.TARGET
                yield Slot(value.text, part, cue)
            continue
        parts = (Part.SECRET, Part.BODY, Part.TITLE, Part.PARTY)
        named = next((part for part in parts if speaks_of(cue, FIELDS[part])), None)
        passed_on = referred and intent is not Intent.CALL
        yield Slot(value.text, named or (Part.BODY if passed_on else Part.TARGET), cue)
