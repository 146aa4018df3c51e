"""The manual names all of the public surface, its links lead somewhere, and its examples run."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from sideclaw.daemon.cli.main import COMMANDS
from sideclaw.daemon.service.config import Config, load_config
from sideclaw.daemon.service.handlers.routes import ROUTES
from sideclaw.daemon.skills import exchange

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def keys(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from keys(field.annotation)
    for inner in get_args(annotation):
        yield from keys(inner)


def test_every_command_and_config_key_is_documented():
    assert [name for name in COMMANDS if f"`{name}`" not in page("commands.md")] == []
    assert [key for key in keys(Config) if not re.search(rf"[`.\[]{key}[`.\]]", page("config.md"))] == []


def test_the_table_of_operations_is_current():
    def row(op, kind):
        arguments = (f"**{name}**" if field.is_required() else name for name, field in kind.model_fields.items())
        return f"| `{op}`{' *' if kind.once else ''} | {', '.join(arguments)} |".replace("|  |", "| |")

    listed = [line for line in page("protocol.md").splitlines() if line.startswith("| `")]
    assert listed == [row(op, kind) for op, (kind, _) in sorted(ROUTES.items())]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_config_examples_load(path, tmp_path):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)(\S+?)\)", path.read_text())):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    for example in blocks(path.read_text(), "toml"):
        if re.match(r"(#.*\n)*(\[|local_only)", example):
            (tmp_path / "config.toml").write_text(example)
            load_config(tmp_path / "config.toml")


def test_the_socket_examples_run(client):
    for example in blocks(page("protocol.md"), "python"):
        done = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True, timeout=60)
        assert done.stdout.strip() == client.status().version, done.stderr


def test_the_export_example_is_valid():
    (example,) = blocks(page("routines.md"), "json")
    assert exchange.read(exchange.Export, example, "the example").routines[0].requests == ("open ${item}",)
