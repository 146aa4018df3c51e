"""Turns the config's three roles into models, and those into deciders."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sideclaw.daemon.agent.cascade import Cascade
from sideclaw.daemon.agent.local.decider import LocalDecider
from sideclaw.daemon.agent.remote.host import HostDecider
from sideclaw.daemon.agent.remote.vision import VisionDecider, load_profile
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.service.config import Models, Role
from sideclaw.models.chat import ChatModel
from sideclaw.models.runtime import Runtime
from sideclaw.models.specs import EndpointSpec, LocalSpec
from sideclaw.models.text import Embedder


@dataclass(frozen=True)
class Roles:
    executor: ChatModel
    vision: ChatModel
    find_planner: Callable[[], ChatModel | None]
    """For a part that lives long, to keep in place of a model."""

    @property
    def planner(self) -> ChatModel | None:
        """The host, or None. Pairing changes it while the daemon runs, so ask at each use."""
        return self.find_planner()

    def names(self) -> dict[str, str]:
        cast = {"executor": self.executor, "vision": self.vision, "planner": self.planner}
        return {role: model.name for role, model in cast.items() if model}


def cast_roles(config: Models, runtime: Runtime, beside: Path) -> Roles:
    """Nothing is loaded or downloaded yet. Relative paths are taken from the folder `beside`."""

    def model(role: Role, sees: bool = False) -> ChatModel:
        if role.url:
            vision = sees or role.vision or role.profile is not None
            return runtime.chat(EndpointSpec(role.url, role.model, _api_key(role), vision, role.context))
        return runtime.chat(LocalSpec(locate(role.model, beside), role.mmproj and locate(role.mmproj, beside)))

    planner = model(config.planner) if config.planner else None
    return Roles(model(config.executor), model(config.vision, sees=True), lambda: planner)


def cast_deciders(config: Models, roles: Roles, embedder: Embedder, beside: Path) -> Cascade:
    """A role with a profile works from the screen's picture; any other, from its elements."""

    def seeing(model: ChatModel, role: Role | None) -> VisionDecider | None:
        return VisionDecider(model, load_profile(locate(role.profile, beside))) if role and role.profile else None

    local = seeing(roles.executor, config.executor) or LocalDecider(embedder, roles.executor)
    return Cascade(local, roles.planner and (seeing(roles.planner, config.planner) or HostDecider(roles.planner)))


def locate(name: str, beside: Path) -> str:
    """The absolute path of the file that `name` means, or `name` itself where it means none."""
    path = beside / Path(name).expanduser()
    return str(path) if path.is_file() else name


def _api_key(role: Role) -> str | None:
    if role.api_key_env and not os.environ.get(role.api_key_env):
        raise DaemonError(
            Code.BAD_CONFIG,
            f"The variable that `api_key_env` names for {role.model} is not set. Set it and start again.",
        )
    return os.environ[role.api_key_env] if role.api_key_env else None
