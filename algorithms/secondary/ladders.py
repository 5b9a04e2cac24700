"""β-ladders from CA atoms alone: residues that face each other, and the bulges between them."""

from typing import NamedTuple, Self

import numpy as np

from opusdb.structures.batch import Array, ranges
from opusdb.structures.links import squared_distances
from opusdb.structures.neighbours import close_pairs

MAX_WIDTH = 6.2  # Å between the CA atoms of a rung
MAX_FLANK = 6.8  # Å, the mean of the two pairs on either side of it
MIN_SEPARATION = 3  # residues along one chain, as in the tightest hairpin
MAX_BULGE = 2  # extra residues on one strand
MAX_BULGE_STEP = 2  # residues from rung to rung on the other strand


class Rungs(NamedTuple):
    """Pairs of residues, first < second, that lie side by side. Distances are in Å."""

    first: Array
    second: Array
    parallel: Array  # bool
    width: Array
    flanks: Array  # (2, K) widths of the pairs before and after `first`

    def take(self, which: Array) -> Self:
        return type(self)(*(column[..., which] for column in self))


def interior(links: Array) -> Array:
    """(R,) whether a residue is joined to both of its neighbours."""
    inside: Array = links & np.roll(links, 1)
    return inside


def find_rungs(ca: Array, links: Array, model_offsets: Array, candidates: Array) -> Rungs:
    """The rungs between (R,) candidate residues of (R, 3), across chains but not models."""
    residues = np.flatnonzero(candidates & interior(links))
    groups = np.searchsorted(residues, model_offsets)
    i, j = (residues[side] for side in close_pairs(ca[residues], groups, MAX_WIDTH))
    apart = j - i >= MIN_SEPARATION
    i, j = i[apart], j[apart]

    before_i, at_i, after_i = (ca.take(i + shift, axis=0) for shift in (-1, 0, 1))
    before_j, at_j, after_j = (ca.take(j + shift, axis=0) for shift in (-1, 0, 1))
    parallel = np.einsum("rk,rk->r", after_i - before_i, after_j - before_j) > 0
    onward = np.where(parallel, 1, -1)
    flanks = np.sqrt(
        [
            squared_distances(before_i, ca.take(j - onward, axis=0)),
            squared_distances(after_i, ca.take(j + onward, axis=0)),
        ]
    )
    # A diagonal pair can be as close as a rung, but its pleats point opposite ways.
    pleats = np.einsum("rk,rk->r", before_i + after_i - 2 * at_i, before_j + after_j - 2 * at_j)
    rungs = Rungs(i, j, parallel, np.sqrt(squared_distances(at_i, at_j)), flanks)
    return rungs.take(np.flatnonzero((pleats > 0) & (flanks.mean(axis=0) < MAX_FLANK)))


class Gaps(NamedTuple):
    """For each rung, the way to the next one of the same two strands."""

    rungs: Array  # index of the rung
    following: Array  # index of the next
    steps: Array  # (2, K) residues from one to the other, along the first and the second strand


def find_gaps(rungs: Rungs, links: Array) -> Gaps:
    """Join each rung to the nearest that continues its ladder, directly or past a bulge."""
    onward = np.where(rungs.parallel, 1, -1)
    order = np.lexsort((rungs.second, rungs.first))
    firsts = rungs.first[order]
    low = np.searchsorted(firsts, rungs.first, "right")
    counts = np.searchsorted(firsts, rungs.first + MAX_BULGE_STEP + MAX_BULGE, "right") - low
    this, following = np.repeat(np.arange(len(order)), counts), order[ranges(low, counts)]

    along = rungs.first[following] - rungs.first[this]
    across = (rungs.second[following] - rungs.second[this]) * onward[this]
    shorter = np.minimum(along, across)
    near = (shorter > 0) & (shorter <= MAX_BULGE_STEP) & (abs(along - across) <= MAX_BULGE)
    this, following, steps = this[near], following[near], np.stack([along[near], across[near]])

    runs = np.cumsum(~links)
    joined = np.flatnonzero(
        (rungs.parallel[this] == rungs.parallel[following])
        & (runs[rungs.first[this]] == runs[rungs.first[following]])
        & (runs[rungs.second[this]] == runs[rungs.second[following]])
    )
    nearest = joined[np.diff(this[joined], prepend=-1) != 0]
    return Gaps(this[nearest], following[nearest], steps[:, nearest])


def gap_starts(rungs: Rungs, gaps: Gaps) -> Array:
    """(2, K) the lower residue that bounds each gap, on the first and the second strand."""
    second = np.minimum(rungs.second[gaps.rungs], rungs.second[gaps.following])
    return np.stack([rungs.first[gaps.rungs], second])


def bulge_residues(rungs: Rungs, gaps: Gaps) -> Array:
    """The extra residues, taken from the middle, wherever one side of a gap is the longer."""
    extra = np.maximum(gaps.steps - gaps.steps[::-1], 0)
    starts = gap_starts(rungs, gaps) + (gaps.steps[::-1] + 1) // 2
    return ranges(starts.ravel(), extra.ravel())
