"""NumPy, imported at its first use, so that a daemon with nothing to do is spared its 12 MB.

A module that the daemon loads at its start takes `np` and the types of arrays from here.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float32]
    Hashes = NDArray[np.int32]
    Ids = NDArray[np.int64]
else:

    class _NumPy:
        # importlib's LazyLoader is not safe across threads before Python 3.11.9.
        def __getattr__(self, name: str) -> Any:
            setattr(self, name, value := getattr(import_module("numpy"), name))
            return value

    np = _NumPy()
    Floats = Hashes = Ids = Any

__all__ = ["Floats", "Hashes", "Ids", "np"]
