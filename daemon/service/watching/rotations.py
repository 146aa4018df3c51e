"""By how much the person has each source turned."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.host.private import write_private
from sideclaw.ipc.sources import Degrees


class Rotations:
    """Degrees clockwise, by source name. One thread at a time may change it."""

    def __init__(self, path: Path) -> None:
        self._path, self._format = path, TypeAdapter(dict[str, Degrees])
        try:
            self._known = self._format.validate_json(path.read_bytes()) if path.exists() else {}
        except ValidationError:
            why = f"{path} is damaged. Put back a copy, or delete it and give --rotate again."
            raise DaemonError(Code.BAD_CONFIG, why) from None

    def get(self, name: str) -> Degrees:
        return self._known.get(name, 0)

    def put(self, name: str, degrees: Degrees) -> None:
        if degrees != self.get(name):
            known: dict[str, Degrees] = {key: value for key, value in {**self._known, name: degrees}.items() if value}
            write_private(self._path, self._format.dump_json(known, indent=2).decode())
            self._known = known
