"""Files and small tools that many tests use."""

import fcntl
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"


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
