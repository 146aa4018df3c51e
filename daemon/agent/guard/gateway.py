"""The one way from a decision to a device. Every rule about what may be sent is enforced in `send`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Event

from sideclaw.daemon.agent.aiming import Sendable, aim
from sideclaw.daemon.agent.guard.commit import HOLDS, UNSPECIFIED, CommitCheck, Commitment, repeats_name
from sideclaw.daemon.agent.guard.drafts import Drafts, alike, may_be_hint
from sideclaw.daemon.agent.guard.policy import Policy
from sideclaw.daemon.agent.guard.risk import Judge, Risk
from sideclaw.daemon.agent.guard.secrets import Vault, secret_names
from sideclaw.daemon.agent.guard.stakes import stakes
from sideclaw.daemon.agent.guard.titles import composer
from sideclaw.daemon.agent.guard.typed import HIDDEN, stands_in, without_password
from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.move_wording import tell, tell_risks
from sideclaw.daemon.agent.moves import Decision, Fill, Past, Perform, TouchElement, Who
from sideclaw.daemon.agent.observer import Observer
from sideclaw.daemon.agent.pending import BlockedError, Need, Pending
from sideclaw.daemon.agent.terms import Origin, Terms
from sideclaw.daemon.agent.values import Provenance
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.cancellation import stopped_by_person
from sideclaw.daemon.skills.contracts import CheckResult, ContractFinding
from sideclaw.daemon.skills.layout import is_button, list_of
from sideclaw.edge.devices.actions import Action, CloseApp, Drag, Key, OpenApp, OpenLink, Press, Touch, Type
from sideclaw.edge.devices.covers import cover_of, covered
from sideclaw.edge.devices.device import Device
from sideclaw.edge.devices.screen import UNKNOWN_APP, Cover, Geometry, Screen
from sideclaw.edge.errors import Code as EdgeCode
from sideclaw.edge.errors import DeviceError

UNSEEN = Screen(Geometry(0, 0), ())
"""Stands for the screen where an action was sent without a look."""
WAYS_OUT = (Press(Key.BACK), Press(Key.HOME), Press(Key.RECENTS))


@dataclass(frozen=True)
class Gateway:
    task: str
    terms: Terms
    policy: Policy
    judge: Judge
    device: Device
    observer: Observer
    vault: Vault
    journal: Journal
    cancel: Event
    request: str = ""
    """The whole request, where `task` is one intent of several. Only the person's own words may give values."""
    names: tuple[str, ...] = ()
    """The names in the intent, which the screen may show with a surname."""
    withheld: frozenset[Risk] = frozenset()
    """The kinds of risky action that wait for the person in this intent, whatever has been approved."""
    facts: tuple[str, ...] = ()
    """What the person has asked to be remembered."""
    commitment: Commitment = UNSPECIFIED
    remembered: Callable[[], Sequence[str]] = tuple
    """The facts that bear on the request, for a recipient whom the screen knows by another name."""
    leftovers: Callable[[], Sequence[str]] = tuple
    """What runs that did not finish have typed on the device."""
    stored: Callable[[str], Collection[str]] = lambda app: ()
    """Returns the texts that an app's fields held when the last run there opened its pages."""
    earlier: Sequence[Journal] = ()
    """The journals of an outside agent's earlier actions, each of which is a run of its own."""

    @property
    def is_for_sending(self) -> bool:
        return self.commitment.kind is Risk.SEND

    def look(self, *, picture: bool = False) -> Screen:
        screen = self.policy.censored(self.observer.look(picture=picture))
        self.journal.saw(screen)
        return screen

    def can_type(self, text: str) -> bool:
        resolved = self.vault.resolve(text)
        try:
            self.device.check(Type(resolved, secret=resolved != text))
        except DeviceError as error:
            if error.code is not EdgeCode.CANNOT_TYPE:
                raise
            return False
        return True

    def history(self, now: Screen) -> list[Past]:
        moves = [past for journal in (*self.earlier, self.journal) for past in journal.history(now)]
        return [replace(past, after=later.before) for past, later in pairwise(moves)] + moves[-1:]

    def drafts(self, screen: Screen) -> Drafts:
        return Drafts(self.history(screen), screen, self.request or self.task, self.leftovers, self.stored)

    def committed(self) -> list[str]:
        """The risky actions that the run has sent, in words."""
        sent = ((past.move, past.before) for past in self.journal.history(UNSEEN) if past.before.elements)
        return [tell(move, at) for move, at in sent if isinstance(move, Sendable) and self.judge(aim(move, at), at)]

    def risks_taken(self) -> set[Risk]:
        sent = ((past.move, past.before) for past in self.journal.history(UNSEEN))
        return {risk for move, at in sent if isinstance(move, Sendable) for risk in self.judge(aim(move, at), at)}

    def send(self, decision: Decision, screen: Screen, *, approved: bool = False) -> None:
        """Send a decision's move, at most once.

        Raises BlockedError where the person must have a say first.

        `approved` overrides every doubt, but never a mismatch.
        """
        assert isinstance(decision.move, Sendable)
        self.vet(decision, screen)
        risks = self._risks(decision.move, screen)
        self.policy.require_actions(risks)
        if (finding := self._check(decision, screen, risks)).verdict is CheckResult.BROKEN:
            raise DaemonError(Code.MISMATCH, f"{finding.why} It stopped before it would {tell(decision.move, screen)}.")
        if approved:
            return self.transmit(decision, screen)
        if self._reopens_unseen(decision, screen):
            return self._reopen(decision, screen)
        decision, lost = self._sparing(decision, screen)
        doubts = [f'That would lose "{text}", which this run did not type.' for text in lost]
        doubts += [finding.why] if finding.verdict is CheckResult.UNKNOWN else []
        open_risks = risks if doubts else risks - self._allowed(decision, screen)
        if doubts or open_risks:
            raise BlockedError(self._approval(decision, screen, open_risks, doubts))
        return self.transmit(decision, screen)

    def mismatch(self, decision: Decision, screen: Screen) -> str | None:
        """Why `send` would refuse this move for its subject or its content, so that another can be looked for."""
        if not isinstance(decision.move, Sendable):
            return None
        try:
            finding = self._check(decision, screen, self._risks(decision.move, screen))
        except DeviceError:  # Its target is covered, which sending it will report.
            return None
        return finding.why if finding.verdict is CheckResult.BROKEN else None

    def transmit(self, decision: Decision, screen: Screen) -> None:
        """Record and perform the move, as the last part of `send`.

        Only the guard's own moves, which commit nothing, call this directly.
        """
        assert isinstance(decision.move, Sendable)
        action, seen = aim(decision.move, screen), None if screen is UNSEEN else screen
        self._require_in_bounds(action, decision, screen)
        # Nobody watches such a run, and a tap that was meant for an app could answer a call or end it.
        if self.terms.origin is Origin.TRIGGER and self.device.activity().in_call:
            raise BlockedError(Pending(Need.HELP, "A call came in, so it stopped. Wait until the call is over."))
        field = screen.focused_field
        sensitive = isinstance(action, Type) and bool(secret_names(action.text) or (field and field.password))
        if isinstance(action, Type):
            self.observer.typing(action, screen)
            self.journal.typing(action, screen)
            action = replace(action, text=self.vault.resolve(action.text), secret=sensitive)
        if self.cancel.is_set():
            raise stopped_by_person()
        recorded = self.journal.sending(without_password(decision, screen), screen)
        with recorded, self.observer.concealed(screen.app) if sensitive else nullcontext():
            self.observer.acting()
            self.device.perform(action, seen)

    def vet(self, decision: Decision, screen: Screen) -> None:
        """Refuse a move for where it goes or for what it types. A field is vetted before it is touched."""
        assert isinstance(decision.move, Sendable)
        action = aim(decision.move, screen)
        self._require_in_bounds(action, decision, screen)
        if isinstance(action, Type | OpenLink):
            self._require_given(action.text if isinstance(action, Type) else _as_said(action.link), decision)
        if isinstance(fill := decision.move, Fill) and fill.element == composer(screen):
            said = " ".join([self.task, *(each.text for each in self.journal.values)])
            if repeats_name(fill.text, self.commitment, said):
                raise BlockedError(Pending(Need.ANSWER, "What should it say?", name="message"))

    def require_permitted(self, cover: Cover) -> None:
        if cover.app:
            self.policy.require_app("" if cover.app == UNKNOWN_APP else cover.app)

    def _require_in_bounds(self, action: Action, decision: Decision, screen: Screen) -> None:
        if self.policy.restricts and (app := self._app_of(action, screen)) is not None:
            self.policy.require_app(app)
        if not isinstance(action, Touch):
            return
        ends = [(action.x, action.y), *([(action.to_x, action.to_y)] if isinstance(action, Drag) else [])]
        for each in screen.covers:
            if any(each.box.contains(*end) for end in ends):
                self.require_permitted(each)
        # The guard cannot judge what it does not see, such as a keyboard's Send key. The person's own `act` is exempt.
        if (cover := cover_of(action, screen.covers)) and decision.who is not Who.PERSON:
            raise covered(cover)

    def _risks(self, move: Sendable, screen: Screen) -> frozenset[Risk]:
        return self.judge(aim(move, screen), None if screen is UNSEEN else screen)

    def _check(self, decision: Decision, screen: Screen, risks: frozenset[Risk]) -> ContractFinding:
        if not screen.elements or not (risks or isinstance(decision.move, Fill)):
            return HOLDS
        taught = decision.who is Who.ROUTINE and decision.mark is not None
        check = CommitCheck(decision.move, self.drafts(screen), taught, self.remembered)
        # Of all typing, only a payment's PIN commits what is on the screen.
        if isinstance(decision.move, Fill) and Risk.PAY not in risks:
            return check.before_typing(self.commitment)
        return check.before_commit(self.commitment, risks)

    def _sparing(self, decision: Decision, screen: Screen) -> tuple[Decision, list[str]]:
        """The decision changed so as to spare the person's text, and the texts that it would still lose."""
        drafts, fill = self.drafts(screen), decision.move
        if not isinstance(fill, Fill):
            return decision, [each.text for each in drafts.discarded(fill, self.judge.backs_out)]
        field = fill.element
        is_message = field == composer(screen) or self.is_for_sending
        if is_message and field.text and drafts.is_leftover(field.text):
            return replace(decision, move=replace(fill, append=False)), []
        # A dictated message that is appended to a draft would be a different message.
        is_dictated = any(alike(fill.text, text) for text in self.commitment.contents)
        keeps = fill.append and (not is_dictated or decision.who is Who.ROUTINE or drafts.is_quoted(field.text))
        if keeps or not drafts.overwritten(fill, message=is_message):
            return decision, []
        if is_message and may_be_hint(field):
            # Appending replaces a hint but keeps a draft, which the commit check then finds.
            return replace(decision, move=replace(fill, append=True)), []
        return replace(decision, move=replace(fill, append=False)), [field.text]

    def _reopens_unseen(self, decision: Decision, screen: Screen) -> bool:
        match decision.move:
            case Perform(OpenApp(app, fresh=True)):
                return not screen.elements or app != screen.app
        return False

    def _reopen(self, decision: Decision, screen: Screen) -> None:
        """Restart an app.

        That drops what it has not saved, so the app is first brought back as it was left. If it then shows the person's
        text, it is not restarted.
        """
        assert isinstance(decision.move, Perform)
        assert isinstance(decision.move.action, OpenApp)
        self.transmit(replace(decision, move=Perform(OpenApp(decision.move.action.app))), screen)
        try:
            left = self.look()
        except DeviceError as error:
            if error.code is not EdgeCode.SECURE:
                raise
            left = UNSEEN
        if not self.drafts(left).unsaved():
            self.transmit(decision, left)

    def _approval(self, decision: Decision, screen: Screen, risks: frozenset[Risk], doubts: Sequence[str]) -> Pending:
        decision, kinds = without_password(decision, screen), sorted(risks)
        assert isinstance(decision.move, Sendable)
        may = f", which may {tell_risks(kinds)}" if kinds else ""
        names_app = isinstance(decision.move, Perform) and isinstance(decision.move.action, OpenApp | CloseApp)
        where = f" in {screen.app}" if screen.app and not names_app else ""
        lines = [f"It wants to {tell(decision.move, screen)}{where}{may}.", *doubts]
        lines += stakes(screen, aim(decision.move, screen))
        return Pending(Need.APPROVAL, "\n".join(lines), tuple(kinds or [Risk.DELETE])).holding([decision], screen)

    def _allowed(self, decision: Decision, screen: Screen) -> frozenset[Risk]:
        # Speech may be misheard: the commit check would accept Sam even if the person said Pam.
        if self.terms.spoken:
            return frozenset()
        allowed, move = self.terms.allowed | self.policy.approved_actions, decision.move
        # A control of no known kind might be of a forbidden one.
        allowed -= {Risk.OTHER} if self.policy.forbidden_actions else set()
        # The row of a sender called "Evening Post" only sounds risky, and the person named it.
        is_row = isinstance(move, TouchElement) and list_of(move.element, screen) and not is_button(move.element)
        is_named = isinstance(move, TouchElement) and set(screen.labels(move.element)[:1]) & set(self.names)
        return allowed if is_row and is_named else allowed - self.withheld

    def _app_of(self, action: Action, screen: Screen) -> str | None:
        """The app that `action` operates, if any."""
        if isinstance(action, OpenApp | CloseApp | OpenLink):
            return None if action.app is None else self.device.find_app(action.app).id
        return None if action in WAYS_OUT else screen.app

    def _require_given(self, text: str, decision: Decision) -> None:
        # A placeholder that was read off a screen, or that a model made up, must not draw a secret out.
        trusted = set().union(*map(secret_names, self._sources(decision, from_screen=False)))
        given = any(stands_in(text, source) for source in self._sources(decision, from_screen=True))
        if not given or secret_names(text) - trusted or text == HIDDEN:
            field = decision.move.element if isinstance(decision.move, Fill) else None
            name = (field and (field.hint or field.description or field.id)) or "value"
            raise BlockedError(Pending(Need.ANSWER, f"The request does not give the {name}. What is it?", name=name))

    def _sources(self, decision: Decision, *, from_screen: bool) -> Iterator[str]:
        yield self.request or self.task
        yield from self.facts if from_screen else ()
        yield from decision.shown
        yield from (each.text for each in self.journal.values if from_screen or each.provenance != Provenance.SCREEN)


def _as_said(link: str) -> str:
    """The link as a person would say it, which is without "https://"."""
    return link.removeprefix("https://")
