"""How commands print: a result on stdout, as text or one JSON object, and progress on stderr."""

import codecs
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Limit = Annotated[int, typer.Option(help="Show at most so many.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")]

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(result: "BaseModel | Mapping[str, object]", as_json: bool, text: str) -> None:
    show_next(result, as_json, text)


def show_next(result: "BaseModel | Mapping[str, object]", as_json: bool, text: str) -> bool:
    """Print one of many results. Returns False once the reader, such as `head`, has closed the pipe."""
    if not as_json:
        return not text or _write(sys.stdout, printable(text))
    document = json.dumps(result) if isinstance(result, Mapping) else result.model_dump_json()
    return _write(sys.stdout, document if speaks_utf8() else json.dumps(json.loads(document)))


def progress(line: str) -> None:
    _write(sys.stderr, printable(line))


def printable(text: str) -> str:
    """Replace control characters, with which text from a screen could steer a terminal or reorder an approval."""
    return _CONTROL.sub("\ufffd", text)


def speaks_utf8() -> bool:
    """Whether stdout takes UTF-8. If not, JSON and TOML are written in ASCII, with their own escapes."""
    return codecs.lookup(sys.stdout.encoding).name == "utf-8"


def _write(stream: TextIO, line: str) -> bool:
    """Print a line, and say whether it arrived. A closed pipe neither stops the work nor changes the exit code."""
    try:
        print(line, file=stream, flush=True)
    except BrokenPipeError:
        # Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


def table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> str:
    """Plain aligned columns, or `empty` where there are no rows. A cell that is None is left blank."""
    cells = [["" if cell is None else " ".join(str(cell).split()) for cell in row] for row in rows]
    if not cells:
        return empty
    cells.insert(0, [name.upper() for name in header])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def size(count: float) -> str:
    return f"{count / 2**30:.1f} GB" if count >= 2**30 else f"{count / 2**20:.1f} MB"
