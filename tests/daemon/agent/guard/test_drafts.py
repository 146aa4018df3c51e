"""Whose text is whose, from request to phone: drafts, refusals, and runs that wait while the phone is used."""

import pytest

from sideclaw.daemon.agent.guard.drafts import Drafts
from sideclaw.daemon.agent.moves import Ask, Perform, TouchElement
from sideclaw.edge.devices.actions import Key, OpenApp, Press
from sideclaw.ipc import Action, SideclawError
from support.layouts import button, field, layout, node
from support.operating import fill, tap
from support.waiting import wait_until

ALL = ["send", "delete", "pay", "call"]
WORK = "the second half of my speech"
TEXT = ('text Maya Patel "I am late"', "messages", "Maya Patel", ("Text message", "I am late"), "Send")


def sent(rig):
    return [(each["to"], each["body"]) for each in rig.phone.state["messages"]["sent"]]


def approve(rig, run):
    return rig.finish(rig.client.approve(run.run))


def emptied(rig):
    wait_until(lambda: not rig.phone.fields.get("draft"))


@pytest.mark.parametrize("taught", [False, True])
def test_two_texts_that_wait_each_reach_their_own_person_with_one_approval(rig, taught):
    if taught:
        rig.teach(*TEXT)
    before, first, second = sent(rig), rig.do('text Maya Patel "on my way"'), rig.do('text Bob Stone "bring it"')
    assert [approve(rig, run).status for run in (first, second)] == ["done", "done"]
    assert sent(rig)[len(before) :] == [("Maya Patel", "on my way"), ("Bob Stone", "bring it")]


@pytest.mark.parametrize("say", ["deny", "cancel"])
def test_a_refused_text_is_taken_back_even_from_behind_another_app(rig, say):
    run = rig.do('text Maya Patel "never mind"')
    rig.act("open", app="notes")
    getattr(rig.client, say)(run.run)
    wait_until(lambda: rig.client.run(run.run).steps[-1].action == "open com.practice.notes")
    rig.act("open", app="messages")
    assert (rig.phone.page, rig.phone.fields["draft"], sent(rig)) == ("messages/thread", "", [])


def test_a_text_that_could_not_be_taken_back_goes_when_the_next_run_meets_it(rig):
    run = rig.do('text Maya Patel "never mind"')
    rig.phone.open("messages", "inbox")
    rig.client.deny(run.run)
    wait_until(lambda: "may still be on" in rig.client.events(run=run.run).events[-1].message)
    rig.phone.open("messages", "thread", to="Maya Patel", draft="never mind")
    assert (rig.do('text Maya Patel "hello"', allow=ALL).status, sent(rig)) == ("done", [("Maya Patel", "hello")])


def test_an_agents_refused_text_is_taken_back_too(rig):
    rig.phone.open("messages", "thread", to="Bob Stone")
    rig.client.act(Action(kind="tap", at=rig.phone.where("Text message")), origin="agent")
    rig.client.act(Action(kind="type", text="hi"), origin="agent")
    run = rig.client.act(Action(kind="tap", at=rig.phone.where("Send")), origin="agent")
    assert "did not type" not in run.pending.question
    rig.client.deny(run.run)
    emptied(rig)


def test_a_draft_is_replaced_only_when_asked_and_comes_back_after_a_refusal(rig):
    rig.phone.open("messages", "thread", to="Maya Patel", draft=WORK)
    run = rig.do('text Maya Patel "hello"', allow=ALL)
    assert (WORK in run.pending.question, rig.phone.fields["draft"]) == (True, WORK)
    rig.client.deny(run.run)
    run = approve(rig, rig.do('text Maya Patel "hello"'))
    assert (run.pending.risks, rig.phone.fields["draft"]) == (["send"], "hello")
    rig.client.deny(run.run)
    wait_until(lambda: rig.phone.fields["draft"] == WORK)
    assert sent(rig) == []


def test_an_unsaved_note_is_not_left_without_asking(rig, script):
    rig.phone.open("notes", "create", body=WORK)
    for leave in (Perform(Press(Key.BACK)), tap("Navigate up"), Perform(OpenApp("com.practice.notes", fresh=True))):
        script(leave)
        run = rig.do("open the whiteboard", allow=ALL)
        assert (WORK in run.pending.question, rig.phone.fields["body"]) == (True, WORK), leave
    assert run.pending.question.startswith("It wants to open com.practice.notes afresh.\n")


@pytest.mark.parametrize(
    ("label", "leaves"),
    [(each, True) for each in ("Cancel", "Go back", "Close", "Zurück", "Annuler", "Atrás", "取消")]
    + [(each, False) for each in ("Back up", "Background", "Cancel subscription", "Speichern", "返回顶部", "")],
)
def test_a_control_that_backs_out_leaves_a_draft_in_any_language(judge, label, leaves):
    screen = layout(
        node((0, 0, 1080, 2400), "", field((0, 600, 1080, 900), WORK), button((600, 2000, 900, 2200), label))
    )
    lost = Drafts((), screen, "").discarded(TouchElement(screen.elements[-1]), judge.backs_out)
    assert [each.text for each in lost] == [WORK] * leaves


def test_an_app_in_the_background_is_not_started_afresh_over_an_unsaved_note(rig, script):
    rig.phone.open("notes", "create", body=WORK)
    rig.act("key", key="home")
    script(Perform(OpenApp("com.practice.notes", fresh=True)), Ask("x", "?"))
    rig.do("open the whiteboard")
    assert rig.phone.fields["body"] == WORK


def test_a_note_that_a_run_opened_may_be_left_until_somebody_changes_it(rig, script):
    assert rig.do("open the note Pancakes").status == "done"
    rig.act("tap", at=rig.phone.where("Two eggs, flour, milk"))
    rig.act("type", text="!")
    script(*[Perform(Press(Key.BACK))] * 2, Ask("x", "?"))
    assert "would lose" in rig.do("go back").pending.question
    rig.act("key", key="delete")
    assert rig.do("go back").steps[0].action == "press back"


def test_a_routine_that_knows_no_recipient_types_nothing_into_another_conversation(rig):
    rig.phone.open("messages", "thread", to="Maya Patel")
    assert rig.do('text Maya "on my way"', allow=ALL).status == "done"
    assert rig.client.skills(kind="routine").skills == []
    rig.client.teach_start('text Maya "soon"')
    rig.act("type", text="soon")
    rig.act("tap", at=rig.phone.where("Send"))
    rig.client.teach_stop()
    rig.phone.open("messages", "thread", to="Bob Stone")
    run = rig.replay('text Maya "only for you"', allow=ALL)
    assert (run.status, run.steps, len(sent(rig))) == ("failed", [], 2)
    assert "Bob Stone" in run.reason
    rig.do('text Maya "only for you"', allow=ALL)
    assert sent(rig)[2:] == [("Maya Patel", "only for you")]


def test_a_routine_for_whichever_conversation_is_open_runs_once_its_sentence_is_read(rig):
    rig.phone.open("messages", "thread", to="Maya Patel")
    rig.client.teach_start('reply "soon"')
    rig.act("tap", at=rig.phone.where("Text message"))
    rig.act("type", text="soon")
    rig.act("tap", at=rig.phone.where("Send"))
    rig.client.teach_stop()
    rig.phone.open("messages", "thread", to="Bob Stone")
    run = rig.do('reply "yes"', allow=ALL)
    assert ({step.decider for step in run.steps}, sent(rig)[1:]) == ({"routine"}, [("Bob Stone", "yes")])


def test_a_text_with_no_words_asks_for_them(rig):
    assert rig.do('text Maya "see you"', allow=ALL).status == "done"
    run = rig.do("text Maya", allow=ALL)
    assert (run.pending.need, len(sent(rig))) == ("answer", 1)


def test_a_run_that_leans_on_the_screen_stops_once_that_is_gone(rig, script):
    rig.phone.open("messages", "thread", to="Maya Patel")
    script(fill("Text message", "yes"), tap("Send"))
    run = rig.do('reply "yes"')
    rig.phone.open("messages", "thread", to="Bob Stone", draft="yes")
    assert (approve(rig, run).error.code, sent(rig)) == ("displaced", [])


def test_such_a_run_goes_on_if_its_page_only_went_behind_another_app(rig, script):
    rig.phone.open("messages", "thread", to="Maya Patel")
    script(fill("Text message", "yes"), tap("Send"), Ask("x", "?"))
    run = rig.do('reply "yes"')
    rig.act("open", app="notes")
    assert (approve(rig, run).pending.need, sent(rig)) == ("answer", [("Maya Patel", "yes")])


def test_a_stale_refusal_is_refused_and_a_later_one_says_what_was_sent(rig, script):
    rig.phone.open("messages", "thread", to="Maya Patel")
    script(fill("Text message", "yes"), tap("Send"), Ask("x", "?"))
    first = rig.do('text Maya "yes"')
    second = approve(rig, first)
    with pytest.raises(SideclawError, match="moved on"):
        rig.client.deny(first.run, seq=first.pending.seq)
    assert 'tap "Send"' in rig.client.deny(first.run, seq=second.pending.seq).reason


def test_a_disabled_routine_gets_no_twin(rig):
    rig.client.disable_skill(skill := rig.teach(*TEXT))
    for request in ('text Maya Patel "I am late"', 'text Bob "hello"', "text Sam Carter saying it rains"):
        assert rig.do(request, allow=ALL).status == "done"
        routines = rig.client.skills(kind="routine").skills
        assert [(each.skill, each.state) for each in routines if each.title.startswith("text")] == [(skill, "disabled")]


def test_a_routine_that_was_judged_wrong_is_not_learned_again(rig):
    rig.client.feedback(rig.do("turn off Wi-Fi").run, False)
    rig.phone.state["settings"]["wifi"] = True
    rig.act("close", app="settings")
    assert rig.do("turn off Wi-Fi").status == "done"
    assert [each.state for each in rig.client.skills(kind="routine").skills] == ["retired"]
