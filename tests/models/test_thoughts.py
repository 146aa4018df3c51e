import pytest

from sideclaw.models.thoughts import CLOSINGS, answer_in


@pytest.mark.parametrize(("opening", "closing"), CLOSINGS.items())
def test_a_thought_is_dropped_with_or_without_its_opening_and_an_unended_one_leaves_nothing(opening, closing):
    assert answer_in(f"\n{opening}Bonn?{closing}\nParis") == answer_in(f"Bonn?{closing}Paris") == "Paris"
    assert answer_in(f"{opening}Bonn?") == ""


@pytest.mark.parametrize(
    "said",
    [
        "<think></think>\n<think>Bonn?</think>Paris<|im_end|>",
        "<think>Bonn?</think>\n<answer><|begin_of_box|>Paris<|end_of_box|></answer>",
        "<|channel|>analysis<|message|>Bonn?<|end|><|start|>assistant<|channel|>final<|message|>Paris<|return|>",
        "analysisBonn?\nNo.assistantfinalParis",
        "<|START_THINKING|>Bonn?<|END_THINKING|><|START_RESPONSE|>Paris<|END_RESPONSE|>",
    ],
)
def test_what_servers_leave_around_an_answer_is_dropped(said):
    assert answer_in(said) == "Paris"


@pytest.mark.parametrize("said", ["I think so.", "analysis of the page", "It shows <think> in red", '"a </think> b"'])
def test_an_answer_that_speaks_of_thinking_is_kept(said):
    assert answer_in(said) == said
