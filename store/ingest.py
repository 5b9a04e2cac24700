"""Brings structures into the reference, from files or from other databases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from opusdb.runtime.errors import OpusError
from opusdb.runtime.journal import Journal
from opusdb.runtime.workers import Workers
from opusdb.store import cnd
from opusdb.store.backbones import stored_batches
from opusdb.store.connection import run, transaction
from opusdb.store.file import File, change_setting
from opusdb.store.observations import Observed, observe
from opusdb.store.writer import Writer, file_stamp
from opusdb.structures.batch import Batch, Header
from opusdb.structures.reader import map_sources
from opusdb.structures.sources import NO_FILES, Paths, Source, find_sources

EXPERIMENTS = {"x-ray": "X-RAY", "nmr": "NMR", "em": "ELECTRON MICROSCOPY"}


@dataclass
class Intake:
    """What an ingest or a merge did. A replacement counts as added too."""

    added: int = 0
    replaced: int = 0
    already_there: int = 0
    filtered: Counter[str] = field(default_factory=Counter)  # by reason
    refused: list[str] = field(default_factory=list)


class Filters(NamedTuple):
    """An entry that does not state what a filter asks about does not pass it."""

    max_resolution: float | None = None
    experiments: Sequence[str] = ()
    before: date | None = None
    allow_predicted: bool = False

    def objection(self, header: Header) -> str | None:
        method = (header.method or "").upper()
        if self.experiments and not any(EXPERIMENTS[name] in method for name in self.experiments):
            return "other or unstated experiment"
        if self.max_resolution is not None and (header.resolution or np.inf) > self.max_resolution:
            return "worse or unstated resolution"
        if self.before and (header.deposited or "9999") >= self.before.isoformat():
            return "later or unstated deposition"
        return None


class _Screened(NamedTuple):
    observed: Observed | None
    filtered: Counter[str]
    predicted: list[str]


def ingest(
    file: File, paths: Paths, filters: Filters, workers: Workers, journal: Journal
) -> Intake:
    intake, known = Intake(refused=journal.failures), set()
    if file.path.exists():
        with file.reading() as connection:
            file.require_observations(connection, "take more")
            known = {stamp for (stamp,) in run(connection, "SELECT file_stamp FROM entries")}

    def changed(sources: Iterable[Source]) -> Iterator[Source]:
        for source in sources:
            if source.stamp and file_stamp(source.path, source.stamp) in known:
                intake.already_there += 1
                journal.advance(1)
            else:
                yield source

    def accepted() -> Iterator[Observed]:
        sources, screen = changed(find_sources(paths, journal)), partial(_screen, filters)
        for screened in map_sources(screen, sources, workers, journal, as_entries=True):
            intake.filtered += screened.filtered
            for name in screened.predicted:
                journal.fail(f"{name}: a predicted model, not a native; see --allow-predicted")
            if screened.observed:
                yield screened.observed

    _store(file, accepted(), intake, journal)
    if not journal.files - journal.passed_over and not journal.failures:
        raise OpusError(NO_FILES)
    return intake


def merge(file: File, others: Sequence[File], journal: Journal) -> Intake:
    """Sends the other files' entries down the same path as new ones."""

    def observed() -> Iterator[Observed]:
        for other in others:
            try:
                if other.path.exists() and file.path.exists() and other.path.samefile(file.path):
                    raise OpusError(f"{other.path}: is the database itself; name another to merge")
                with other.reading() as connection:
                    other.require_observations(connection, "be merged")
                    for batch in stored_batches(connection):
                        yield observe(batch)._replace(notes=[])
                        journal.advance(len(batch.models))
            except OpusError as error:
                journal.fail(str(error))

    intake = Intake(refused=journal.failures)
    _store(file, observed(), intake, journal)
    return intake


def set_min_count(file: File, min_count: int) -> None:
    if min_count < 1:
        raise OpusError(f"the least count must be 1 or more, not {min_count}")
    with file.writing() as connection, transaction(connection):
        file.require_observations(connection, "count again")
        if file.settings(connection).min_count != min_count:
            change_setting(connection, "min_count", min_count)
            cnd.rebuild(connection, min_count)


def _screen(filters: Filters, batch: Batch) -> _Screened:
    objections = [filters.objection(model.header) for model in batch.models]
    passed = np.array([objection is None for objection in objections])
    predicted = passed & [m.header.predicted and not filters.allow_predicted for m in batch.models]
    wanted = passed & ~predicted
    return _Screened(
        observe(batch.take_models(wanted)) if wanted.any() else None,
        Counter(filter(None, objections)),
        [batch.models[index].file for index in predicted.nonzero()[0].tolist()],
    )


def _store(file: File, incoming: Iterator[Observed], intake: Intake, journal: Journal) -> None:
    # Waiting for the first batch leaves no empty file behind when there is nothing to store.
    first = next(incoming, None)
    if first is None:
        return
    with file.writing() as connection:
        file.require_observations(connection, "take more")
        writer = Writer(connection, file.settings(connection).min_count)
        for observed in chain([first], incoming):
            for note in observed.notes:
                journal.note(note)
            for model, verdict in zip(observed.batch.models, writer.add(observed), strict=True):
                intake.added += any(verdict.new_chains)
                intake.already_there += not any(verdict.new_chains)
                intake.replaced += len(verdict.replaces)
                if verdict.differs:
                    journal.note(
                        f"{model.file}: differs from the stored {model.header.pdb_id} but is no "
                        "later revision, so the stored chains stay; `remove` those to replace them"
                    )
        writer.commit()
