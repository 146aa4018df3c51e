"""A span is a run of a request's own words. Only spans may be typed or looked for, so no value is ever invented."""

import json
import re
from collections.abc import Sequence

from sideclaw.daemon.skills.templates import whole
from sideclaw.daemon.text.words import QUOTED, UNSPACED

_PIECE = re.compile(rf"\{{\{{[^{{}}]+\}}\}}|[^\W{UNSPACED}]+(?:[@.+-][^\W{UNSPACED}]+)*|\S")
_LINK = re.compile(r"[^\s\"'“”‘’(<]*\w[.:]/*\w(?:\S*[\w/=])?")
_FREE = r'free ::= "\"" [^"\\\n]{1,90} "\""'


def span_rules(sources: Sequence[str]) -> str:
    """GBNF for `span`, a quoted run of whole words of one of `sources`, and for `free`, any short quoted text."""
    rules, starts = [_FREE], []
    for number, source in enumerate(sources):
        pieces = list(_PIECE.finditer(source))
        for place, (piece, following) in enumerate(zip(pieces, [*pieces[1:], None], strict=True)):
            gap = following and _literal(source[piece.end() : following.start()])
            onward = f" ({gap} s{number}x{place + 1})?" if following else ""
            rules.append(f"s{number}x{place} ::= {_either_case(piece[0])}{onward}")
            starts.append(f"s{number}x{place}")
    return "\n".join([f'span ::= "\\"" ({" | ".join(starts)}) "\\""', *rules])


def choice_rule(name: str, texts: Sequence[str]) -> str:
    """GBNF for one of `texts`, quoted."""
    return f'{name} ::= "\\"" ({" | ".join(map(_literal, texts))}) "\\""'


def link_rule(sources: Sequence[str]) -> str:
    """GBNF for what may be visited: a word of `sources` that has the shape of an address, or one that is looked up."""
    links = dict.fromkeys(each for source in sources for each in _LINK.findall(source))
    return " | ".join([*(f'"\\"" {_literal(each)} "\\""' for each in links), "read"])


def as_given(text: str, sources: Sequence[str]) -> str | None:
    """`text` as one of `sources` spells it, without quotes around it. None if it is no span."""
    if quoted := QUOTED.fullmatch(text := text.strip()):
        text = quoted[quoted.lastindex or 0]
    pattern = whole(" ".join(text.split()))
    found = (re.search(pattern, source, flags) for flags in (0, re.IGNORECASE) for source in sources if text)
    return next((each[0] for each in found if each), None)


def _either_case(word: str) -> str:
    """GBNF for a word with its first letter in either case, since a model may want to capitalise a name."""
    first = word[0]
    if len(other := first.swapcase()) != 1 or other == first:
        return _literal(word)
    return f"[{first}{other}] {_literal(word[1:])}"


def _literal(text: str) -> str:
    """The text as a GBNF literal. It is escaped twice: for the string that the model writes, and for GBNF."""
    return json.dumps(json.dumps(text, ensure_ascii=False)[1:-1], ensure_ascii=False)
