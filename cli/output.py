"""Standard output, or --output: rows in the chosen format."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from opusdb.cli.console import journal
from opusdb.cli.options import Format
from opusdb.runtime.errors import OpusError
from opusdb.runtime.files import replacing
from opusdb.runtime.terminal import printable

if TYPE_CHECKING:
    from opusdb.store import Rows

_COLOURS = {"HGIhgi": 202, "E": 33, "345": 178}  # vermilion, blue and amber, of 256


def emit(
    rows: "Rows",
    format: Format | None,
    output: Path | None,
    table: Callable[[], Iterable[str]] | None = None,
) -> None:
    """`table` gives the lines for people, where they are not simply all the columns."""
    journal.close()
    by_extension = Format.__members__.get(output.suffix[1:].lower()) if output else None
    chosen = str(format or by_extension or "table")
    if chosen == "parquet" and not output and sys.stdout.isatty():
        raise OpusError("Parquet is not for a terminal; add --output FILE")
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        if chosen == "table":
            stream.writelines(f"{line}\n".encode() for line in (table or rows.lines)())
        else:
            rows.write(stream, chosen)
        stream.flush()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())


def chain_strings(chains: "Rows", *, to_terminal: bool) -> Iterator[str]:
    """Each chain's codes under its sequence."""
    colour = to_terminal and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    width = max((shutil.get_terminal_size((110, 0)).columns - 8) // 10 * 10, 10)
    for chain in chains:
        heading = (
            f"{chain['file']}  model {chain['model']}  chain {chain['chain'] or '(blank)'}  "
            f"{chain['residues']} residues, {chain['helix']:.0%} helix, "
            f"{chain['strand']:.0%} strand"
        )
        if chain["bits"] is not None:
            heading += f", {chain['null_bits'] - chain['bits']:.0f} bits saved"
        yield printable(heading)
        for start in range(0, chain["residues"], width):
            codes = chain["codes"][start : start + width]
            yield f"{start + 1:6}  {chain['sequence'][start : start + width]}"
            yield " " * 8 + (re.sub(r"(.)\1*", _painted, codes) if colour else codes)
        yield ""


def _painted(run: re.Match[str]) -> str:
    colour = next((c for codes, c in _COLOURS.items() if run[1] in codes), None)
    return f"\x1b[38;5;{colour}m{run[0]}\x1b[0m" if colour else run[0]
