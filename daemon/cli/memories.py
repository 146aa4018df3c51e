"""`sideclaw remember` and `sideclaw memory`."""

from typing import Annotated

import typer

from sideclaw.daemon.cli.output import Json, show, table
from sideclaw.ipc import Client
from sideclaw.ipc.memories import Memories, MemoryKind

OfKind = Annotated[MemoryKind | None, typer.Option(case_sensitive=False, help="Only memories of this kind.")]
Limit = Annotated[int, typer.Option(help="Show at most so many.")]


def remember(text: list[str], json: Json = False) -> None:
    """Keep a fact about you, such as an address, for later requests to use."""
    kept = Client().remember(" ".join(text))
    lines = [f"{'Remembered' if kept.new else 'Already known'} as memory {kept.memory.id}."]
    for each in kept.alike:
        lines.append(f'Also kept: "{each.text}" If that is out of date: `sideclaw memory delete {each.id}`.')
    show(kept, json, "\n".join(lines))


def list_memories(kind: OfKind = None, limit: Limit = 50, json: Json = False) -> None:
    """List the memories, the newest first."""
    found = Client().memories(kind=kind, limit=limit)
    show(found, json, _table(found, f"No {kind or 'memory'} is kept yet."))


def search(words: list[str], kind: OfKind = None, limit: Limit = 10, json: Json = False) -> None:
    """Find memories by their words and their meaning."""
    found = Client().search_memories(" ".join(words), kind=kind, limit=limit)
    show(found, json, _table(found, "No memory bears on that."))


def delete(memory: int, json: Json = False) -> None:
    """Delete a memory, by its id."""
    show(Client().delete_memory(memory), json, f"Deleted memory {memory}.")


def _table(found: Memories, empty: str) -> str:
    rows = ((each.id, each.kind, each.author, each.app or "-", each.text) for each in found.memories)
    more = "\nThere are more. Raise --limit to see them." if found.more else ""
    return table(["id", "kind", "by", "app", "text"], rows, empty) + more
