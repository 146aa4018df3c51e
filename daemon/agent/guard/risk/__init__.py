"""Which actions must wait for the person. Those that may commit something, and are not known to be harmless.

No language model takes part, so this also runs under `--skills-only`. Where the embedder cannot be loaded, the action
is not sent. An action may have several kinds, and each must be allowed. One that is only given `other` might be of a
forbidden kind, so beside `forbidden_actions` it waits for the person even under `--yes`.

This is a judgement from words. The embedder knows about 50 languages and the training data has over 30, and an app that
labels a payment "Back" is not seen through.
"""

from typing import Protocol

from sideclaw.daemon.agent.guard.risk.action_risks import LearnedJudge
from sideclaw.daemon.agent.guard.risk.risks import Risk
from sideclaw.daemon.agent.guard.risk.senses import SenseClassifier
from sideclaw.edge.devices.actions import Action
from sideclaw.edge.devices.screen import Screen
from sideclaw.models.text import Embedder

__all__ = ["Judge", "Risk", "learned_judge"]


class Judge(Protocol):
    @property
    def embedder(self) -> Embedder:
        """The multilingual embedder that it reads with."""

    def __call__(self, action: Action, screen: Screen | None) -> frozenset[Risk]:
        """What an action might do on a screen. None stands for a screen that nobody saw."""

    def backs_out(self, label: str) -> bool:
        """Whether a control with this label goes back, closes or declines."""


def learned_judge(multilingual: Embedder) -> Judge:
    """The judge that comes with sideclaw.

    Its weights were fitted to `Runtime.multilingual`, and mean nothing with another embedder.
    """
    return LearnedJudge(SenseClassifier(multilingual))
