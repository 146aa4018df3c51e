"""The client of a running daemon. The names exported here are public; the modules behind them are not."""

from sideclaw.ipc.client import Client
from sideclaw.ipc.devices import Action, Device, Screen
from sideclaw.ipc.errors import NoDaemonError, SideclawError
from sideclaw.ipc.memories import Memory
from sideclaw.ipc.recall import Found, Timeline
from sideclaw.ipc.runs import Event, Run
from sideclaw.ipc.skills import Skill
from sideclaw.ipc.sources import Source
from sideclaw.ipc.status import Status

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
    "Timeline",
]
