"""The later moves of a reply. The model has not seen their screens, so anything unexpected drops them."""

from collections.abc import Sequence

from sideclaw.daemon.agent.aiming import Sendable
from sideclaw.daemon.agent.deciders.host.asking import UnusableReplyError
from sideclaw.daemon.agent.deciders.host.listing import Listing
from sideclaw.daemon.agent.deciders.host.reply import Form, Sight
from sideclaw.daemon.agent.moves import Ask, Done, GiveUp, Move, Past, Perform, Situation, TouchElement
from sideclaw.daemon.agent.referee.citations import Citation
from sideclaw.daemon.agent.signature import signature
from sideclaw.daemon.agent.wording import tell
from sideclaw.daemon.skills.layout import front, is_button, is_dialog
from sideclaw.edge.devices.actions import OpenApp, OpenLink
from sideclaw.edge.devices.screen import Screen


class Batch:
    def __init__(self, reason: str, forms: Sequence[Form], listing: Listing, first: Move, situation: Situation) -> None:
        """The model was shown `listing` in `situation`, and gave the move `first` and then `forms`."""
        self.reason, self._forms, self._listing = reason, list(forms), listing
        self._given, self._situation = first, situation
        self._has_sent = False

    def next_move(self, situation: Situation) -> Move | None:
        """None where there is no more, or the model must be asked again."""
        if not self._forms or not self._was_made(situation.history) or _surprises(situation.history[-1]):
            return None
        self._has_sent |= isinstance(self._given, Sendable)
        try:
            move = self._forms.pop(0).meaning(Sight(situation, self._listing, later=True))
        except UnusableReplyError:
            return None
        self._given, self._situation = move, situation
        return None if self._needs_a_look(move, situation.screen) else move

    def _was_made(self, history: Sequence[Past]) -> bool:
        """It and nothing else. The history need not grow, since filling a field takes the place of the tap on it."""
        earlier = self._situation.history
        if not history:
            return False
        given = tell(self._given, self._situation.screen, for_model=True)
        is_given = tell(history[-1].move, history[-1].before, for_model=True) == given
        grown = len(history) - len(earlier)
        return is_given and (grown == 1 or (grown == 0 and history[-1].move != earlier[-1].move))

    def _needs_a_look(self, move: Move, screen: Screen) -> bool:
        match move:
            case TouchElement(element) if is_dialog(screen) and is_button(screen.receiver(element)):
                # Any dialog has an OK.
                return not _wording(screen) <= _wording(self._listing.screen)
            case Done(evidence):
                # A switch tells all that there is to know. Beside a text there may stand an error.
                return self._has_sent and any(Citation.parse(each).state not in ("on", "off") for each in evidence)
        return isinstance(move, Ask | GiveUp)


def _surprises(past: Past) -> bool:
    if not isinstance(past.move, Sendable):
        return bool(past.notices)
    opens = isinstance(past.move, Perform) and isinstance(past.move.action, OpenApp | OpenLink)
    went_elsewhere = past.after.app != past.before.app
    # A tap on a field only moves the focus, which a signature leaves out.
    focuses = isinstance(past.move, TouchElement) and past.move.element.editable
    did_nothing = signature(past.after) == signature(past.before) and not focuses
    return bool(past.notices) or (not opens and (went_elsewhere or did_nothing))


def _wording(screen: Screen) -> set[str]:
    return {each.label for each in front(screen) if not each.editable}
