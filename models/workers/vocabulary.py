"""A GGUF model's tokens."""

import ctypes
import re
from collections import defaultdict

import llama_cpp

_LETTER = re.compile("[Ġ▁]?([A-Z])")
"""Byte-level and SentencePiece vocabularies each have their own sign for a leading space."""
_SPECIAL = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN


class Vocabulary:
    def __init__(self, model: llama_cpp.llama_model_p) -> None:
        handle = llama_cpp.llama_model_get_vocab(model)
        assert handle is not None
        self.handle = handle
        self.size = llama_cpp.llama_vocab_n_tokens(handle)
        self.bos = llama_cpp.llama_vocab_bos(handle)
        self.eos = llama_cpp.llama_vocab_eos(handle)
        self.wants_bos = llama_cpp.llama_vocab_get_add_bos(handle)
        self.controls: dict[str, int] = {}
        self.letters: dict[str, list[int]] = defaultdict(list)
        """The tokens that spell a capital letter, with or without a space before it."""
        for token in range(self.size):
            text = self.name(token)
            if text and llama_cpp.llama_vocab_get_attr(handle, token) & _SPECIAL:
                self.controls[text] = token
            elif letter := _LETTER.fullmatch(text):
                self.letters[letter[1]].append(token)

    def name(self, token: int) -> str:
        return llama_cpp.llama_vocab_get_text(self.handle, token).decode(errors="replace") if token >= 0 else ""

    def encode(self, text: str) -> list[int]:
        """As plain text: never a control token, whatever it spells."""
        data = text.encode(errors="replace")
        tokens = (llama_cpp.llama_token * (len(data) + 4))()
        return tokens[: llama_cpp.llama_tokenize(self.handle, data, len(data), tokens, len(tokens), False, False)]

    def decode(self, tokens: list[int]) -> str:
        buffer, data = ctypes.create_string_buffer(1024), bytearray()
        for token in tokens:
            length = llama_cpp.llama_token_to_piece(self.handle, token, buffer, len(buffer), 0, False)
            data += buffer.raw[:length]
        # A reply that reaches its limit can end inside a character.
        return data.decode(errors="ignore")

    def ends_reply(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self.handle, token))
