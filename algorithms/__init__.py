"""Scoring, assignment and evaluation."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opusdb.algorithms.assigning import assign
    from opusdb.algorithms.assignments import Assignments
    from opusdb.algorithms.benchmark.evaluation import evaluate
    from opusdb.algorithms.scores import Scores
    from opusdb.algorithms.scoring import score
    from opusdb.structures.conformations import Conformations

__all__ = ["Assignments", "Conformations", "Scores", "assign", "evaluate", "score"]

_HOMES = {
    "assign": ".assigning",
    "Assignments": ".assignments",
    "evaluate": ".benchmark.evaluation",
    "Scores": ".scores",
    "score": ".scoring",
    "Conformations": "..structures.conformations",
}


def __getattr__(name: str) -> object:
    """Loads each on first use, so that a command pays only for its own method."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
