"""Keeps impossible geometry out of every score and statistic."""

import numpy as np

from opusdb.structures.batch import CA, Array, Batch, C, N, O
from opusdb.structures.links import squared_distances

_SHORTEST_BOND, _LONGEST_BOND = 0.5, 2.5  # Å; loose, so that crude models are still scored
_STRAIGHT = 0.99  # squared cosine of CA-C-O beyond which the frame has no y axis


def drop_impossible_atoms(batch: Batch) -> list[str]:
    """Marks coincident or far-flung N, C and O atoms as missing, in place, and says where."""
    xyz = batch.xyz
    to_c, to_o = xyz[:, C] - xyz[:, CA], xyz[:, O] - xyz[:, C]
    ca_c, c_o = np.einsum("rk,rk->r", to_c, to_c), np.einsum("rk,rk->r", to_o, to_o)
    straight = np.einsum("rk,rk->r", to_c, to_o) ** 2 > _STRAIGHT * ca_c * c_o
    stacked = np.zeros(len(batch), bool)
    stacked[1:] = squared_distances(batch.ca[1:], batch.ca[:-1]) < _SHORTEST_BOND**2
    stacked[batch.chain_offsets[:-1]] = False
    stacked[:-1] |= stacked[1:]

    bad_n = stacked | _impossible(squared_distances(xyz[:, N], xyz[:, CA]))
    bad_c = stacked | _impossible(ca_c)
    bad_o = bad_c | straight | _impossible(c_o)
    bad = (bad_n | bad_o).nonzero()[0]
    if not len(bad):
        return []
    xyz[bad_n, N] = xyz[bad_c, C] = xyz[bad_o, O] = np.nan
    models = batch.model_offsets.searchsorted(bad, "right") - 1
    files: dict[str, list[int]] = {}
    for model, residue in zip(models.tolist(), bad.tolist(), strict=True):
        files.setdefault(batch.models[model].file, []).append(residue)
    return [
        f"{file}: {len(residues)} residue(s), the first numbered {batch.numbers[residues[0]]}, have "
        "coincident or misplaced backbone atoms; windows that need those atoms are left out"
        for file, residues in files.items()
    ]


def _impossible(squared_bonds: Array) -> Array:
    return (squared_bonds < _SHORTEST_BOND**2) | (squared_bonds > _LONGEST_BOND**2)
