"""Finds the files behind PATH arguments: folders, archives, lists and standard input."""

import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import IO, NamedTuple

from opusdb.runtime.errors import OpusError
from opusdb.runtime.journal import Journal

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

MAX_BYTES = 1_500_000_000  # of one file, decompressed
TOO_LARGE = f"larger than the limit of {MAX_BYTES / 1e9:g} GB a file; split it into smaller files"
NO_FILES = "found no structure files; give PDB or mmCIF files, or a folder with some"
DAMAGED = (OSError, EOFError, lzma.LZMAError, zlib.error)

_COMPRESSION = r"(\.gz|\.bz2|\.xz)?"
_ARCHIVE = re.compile(rf"\.(zip|tgz|tbz2?|txz|tar{_COMPRESSION})$", re.I)
_FORMAT = r"(\.(pdb\d*|pdbqt|ent|b?cif|mmcif))"
_STRUCTURE = re.compile(rf"{_FORMAT}{_COMPRESSION}$", re.I)
_EXTENSIONS = re.compile(rf"{_FORMAT}?{_COMPRESSION}$", re.I)


class Source(NamedTuple):
    """One file: on disk at `path`, or already read into `data`."""

    name: str  # as found
    size: int
    expected: bool  # to be a structure, because it was asked for or is named like one
    path: str | None = None
    data: bytes | None = None
    stamp: str | None = None  # changes whenever the file on disk does


def find_sources(paths: Paths, journal: Journal) -> Iterator[Source]:
    """The files, lazily and in a fixed order. Paths that cannot be opened go to the journal."""
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        try:
            if path == "-":
                yield _from_stream("-", sys.stdin.buffer, expected=True)
            elif path.startswith("@") and not Path(path).exists():
                for listed in _listed(Path(path[1:])):
                    yield from _expand(listed, journal, set(), asked=True)
            else:
                yield from _expand(path, journal, set(), asked=True)
        except (OSError, OpusError) as error:
            journal.fail(_failure(path, error))


def count_files(paths: list[str]) -> int | None:
    """About how many sources there will be, or None if that cannot be told without reading."""
    if not paths or any(p == "-" or p.startswith("@") or _ARCHIVE.search(p) for p in paths):
        return None
    return sum(sum(len(files) for _, _, files in os.walk(path)) or 1 for path in paths)


def stem(name: str) -> str:
    """A file's name without its folders and its structure and compression extensions."""
    base = name.replace(os.sep, "/").rpartition("/")[2]
    return _EXTENSIONS.sub("", base, count=1) or base


def _listed(listing: Path) -> Iterator[str]:
    """Relative paths are looked for in the working folder, then beside the list."""
    with listing.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for line in lines:
            if "\0" in line:
                raise OpusError("not a plain text list; save it as UTF-8, one path a line")
            path = line.strip().strip('"')
            if path and not path.startswith("#"):
                beside = listing.parent / path
                yield str(beside) if not Path(path).exists() and beside.exists() else path


def _expand(
    path: str, journal: Journal, parents: set[tuple[int, int]], *, asked: bool
) -> Iterator[Source]:
    name = os.fsencode(path).decode(errors="replace")
    expected = asked or bool(_STRUCTURE.search(name))
    try:
        status = os.stat(path)  # noqa: PTH116 (pathlib would double the cost of a small file)
        if S_ISDIR(status.st_mode):
            if (identity := (status.st_dev, status.st_ino)) not in parents:  # a link can loop
                for child in sorted(os.listdir(path)):
                    if not child.startswith("."):
                        inside = os.path.join(path, child)  # noqa: PTH118
                        yield from _expand(inside, journal, parents | {identity}, asked=False)
        elif _ARCHIVE.search(name):
            yield from _members(path, name, journal)
        elif S_ISREG(status.st_mode):
            stamp = f"{status.st_size}:{status.st_mtime_ns}"
            yield Source(name, status.st_size, expected, os.path.abspath(path), None, stamp)  # noqa: PTH100
        elif asked:  # a pipe, which only this process can read
            with Path(path).open("rb") as pipe:
                yield _from_stream(name, pipe, expected=True)
        else:
            journal.passed_over += 1
    except (*DAMAGED, OpusError, tarfile.TarError, zipfile.BadZipFile, RuntimeError) as error:
        journal.fail(_failure(name, error))


def _members(path: str, name: str, journal: Journal) -> Iterator[Source]:
    for member, size, stream in _zipped(path) if name.lower().endswith(".zip") else _tarred(path):
        inside = f"{name}/{os.fsencode(member).decode(errors='replace').removeprefix('./')}"
        expected = bool(_STRUCTURE.search(member))
        if Path(member).name.startswith(".") or (size > MAX_BYTES and not expected):
            journal.passed_over += 1
        elif size > MAX_BYTES:
            journal.fail(f"{inside}: {TOO_LARGE}")
        else:
            yield _from_stream(inside, stream, expected=expected)


def _zipped(path: str) -> Iterator[tuple[str, int, IO[bytes]]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as stream:
                    yield member.filename, member.file_size, stream


def _tarred(path: str) -> Iterator[tuple[str, int, IO[bytes]]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if not (member.isdir() or member.issym()) and (stream := archive.extractfile(member)):
                yield member.name, member.size, stream


def _from_stream(name: str, stream: IO[bytes], *, expected: bool) -> Source:
    data = bytearray()
    while block := stream.read(1 << 20):
        data += block
        if len(data) > MAX_BYTES:
            raise OpusError(TOO_LARGE)
    return Source(name, len(data), expected, data=bytes(data))


def _failure(name: str, error: Exception) -> str:
    if isinstance(error, OpusError):
        return f"{name}: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror.lower()}; check the path"
    cause = str(error).splitlines()[0].rstrip(":")
    return f"{name}: the archive cannot be read ({cause}); fetch or pack it again"
