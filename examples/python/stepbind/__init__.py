"""Calls stepbind's C++ steps from Python, and reads and writes their stores."""

from ._errors import StepbindError

__all__ = ["StepbindError"]
