"""The daemon's end of the channel.

A call is a connection. So there is no session to restore after either side restarts, the key is checked every time,
and hanging up is how a call is cancelled.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event

import zmq
from pydantic import ValidationError

from sideclaw.ipc.channel.keys import Credentials, public_of
from sideclaw.ipc.channel.messages import MAX_FRAME_BYTES, ChannelRequest, ChannelResponse
from sideclaw.ipc.errors import SideclawError

_POLL_MS = 50
_REFUSED = zmq.EVENT_CLOSED | zmq.EVENT_CONNECT_RETRIED
_BROKEN = zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
_WATCHED = zmq.EVENT_CONNECTED | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | _REFUSED | _BROKEN


class UnsentError(SideclawError):
    """The question did not leave this machine."""


class HostRefusedError(SideclawError):
    """The host's answer is an error."""

    def __init__(self, code: str, message: str, answer: ChannelResponse) -> None:
        super().__init__(code, message)
        self.answer = answer


@dataclass(frozen=True)
class Patience:
    """The time limits of a call, in seconds."""

    connect: float = 5
    silence: float = 15
    """How long the handshake or a heartbeat may go unanswered."""
    answer: float = 130
    """How long the host may go without showing that it is at work. The host itself limits its server's time."""
    rest: float = 20
    """For how long a host that fell silent is taken to be away, so that the calls that follow fail at once."""


class HostLine:
    """Safe from any thread."""

    def __init__(self, credentials: Credentials, patience: Patience) -> None:
        self._credentials, self._patience = credentials, patience
        self._host = f"The host at {credentials.address}"
        self._away_until = 0.0

    def call(self, question: ChannelRequest, cancel: Event) -> ChannelResponse:
        """Raises SideclawError, also for a refusal. The question is sent at most once."""
        frame = question.model_dump_json().encode()
        if len(frame) > MAX_FRAME_BYTES:
            raise UnsentError("bad_input", f"The prompt is over {MAX_FRAME_BYTES // 2**20} MB. Send less.")
        if time.monotonic() < self._away_until:
            raise self._away()
        with self._dial() as (socket, monitor):
            self._await_handshake(monitor, cancel)
            socket.send(frame)
            reply = self._await_reply(socket, monitor, cancel)
        try:
            answer = ChannelResponse.model_validate_json(reply)
        except ValidationError:
            raise SideclawError("bad_reply", f"{self._host} answered in an unknown form. Upgrade sideclaw.") from None
        if answer.error:
            raise HostRefusedError(answer.error.code, answer.error.message, answer)
        return answer

    @contextmanager
    def _dial(self) -> Iterator[tuple[zmq.Socket[bytes], zmq.Socket[bytes]]]:
        credentials = self._credentials
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
        with context.socket(zmq.DEALER) as socket:
            socket.linger = 0
            socket.maxmsgsize = MAX_FRAME_BYTES
            # With the IPv6 option, ZeroMQ would try only the IPv6 address of a name that has both.
            socket.ipv6 = credentials.address.startswith("[")
            # The host's own numbering of routes could be guessed, and another daemon could then claim an answer.
            socket.routing_id = os.urandom(16).hex().encode()
            socket.curve_serverkey = bytes.fromhex(credentials.host_key)
            socket.curve_secretkey = bytes.fromhex(credentials.secret)
            socket.curve_publickey = bytes.fromhex(public_of(credentials.secret))
            socket.heartbeat_ivl = round(self._patience.silence * 1000 / 5)
            socket.heartbeat_timeout = round(self._patience.silence * 1000)
            # The monitor's default name comes from a file descriptor, which a socket that is still closing may share.
            with socket.get_monitor_socket(_WATCHED, f"inproc://line-{os.urandom(8).hex()}") as monitor:
                try:
                    socket.connect(f"tcp://{credentials.address}")
                    yield socket, monitor
                finally:
                    # An event for a monitor that is closed would block ZeroMQ's one I/O thread for good.
                    socket.disable_monitor()

    def _await_handshake(self, monitor: zmq.Socket[bytes], cancel: Event) -> None:
        event = self._next_event(monitor, cancel, self._patience.connect)
        if event == zmq.EVENT_CONNECTED:
            event = self._next_event(monitor, cancel, self._patience.silence)
        again = "Pair again with a new invitation from `sideclaw host invite`."
        if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            raise UnsentError("model_refused", f"{self._host} refuses this key: it is revoked, used or old. {again}")
        if event & _BROKEN:
            raise UnsentError("model_unreachable", f"{self._host} did not prove who it is. If its key is new: {again}")
        if event & _REFUSED:
            raise self._away()

    def _next_event(self, monitor: zmq.Socket[bytes], cancel: Event, seconds: float) -> int:
        from zmq.utils.monitor import recv_monitor_message  # It loads asyncio.

        deadline = time.monotonic() + seconds
        while not cancel.is_set():
            if monitor.poll(_POLL_MS):
                return recv_monitor_message(monitor)["event"]
            if time.monotonic() > deadline:
                self._away_until = time.monotonic() + self._patience.rest
                raise self._away()
        raise UnsentError("cancelled", "The request was cancelled.")

    def _await_reply(self, socket: zmq.Socket[bytes], monitor: zmq.Socket[bytes], cancel: Event) -> bytes:
        seconds = self._patience.answer
        deadline = time.monotonic() + seconds
        while True:
            # Asked first, because an answer may come just before the connection ends.
            lost = monitor.poll(0)
            if socket.poll(0 if lost else _POLL_MS):
                if reply := socket.recv():  # An empty frame only asks whether anybody is still waiting.
                    return reply
                deadline = time.monotonic() + seconds
            elif lost:
                raise SideclawError("model_unreachable", f"{self._host} went away before it answered. Check its log.")
            if cancel.is_set():
                raise SideclawError("cancelled", "The request was cancelled.")
            if time.monotonic() > deadline:
                raise SideclawError(
                    "model_unreachable", f"{self._host} did not answer in {seconds:g} s. Check its log."
                )

    def _away(self) -> UnsentError:
        return UnsentError(
            "model_unreachable", f"{self._host} is away. Check that `sideclaw host` runs, and its `--listen` address."
        )
