"""What the assignment methods share: codes, ladders, sheets and elements."""

from opusdb.algorithms.secondary.codes import states
from opusdb.algorithms.secondary.elements import describe

__all__ = ["describe", "states"]
