"""What is remembered of the paired host. It holds keys, so it is a private file and no part of the bank."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.host.private import write_private
from sideclaw.ipc.channel.keys import Credentials
from sideclaw.ipc.channel.messages import Served
from sideclaw.models.specs import EndpointSpec


class Relayed(BaseModel, frozen=True):
    credentials: Credentials
    served: Served


Pairing = Relayed | EndpointSpec


class _File(BaseModel):
    version: int = 1
    host: Pairing


def load_pairing(path: Path) -> Pairing | None:
    try:
        return _File.model_validate_json(path.read_bytes()).host if path.exists() else None
    except ValidationError:
        raise DaemonError(Code.BAD_CONFIG, f"{path} is damaged. Remove it, and pair the host again.") from None


def save_pairing(path: Path, pairing: Pairing) -> None:
    write_private(path, _File(host=pairing).model_dump_json())
