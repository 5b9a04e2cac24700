"""The weighted terms of the log-odds score."""

import numpy as np

from opusdb.algorithms.logodds.features import residue_features
from opusdb.algorithms.logodds.parameters import FEATURES, TERMS, Parameters
from opusdb.structures.batch import Array, Batch

_BLOCK_RESIDUES = 4000
_TERM_OF_FEATURE = np.equal.outer(TERMS, list(FEATURES.values()))


def residue_terms(batch: Batch, parameters: Parameters) -> Array:
    """(len(TERMS), R) values whose sum is a model's score; lower is better.

    A residue that lacks N, CA, C or O has NaN in every term, and is no neighbour to the others.
    """
    weights = _TERM_OF_FEATURE * parameters.arrays["weights"]
    parts = (residue_features(part, parameters.arrays) for part in batch.split(_BLOCK_RESIDUES))
    return np.hstack([np.empty((len(TERMS), 0)), *(weights @ features for features in parts)])
