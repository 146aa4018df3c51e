"""The models that have a short name, and where their files come from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sideclaw.models.specs import DEFAULT_TEXT, DEFAULT_VISION, EMBEDDER, MULTILINGUAL

WEIGHTS = "model.gguf"
PROJECTOR = "mmproj.gguf"
ONNX = "model.onnx"
SAFETENSORS = "model.safetensors"
CONFIG = "config.json"
TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Published:
    """Files that are ready to use."""

    repo: str
    files: Mapping[str, str]
    """The name in the store, to the path in the repository."""


@dataclass(frozen=True)
class Convertible:
    """A maker's safetensors."""

    repo: str
    quantisation: Literal["Q4_0", "Q8_0"]


@dataclass(frozen=True)
class Recipe:
    about: str
    origins: tuple[Published | Convertible, ...]
    """The first that the hub has is used."""
    files: tuple[str, ...] = (WEIGHTS,)


def _smolvlm(name: str, about: str) -> Recipe:
    files = {WEIGHTS: f"{name}-Q8_0.gguf", PROJECTOR: f"mmproj-{name}-Q8_0.gguf"}
    origins = Published(f"ggml-org/{name}-GGUF", files), Convertible(f"HuggingFaceTB/{name}", "Q8_0")
    return Recipe(about, origins, (WEIGHTS, PROJECTOR))


PRESETS: Mapping[str, Recipe] = {
    DEFAULT_TEXT: Recipe(
        "SmolLM3 3B, the default for text (1.9 GB)",
        (
            Published("ggml-org/SmolLM3-3B-GGUF", {WEIGHTS: "SmolLM3-Q4_K_M.gguf"}),
            Convertible("HuggingFaceTB/SmolLM3-3B", "Q4_0"),
        ),
    ),
    "smollm2-1.7b": Recipe(
        "SmolLM2 1.7B, for text with little memory: it misreads more requests (1.0 GB)",
        (
            Published("HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", {WEIGHTS: "smollm2-1.7b-instruct-q4_k_m.gguf"}),
            Convertible("HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0"),
        ),
    ),
    DEFAULT_VISION: _smolvlm("SmolVLM2-500M-Video-Instruct", "SmolVLM2 500M, the default for pictures (0.6 GB)"),
    EMBEDDER: Recipe(
        "all-MiniLM-L6-v2, the embedder (0.1 GB)",
        (Published("Xenova/all-MiniLM-L6-v2", {ONNX: "onnx/model.onnx", TOKENIZER: "tokenizer.json"}),),
        (ONNX, TOKENIZER),
    ),
    MULTILINGUAL: Recipe(
        "paraphrase-multilingual-MiniLM-L12-v2, the embedder that controls and requests are judged with (0.5 GB)",
        (
            Published(
                "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
                {name: name for name in (SAFETENSORS, CONFIG, TOKENIZER)},
            ),
        ),
        (SAFETENSORS, CONFIG, TOKENIZER),
    ),
    "smollm2-135m": Recipe(
        "SmolLM2 135M, for tests: too small for real work (0.1 GB)",
        (Convertible("HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0"),),
    ),
    "smolvlm-256m": _smolvlm("SmolVLM-256M-Instruct", "SmolVLM 256M, for pictures with little memory (0.3 GB)"),
}
