"""Giving freed memory back to the system."""

import ctypes
import gc
import sys


def release_freed_memory() -> None:
    """An export leaves copies of the weights in cycles of references, and glibc would keep their pages."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
