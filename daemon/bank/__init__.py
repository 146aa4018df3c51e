"""The SQLite database. All SQL is here, in a module for each family of tables."""

import sys

# sqlite-utils imports NumPy if it can, only to choose column types for its values. The migrations name every type, so
# it is told that there is none, and an idle daemon is 12 MB smaller.
if "numpy" not in sys.modules:
    sys.modules["numpy"] = None  # type: ignore[assignment]
    try:
        import sqlite_utils  # noqa: F401
    finally:
        del sys.modules["numpy"]
