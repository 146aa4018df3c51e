"""How commands print: a result on stdout, as text or one JSON object, and progress on stderr."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Limit = Annotated[int, typer.Option(help="Show at most so many.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")]

# Text from a screen or a frame must not steer the terminal, nor reorder an approval's words.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(result: "BaseModel | Mapping[str, object]", as_json: bool, text: str) -> None:
    if as_json:
        print(json.dumps(result) if isinstance(result, Mapping) else result.model_dump_json(), flush=True)
    elif text:
        print(_CONTROL.sub("\ufffd", text), flush=True)


def progress(line: str) -> None:
    print(_CONTROL.sub("\ufffd", line), file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> str:
    """Plain aligned columns, or `empty` where there are no rows."""
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    if not cells:
        return empty
    cells.insert(0, [name.upper() for name in header])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def size(count: float) -> str:
    return f"{count / 2**30:.1f} GB" if count >= 2**30 else f"{count / 2**20:.1f} MB"
