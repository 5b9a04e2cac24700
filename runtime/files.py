"""Writes output files without harm to what is there."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from opusdb.runtime.errors import OpusError


def check_destination(path: Path, database: Path) -> None:
    if path.resolve() == database.resolve() or (
        path.exists() and database.exists() and path.samefile(database)
    ):
        raise OpusError(f"{path}: is the database itself; name another file")
    if path.is_dir():
        raise OpusError(f"{path}: is a folder; name a file")
    if not path.absolute().parent.is_dir():
        raise OpusError(f"{path}: its folder does not exist; make it, or check the path")


def draft_of(path: Path) -> Path:
    """A hidden name beside `path`."""
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose content replaces `path` only once it is whole."""
    direct = path.is_symlink() or (path.exists() and not path.is_file())  # such as /dev/stdout
    draft = path if direct else draft_of(path)
    try:
        with draft.open("wb") as stream:
            if path.exists() and not direct:
                draft.chmod(path.stat().st_mode)
            yield stream
        if not direct:
            draft.replace(path)
    except OSError as error:
        raise OpusError(f"{path}: cannot be written ({error.strerror}); name another") from None
    finally:
        if not direct and draft.exists():
            draft.unlink()
