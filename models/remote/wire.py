"""The parts of a chat completion that are read. Servers leave out, or set to null, almost any of them."""

from dataclasses import dataclass

from pydantic import BaseModel, Field, field_validator

from sideclaw.models.chat import Message


@dataclass(frozen=True)
class Ask:
    messages: tuple[Message, ...]
    max_tokens: int
    schema: dict[str, object] | None = None
    alternatives: int = 0
    """How many of the likeliest tokens to give at each place."""

    @property
    def pictures(self) -> int:
        return sum(len(message.images) for message in self.messages)


class Alternative(BaseModel):
    token: str
    logprob: float


class Token(Alternative):
    top_logprobs: list[Alternative] | None = None


class Logprobs(BaseModel):
    content: list[Token] | None = None


class Said(BaseModel):
    content: str | None = None
    refusal: str | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _joined(cls, content: object) -> object:
        """Mistral gives a list of parts, of which some are thinking."""
        if not isinstance(content, list):
            return content
        parts = [part for part in content if isinstance(part, dict) and part.get("type") == "text"]
        return "".join(str(part.get("text") or "") for part in parts)


class Candidate(BaseModel):
    message: Said
    finish_reason: str | None = None
    logprobs: Logprobs | None = None

    @property
    def tokens(self) -> list[Token]:
        return (self.logprobs and self.logprobs.content) or []


class Counts(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    choices: list[Candidate] = Field(min_length=1)
    usage: Counts | None = None

    @property
    def prompt_tokens(self) -> int:
        return (self.usage and self.usage.prompt_tokens) or 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + ((self.usage and self.usage.completion_tokens) or 0)
