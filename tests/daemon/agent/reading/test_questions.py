from contextlib import suppress

import pytest

from sideclaw.daemon.agent.meaning import prompt
from sideclaw.daemon.agent.reading import questions
from sideclaw.daemon.agent.reading.questions import QuestionReader
from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.recall.condition import TriggerCondition
from sideclaw.daemon.recall.question import Edge, Wants
from sideclaw.daemon.recall.subjects import Group, Subject
from sideclaw.models.chat import Caller, Reply, Usage
from sideclaw.models.errors import Code, ModelError
from support.models import ScriptedModel


@pytest.fixture
def read(embedder):
    def question(text, *answers, host=None):
        reader = QuestionReader(ScriptedModel(*answers), lambda: host, embedder)
        first, again = (reader.question(text, "", Caller(), print) for _ in range(2))
        assert first == again
        return first

    return question


def examples(name):
    _, *texts = (each.text for each in prompt(questions.__package__, name))
    return list(zip(texts[::2], texts[1::2], strict=True))


def test_every_example_of_the_prompts_can_be_used():
    for said, calls in examples("question"):
        assert questions._question(said, Reply(calls, Usage())).english
    for _, form in examples("range"):
        assert questions._range(Reply(form, Usage())) == form
    for said, calls in examples("condition"):
        if not calls.startswith("unclear"):
            condition = questions._condition(said, Reply(calls, Usage()))
            assert TriggerCondition.load(condition.dump()) == condition


def test_a_real_model_is_held_to_each_grammar(tiny_text, embedder):
    reader, spent = QuestionReader(tiny_text, lambda: None, embedder), []
    quotation = reader.quote("What is the total?", [["Total: $31.20"]], Caller(), spent.append)
    assert quotation is None or quotation.text in "Total: $31.20"
    with suppress(DaemonError):  # It may well misread.
        reader.condition("a dog is there", Caller(), spent.append)
    assert reader.question("Was a dog there yesterday?", "", Caller(), spent.append).time == "yesterday"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [('"Person."', "person"), (" ", "visitor"), (ModelError(Code.BAD_REPLY, "It did not finish."), "visitor")],
)
def test_a_description_stands_unless_the_model_says_what_can_be_seen_of_it(embedder, reply, expected):
    assert QuestionReader(ScriptedModel(reply), lambda: None, embedder).visible("visitor", Caller(), print) == expected


def test_another_language_is_read_by_way_of_english(read):
    found = read(
        "¿Vino alguien ayer?", 'english("Did anyone come yesterday?")', 'time("yesterday")\nseen(person())', "yesterday"
    )
    assert (found.text, found.english) == ("¿Vino alguien ayer?", "Did anyone come yesterday?")
    assert (found.wants, found.subject, found.time) == (Wants.SEEN, Subject(Group.PERSON), "yesterday")


@pytest.mark.parametrize("again", ['time("this week")\ntext("label")', 'time("label")\ntext("label")'])
def test_a_time_that_the_model_overlooks_is_still_applied(read, again):
    assert read("What did the label say this week?", 'text("label")', again, "this week").time == "this week"


def test_an_edge_is_no_range_and_words_that_name_no_time_are_read_again(read):
    assert read("Who is there at the end?", 'time("at the end")\nlooks(person())', "end").edge is Edge.END
    found = read("Anyone in the hall?", 'time("in the hall")\nseen(person())', "none", 'seen(person(), at="hall")')
    assert (found.time, found.time_words, found.place) == ("", "", "hall")


@pytest.mark.parametrize("form", ["unknown", Reply("22 days ago", Usage(), chance=0.01)])
def test_a_time_that_cannot_be_told_is_refused(read, form):
    with pytest.raises(DaemonError, match='which time "while I was out" is'):
        read("Anyone while I was out?", 'time("while I was out")\nseen(person())', form)


def test_an_unsure_call_must_give_the_kind_of_answer_that_is_wanted(read):
    unsure = Reply('fewest("cup")', Usage(), chance=0.4)
    assert read("Which cup fell?", unsure, "English", "something else", 'what("a cup falls")').premise == "a cup falls"
    assert read("How few cups?", unsure, "English", "a number").wants is Wants.FEWEST


def test_a_foreign_question_whose_translation_was_skipped_is_translated_after_all(read):
    skipped = Reply('count("tasses")', Usage(), chance=0.4)
    found = read("Combien de tasses ?", skipped, "French", 'english("How many cups?")', 'count("cups")')
    assert (found.text, found.english, found.wants) == ("Combien de tasses ?", "How many cups?", Wants.COUNT)


def test_the_host_reads_what_the_local_model_cannot_and_a_time_is_never_made_up(read):
    made_up = ['time("today")\nseen(person())'] * 2
    with pytest.raises(DaemonError, match="not copied from the question"):
        read("Anyone?", *made_up)
    assert read("Anyone?", *made_up, host=ScriptedModel("seen(person())", local=False)).wants is Wants.SEEN


@pytest.mark.parametrize(
    ("text", "calls", "why"),
    [
        ("someone comes at night", 'unclear("a time of day")', "a time of day"),
        ("someone comes at night", "present(person())", "at night"),
        ('it says "Paid"', 'present("receipt")', "in quotes"),
        ("it says Paid", 'written("Unpaid")', "lacks something"),
        ("someone has a hat", 'present(person(), without="hat")', 'not sure that you mean "any person without hat"'),
    ],
)
def test_a_condition_loses_no_part(embedder, text, calls, why):
    with pytest.raises(DaemonError, match=why):
        QuestionReader(ScriptedModel(calls, "no" if "hat" in calls else calls), lambda: None, embedder).condition(
            text, Caller(), print
        )
