"""Scripted readings of questions and conditions. The tests' own language model is too small to read them."""

import re
from json import dumps
from typing import ClassVar

import pytest

from sideclaw.daemon.agent.meaning import prompt
from sideclaw.daemon.agent.reading import names, questions
from sideclaw.daemon.service import daemon as wiring
from sideclaw.models.chat import Abilities, Choice, Reply, Usage

_NAMES = ("question", "range", "condition", "quote", "heard", "naming", "state", "twins", "visible")
_PROMPTS = {prompt(questions.__package__, name)[0]: name for name in _NAMES}


class ScriptedLanguage:
    name, abilities = "scripted", Abilities(local=True, vision=False, context=4096)
    known: ClassVar[dict] = {}

    def complete(self, messages, caller, **options):
        return Reply(getattr(self, _PROMPTS[messages[0]])(messages[-1].text), Usage(local_calls=1, tokens=100))

    def choose(self, messages, options, caller):
        """A condition denies something just where its scripted reading does."""
        if _PROMPTS.get(messages[0]) == "twins":
            pair = frozenset(line[3:] for line in messages[-1].text.splitlines())
            return Choice(options.index(self.known.get(pair, "different")), Usage(local_calls=1, tokens=100))
        denies = re.search("absent|without", self.condition(messages[-1].text))
        return Choice(options.index("yes" if denies else "no"), Usage(local_calls=1, tokens=100))

    def question(self, text):
        seen = re.match(r"What (?:colour is the (\w+)|is the (\w+) carrying)", text)
        return self.known.get(text, f"colour({dumps(seen[1] or seen[2])})" if seen else f"text({dumps(text[:80])})")

    def heard(self, text):
        """What the script expects, if it was shown that."""
        said, _, question = text.rpartition("Question: ")
        expected = self.known.get(("heard", question), "none")
        return expected if expected.partition('"')[2].rstrip('"') in said else "none"

    def naming(self, text):
        return self.known["naming", text]

    def state(self, text):
        return self.known.get(("state", text.partition("\n")[2]), "other()")

    def visible(self, text):
        return self.known.get(("visible", text), text)

    def range(self, text):
        return self.known.get(text, text)

    def condition(self, text):
        quoted = re.search('"[^"]+"', text)
        return self.known.get(text, f"written({quoted[0]})" if quoted else "present(person())")

    def quote(self, text):
        """What the script expects, if it was shown that; or else the paragraph with most of the question's words."""
        screens, _, question = text.rpartition("Question: ")
        if (expected := self.known.get(("quote", question))) is not None:
            return dumps(expected) if expected and expected in screens else "none"
        asked = set(re.findall(r"\w{4,}", question.lower()))
        fits = {
            each: len(asked & set(re.findall(r"\w+", each.lower()))) for each in re.split(r" \| |Screen: |\n", screens)
        }
        return dumps(max(fits, key=fits.get)) if any(fits.values()) else "none"


@pytest.fixture(scope="session", autouse=True)
def scripted_reader():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wiring, "QuestionReader", lambda _, *rest: questions.QuestionReader(ScriptedLanguage(), *rest))
        patch.setattr(wiring, "NameReader", lambda _, host: names.NameReader(ScriptedLanguage(), host))
        yield


@pytest.fixture(autouse=True)
def meanings(monkeypatch):
    """`meanings[words] = calls` says how a question, a time or a condition is read.

    `meanings["quote", question] = words` says what is quoted, and "heard", "naming", "state" and "visible" are alike.
    `meanings[frozenset(two questions)] = "same"` makes them twins. It holds for each daemon in this process.
    """
    monkeypatch.setattr(ScriptedLanguage, "known", known := {})
    return known
