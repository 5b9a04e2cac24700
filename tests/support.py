"""Files and small tools that many tests use."""

import csv
import fcntl
import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"
FAMILY = sorted((EXAMPLES / "family").iterdir())
NATIVE = EXAMPLES / "trypsin" / "native.pdb.gz"
COMMAND = [sys.executable, "-m", "opusdb.cli"]
REFERENCE_TABLES = {
    "cnd": "FROM cnd ORDER BY key",
    "chains": "SELECT id, chain, sequence FROM chains JOIN entries USING (entry_id) ORDER BY ALL",
    "observations": "SELECT * EXCLUDE chain_id FROM observations ORDER BY ALL",
    "residues": "SELECT * EXCLUDE chain_id FROM residues ORDER BY ALL",
}


def opusdb(*arguments, status=0, **options):
    """Runs the command as a user would, and checks its exit status."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


def csv_rows(*arguments, **options):
    return list(csv.DictReader(opusdb(*arguments, "--format=csv", **options).stdout.splitlines()))


def one_value(db, sql):
    ((value,),) = [row.values() for row in db.query(sql)]
    return value


def reference_tables(db):
    """All of a reference that does not depend on the order in which it was made."""
    return {name: db.query(sql).to_arrow() for name, sql in REFERENCE_TABLES.items()}


def text_of(path):
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode()


def atom_lines(path):
    return [line for line in text_of(path).splitlines() if line.startswith("ATOM")]


def moved(lines, change):
    """Atom lines with `change` applied to their (atoms, 3) coordinates."""
    xyz = np.array([[float(line[c : c + 8]) for c in (30, 38, 46)] for line in lines])
    return [
        f"{line[:30]}{x:8.3f}{y:8.3f}{z:8.3f}{line[54:]}"
        for line, (x, y, z) in zip(lines, change(xyz), strict=True)
    ]


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def shared_path(relative):
    """A path under ../shared, whose data may not be redistributed; skips where it is absent."""
    if not (SHARED / relative).exists():
        pytest.skip(f"needs ../shared/{relative}")
    return SHARED / relative


def shared_set(name):
    """The folder of one data set, unpacked on first use into $OPUSDB_DATA or a scratch folder."""
    unpack = shared_path("data/unpack")
    folder = Path(os.environ.get("OPUSDB_DATA", Path(tempfile.gettempdir()) / "opusdb-data"))
    folder.mkdir(exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([sys.executable, unpack, folder, name], check=True)
    return folder / name
