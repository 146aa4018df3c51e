import pytest

from support.cross_app import furnish
from support.daemon import serving
from support.models import TINY_TEXT, pulled


@pytest.fixture
def config():
    return ""


@pytest.fixture
def daemon(scratch_home, phone, embedder, config):
    furnish(phone)
    with serving(scratch_home, f'{config}\n[models]\nexecutor = "{pulled(TINY_TEXT)}"\n') as (parts, client):
        parts.reflector.stop()  # Lessons would use up a scripted host's answers.
        client.pair_android(phone.address)
        yield parts, client


@pytest.fixture
def client(daemon):
    return daemon[1]
