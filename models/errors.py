"""What can go wrong with a model. Codes are stable: clients see them."""

from enum import StrEnum, auto

from sideclaw.models.chat import Usage


class Code(StrEnum):
    NO_MODEL = auto()
    MODEL_CRASHED = auto()
    MODEL_UNREACHABLE = auto()
    MODEL_REFUSED = auto()
    CONTEXT_OVERFLOW = auto()
    BAD_INPUT = auto()
    BAD_REPLY = auto()
    CANCELLED = auto()


class ModelError(Exception):
    """The message is one line that names the cause and the next step, and holds no key."""

    def __init__(self, code: Code, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.usage = usage or Usage()
        """What the call cost before it failed."""
