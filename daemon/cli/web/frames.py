"""Stored frames: their addresses on the page, and the only files that it serves."""

import re
from pathlib import Path

from starlette.responses import Response

from sideclaw.ipc import Client, SideclawError

# The frames folder may be one that holds the person's own pictures too.
_STORED = re.compile(r"\d{1,19}/\d{4}-\d\d-\d\d/\d{6}-[0-9a-f]{8}\.jpg")


def frame_url(path: str) -> str:
    return "/".join(["/frames", *Path(path).parts[-3:]])


def frame_response(client: Client, name: str) -> Response:
    if _STORED.fullmatch(name):
        folder = Path(client.status(ask_devices=False).frames.path).resolve()
        if (path := folder / name).resolve() == path and (jpeg := read_frame(path)):
            return Response(jpeg, media_type="image/jpeg")
    raise SideclawError("not_found", "There is no such frame. It may have been forgotten.")


def read_frame(path: Path) -> bytes | None:
    """None for one that has been deleted since it was named."""
    try:
        return path.read_bytes()
    except OSError:
        return None
