import pytest

from sideclaw.daemon.agent.conversation import carry_on
from sideclaw.daemon.agent.journal import Journal
from sideclaw.daemon.agent.moves import Decision, Fill, Who
from sideclaw.daemon.agent.values import Provenance
from sideclaw.daemon.bank import runs
from support.layouts import field, layout

pytest_plugins = ["support.memories"]


@pytest.mark.parametrize(("typed", "handed_on"), [("List: bread, apples", ["bread, apples"]), ("Holiday", [])])
def test_a_request_that_found_nothing_hands_on_only_what_it_used(bank, typed, handed_on):
    first, second, third = (Journal(bank, runs.create(bank, "do", "a request", "person")) for _ in range(3))
    first.put("text", "bread, apples", Provenance.SCREEN)
    carry_on(bank, first.run, second)
    screen = layout(field((0, 0, 100, 100)))
    second.note(Decision(Fill(screen.elements[0], typed), Who.LOCAL, None, True, ""), screen)
    carry_on(bank, second.run, third)
    assert [each.text for each in third.values] == handed_on
