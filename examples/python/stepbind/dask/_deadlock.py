"""Keeps Dask's profiler from freezing a process on Python 3.11.

The profiler calls `sys._current_frames`, which holds the interpreter's list of threads. On 3.11 a
garbage collection can start inside that call and let another thread run. If that one then starts
or ends a thread, as every job does, each waits for the other's lock for ever. From 3.12 on, no
collection starts there. See https://github.com/python/cpython/issues/106883.
"""

import functools
import gc
import sys
import threading
from types import FrameType


@functools.cache
def guard_the_profiler() -> None:
    if sys.version_info >= (3, 12):
        return
    unguarded = sys._current_frames
    # Without it, one caller could turn collection back on under another.
    one_at_a_time = threading.RLock()

    def current_frames() -> dict[int, FrameType]:
        with one_at_a_time:
            was_enabled = gc.isenabled()
            gc.disable()
            try:
                return unguarded()
            finally:
                if was_enabled:
                    gc.enable()

    sys._current_frames = current_frames
