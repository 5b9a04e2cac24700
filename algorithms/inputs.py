"""Runs a kernel over files or over coordinates in memory."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from opusdb.runtime.errors import OpusError
from opusdb.runtime.journal import Journal
from opusdb.runtime.spool import Spool
from opusdb.runtime.workers import Workers
from opusdb.store import Database
from opusdb.structures.batch import Batch
from opusdb.structures.checks import drop_impossible_atoms
from opusdb.structures.conformations import Conformations
from opusdb.structures.reader import BATCH_RESIDUES, map_sources
from opusdb.structures.sources import NO_FILES, PathLike, Paths, Source, find_sources

Outcome = TypeVar("Outcome")
InMemory = Conformations | Batch
Structures = Paths | InMemory


def map_structures(
    work: Callable[[Batch], Outcome],
    structures: Structures,
    workers: Workers,
    journal: Journal,
    kept: Spool[Source] | None = None,
) -> Iterator[Outcome]:
    """The outcome of each batch. Raises OpusError if there is none. Files go into `kept`."""
    if isinstance(structures, InMemory):
        # A sampling loop should not fork unless it asks to.
        outcomes: Iterator[Outcome] = Workers(workers.jobs or 1, workers.scheduler).map(
            work, _checked(structures, journal)
        )
    else:
        sources = find_sources(structures, journal)
        sources = sources if kept is None else map(kept.append, sources)
        outcomes = map_sources(work, sources, workers, journal)
    first = next(outcomes, None)
    if first is None:
        raise OpusError(journal.failures[0] if journal.failures else NO_FILES)
    yield first
    yield from outcomes


def sources_to_annotate(structures: Structures | None, folder: object) -> Spool[Source] | None:
    if folder and (structures is None or isinstance(structures, InMemory)):
        raise OpusError("only files can be annotated; give their paths")
    return Spool() if folder else None


def as_database(db: Database | PathLike | None) -> Database:
    return db if isinstance(db, Database) else Database(db)


def should_save(save: bool | None, structures: Structures | None) -> bool:
    return not isinstance(structures, InMemory) if save is None else save


def save_or_report(save: Callable[[Database], None], db: Database, journal: Journal) -> None:
    """Results that cannot be saved are still results."""
    try:
        save(db)
    except OpusError as error:
        journal.fail(f"not saved: {error}")


def check_choice(what: str, choice: object, choices: tuple[object, ...]) -> None:
    if choice not in choices:
        raise OpusError(f"{choice!r} is no {what}; choose from {', '.join(map(str, choices))}")


def _checked(structures: InMemory, journal: Journal) -> Iterator[Batch]:
    for batch in structures.split(BATCH_RESIDUES):
        for note in drop_impossible_atoms(batch):
            journal.note(note)
        yield batch
