"""An embedding of each picture's caption and text. None is held in memory, so a deleted one is gone at once."""

import numpy as np

from sideclaw.daemon.bank.bank import Bank
from sideclaw.models.text import Vectors


def store(bank: Bank, picture_id: int, vector: Vectors) -> None:
    sketch = picture_id.to_bytes(8, "big") + np.packbits(vector > 0).tobytes()
    coarse = np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()
    with bank.write() as db:
        db.execute(
            "INSERT OR REPLACE INTO embeddings SELECT id, source_id, ?, ? FROM pictures WHERE id = ?",
            (sketch, coarse, picture_id),
        )
