"""The only code that opens DuckDB."""

from opusdb.runtime.errors import OpusError
from opusdb.store.database import Database
from opusdb.store.ingest import Intake
from opusdb.store.rows import Rows

__all__ = ["Database", "Intake", "OpusError", "Rows"]
