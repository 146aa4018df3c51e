"""`sideclaw remember` and `sideclaw memories`."""

from typing import Annotated

import typer

from sideclaw.daemon.cli.output import Json, Limit, show, table
from sideclaw.ipc import Client
from sideclaw.ipc.memories import Memories, MemoryKind

OfKind = Annotated[MemoryKind | None, typer.Option(case_sensitive=False, help="Only memories of this kind.")]


def remember(text: Annotated[list[str], typer.Argument(help="The fact, in plain words.")], json: Json = False) -> None:
    """Keep a fact about you, such as an address, for later requests to use."""
    kept = Client().remember(" ".join(text))
    lines = [f"{'Remembered' if kept.new else 'Already known'} as memory {kept.memory}."]
    for each in kept.alike:
        lines.append(f'Also kept: "{each.text}" If that is out of date: `sideclaw memories remove {each.memory}`.')
    show(kept, json, "\n".join(lines))


def list_memories(kind: OfKind = None, limit: Limit = 50, json: Json = False) -> None:
    """List the memories, the newest first."""
    found = Client().memories(kind=kind, limit=limit)
    show(found, json, _table(found, f"No {kind or 'memory'} is kept yet."))


def search(
    words: Annotated[list[str], typer.Argument(help="What to look for.")],
    kind: OfKind = None,
    limit: Limit = 10,
    json: Json = False,
) -> None:
    """Find memories by their words and their meaning."""
    found = Client().search_memories(" ".join(words), kind=kind, limit=limit)
    show(found, json, _table(found, "No memory bears on that."))


def remove(memory: Annotated[int, typer.Argument(help="The memory's number.")], json: Json = False) -> None:
    """Delete a memory."""
    show(Client().remove_memory(memory), json, f"Removed memory {memory}.")


def _table(found: Memories, empty: str) -> str:
    rows = ((each.memory, each.kind, each.author, each.app or "-", each.text) for each in found.memories)
    more = "\nThere are more. Raise --limit to see them." if found.more else ""
    return table(["memory", "kind", "by", "app", "text"], rows, empty) + more
