import base64
import io
from dataclasses import dataclass

import pytest
from PIL import Image

from sideclaw.daemon.host.probe import SIZES, UNCOUNTED_CONTEXT, Probe
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.specs import EndpointSpec
from support.endpoint import HANG, Response, Thinker, completion, refusal, stand_in_endpoint


@dataclass(frozen=True)
class Server:
    """Answers as a server with these habits would. A word is a token, and its template adds 30."""

    context: int = 100_000
    cuts: bool = False
    counts: bool = True
    schemas: bool = True
    pictures: str = "seen"

    def __call__(self, request):
        content = request["messages"][-1]["content"]
        if not isinstance(content, str):
            return self._look(content[0]["image_url"]["url"])
        tokens = len(content.split()) + 30
        if tokens > self.context and not self.cuts:
            return refusal(400, "The request exceeds the available context size.")
        shape = request.get("response_format") if self.schemas else None
        text = f'{{"word": "{shape["json_schema"]["schema"]["properties"]["word"]["enum"][0]}"}}' if shape else "{}"
        return completion(text, prompt_tokens=min(tokens, self.context) if self.counts else None)

    def _look(self, url):
        red = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).getpixel((0, 0))[0]
        answers = {"seen": "Red." if red else "Blue.", "dropped": "Red.", "refused": refusal(500, "No mmproj.")}
        return answers[self.pictures]


def probe(answer, seconds=60, pages=(), **given):
    spent = []
    with stand_in_endpoint(*[answer] * 20) as server:
        server.pages.update(pages)
        findings = Probe(EndpointSpec(server.url, "big", timeout_seconds=seconds), spent.append).run(**given)
    return findings.spec, " ".join(findings.notes), sum(each.host_calls for each in spent) - len(server.requests)


def test_a_capable_server_needs_no_note_and_every_call_is_counted():
    spec, notes, uncounted = probe(Server())
    assert (spec.vision, spec.context, notes, uncounted) == (True, SIZES[-1], "", 0)


@pytest.mark.parametrize(("real", "found"), [(2048, 2048), (3500, 3072)])
def test_the_context_is_never_overstated(real, found):
    spec, notes, _ = probe(Server(real), vision=False)
    assert (spec.context, notes) == (found, "")


def test_a_server_that_cuts_prompts_silently_is_found_out():
    spec, notes, _ = probe(Server(2500, cuts=True), vision=False)
    assert spec.context == 2500
    assert "cuts prompts beyond 2500 tokens" in notes


def test_a_server_that_counts_nothing_gets_a_small_context():
    spec, notes, _ = probe(Server(counts=False), vision=False)
    assert spec.context == UNCOUNTED_CONTEXT
    assert "counts no tokens" in notes


def test_a_failure_on_the_way_leaves_what_is_known_to_fit():
    spec, notes, _ = probe(lambda r: refusal(402, "No credit.") if len(str(r)) > 3000 else Server()(r), vision=False)
    assert spec.context == 1024
    assert "No credit" in notes


@pytest.mark.parametrize("pictures", ["dropped", "refused"])
def test_a_model_that_is_not_shown_the_picture_does_not_see(pictures):
    spec, notes, _ = probe(Server(pictures=pictures, schemas=False), context=4096)
    assert not spec.vision
    assert "does not enforce JSON schemas" in notes


@pytest.mark.parametrize(
    ("answer", "seconds", "code"),
    [
        (refusal(401, "Bad key."), 60, Code.MODEL_REFUSED),
        (Server(512), 60, Code.CONTEXT_OVERFLOW),
        (lambda r: refusal(402, "") if len(str(r)) > 1000 else "Hi", 60, Code.MODEL_UNREACHABLE),
        (HANG, 0.2, Code.MODEL_UNREACHABLE),
    ],
)
def test_a_server_that_cannot_be_used_is_refused(answer, seconds, code):
    with pytest.raises(ModelError) as caught:
        probe(answer, seconds, vision=False)
    assert caught.value.code is code


@pytest.mark.parametrize("place", ["reasoning", "closing tag"])
@pytest.mark.parametrize("pictures", ["seen", "dropped"])
def test_a_model_that_thinks_first_is_judged_by_its_answers(place, pictures):
    def thinking(request):
        said = Server(pictures=pictures)(request)
        return Thinker(said if isinstance(said, str) else said.body["choices"][0]["message"]["content"], 900, place)(
            request
        )

    spec, notes, uncounted = probe(thinking, context=8192)
    assert (spec.vision, notes, uncounted) == (pictures == "seen", "", 0)
    assert spec.room_to_think > 900


def test_ollamas_own_word_on_its_context_wins():
    def ollama(request):
        return Response(Server()(request).body | {"system_fingerprint": "fp_ollama"})

    pages = {"/api/ps": {"models": [{"name": "big:latest", "context_length": 4096}]}}
    spec, notes, _ = probe(ollama, pages=pages, vision=False, context=32768)
    assert spec.context == 4096
    assert "OLLAMA_CONTEXT_LENGTH" in notes


def test_llama_servers_context_is_asked_for_and_not_measured():
    def llama(request):
        return Response(Server()(request).body | {"timings": {"predicted_n": 5}})

    spec, notes, _ = probe(llama, pages={"/props": {"default_generation_settings": {"n_ctx": 40960}}}, vision=False)
    assert (spec.context, notes) == (40960, "")
