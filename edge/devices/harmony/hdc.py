"""Runs `hdc`. It exits 0 whatever happens, and reports failure in what it prints."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from sideclaw.edge.errors import Code, DeviceError

SECONDS = 30.0
_NETWORK = re.compile(r"[\w.-]+:\d{1,5}")
_TARGET = re.compile(r"\w[\w.:-]*")


def word(text: str) -> str:
    """`text` as one word of the phone's shell.

    hdc joins its arguments, and its versions differ in the quotes that they add around a space and take off again. So
    the word holds neither a space nor a double quote.
    """
    if re.fullmatch(r"[\w./-]+", text, re.ASCII):
        return text
    return "$'" + "".join(chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in text.encode()) + "'"


class Hdc:
    def __init__(self, target: str, name: str) -> None:
        if not _TARGET.fullmatch(target):
            raise DeviceError(Code.PAIRING_FAILED, f"{target!r} is no target. Give HOST:PORT, or a USB serial.")
        self._target, self._name = target, name

    def connect(self) -> None:
        """A phone on the network is forgotten whenever hdc's server restarts."""
        if _NETWORK.fullmatch(self._target):
            self._run("tconn", self._target)

    def read(self, *lines: str) -> str:
        """What commands print. They change nothing, so they are tried again after connecting. Quote with `word`."""
        try:
            return self.send(*lines)
        except DeviceError as error:
            if error.code is not Code.OFFLINE:
                raise
        self.connect()
        return self.send(*lines)

    def send(self, *lines: str) -> str:
        return self._on_target("shell", *" ; ".join(lines).split())

    def fetch(self, path: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self._run("-t", self._target, "file", "recv", path, str(copy := Path(folder) / "copy"))
            return copy.read_bytes() if copy.exists() else b""

    def _on_target(self, *arguments: str) -> str:
        said = self._run("-t", self._target, *arguments)
        if not said.lstrip().startswith("[Fail]"):
            return said
        if "unauthorized" in said.casefold():
            message = f"{self._name} has not trusted this computer. Unlock it and accept the debugging prompt."
            raise DeviceError(Code.UNAUTHORIZED, message)
        fix = "Check its cable or Wi-Fi, and that `hdc list targets` shows it."
        raise DeviceError(Code.OFFLINE, f"{self._name} is not connected at {self._target}. {fix}")

    def _run(self, *arguments: str) -> str:
        if (program := shutil.which("hdc")) is None:
            fix = "Add the `toolchains` folder of the HarmonyOS command line tools to it."
            raise DeviceError(Code.NOT_INSTALLED, f"There is no `hdc` on the daemon's PATH. {fix}")
        # A file, since the server that hdc starts on its first call would hold a pipe open.
        with tempfile.TemporaryFile() as output:
            try:
                subprocess.run(
                    [program, *arguments], stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=SECONDS
                )
            except subprocess.TimeoutExpired:
                raise DeviceError(Code.OFFLINE, f"{self._name} does not answer. Check its cable or Wi-Fi.") from None
            except OSError as error:
                message = f"{program} does not run: {error.strerror}. Install the hdc for this machine."
                raise DeviceError(Code.NOT_INSTALLED, message) from None
            output.seek(0)
            return output.read().decode(errors="replace")
