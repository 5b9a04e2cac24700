"""OPUS-CSF one window at a time, straight from the paper, sharing no code with the package."""

from collections import defaultdict
from functools import cache
from itertools import pairwise

import gemmi
import numpy as np
from support import atom_lines

OFFSETS = {5: (-2, 2), 7: (-2, 2), 9: (-2, 2, -4, 4), 11: (-2, 2, -4, 4)}


def residues_of(path):
    residues = {}
    for line in atom_lines(path):
        letter = gemmi.find_tabulated_residue(line[17:20]).one_letter_code.upper()
        residue = residues.setdefault(line[21:27], {"letter": letter, "number": int(line[22:26])})
        xyz = np.array([float(line[column : column + 8]) for column in (30, 38, 46)])
        residue.setdefault(line[12:16].strip(), xyz)
    return [residue for residue in residues.values() if "CA" in residue]


def in_frame(residue, point):
    x = residue["C"] - residue["CA"]
    x /= np.linalg.norm(x)
    y = residue["O"] - residue["C"]
    y -= (y @ x) * x
    y /= np.linalg.norm(y)
    return np.array([x, y, np.cross(x, y)]) @ (point - residue["CA"])


@cache
def windows(path, length, as_model):
    """(sequence, coordinates, index of the middle residue) of each unbroken window."""
    residues, half, found = residues_of(path), length // 2, []
    linked = [
        np.linalg.norm(a["C"] - b["N"]) < 2 or (as_model and b["number"] == a["number"] + 1)
        for a, b in pairwise(residues)
    ]
    for middle in range(half, len(residues) - half):
        if all(linked[middle - half : middle + half]):
            sequence = "".join(r["letter"] for r in residues[middle - half : middle + half + 1])
            points = [
                in_frame(residues[middle], residues[middle + k]["C"]) for k in OFFSETS[length]
            ]
            found.append((sequence, np.concatenate(points), middle))
    return found


def tables(paths, min_count=5):
    """By sequence: count, means and population standard deviations."""
    seen = defaultdict(list)
    for path in paths:
        for length in OFFSETS:
            for sequence, values, _ in windows(path, length, as_model=False):
                seen[sequence].append(values.round(3))
    return {
        sequence: (len(values), np.mean(values, axis=0), np.std(values, axis=0))
        for sequence, values in seen.items()
        if len(values) >= min_count
    }


def window_scores(path, cnd, length, cap):
    """By middle residue, and the coverage."""
    own = windows(path, length, as_model=True)
    scores = {
        middle: np.minimum(abs(values - cnd[key][1]) / np.maximum(cnd[key][2], 0.01), cap).sum()
        for key, values, middle in own
        if key in cnd
    }
    return scores, len(scores) / len(own)


def csf(path, cnd, lengths=OFFSETS, cap=5, weigh=False, min_coverage=0.2):
    total = 0
    for length in lengths:
        scores, coverage = window_scores(path, cnd, length, cap)
        if coverage >= min_coverage:
            total += sum(scores.values()) * (length if weigh else 1)
    return total
