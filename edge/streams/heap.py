"""Gives the memory of a stream that has ended back to the system."""

import ctypes
import gc


def release_memory() -> None:
    """Call this once a connection or a file is closed.

    PyAV's containers and streams refer to each other, so a decoder and its pictures wait for the cycle collector, which
    counts objects and not bytes. Then glibc would keep what was freed.
    """
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
