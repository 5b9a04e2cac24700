"""Writes the example files from Debian's theseus-examples package.

Usage: python examples/make_examples.py /usr/share/doc/theseus/examples
"""

import gzip
import sys
from pathlib import Path

import gemmi
import numpy as np
from scipy.spatial.transform import Rotation

HERE = Path(__file__).parent
BACKBONE = ("N", "CA", "C", "O")
TARGET = "1G3B_A"


def backbone_only(path):
    records = gzip.decompress(path.read_bytes()).decode().splitlines()
    atoms = [
        line[:66] for line in records if line.startswith("ATOM") and line[12:16].strip() in BACKBONE
    ]
    return "\n".join([*atoms, "END", ""])


def twisted(text, degrees, residues, seed):
    """The chain with random changes to φ and ψ of some residues."""
    structure = gemmi.read_pdb_string(text)
    structure.remove_alternative_conformations()
    atoms = [residue[name][0] for residue in structure[0][0] for name in BACKBONE]
    xyz = np.array([atom.pos.tolist() for atom in atoms])
    random = np.random.default_rng(seed)
    for residue in residues:
        for pivot in (4 * residue + 1, 4 * residue + 2):
            axis = xyz[pivot] - xyz[pivot - 1]
            angle = np.radians(random.normal(0, degrees))
            turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * angle)
            xyz[pivot:] = turn.apply(xyz[pivot:] - xyz[pivot]) + xyz[pivot]
    for atom, position in zip(atoms, xyz, strict=True):
        atom.pos = gemmi.Position(*position)
    options = gemmi.PdbWriteOptions(minimal=True, cryst1_record=False, end_record=True)
    return structure.make_pdb_string(options)


def write(name, text):
    (HERE / name).parent.mkdir(exist_ok=True)
    (HERE / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def main(theseus):
    trypsins = sorted((theseus / "trypsins").glob("*.pdb.gz"))
    for path in {*trypsins[::5], theseus / "trypsins" / f"{TARGET}.pdb.gz"}:
        write(f"family/{path.name}", backbone_only(path))

    native = backbone_only(theseus / "trypsins" / f"{TARGET}.pdb.gz")
    write("trypsin/native.pdb.gz", native)
    for seed, degrees in enumerate([1, 2, 4, 8, 16]):
        write(f"trypsin/twisted_{degrees:02}.pdb.gz", twisted(native, degrees, range(223), seed))
    write("trypsin/bad_tail.pdb.gz", twisted(native, 50, range(212, 218), seed=5))

    ensemble = gzip.decompress((theseus / "2sdf.pdb.gz").read_bytes()).decode()
    write("2sdf.pdb.gz", ensemble[: ensemble.index("MODEL        4")] + "END\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
