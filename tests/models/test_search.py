"""The search runs under a real grammar and vocabulary. The model's odds are scripted."""

import math

import llama_cpp
import numpy as np
import pytest

from sideclaw.models.store import Store
from sideclaw.models.workers.search import Search
from sideclaw.models.workers.vocabulary import Vocabulary
from support.models import TINY_TEXT, pulled


@pytest.fixture(scope="module")
def vocabulary():
    params = llama_cpp.llama_model_default_params()
    params.vocab_only = True
    model = llama_cpp.llama_model_load_from_file(bytes(Store().files(pulled(TINY_TEXT))[0]), params)
    yield Vocabulary(model)
    llama_cpp.llama_model_free(model)


class Odds:
    """A context whose next letter follows `table`. "$" ends the reply."""

    def __init__(self, vocabulary, table):
        self._vocabulary, self._table, self._read = vocabulary, table, []

    def start(self, tokens):
        self._read, words = list(tokens), self._vocabulary
        logits = np.full(words.size, -30, np.float32)
        for letter, chance in self._table[words.decode(self._read)].items():
            logits[words.eos if letter == "$" else words.encode(letter)[0]] = math.log(chance)
        return logits

    def advance(self, token):
        return self.start([*self._read, token])


@pytest.mark.parametrize(
    ("after_a", "after_b", "answer"),
    [(0.01, 0.9, "by"), (0.5, 0.9, "ax"), (0.001, 0.01, "ax")],
    ids=["the second start is far likelier", "it is only a little likelier", "it is unlikely too"],
)
def test_the_greedy_answer_gives_way_only_to_a_much_likelier_one(vocabulary, after_a, after_b, answer):
    table = {"": {"a": 0.6, "b": 0.4}, "ax": {"$": 1}, "by": {"$": 1}}
    table |= {"a": {"x": after_a, "q": 1 - after_a}, "b": {"y": after_b, "q": 1 - after_b}}
    odds = Odds(vocabulary, table)
    path = Search('root ::= "ax" | "by"', [], odds, vocabulary).run(odds.start([]), limit=5)
    assert vocabulary.decode(list(path.tokens[:-1])) == answer
