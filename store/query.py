"""Users' own SQL, read-only."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from opusdb.runtime.errors import OpusError
from opusdb.store.connection import Connection, explain, run
from opusdb.store.file import File
from opusdb.store.rows import Rows

_WRITES_FILES = ("COPY", "COPY_DATABASE", "EXPORT", "ATTACH", "EXPLAIN")


def query(file: File, sql: str, parameters: Mapping[str, object], allow: Sequence[Path]) -> Rows:
    for path in allow:
        if not path.is_file():
            raise OpusError(f"{path}: no such file; check the path")

    @contextmanager
    def parts() -> Iterator[tuple[Connection, Iterator[str]]]:
        with file.reading(allow) as connection:
            try:
                yield connection, iter([_prepare(connection, sql, parameters, bool(allow))])
            except duckdb.InterruptException:
                raise
            except duckdb.Error as error:
                raise OpusError(f"the query failed: {explain(error)}{_advice(error)}") from None

    return Rows(parts)


def _prepare(
    connection: Connection, sql: str, parameters: Mapping[str, object], guard: bool
) -> str:
    # The database is opened read-only, but a file that may be read could also be overwritten.
    if guard and any(s.type.name in _WRITES_FILES for s in connection.extract_statements(sql)):
        raise OpusError("the query would write a file; give a SELECT, and save it with --output")
    for name, parameter in parameters.items():
        if not name.isidentifier():
            raise OpusError(f"{name!r} cannot name a variable; use letters, digits and _")
        run(connection, f'SET VARIABLE "{name}" = ?', [parameter])
    result = connection.sql(sql)
    if result is None:
        raise OpusError("the query gives no rows; `query` is read-only, so end it with a SELECT")
    connection.register("query_result", result)
    return "query_result"


def _advice(error: duckdb.Error) -> str:
    if "read-only mode" in str(error):
        return "; `query` only reads"
    if isinstance(error, duckdb.PermissionException):
        return "; name each file that it should read with --allow"
    return ""
