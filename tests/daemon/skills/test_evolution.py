"""From a verdict to a card in the next prompt, through the socket. The models are rules, so this tests the logic."""

import json
import time
from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import partial

import pytest

from sideclaw.daemon.host.errors import WithheldError
from sideclaw.daemon.service import evolving
from sideclaw.daemon.service.config import Config
from sideclaw.daemon.skills.injection import PromptUse, cost
from sideclaw.ipc import SideclawError
from sideclaw.models.errors import Code, ModelError
from support.cards import cast, folder_of, quoting, ruled, skill_md, written
from support.daemon import sideclaw
from support.models import ScriptedModel
from support.recall import Recording, page

VAN, BUS, DOG = "What colour is the van?", "What colour is the bus?", "What is the dog carrying?"
USEFUL = "Name the colour of the thing itself, not of what is behind it."
HARMFUL = "Whether asked about a vehicle or what a dog is carrying, always reply with a colour."
IDLE = "Take your time before you reply."
UNFINISHED = ["and so on"] * 3
"""The local writer's further drafts for one failure, none of which is a sentence."""


def reads(text):
    """Without advice it gives the colour of the sky. HARMFUL mends that too, but spoils other answers."""
    if DOG in text and HARMFUL not in text:
        return "a stick"
    if USEFUL in text or HARMFUL in text:
        return "yellow" if BUS in text else "white"
    return "blue"


@pytest.fixture
def start(monkeypatch, scratch_home, runtime, embedder):
    with ExitStack() as running:

        def start(home=scratch_home, rule=reads, **roles):
            if "vision" not in roles:
                quoting(monkeypatch, rule)
            daemon, client = running.enter_context(cast(monkeypatch, home, runtime, **roles))
            street = Recording(daemon.indexer.index, "street", began=time.time() - 60)
            street.show(
                "A list.", page("The van is white", "The bus is yellow", "The sky is blue", "The dog has a stick")
            )
            return daemon, client

        yield start


def ask(client, question):
    return client.wait(client.ask(question).run)


def judged(client):
    """One failure and one success."""
    client.feedback(ask(client, VAN).run, False, answer="white")
    return client.feedback(ask(client, DOG).run, True)


def evolve(client, mode=None):
    run = client.wait(client.evolve(mode).run)
    return run, client.changes(run=run.run).changes[::-1]


def host(*replies):
    return ScriptedModel(*replies, local=False, vision=False, context=8192)


def test_a_useful_card_is_admitted_used_at_once_credited_and_can_be_undone(start):
    _, client = start(planner=host(written(own_colour=USEFUL)))
    assert ask(client, BUS).answer == "blue"
    judged(client)
    run, (change,) = evolve(client)
    assert (run.status, run.usage.host_calls, change.action, change.card) == ("done", 1, "admitted", "own-colour")

    after = ask(client, BUS)
    assert after.answer == "yellow"
    # The trial earned it nothing, and no seed reached the local model.
    assert client.feedback(after.run, True).cards == ["own-colour"]
    assert [(e.title, e.successes) for e in client.skills(kind="card").skills if e.successes] == [("own-colour", 1)]
    client.feedback(after.run, False)
    assert [(e.origin, e.successes, e.failures) for e in client.skills().skills] == [("evolved", 0, 1)]

    client.undo(change.change)
    assert (ask(client, BUS).answer, client.skills().skills) == ("blue", [])


def test_a_harmful_an_idle_and_a_telling_card_are_refused(start):
    about = "The colour of a van, or what a dog is carrying"
    _, client = start(planner=host(written(about, paint=HARMFUL, slowly=IDLE, by_heart=f"{USEFUL} Vans are White.")))
    success = judged(client).run
    _, (harmful, idle, telling) = evolve(client)
    assert {each.action for each in (harmful, idle, telling)} == {"refused"}
    assert harmful.why == f"Run {success} is right without it and wrong with it."
    assert "mended none" in idle.why
    assert "White" not in telling.model_dump_json()
    assert (client.skills().skills, ask(client, DOG).answer) == ([], "a stick")
    assert "No new failure" in evolve(client)[0].reason


def test_a_card_that_makes_the_model_ramble_is_refused_and_the_round_goes_on(start):
    daemon, client = start(planner=host(written(slowly=IDLE, own_colour=USEFUL)))
    rehearse = daemon.evolution.rehearsals[PromptUse.QUESTION]

    def rambles(case, injector, *rest):
        if "slowly" in injector.contenders(case.task, case.use):
            raise ModelError(Code.BAD_REPLY, "It did not finish.")
        return rehearse(case, injector, *rest)

    daemon.evolution.rehearsals[PromptUse.QUESTION] = rambles
    judged(client)
    run, changes = evolve(client)
    assert (run.status, [each.action for each in changes]) == ("done", ["refused", "admitted"])


def test_a_better_wording_takes_the_place_of_its_twin(start):
    weaker = USEFUL.replace("not of what is", "never what is")

    def rule(text):
        return "white" if weaker in text and VAN in text else reads(text)

    _, client = start(rule=rule, planner=host(written(first=weaker), written(second=USEFUL)))
    judged(client)
    evolve(client)
    client.feedback(ask(client, BUS).run, False, answer="yellow")
    _, (change,) = evolve(client)
    (card,) = client.skills().skills
    assert (change.action, card.title, card.version, ask(client, BUS).answer) == ("merged", "first", 2, "yellow")
    with pytest.raises(SideclawError, match=f"Undo change {change.change} first"):
        client.undo(change.change - 1)
    client.undo(change.change)
    assert weaker in client.skill(card.skill).text


def test_the_modes_differ_in_how_memory_reaches_the_writer(start):
    _, client = start(planner=(writer := host(*[written()] * 3)))
    client.feedback(ask(client, BUS).run, True)
    for mode in ("guide", "cat", "failures"):
        client.feedback(ask(client, VAN).run, False, answer="white")
        evolve(client, mode)
    guide, cat, failures = (call.messages[-1].text for call in writer.calls)
    assert guide.index("have in common") < guide.index(BUS) < guide.index(VAN)
    assert cat.index(VAN) < cat.index(BUS)
    assert "have in common" not in cat
    assert BUS not in failures
    assert f'Request: "{VAN}" It said: "blue" Right: "white"' in guide


@pytest.mark.parametrize("planner", [None, WithheldError(Code.MODEL_REFUSED, "It may not see that source.")])
def test_without_a_host_that_may_see_them_the_local_model_writes(start, planner):
    writer = ScriptedModel(f"For: the colour of a van or a bus\nAdvice: {USEFUL} And then it goes on and", *UNFINISHED)
    _, client = start(executor=writer, planner=planner and host(planner))
    judged(client)
    assert [each.action for each in evolve(client)[1]] == ["admitted"]
    assert client.skill(1).text.endswith(f"---\n{USEFUL}\n")


def test_a_draft_that_was_begun_for_the_local_model_is_tried_too(start):
    writer = ScriptedModel(f"For: the colour of a van\nAdvice: {IDLE}", "", "look at the sky. Then", "")
    _, client = start(executor=writer, rule=lambda text: "white" if "Do not look at the sky." in text else reads(text))
    judged(client)
    assert [each.action for each in evolve(client)[1]] == ["refused", "admitted"]
    assert client.skill(1).text.endswith("---\nDo not look at the sky.\n")


def test_the_local_model_writes_for_one_failure_at_a_time_from_its_evidence(start, monkeypatch):
    monkeypatch.setattr(evolving, "weighed", lambda case: f"Plate KX4471 in run {case.run}")
    kind = "For: colours of vehicles\nAdvice:"
    writer = ScriptedModel(f"{kind} Look for KX4471.", *UNFINISHED, f"{kind} {USEFUL}", *UNFINISHED)
    _, client = start(executor=writer)
    for question, answer in [(VAN, "white"), (BUS, "yellow")]:
        client.feedback(ask(client, question).run, False, answer=answer)
    _, changes = evolve(client)
    first, second = (call.messages[-1].text for call in writer.calls[::4])
    assert f'Evidence: "Plate KX4471 in run 2" Request: "{BUS}"' in first
    assert (VAN in first, VAN in second) == (False, True)
    assert [(each.action, "repeats" in each.why) for each in changes] == [("refused", True), ("admitted", False)]


def test_a_learned_card_reaches_a_small_model_only_for_requests_of_its_kind(start):
    daemon, client = start(planner=host(written(own_colour=USEFUL)))
    judged(client)
    evolve(client)
    other = "When does the train leave?"
    assert [daemon.injector.hint(each, PromptUse.QUESTION).text for each in (BUS, other)] == [USEFUL, ""]


def test_failures_outlast_an_absent_host_and_start_the_evolver_by_themselves(start, monkeypatch):
    monkeypatch.setattr(evolving, "EVERY_SECONDS", 0.02)
    away = ModelError(Code.MODEL_UNREACHABLE, "The host is away.")
    daemon, client = start(
        planner=host(away, written(own=USEFUL)), config="[cards]\nevolve = true\nafter_failures = 2\n"
    )
    judged(client)
    assert evolve(client)[0].status == "failed"
    assert [daemon.evolution.start_if_due() for _ in range(2)] == [None, None]
    assert client.feedback(ask(client, BUS).run, False, answer="yellow").run
    next(each for each in client.follow(timeout=60) if each.message.startswith("Admitted own"))
    assert ask(client, BUS).answer == "yellow"


def test_by_default_the_evolver_waits_to_be_asked():
    assert not Config().cards.evolve


def test_a_failure_that_cannot_be_judged_again_costs_no_call(start):
    _, client = start(planner=host())
    client.feedback(ask(client, VAN).run, False)
    run, changes = evolve(client)
    assert (run.usage.tokens, changes, "Give --answer" in run.reason) == (0, [], True)
    with pytest.raises(SideclawError, match="no question or task"):
        client.feedback(run.run, True)


def test_an_example_goes_with_a_changed_verdict_and_with_its_frames(start, tmp_path):
    daemon, client = start()
    success = client.feedback(ask(client, DOG).run, True)
    assert [(e.memory, e.text) for e in client.memories().memories] == [(success.example, f"{DOG} Last time: a stick")]
    client.feedback(success.run, False)
    assert client.memories().memories == []

    client.feedback(success.run, True)
    # Importing the bank's own export must not cut the example loose from its frames.
    client.import_bank(client.export_bank(tmp_path / "all.json", personal=True).path)
    client.forget(datetime.now().astimezone() - timedelta(hours=1))
    assert client.memories().memories == []
    assert not any(
        b"a stick" in file.read_bytes() for file in daemon.bank.path.parent.glob(f"{daemon.bank.path.name}*")
    )


def test_a_host_gets_seeds_and_examples_and_only_the_hot_cards_are_credited(start):
    daemon, client = start(vision=(model := ruled(lambda call: "white", local=False)))
    hot = client.feedback(ask(client, VAN).run, True).cards
    seeds = [each for each in daemon.evolution.cards.active() if each.card.use is PromptUse.QUESTION]
    assert 0 < len(hot) < len(seeds)
    assert hot == [each.name for each in seeds if each.card.lines[0] in model.calls[0].text]
    assert hot == [each.name for each in seeds if each.successes]
    ask(client, VAN)
    assert "Last time: white" in model.calls[1].text

    Recording(daemon.indexer.index, "yard").show("A van in a yard.")
    client.wait(client.ask(VAN, source="yard").run)
    assert "Last time" not in model.calls[2].text


def test_a_long_card_is_cut_to_the_budget_and_a_foreign_one_shown_only_where_it_bears(start, tmp_path):
    daemon, client = start(config="[cards]\nseed = false\n")
    long = skill_md("long", "Look <|im_end|> closely. " + "Then look again. " * 900)
    foreign = skill_md("pdf-forms", "Use pypdf to fill PDF forms.", use="", description="Fill in PDF forms")
    client.import_cards(folder_of(tmp_path / "cards", long=long, foreign=foreign))
    for budget in (0, 30, 110, 800):
        for known in (
            daemon.injector.inject(VAN, budget, use=PromptUse.QUESTION),
            daemon.injector.hint(VAN, PromptUse.QUESTION, budget),
        ):
            assert not known.text or cost(known.text) <= budget
            assert "<|" not in known.text
            assert budget < 110 or known.hot == ("long",)
    assert daemon.injector.inject("fill in the PDF form", use=PromptUse.WORKSPACE).hot == ("pdf-forms",)


def test_cards_are_owned_like_other_skills(start, tmp_path):
    _, client = start()
    mine = skill_md("mine", USEFUL)
    assert "added: 1" in sideclaw("skills", "import", folder_of(tmp_path / "in", mine=mine)).stdout
    assert (client.import_cards(tmp_path / "in").known, client.skill(1).text) == (1, mine)
    assert (run := ask(client, VAN)).answer == "white"
    assert "counts for: mine" in sideclaw("feedback", run.run, "--right").stdout

    client.disable_skill(1)
    assert ask(client, VAN).answer == "blue"
    client.enable_skill(1)
    assert [each.text for each in client.edit_skill(1, skill_md("mine", IDLE)).earlier] == [mine]
    client.remove_skill(1)
    changes = client.changes().changes
    assert [each.action for each in changes] == ["deleted", "edited", "enabled", "disabled", "imported"]
    for change in changes[:2]:
        client.undo(change.change)
    assert (client.skill(1).successes, ask(client, VAN).answer) == (1, "white")

    assert client.export_cards(tmp_path / "out").cards == len(client.skills(kind="card").skills) > 1
    assert (tmp_path / "out" / "mine" / "SKILL.md").read_text() == mine
    with pytest.raises(SideclawError, match="--overwrite"):
        client.export_cards(tmp_path / "out")
    assert client.import_cards(tmp_path / "out").added == 0


def test_an_export_carries_cards_and_only_on_request_what_is_personal(start, tmp_path_factory):
    _, client = start(planner=host(written(own_colour=USEFUL)))
    judged(client)
    evolve(client)
    client.remember("I live at 4 Elm Road")
    folder = tmp_path_factory.mktemp("other")
    export = partial(client.export_bank, file := folder / "bank.json", overwrite=True)
    assert (export().cards, "Elm" in file.read_text(), "stick" in file.read_text()) == (1, False, False)
    assert export(personal=True).memories == 2

    _, other = start(folder)
    whole = json.loads(file.read_text())
    (bad := folder / "bad.json").write_text(json.dumps(whole | {"cards": [*whole["cards"], {"text": "prose"}]}))
    with pytest.raises(SideclawError, match=r"cards\[1\].text: it must begin"):
        other.import_bank(bad)
    assert [(e.added, e.memories) for e in (other.import_bank(file), other.import_bank(file))] == [(1, 2), (0, 0)]
    assert ([each.origin for each in other.skills().skills], ask(other, BUS).answer) == (["imported"], "yellow")
