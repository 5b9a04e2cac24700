"""Where a CA trace is broken, judged against how noisy it is."""

import numpy as np

from opusdb.structures.batch import Array, Batch, owners
from opusdb.structures.links import MAX_CA_STEP, squared_distances

CA_STEP = 3.8  # Å, across a trans peptide
SHORTEST_STEP = 0.5  # Å; below this, points are placeholders on top of each other
MAX_NOISE = 1.0  # Å; steps that stray further are gaps, not noise
# The median error of a step is about the noise on one coordinate, and its deviation is √2 times
# that. This margin leaves fewer than one noisy step in a thousand taken for a gap.
NOISE_MARGIN = 4.5


def step_lengths(batch: Batch) -> Array:
    """(R,) the distance to the next CA, or infinity at the end of a chain."""
    lengths = np.empty(len(batch))
    lengths[:-1] = np.sqrt(squared_distances(batch.ca[:-1], batch.ca[1:]))
    lengths[batch.chain_offsets[1:] - 1] = np.inf
    return lengths


def chain_noise(lengths: Array, chain_offsets: Array) -> Array:
    """(R,) the median error in Å of the step lengths of each residue's chain."""
    chains = owners(chain_offsets)
    errors = np.minimum(np.abs(lengths - CA_STEP), MAX_NOISE)
    order = np.lexsort((errors, chains))
    medians: Array = errors[order[(chain_offsets[:-1] + chain_offsets[1:] - 1) // 2]]
    return medians[chains]


def noisy_links(lengths: Array, noise: Array) -> Array:
    """(R,) whether each residue is joined to the next: the usual rule, widened by the noise."""
    links: Array = (lengths > SHORTEST_STEP) & (lengths < MAX_CA_STEP + NOISE_MARGIN * noise)
    return links
