"""What Ollama does to a prompt without a word, as its own API tells it. Pure."""

from contextlib import suppress

from pydantic import BaseModel, ValidationError


class _Loaded(BaseModel):
    name: str
    context_length: int | None = None


class _Running(BaseModel):
    models: list[_Loaded]


class _Shown(BaseModel):
    template: str
    modelfile: str = ""


def context_of(model: str, running: str) -> int | None:
    """The context that `model` is loaded with, from the reply of `/api/ps`."""
    names = (model.casefold(), f"{model}:latest".casefold())
    with suppress(ValidationError):
        loaded = _Running.model_validate_json(running).models
        return next((each.context_length for each in loaded if each.name.casefold() in names), None)
    return None


def drops_system(shown: str) -> bool:
    """From the reply of `/api/show`. A GGUF whose template Ollama does not know is given only the user's words."""
    with suppress(ValidationError):
        model = _Shown.model_validate_json(shown)
        says_it = ".System" in model.template or ".Messages" in model.template or "\nRENDERER " in model.modelfile
        return ".Prompt" in model.template and not says_it
    return False
