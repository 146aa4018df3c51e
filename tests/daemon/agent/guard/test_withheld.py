from threading import Event
from types import SimpleNamespace

import pytest

from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.guard.policy import Policy
from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.moves import Decision, Fill, TouchElement, Who
from sideclaw.daemon.agent.pending import BlockedError
from sideclaw.daemon.agent.terms import Origin, Terms
from sideclaw.daemon.bank import runs
from sideclaw.daemon.bank.bank import Bank
from sideclaw.edge.devices.screen import Box, Element, Geometry, Screen

PAGE = Element(0, Box(0, 0, 720, 1600))
SEND = Element(1, Box(0, 300, 200, 400), 0, kind="Button", text="Send", clickable=True)
FIELD = Element(2, Box(0, 500, 700, 600), 0, kind="EditText", hint="Message", editable=True, focused=True)
SCREEN = Screen(Geometry(720, 1600), (PAGE, SEND, FIELD), app="mail")


@pytest.fixture
def gateway(tmp_path, judge):
    bank = Bank(tmp_path / "bank")
    journal, observer = Journal(bank, runs.create(bank, "do", "", "person")), SimpleNamespace(look=lambda **_: SCREEN)
    terms, subtask = Terms(Origin.PERSON, frozenset(Risk)), {"request": "Text Sam", "withheld": frozenset([Risk.SEND])}
    yield Gateway("Text Sam saying hello", terms, Policy(), judge, None, observer, None, journal, Event(), **subtask)
    bank.close()


@pytest.mark.parametrize(("move", "need"), [(TouchElement(SEND), "approval"), (Fill(FIELD, "hello"), "answer")])
def test_a_subtask_has_no_withheld_approval_and_its_goal_gives_no_value(gateway, move, need):
    with pytest.raises(BlockedError) as blocked:
        gateway.send(Decision(move, Who.HOST, None, True, ""), SCREEN)
    assert blocked.value.pending.need == need
