"""WebDriverAgent's HTTP protocol: every reply is `{"value": ...}`, and a failure's value names its `error`."""

import re
from threading import Lock
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from sideclaw.edge.errors import Code, DeviceError, unconfirmed

SECONDS = 60.0
"""The tree of a long page takes tens of seconds."""
_ADDRESS = re.compile(r"(?:(https?)://)?([\w.-]+|\[[\da-fA-F:]+\])(?::(\d{1,5}))?/?")


Shape = TypeVar("Shape", bound=BaseModel)
Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]+$", max_length=200)]
"""The id of a session or an element. It goes into the paths of later requests.

The length is not in the pattern, because pydantic's engine compiles a copy of the class for each repetition.
"""


class _Session(BaseModel):
    id: Id = Field(alias="sessionId")


class WdaRefusedError(DeviceError):
    def __init__(self, name: str, error: str) -> None:
        # Its longer message can quote typed text.
        super().__init__(Code.ACTION_FAILED, f"WebDriverAgent on {name} answered `{error}`. Look before trying again.")
        self.error = error


def url_of(address: str) -> str:
    if not (parts := _ADDRESS.fullmatch(address.strip())) or int(parts[3] or 0) > 65535:
        raise DeviceError(Code.PAIRING_FAILED, f"{address!r} is no address. Give WebDriverAgent's HOST:PORT.")
    return f"{parts[1] or 'http'}://{parts[2]}:{parts[3] or 8100}"


class Wda:
    def __init__(self, url: str, name: str) -> None:
        import httpx2  # A daemon with no iPhone starts without it.

        self._url, self._name, self._faults = url, name, httpx2.HTTPError
        self._unanswered = (httpx2.ReadTimeout, httpx2.ReadError, httpx2.RemoteProtocolError)
        # The phone is beside the machine, so no proxy is to see its screen.
        self._http = httpx2.Client(base_url=url, timeout=httpx2.Timeout(SECONDS, connect=5), trust_env=False)
        self._session, self._opening = "", Lock()

    def get(self, path: str) -> Any:
        return self._request("GET", path)

    def post(self, path: str, /, **body: object) -> Any:
        return self._request("POST", path, body)

    def in_session(self, method: str, path: str, /, **body: object) -> Any:
        """Send a request in the session. It is repeated only if the session had ended, since then it had no effect."""
        try:
            return self._request(method, f"/session/{self._session or self._open()}{path}", body)
        except WdaRefusedError as refusal:
            if refusal.error != "invalid session id":
                raise
        return self._request(method, f"/session/{self._open()}{path}", body)

    def parse(self, shape: type[Shape], value: object) -> Shape:
        """The `value` of a reply as a `shape`. Raises OFFLINE if it is something else."""
        try:
            return shape.model_validate(value)
        except ValidationError:
            raise self._not_wda() from None

    def close(self) -> None:
        self._http.close()

    def _open(self) -> str:
        with self._opening:
            self._session = self.parse(_Session, self.post("/session", capabilities={"alwaysMatch": {}})).id
            return self._session

    def _request(self, method: str, path: str, body: object = None) -> Any:
        try:
            value = self._http.request(method, path, json=body if method == "POST" else None).json()["value"]
        except (self._faults, RuntimeError) as error:  # A client that has been closed raises RuntimeError.
            if method == "POST" and path != "/session" and isinstance(error, self._unanswered):
                raise unconfirmed(self._name) from None
            fix = "Check that it is running, and that its port is forwarded."
            raise DeviceError(Code.OFFLINE, f"WebDriverAgent does not answer at {self._url}. {fix}") from None
        except (ValueError, LookupError, TypeError):
            raise self._not_wda() from None
        if isinstance(value, dict) and "error" in value:
            raise WdaRefusedError(self._name, str(value["error"])[:60])
        return value

    def _not_wda(self) -> DeviceError:
        message = f"What answers at {self._url} is not WebDriverAgent. Give its port, which is usually 8100."
        return DeviceError(Code.OFFLINE, message)
