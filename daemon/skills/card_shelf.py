"""Shows the cards to the injector."""

from dataclasses import dataclass, replace

from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.daemon.skills.cards import CardOrigin, Cards, StoredCard
from sideclaw.daemon.skills.injection import PromptUse, SkillEntry
from sideclaw.daemon.skills.prompting import fitting
from sideclaw.models.errors import ModelError

_RELATED = 0.25
"""The least cosine with a request at which a card that names no use is shown.

A card that names its use is shown at any cosine, since advice on how to work seldom shares a request's words.
"""
_APT = 0.4
"""The least cosine at which a learned card is shown to a small model, which applies advice whether it fits or not."""
_MOST_TOKENS = 2000


@dataclass(frozen=True)
class CardShelf:
    cards: Cards
    on_trial: StoredCard | None = None
    """A card that is shown as if it were in the bank, in place of any card with the same id."""

    def similar(self, query: str, use: PromptUse, limit: int) -> list[SkillEntry]:
        if not (fit := [each for each in self._held() if each.card.use in (None, use)]):
            return []
        # Both are scored: the body says more about the card, but it can drown out a description that fits.
        texts = [text for each in fit for text in (each.card.description, each.card.gist)]
        try:
            vectors = self.cards.embedder.embed([query, *texts])
        except ModelError as error:
            reraise_if_cancelled(error)
            # A prompt works without cards, so a failed embedder must not fail the request.
            return []
        cosines = (vectors[1:] @ vectors[0]).reshape(-1, 2).max(axis=1)
        ranked = sorted(zip(cosines, fit, strict=True), key=lambda pair: -pair[0])
        return [
            replace(self._entry(each), is_apt=each.origin == CardOrigin.WRITTEN or cosine >= _APT)
            for cosine, each in ranked
            if each.card.use or cosine >= _RELATED
        ][:limit]

    def named(self, name: str) -> SkillEntry | None:
        return next((self._entry(each) for each in self._held() if each.name == name), None)

    def _held(self) -> list[StoredCard]:
        held, extra = self.cards.active(), self.on_trial
        return [extra, *(each for each in held if each.id != extra.id)] if extra else held

    def _entry(self, held: StoredCard) -> SkillEntry:
        card, mask = held.card, self.cards.mask

        def lines() -> list[str]:
            # A text may have been made a secret since the card was stored.
            return fitting(map(mask, card.lines), _MOST_TOKENS)

        return SkillEntry(card.name, mask(card.description), lines, card=held.id, host_only=card.host_only)
