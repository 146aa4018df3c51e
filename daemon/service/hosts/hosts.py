"""The paired host, which may change at any moment, and the guard that every model on another machine gets."""

import socket
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock

from sideclaw.daemon.bank import outbound
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.outbound import Account, Amount
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.host.egress import LOCAL_ONLY, Allowance, Guarded, Shows, endpoint_of
from sideclaw.daemon.host.model import HostModel, accept_invitation
from sideclaw.daemon.service.config import Config
from sideclaw.daemon.service.hosts.pairing import Pairing, Relayed, load_pairing, save_pairing
from sideclaw.ipc.channel.keys import Credentials
from sideclaw.ipc.channel.line import HostLine, Patience
from sideclaw.ipc.channel.messages import Served
from sideclaw.models.chat import ChatModel, Usage
from sideclaw.models.specs import EndpointSpec

_OVERRIDDEN = "config.toml names a planner, which is used instead. Remove [models.planner] and restart to use this one."


@dataclass(frozen=True)
class ActiveHost:
    pairing: Pairing
    model: Guarded


class Hosts:
    """Safe from any thread. A pairing that fails leaves the one before it in place."""

    def __init__(self, path: Path, config: Config, bank: Bank, shows: Shows | None = None) -> None:
        self._path, self._config, self._bank, self._shows = path, config, bank, shows
        self._changing = Lock()
        pairing = load_pairing(path)
        self.paired = None if pairing is None else self._connect(pairing)

    @property
    def set_aside(self) -> str | None:
        """Why a paired host is not used."""
        return LOCAL_ONLY if self._config.local_only else _OVERRIDDEN if self._config.models.planner else None

    def current(self) -> ChatModel | None:
        paired = self.paired
        return paired.model if paired and not self.set_aside else None

    def direct(self, spec: EndpointSpec, role: str) -> Guarded:
        from sideclaw.models.remote.endpoint import EndpointModel  # It loads jsonschema and asyncio.

        return self._guard(EndpointModel(spec), endpoint_of(spec.url), role)

    def pair_host(self, invitation: str, name: str | None) -> ActiveHost:
        self._refuse_if_local_only()
        credentials, served = accept_invitation(invitation, name or socket.gethostname())
        return self._keep(Relayed(credentials=credentials, served=served))

    def pair_model(self, spec: EndpointSpec, vision: bool | None, context: int | None) -> tuple[ActiveHost, list[str]]:
        """Probe a server and pair it. Returns the probe's notes too."""
        from sideclaw.daemon.host.probe import Probe  # It loads asyncio.

        self._refuse_if_local_only()
        findings = Probe(spec, partial(self._note_probe, spec)).run(vision, context)
        return self._keep(findings.spec), list(findings.notes)

    def unpair(self) -> None:
        with self._changing:
            if self.paired is None:
                fix = "Its planner is set in config.toml." if self._config.models.planner else "Nothing was changed."
                raise DaemonError(Code.NO_HOST, f"No host is paired with this daemon. {fix}")
            self._path.unlink(missing_ok=True)
            self.paired = None

    def _refuse_if_local_only(self) -> None:
        if self._config.local_only:
            raise DaemonError(Code.FORBIDDEN, f"{LOCAL_ONLY} Remove it and restart to pair a host.")

    def _keep(self, pairing: Pairing) -> ActiveHost:
        with self._changing:
            save_pairing(self._path, pairing)
            self.paired = self._connect(pairing)
            return self.paired

    def _connect(self, pairing: Pairing) -> ActiveHost:
        if isinstance(pairing, EndpointSpec):
            return ActiveHost(pairing, self.direct(pairing, "planner"))
        credentials = pairing.credentials
        model = HostModel(HostLine(credentials, Patience()), pairing.served, partial(self._follow, credentials))
        return ActiveHost(pairing, self._guard(model, credentials.address, "planner"))

    def _follow(self, credentials: Credentials, served: Served) -> None:
        """Remember the host's new model, unless the host was unpaired while it answered."""
        with self._changing:
            pairing = self.paired.pairing if self.paired else None
            if isinstance(pairing, Relayed) and pairing.credentials == credentials:
                save_pairing(self._path, Relayed(credentials=credentials, served=served))

    def _guard(self, model: ChatModel, endpoint: str, role: str) -> Guarded:
        limits = getattr(self._config.outbound, role)
        allowance = Allowance(role, self._config.local_only, **dict(limits), shows=self._shows)
        return Guarded(model, endpoint, allowance, self._bank)

    def _note_probe(self, spec: EndpointSpec, usage: Usage) -> None:
        account = Account(outbound.today(), endpoint_of(spec.url), spec.model)
        outbound.add(self._bank, account, Amount(usage.host_calls, usage.tokens, usage.frames_sent))
