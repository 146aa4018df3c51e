"""The config's standing orders: which apps may be operated, and which kinds of action."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.edge.devices.device import Device
from sideclaw.edge.errors import Code as EdgeCode
from sideclaw.edge.errors import DeviceError


@dataclass(frozen=True)
class Policy:
    allowed_apps: frozenset[str] | None = None
    """None allows every app that is not forbidden."""
    forbidden_apps: frozenset[str] = frozenset()
    approved_actions: frozenset[Risk] = frozenset()
    forbidden_actions: frozenset[Risk] = frozenset()
    within_sight: Callable[[str], bool] | None = None
    """In an outside agent's run, whether it may see an app."""

    @property
    def restricts(self) -> bool:
        return self.allowed_apps is not None or bool(self.forbidden_apps or self.forbidden_actions or self.within_sight)

    def on(self, device: Device) -> "Policy":
        """With everyday names turned into the ids of `device`'s apps."""
        allowed = None if self.allowed_apps is None else _ids(self.allowed_apps, device)
        # A name that fits several apps forbids them all, and allows none.
        apps = device.apps() if self.forbidden_apps else ()
        namesakes = {app.id.casefold() for app in apps if app.name.casefold() in map(str.casefold, self.forbidden_apps)}
        return replace(self, allowed_apps=allowed, forbidden_apps=_ids(self.forbidden_apps, device) | namesakes)

    def permits(self, app: str) -> bool:
        if self.within_sight and not self.within_sight(app):
            return False
        if self.allowed_apps is not None and app.casefold() not in self.allowed_apps:
            return False
        # An app that cannot be named might be a forbidden one.
        return not self.forbidden_apps or (bool(app) and app.casefold() not in self.forbidden_apps)

    def require_app(self, app: str) -> None:
        if self.within_sight and not self.within_sight(app):
            message = "An agent may not see that app. Change [outbound.agent] or watch.excluded_apps in config.toml."
            raise DaemonError(Code.FORBIDDEN, message)
        if not self.permits(app):
            message = f"The policy does not allow {app or 'an unknown app'}. Change [policy] in config.toml to use it."
            raise DaemonError(Code.FORBIDDEN, message)

    def require_actions(self, risks: Collection[Risk]) -> None:
        if forbidden := sorted(self.forbidden_actions.intersection(risks)):
            message = f"The policy forbids `{forbidden[0]}` actions. Change [policy] in config.toml to allow them."
            raise DaemonError(Code.FORBIDDEN, message)


def _ids(names: Collection[str], device: Device) -> frozenset[str]:
    ids = {name.casefold() for name in names}
    for name in names:
        try:
            ids.add(device.find_app(name).id.casefold())
        except DeviceError as error:
            if error.code is not EdgeCode.NO_APP:
                raise
    return frozenset(ids)
