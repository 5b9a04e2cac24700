"""The schema, the longer statements and the named queries, as .sql files."""

from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent


@cache
def statement(name: str) -> str:
    return (_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def named_queries() -> dict[str, str]:
    """Each shipped query by name. Its first line is a comment that says what it answers."""
    names = sorted(path.stem for path in (_FOLDER / "queries").glob("*.sql"))
    return {name: statement(f"queries/{name}") for name in names}
