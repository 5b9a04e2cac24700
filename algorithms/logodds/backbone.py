"""The residues that log-odds can score, with the geometry that its terms share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from opusdb.structures.batch import CA, Array, Batch, C, N
from opusdb.structures.frames import frame_axes
from opusdb.structures.links import model_links

CA_TO_CB = 1.53  # Å

# From the frame with x toward C and y toward N, to one whose last axis points at an ideal CB.
_SIDE = np.array([-0.345, -0.505, -0.7912])
_ACROSS = np.array([0.8257, -0.5641, 0.0])
_TO_SIDE_FRAME = np.array([_ACROSS, np.cross(_SIDE, _ACROSS), _SIDE])


@dataclass(frozen=True)
class Backbone:
    """R residues of M models, each with N, CA, C and O in places that define a frame."""

    rows: Array  # (R,) where each residue is in its batch
    amino_acids: Array  # (R,)
    xyz: Array  # (R, 4, 3)
    axes: Array  # (3 axes, 3 components, R) float32; the last axis points from CA to CB
    cb: Array  # (R, 3) an ideal CB, for glycine too
    runs: Array  # (R,) ascending labels of the unbroken runs
    model_offsets: Array  # (M + 1,)

    @classmethod
    def of(cls, batch: Batch, rows: Array) -> Self:
        """The residues in these ascending rows of a batch."""
        xyz = batch.xyz[rows]
        axes = np.tensordot(_TO_SIDE_FRAME, frame_axes(xyz[:, [N, CA, C, N]]), 1)
        joined = (np.diff(rows, prepend=-2) == 1) & model_links(batch)[rows - 1]
        return cls(
            rows,
            batch.amino_acids[rows].astype(np.intp),
            xyz,
            axes.astype(np.float32),
            xyz[:, CA] + CA_TO_CB * axes[2].T,
            np.cumsum(~joined),
            np.searchsorted(rows, batch.model_offsets),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def along_chain(self, offset: int) -> tuple[Array, Array]:
        """(R,) indices of the residues at this offset, and whether each is in the same run."""
        wanted = np.arange(offset, len(self) + offset)
        index = wanted.clip(0, len(self) - 1)
        return index, (index == wanted) & (self.runs[index] == self.runs)
