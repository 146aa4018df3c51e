"""The options of every command that opens a source."""

from typing import TYPE_CHECKING, Annotated, cast

import typer

if TYPE_CHECKING:
    from sideclaw.ipc.sources import Degrees

Rotate = Annotated[int | None, typer.Option(metavar="DEGREES", help="Turn its pictures clockwise: 0, 90, 180 or 270.")]
Every = Annotated[
    float | None, typer.Option(metavar="SECONDS", min=0.1, max=3600, help="How often to ask a camera for a snapshot.")
]


def degrees(rotate: int | None) -> "Degrees | None":
    if rotate is None:
        return None
    if rotate % 90:
        raise typer.BadParameter("give 0, 90, 180 or 270", param_hint="--rotate")
    return cast("Degrees", rotate % 360)
