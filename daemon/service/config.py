"""`config.toml`: every setting, its default, and how a mistake in the file is explained.

The docstrings of the settings are printed in docs/reference.md, by `scripts/reference`.
"""

import re
import tomllib
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.models.presets import PRESETS, SPEECH_PRESETS
from sideclaw.models.specs import DEFAULT_DETECTOR, DEFAULT_SPEECH, DEFAULT_TEXT, DEFAULT_VISION

AnyCaseRisk = Annotated[Risk, BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)]


class Section(BaseModel):
    """Keys may be typed in any case, and with dashes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        tidy = {key.lower().replace("-", "_"): value for key, value in table.items()}
        if len(tidy) < len(table):
            raise PydanticCustomError("twice", "a key is given twice, in different spellings")
        for key in tidy.keys() - cls.model_fields.keys():
            near = get_close_matches(key, cls.model_fields, 1)
            fix = f"did you mean `{near[0]}`?" if near else f"the keys here are {', '.join(cls.model_fields)}"
            raise PydanticCustomError("unknown", "unknown key `{key}`; {fix}", {"key": key, "fix": fix})
        return tidy


class RoleSettings(Section):
    """A model: local, or with `url` an OpenAI-compatible endpoint. A bare string stands for `model`."""

    model: str = Field(min_length=1)
    """A preset, `owner/repo/file.gguf` on the hub, or a path. With `url`, the server's name for the model."""
    mmproj: str | None = None
    """A local vision model's projector, by hub name or path."""
    url: str | None = Field(default=None, pattern=r"^https?://")
    """The base URL of an OpenAI-compatible server."""
    api_key_env: str | None = None
    """The environment variable that holds the server's key."""
    vision: bool = False
    """Whether the server's model can see."""
    context: PositiveInt = 8192
    """The tokens that the server allows."""
    timeout_seconds: PositiveFloat | None = None
    """The limit on one request to the server. Unless it is set, the limit follows the request's size."""
    profile: str | None = Field(default=None, validate_default=True)
    """The name or `.toml` file of a vision profile, with which the model works from screenshots."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"model": value} if isinstance(value, str) else value

    @field_validator("profile")
    @classmethod
    def _of_the_preset(cls, profile: str | None, role: ValidationInfo) -> str | None:
        preset = None if role.data.get("url") else PRESETS.get(role.data.get("model", ""))
        return preset.profile if preset and not profile else profile

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        of_servers = {"api_key_env", "vision", "context", "timeout_seconds"}
        for key in self.model_fields_set & ({"mmproj"} if self.url else of_servers):
            raise PydanticCustomError("mixed", f"`{key}` goes only with{'out' if self.url else ''} `url`")
        return self


class Models(Section):
    executor: RoleSettings = RoleSettings(model=DEFAULT_TEXT)
    """Reads requests, questions and conditions, and helps to choose steps. A role is a name, or a table."""
    vision: RoleSettings = RoleSettings(model=DEFAULT_VISION)
    """Answers questions about frames, and writes captions."""
    planner: RoleSettings | None = None
    """The host, which reads requests and leads runs. It takes the place of a paired one."""
    detector: str = Field(default=DEFAULT_DETECTOR, min_length=1)
    """A preset, or the path of an ONNX file."""
    speech: str = DEFAULT_SPEECH
    """`whisper-tiny`, `whisper-base` or `whisper-small`."""
    memory_mb: PositiveInt | None = None
    """Idle models are stopped to stay under this. Unless it is set, it is 70% of the machine's memory."""
    idle_seconds: PositiveFloat = 120
    """An unused model is unloaded after this long."""
    threads: PositiveInt | None = None
    """The threads for one inference. Unless it is set, there is one for each core, up to 8."""

    @field_validator("speech")
    @classmethod
    def _a_speech_model(cls, name: str) -> str:
        if name not in SPEECH_PRESETS:
            raise PydanticCustomError("unknown", f"give one of {', '.join(SPEECH_PRESETS)}")
        return name


class Limits(Section):
    """What a role's model may be sent, where it is on another machine."""

    daily_calls: int = Field(default=2000, ge=0)
    """The most calls in a day, counting those of other roles that share the endpoint."""
    daily_tokens: int = Field(default=2_000_000, ge=0)
    """The most tokens in a day. The last reply may pass it."""
    sources: list[str] | None = None
    """The sources that it may see, or all unless this is set. `*` stands for anything."""
    apps: list[str] | None = None
    """The apps whose screens it may see, or all unless this is set."""


class OutboundSettings(Section):
    executor: Limits = Limits()
    """Bounds what the `executor` role is sent, if it has a `url`."""
    vision: Limits = Limits()
    """Bounds what the `vision` role is sent, if it has a `url`."""
    planner: Limits = Limits()
    """Bounds what the host is sent."""
    agent: Limits = Limits()
    """Bounds what an MCP agent reads. For a key that is not set here, the other three tables all hold."""


class WatchSettings(Section):
    keyframes_per_minute: PositiveInt | None = None
    """The most that one source keeps. Unless it is set, it is 60."""
    excluded_apps: list[str] = Field(default_factory=list)
    """Nothing that these apps show is stored."""
    frames_dir: Path | None = None
    """Where frames and clips are kept. Unless it is set, they are in `frames` beside the bank."""
    index_cpu: float = Field(default=1, gt=0, le=1)
    """The share of the time in which the indexer may work."""
    clip_seconds: float = Field(default=3, ge=0, le=10)
    """How much of a camera's stream is kept before and after each keyframe: at most 10, and 0 for none."""


class Retention(Section):
    frame_days: PositiveFloat = 30
    """Frames go this long after their view was last seen, and utterances after they were heard."""
    frames_mb: PositiveFloat = 2048
    """Beyond this size the oldest clips go, and then the frames that have been unseen longest."""
    free_mb: float = Field(default=500, ge=0)
    """Clips and frames also go to keep this much of their disk free."""
    run_days: PositiveFloat = 90
    """Runs and events go this long after they ended."""


class RunSettings(Section):
    max_steps: PositiveInt = 30
    """The most steps for one intent, not counting those of a routine."""
    max_tokens: PositiveInt = 100_000
    """The most tokens for one run."""
    approval_minutes: float = Field(default=30, gt=0, le=10_080)
    """A run fails if its approval is not given in this time."""


class CardSettings(Section):
    seed: bool = True
    """Whether the cards that come with sideclaw are used."""
    evolve: bool = False
    """Whether the evolver starts by itself, when the daemon is idle."""
    after_failures: PositiveInt = 5
    """How many failures of one use must wait before it does."""
    mode: Annotated[Literal["guide", "cat", "failures"], BeforeValidator(lambda word: str(word).lower())] = "guide"
    """How memories reach the writer: first (`guide`), after the failures (`cat`), or not at all (`failures`)."""
    max_learned: int = Field(default=60, ge=1, le=400)
    """The most learned cards that stay active."""
    rerun_checks: bool = False
    """Whether a card's trial may run a workspace task's `--check` again, unattended."""


class PolicySettings(Section):
    allowed_apps: list[str] | None = None
    """If this is set, every other app is forbidden."""
    forbidden_apps: list[str] = Field(default_factory=list)
    """Apps that no request may look into or operate."""
    approved_actions: list[AnyCaseRisk] = Field(default_factory=list)
    """Kinds of risky action that need no approval, unless the request was spoken."""
    forbidden_actions: list[AnyCaseRisk] = Field(default_factory=list)
    """Kinds of risky action that are refused, also with `--yes`."""


class DeviceSettings(Section):
    unlock_secret: str | None = None
    """The name of the secret that holds the phone's passcode."""


class McpServer(Section):
    command: str = ""
    """A program that speaks MCP on stdio. It runs as you, in the config's folder."""
    args: list[str] = Field(default_factory=list)
    """Its arguments."""
    env: dict[str, str] = Field(default_factory=dict)
    """Its variables, beyond a few such as `PATH` and `HOME`. Values may name secrets."""
    url: str | None = Field(default=None, pattern=r"^https?://")
    """In place of `command`, a Streamable HTTP server that needs no login."""
    tools: list[str] | None = None
    """The tools to offer the host, or all unless this is set."""
    read_only: list[str] | None = None
    """The tools that need no approval. Unless it is set, they are those that the server marks read-only."""
    timeout_seconds: PositiveFloat = 60
    """The limit on one call."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.command) == bool(self.url) or (self.url and (self.args or self.env)):
            raise PydanticCustomError("mixed", "give either `command`, with any `args` and `env`, or `url`")
        return self


class Tools(Section):
    web_fetch: bool = False
    """Whether the host may read public web pages."""
    search_url: str | None = Field(default=None, pattern=r"^https?://[^/@]+(/|$)")
    """A search that answers in JSON as SearXNG does, for the host to use."""
    mcp: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")], McpServer] = Field(default_factory=dict)


class Notify(Section):
    webhook: str | None = Field(default=None, pattern=r"^https?://[^/\s]+\S*$")
    """A URL to which each notice is posted as JSON. It may name secrets."""
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")], str] = Field(default_factory=dict)
    """The webhook's headers. Values may name secrets."""
    command: str = ""
    """A program that gets each notice on its standard input. It runs with no shell, in the config's folder."""
    args: list[str] = Field(default_factory=list)
    """Its arguments."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.headers and not self.webhook) or (self.args and not self.command):
            raise PydanticCustomError("mixed", "`headers` goes only with `webhook`, and `args` only with `command`")
        return self


class Mqtt(Section):
    url: str | None = None
    """The broker: `mqtt://HOST[:PORT]`, or `mqtts://` for TLS. The ports are 1883 and 8883 unless given."""
    user: str | None = Field(default=None, min_length=1, max_length=1000)
    """The login's name."""
    password_secret: str | None = None
    """The name of the secret that holds its password."""
    ca_file: Path | None = None
    """With `mqtts://`, the PEM certificate of the broker's authority, in place of the system's authorities."""
    name: str = Field(default="main", pattern=r"^[A-Za-z0-9_-]{1,40}$")
    """What tells this daemon from others on the broker. Its topics are under `sideclaw/NAME/`."""
    discovery_prefix: str = Field(
        default="homeassistant", max_length=200, pattern=r"^[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)*$"
    )
    """The prefix that is set in Home Assistant."""
    pictures: bool = True
    """Whether the pictures of arrivals and triggers are sent."""

    @property
    def tls(self) -> bool:
        return (self.url or "").startswith("mqtts:")

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(self.url or "")
        return parts.hostname or "", parts.port or (8883 if self.tls else 1883)

    @field_validator("url")
    @classmethod
    def _a_broker(cls, url: str) -> str:
        if "@" in url:
            raise PydanticCustomError("login", "give the login as `user` and `password_secret`, and not in the URL")
        with suppress(ValueError):
            if re.fullmatch(r"mqtts?://([\w.-]+|\[[\w:.]+\])(:\d+)?/?", url) and urlsplit(url).port != 0:
                return url
        raise PydanticCustomError("url", "write it like mqtt://HOST, or with TLS and a port mqtts://HOST:8883")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.user or self.password_secret) and not self.url:
            raise PydanticCustomError("mixed", "`url` is missing. Write it like mqtt://HOST")
        if (self.password_secret and not self.user) or (self.ca_file and not self.tls):
            raise PydanticCustomError("mixed", "`password_secret` goes only with `user`, and `ca_file` with mqtts://")
        return self


class Voice(Section):
    command: str = ""
    """A program that says the line on its standard input. It runs with no shell, for at most a minute."""
    args: list[str] = Field(default_factory=list)
    """Its arguments."""
    read_back: bool = True
    """Whether a spoken request that would change something first shows what was heard, and waits."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.args and not self.command:
            raise PydanticCustomError("mixed", "`args` goes only with `command`")
        return self


class Config(Section):
    version: Literal[1] = 1
    """The version of this file's format."""
    local_only: bool = False
    """If true, nothing but model downloads leaves the machine."""
    models: Models = Models()
    outbound: OutboundSettings = OutboundSettings()
    watch: WatchSettings = WatchSettings()
    retention: Retention = Retention()
    runs: RunSettings = RunSettings()
    cards: CardSettings = CardSettings()
    policy: PolicySettings = PolicySettings()
    tools: Tools = Tools()
    notify: Notify = Notify()
    mqtt: Mqtt = Mqtt()
    voice: Voice = Voice()
    devices: dict[str, DeviceSettings] = Field(default_factory=dict)


def load_config(path: Path) -> Config:
    """The settings in `path`; the defaults where there is no such file."""
    try:
        return Config.model_validate(tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {})
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        why = f"{place}: {fault['msg']}" if place else fault["msg"]
    except tomllib.TOMLDecodeError as error:
        why = f"it is not valid TOML: {error}"
    except UnicodeDecodeError:
        why = "it is not UTF-8 text"
    except (ValueError, RecursionError):
        why = "it has a number that is too long, or is nested too deeply"
    raise DaemonError(
        Code.BAD_CONFIG, f"{path}: {why}{'' if why.endswith('?') else '.'} Correct the file and start again."
    )
