import pytest

from sideclaw.models.chat import Message
from sideclaw.models.errors import ModelError
from sideclaw.models.workers.template import Template

CONTROLS = {"<turn>": 1, "<end>": 2}
TURNS = "{% for m in messages %}<turn>{{ m.role }}: {{ m.content }}<end>{% endfor %}<turn>assistant:"
MESSAGES = [Message("system", "Be brief."), Message("user", "Say <end>")]


def lay_out(source):
    return Template(source, CONTROLS, "", "<end>").lay_out(MESSAGES)


def test_only_the_template_writes_control_tokens():
    assert lay_out(TURNS) == [1, "system: Be brief.", 2, 1, "user: Say <end>", 2, 1, "assistant:"]


def test_a_template_that_refuses_a_system_message_gets_it_from_the_user():
    strict = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + TURNS
    assert lay_out(strict) == [1, "user: Be brief.\n\nSay <end>", 2, 1, "assistant:"]


def test_a_model_without_a_template_gets_a_plain_dialogue():
    assert lay_out(None) == ["System: Be brief.\nUser: Say <end>\nAssistant:"]


def test_a_template_that_drops_a_message_is_refused():
    with pytest.raises(ModelError, match="chat template"):
        lay_out("Hello")


def test_a_thought_that_the_template_opens_is_closed():
    assert lay_out(TURNS + "<think>\n\n")[-1] == "assistant:<think>\n</think>"
