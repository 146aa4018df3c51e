"""Cards for screens, on the practice phone, with a host that follows a rule."""

import json
import re

from sideclaw.ipc import Action
from support.cards import cast, ruled, written

ADVICE = "What concerns the light of the screen is under Display."
TASK = "make the screen darker"


def host(call):
    if "writing cards" in call.text:
        return written(screen_light=ADVICE)
    if "as calls" in call.text:
        return f'do("{TASK}")'
    row = re.search(rf"\[(\d+)\].*{'Display' if ADVICE in call.text else 'Battery'}", call.messages[-1].text)
    move = {"do": "give_up", "why": "lost"} if "Moves so far" in call.text else {"do": "tap", "element": int(row[1])}
    return json.dumps({"reason": "", "moves": [move], "sure": True})


def test_a_screen_card_is_tried_on_stored_screens_and_then_guides_the_host(
    monkeypatch, scratch_home, runtime, embedder, phone
):
    with cast(monkeypatch, scratch_home, runtime, planner=ruled(host, local=False, context=8192)) as (daemon, client):
        daemon.reflector.stop()
        client.pair_android(phone.address)

        def do():
            client.act(Action(kind="close", app="Settings"))
            client.act(Action(kind="open", app="Settings"))
            return client.wait(client.do(TASK).run)

        wrong = do()
        assert "Battery" in wrong.steps[0].action
        assert "read-a-switch-first" in client.feedback(wrong.run, False, answer="tap Display").cards

        phone.inputs.clear()
        client.wait(client.evolve().run)
        assert ([each.action for each in client.changes().changes], phone.inputs) == (["admitted"], [])

        mended = do()
        assert "Display" in mended.steps[0].action
        assert "screen-light" in client.feedback(mended.run, True).cards
