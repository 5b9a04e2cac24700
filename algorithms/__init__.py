"""Scoring, assignment and evaluation."""

from opusdb.algorithms.assigning import assign
from opusdb.algorithms.assignments import Assignments
from opusdb.algorithms.benchmark.evaluation import evaluate
from opusdb.algorithms.scores import Scores
from opusdb.algorithms.scoring import score
from opusdb.structures.conformations import Conformations

__all__ = ["Assignments", "Conformations", "Scores", "assign", "evaluate", "score"]
