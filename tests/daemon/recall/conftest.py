from contextlib import closing

import pytest

from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.recall.index import Index
from support.models import ScriptedModel


@pytest.fixture
def index(tmp_path, reader, embedder):
    """Real OCR and embeddings, and a vision model with no answers yet."""
    with closing(Bank(tmp_path / "bank.db")) as bank:
        yield Index(bank, tmp_path / "frames", reader, ScriptedModel(), embedder)
