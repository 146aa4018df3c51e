"""A routine that was found by its meaning stops where its page has a control that fits better."""

import pytest

from sideclaw.daemon.agent.moves import GiveUp

REQUEST = "turn on adaptive brightness"


@pytest.mark.parametrize(("meant", "is_switched"), [("Adaptive brightness", False), ("Dark theme", True)])
def test_the_taught_control_is_touched_only_if_it_is_the_one_that_is_meant(rig, script, readings, meant, is_switched):
    rig.teach("turn on dark theme", "settings", "Display", "Dark theme")
    rig.phone.state["settings"]["dark_theme"] = False
    readings.update({"\nB: ": "same", 'Options: "Dark theme"': f'"{meant}"', REQUEST: 'do("change the dark theme")'})
    script(GiveUp("no routine"))
    run = rig.do(REQUEST)
    assert (run.steps[0].decider, rig.phone.state["settings"]["dark_theme"]) == ("routine", is_switched)
