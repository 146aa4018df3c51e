"""The client's end of the sockets: deadlines, retries and wake-ups."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import zmq
from pydantic import JsonValue

from sideclaw.ipc.address import Address, chosen_home
from sideclaw.ipc.errors import NoDaemonError, SideclawError
from sideclaw.ipc.wire import MAX_MESSAGE_BYTES, VERSION, Call, Message, Reply, Request

Result = TypeVar("Result", bound=Message)

_RESEND_SECONDS = 1.0


class Connection:
    """Each call opens a socket of its own, so one object serves many threads and outlives a daemon's restart."""

    def __init__(self, home: str | os.PathLike[str] | None = None, *, timeout: float = 10.0) -> None:
        """`home` defaults to SIDECLAW_HOME, then to XDG. `timeout` is the deadline of one call, in seconds."""
        self._address = Address.of(Path(home).expanduser().resolve() if home else chosen_home())
        self._timeout = timeout

    def _call(
        self, request: Request, result: type[Result], request_id: str | None = None, *, work_seconds: float = 0
    ) -> Result:
        """`work_seconds` is how long the operation itself may take, on top of the deadline."""
        call = Call(v=VERSION, id=request_id or os.urandom(16).hex(), op=request.op, args=_arguments(request))
        frame = call.model_dump_json().encode()
        if len(frame) > MAX_MESSAGE_BYTES:
            raise SideclawError("too_large", f"The request is over {MAX_MESSAGE_BYTES // 2**20} MB. Send less.")
        reply = self._exchange(frame, self._timeout + work_seconds)
        if reply.error:
            raise SideclawError(reply.error.code, reply.error.message)
        return result.model_validate(reply.result)

    def _exchange(self, frame: bytes, seconds: float) -> Reply:
        deadline = time.monotonic() + seconds
        with self._socket(zmq.DEALER, self._address.requests) as dealer:
            while (left := deadline - time.monotonic()) > 0:
                self._check_listening()
                # A daemon that restarted has lost the call. Its id makes sending it again harmless.
                dealer.send(frame)
                if dealer.poll(int(1000 * min(left, _RESEND_SECONDS)) + 1):
                    return Reply.model_validate_json(dealer.recv())
        raise NoDaemonError("timeout", f"The daemon did not answer within {seconds:g} s. Check its log, or restart it.")

    def _check_listening(self) -> None:
        """ZeroMQ would queue for ever for a peer that is not there, so ask the kernel."""
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                probe.connect(str(self._address.requests))
            except BlockingIOError:
                pass  # Listening, with a full backlog.
            except OSError as error:
                raise NoDaemonError(
                    "no_daemon", f"No daemon is listening in {self._address.folder}. Start one with `sideclaw serve`."
                ) from error

    @contextmanager
    def _wake_ups(self) -> Iterator[Callable[[float], None]]:
        """Gives a `wait(seconds)` that returns early once the daemon has published an event."""
        with self._socket(zmq.SUB, self._address.events) as subscriber:
            subscriber.subscribe(b"")

            def wait(seconds: float) -> None:
                subscriber.poll(int(1000 * seconds))
                while subscriber.poll(0):
                    subscriber.recv()

            yield wait

    @staticmethod
    @contextmanager
    def _socket(kind: int, path: Path) -> Iterator[zmq.Socket[bytes]]:
        opened: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        with opened:
            opened.linger = 0
            opened.connect(f"ipc://{path}")
            yield opened


def _arguments(request: Request) -> dict[str, JsonValue]:
    # Leaving out what was not given lets a newer client talk to a daemon that lacks a newer argument.
    return request.model_dump(mode="json", exclude_none=True)
