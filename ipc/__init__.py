"""The client of a running daemon. The names exported here are public; the modules behind them are not."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sideclaw.ipc.client import Client
    from sideclaw.ipc.devices import Action, Device, Screen
    from sideclaw.ipc.errors import NoDaemonError, SideclawError
    from sideclaw.ipc.memories import Memory
    from sideclaw.ipc.recall import Found, Timeline
    from sideclaw.ipc.runs import Event, Run, StepScreen
    from sideclaw.ipc.skills import Skill
    from sideclaw.ipc.sources import Source
    from sideclaw.ipc.status import Status
    from sideclaw.ipc.triggers import Trigger

__all__ = [
    "Action",
    "Client",
    "Device",
    "Event",
    "Found",
    "Memory",
    "NoDaemonError",
    "Run",
    "Screen",
    "SideclawError",
    "Skill",
    "Source",
    "Status",
    "StepScreen",
    "Timeline",
    "Trigger",
]

_MODULES = ("errors", "status", "sources", "runs", "devices", "memories", "recall", "skills", "triggers", "client")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Loads a name at its first use: pydantic takes longer to import than `sideclaw status` may take in all."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{each}") for each in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
