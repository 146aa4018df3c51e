"""Finds the fields of a JSON file, a table or a list of `Name: value`, and changes them and nothing else. Pure."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from sideclaw.daemon.agent.workspace.folder import RefusedError
from sideclaw.daemon.skills.prompting import quoted

ROW_SEPARATOR = " / "
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\]]|[^\s,:"{}\[\]]+')
_PAIR = re.compile(r"[ \t]*(?:[-*] )?\**(?P<name>\w[\w '()/-]{0,59}?)\**(?::\**(?= |$)| ?=) *(?P<value>.*?) *")
_HEADING = re.compile(r"#+ (.*)|\[(.*)\]")
_NUMBER = re.compile(r"[$€£¥₹]? ?(-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?)")
_BLANK = re.compile(r"[\s?_.–—-]*|null|tbd|tbc|todo|unknown|n/a", re.I)
_FLAGS = ("true", "false")
_LONGEST_LINE = 1000
_CONFIG = (".toml", ".yaml", ".yml")


@dataclass(frozen=True)
class Field:
    name: str
    row: str
    """What tells it from others of its name: the rest of its row, or the heading or object that it is in."""
    value: str
    span: tuple[int, int]
    form: Literal["string", "number", "flag", "cell", "bar", "line"]

    @property
    def is_cell(self) -> bool:
        return self.form in ("cell", "bar")

    @property
    def is_blank(self) -> bool:
        return _BLANK.fullmatch(self.value) is not None


def fields_of(name: str, text: str) -> list[Field]:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".json":
        return _of_json(name, text)
    if suffix in (".csv", ".tsv"):
        return list(_of_rows(_delimited(text), "cell"))
    return [*_of_pairs(text, is_config=suffix in _CONFIG), *_of_tables(text)]


def filled(text: str, values: Mapping[Field, str]) -> str:
    for each in sorted(values, key=lambda each: each.span, reverse=True):
        start, end = each.span
        gap = " " if not each.is_cell and start == end and text[start - 1] != " " else ""
        text = f"{text[:start]}{gap}{_written(each, values[each])}{text[end:]}"
    return text


def _written(each: Field, value: str) -> str:
    if each.form == "number" and (number := _NUMBER.fullmatch(value)):
        return number[1].replace(",", "")
    if each.form == "flag" and value.lower() in _FLAGS:
        return value.lower()
    if each.form in ("string", "number", "flag"):
        return json.dumps(value, ensure_ascii=False)
    if each.form == "cell":
        # A spreadsheet would run what a screen said as a formula.
        value = f"'{value}" if re.match(r"[=@]|[+-](?![\d ().,-]*$)", value) else value
        return '"{}"'.format(value.replace('"', '""')) if re.search(r'[",;\t]', value) else value
    return " {} ".format(value.replace("|", r"\|")) if each.form == "bar" else value


def _form(scalar: str) -> Literal["string", "number", "flag"]:
    return "flag" if scalar in _FLAGS else "number" if _NUMBER.fullmatch(scalar) else "string"


@dataclass
class _Container:
    is_object: bool
    label: str
    key: str | None = None
    members: list[tuple[str, re.Match[str]]] = field(default_factory=list)


def _of_json(name: str, text: str) -> list[Field]:
    try:
        json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"{quoted(name)} is not valid JSON: {error}. Correct it first.") from None
    found, stack = [], [_Container(False, "")]
    for token in _JSON_TOKEN.finditer(text):
        inner = stack[-1]
        if token[0] in "{[":
            stack.append(_Container(token[0] == "{", f"{inner.label} {inner.key or ''}".strip()))
            inner.key = None
        elif token[0] in "}]":
            members = stack.pop().members
            names = [json.loads(each[0]) for _, each in members[:3] if each[0][0] == '"']
            for key, each in members:
                value = json.loads(each[0]) if each[0][0] == '"' else each[0]
                row = " ".join([inner.label, *(other for other in names if other != value)]).strip()
                found.append(Field(key, row, value, each.span(), _form(each[0])))
        elif inner.is_object and inner.key is None:
            inner.key = json.loads(token[0])
        elif inner.key is not None:
            inner.members.append((inner.key, token))
            inner.key = None
    return found


_Cell = tuple[str, tuple[int, int]]


def _delimited(text: str) -> Iterator[list[_Cell]]:
    delimiter = max(",;\t", key=text.lstrip("\n").partition("\n")[0].count)
    row: list[_Cell] = []
    for cell in re.finditer(rf'( *"(?:[^"]|"")*+" *|[^{delimiter}\n]*)({delimiter}|\n|\Z)', text):
        value = cell[1].strip()
        row.append((value[1:-1].replace('""', '"') if value.startswith('"') else value, cell.span(1)))
        if cell[2] != delimiter:
            if any(value for value, _ in row):
                yield row
            row = []


def _of_tables(text: str) -> Iterator[Field]:
    for table in re.finditer(r"(?m)(?:^\|.*(?:\n|\Z))+", text):
        rows = (
            [
                (cell[0].strip(), cell.span())
                for cell in re.compile(r"(?<=\|)(?:\\\||[^|\n])*+(?=\|)").finditer(text, *line.span())
            ]
            for line in re.compile(r".+").finditer(text, *table.span())
            if not re.fullmatch(r"[|:\s-]*-[|:\s]*", line[0][:_LONGEST_LINE])
        )
        yield from _of_rows(rows, "bar")


def _of_rows(rows: Iterator[list[_Cell]], form: Literal["cell", "bar"]) -> Iterator[Field]:
    header = [name for name, _ in next(rows, [])]
    for row in rows:
        for name, (value, span) in zip(header, row, strict=False):
            yield Field(
                name, ROW_SEPARATOR.join(other for other, at in row[:3] if other and at != span), value, span, form
            )


def _of_pairs(text: str, *, is_config: bool) -> Iterator[Field]:
    heading = ""
    for line in re.finditer(r".+", text):
        if found := _HEADING.fullmatch(line[0]):
            heading = found[1] or found[2] or ""
        elif len(line[0]) <= _LONGEST_LINE and (pair := _PAIR.fullmatch(text, *line.span())):
            value, span = pair["value"], pair.span("value")
            if not is_config:
                yield Field(pair["name"], heading, value, span, "line")
            elif not value and re.match(r"\n[ -]", text[line.end() : line.end() + 2]):
                heading = pair["name"]
            elif scalar := re.match(r"""("[^"\\]*"|'[^']*'|[^"'\[{|>#][^#]*?|)(?= *$| +#)""", value):
                span = span[0], span[0] + len(scalar[0])
                yield Field(pair["name"], heading, scalar[0].strip("\"'"), span, _form(scalar[0]))
