"""The commands that look at models: score, assign and evaluate."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opusdb.cli import options as shared
from opusdb.cli.console import journal
from opusdb.cli.options import DEFAULT_DB, DEFAULT_MEMORY, open_database
from opusdb.cli.output import chain_strings, emit, write_text

if TYPE_CHECKING:
    from opusdb.algorithms import Scores

ScoreMethod = StrEnum("ScoreMethod", "csf logodds")
ScoreLevel = StrEnum("ScoreLevel", "models residues")
CsfPreset = StrEnum("CsfPreset", "default paper authors")
AssignMethod = StrEnum("AssignMethod", "sst trace")
AssignLevel = StrEnum("AssignLevel", "segments residues chains")
SstPreset = StrEnum("SstPreset", "default paper")

Methods = Annotated[
    list[ScoreMethod] | None, typer.Option(help="Repeatable.  [default: all that can run]")
]
Lengths = Annotated[str, typer.Option(metavar="LIST", help="CSF's window lengths.")]
Preset = Annotated[CsfPreset, typer.Option(help="How CSF caps and weighs its z-scores.")]
Homologs = Annotated[
    bool, typer.Option("--exclude-homologs", help="Leave out entries that share a 9-mer.")
]
Parameters = Annotated[Path | None, typer.Option(metavar="FILE", help="Refitted log-odds tables.")]


def score(
    paths: shared.Paths,
    method: Methods = None,
    level: Annotated[ScoreLevel, typer.Option(help="A row for each.")] = ScoreLevel.models,
    lengths: Lengths = "5,7,9,11",
    preset: Preset = CsfPreset.default,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Leave this entry out. Repeatable.")
    ] = None,
    exclude_homologs: Homologs = False,
    one_target: Annotated[
        bool, typer.Option("--one-target", help="Rank all models together.")
    ] = False,
    parameters: Parameters = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write models with scores as B-factors.")
    ] = None,
    html: shared.Html = None,
    no_save: shared.NoSave = False,
    format: shared.FormatOption = None,
    output: shared.Output = None,
    db: shared.Db = DEFAULT_DB,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    memory_limit: shared.Memory = DEFAULT_MEMORY,
) -> None:
    """Rank models. Lower scores are better.

    Example: opusdb score models/ --output ranking.csv
    """
    from opusdb import algorithms

    scores = algorithms.score(
        paths,
        open_database(db, memory_limit, output, html),
        methods=list(map(str, method or ())),
        level=str(level),
        lengths=_parse_lengths(lengths),
        preset=str(preset),
        exclude=exclude or (),
        exclude_homologs=exclude_homologs,
        one_target=one_target,
        parameters=parameters,
        annotate=annotate,
        save=not no_save,
        jobs=jobs,
        scheduler=scheduler,
        journal=journal.expect(paths),
    )
    if html:
        from opusdb.reports.page import run_report

        write_text(html, run_report(scores))
    emit(scores, format, output, lambda: scores.lines(_score_columns(scores, level)))


def assign(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH...]", help=shared.PATH_HELP, show_default=False),
    ] = None,
    method: Annotated[
        AssignMethod, typer.Option(help="sst: shortest message. trace: closest to DSSP.")
    ] = AssignMethod.sst,
    preset: Annotated[
        SstPreset, typer.Option(help="paper: the SST paper's post-processing alone.")
    ] = SstPreset.default,
    level: Annotated[AssignLevel, typer.Option(help="A row for each.")] = AssignLevel.segments,
    pymol: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a .pml script.")] = None,
    chimerax: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .cxc script.")
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the files with helices and sheets.")
    ] = None,
    html: shared.Html = None,
    no_save: shared.NoSave = False,
    format: shared.FormatOption = None,
    output: shared.Output = None,
    db: shared.Db = DEFAULT_DB,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    memory_limit: shared.Memory = DEFAULT_MEMORY,
) -> None:
    """Assign secondary structure from CA atoms.

    With no PATH, assigns all that is stored and not yet assigned.

    Example: opusdb assign 5nul.pdb --level chains --pymol view.pml
    """
    from opusdb import algorithms

    assigned = algorithms.assign(
        paths or None,
        open_database(db, memory_limit, output, html, pymol, chimerax),
        method=str(method),
        preset=str(preset),
        level=str(level),
        annotate=annotate,
        save=not no_save,
        jobs=jobs,
        scheduler=scheduler,
        journal=journal.expect(paths or []),
    )
    if pymol or chimerax:
        from opusdb.reports.viewers import chimerax_script, pymol_script

        for path, script in ((pymol, pymol_script), (chimerax, chimerax_script)):
            if path:
                write_text(path, script(assigned.viewer_rows()))
    if html:
        from opusdb.reports.page import run_report

        write_text(html, run_report(assigned))
    tables = {
        "segments": lambda: assigned.lines(_SEGMENT_COLUMNS),
        "residues": lambda: assigned.lines(_RESIDUE_COLUMNS + ["confidence"] * (method == "trace")),
        "chains": lambda: chain_strings(assigned, to_terminal=not output),
    }
    emit(assigned, format, output, tables[level] if assigned else list)


def evaluate(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="Holds .../TARGET/{native,*}.")],
    quality: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table with target, model, tm_score and other scores."),
    ] = None,
    higher_is_better: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Repeatable.  [default: those that rise with TM-score]"
        ),
    ] = None,
    method: Methods = None,
    lengths: Lengths = "5,7,9,11",
    preset: Preset = CsfPreset.default,
    exclude_homologs: Homologs = False,
    parameters: Parameters = None,
    format: shared.FormatOption = None,
    output: shared.Output = None,
    db: shared.Db = DEFAULT_DB,
    jobs: shared.Jobs = None,
    memory_limit: shared.Memory = DEFAULT_MEMORY,
) -> None:
    """Measure how well each method ranks sets of decoys.

    Example: opusdb evaluate decoys/ --quality tm_scores.tsv
    """
    from opusdb import algorithms

    rows = algorithms.evaluate(
        folder,
        open_database(db, memory_limit, output),
        quality=quality,
        higher_is_better=higher_is_better,
        methods=list(map(str, method or ())),
        lengths=_parse_lengths(lengths),
        preset=str(preset),
        exclude_homologs=exclude_homologs,
        parameters=parameters,
        jobs=jobs,
        journal=journal.expect([folder]),
    )
    emit(rows, format, output)


_SPAN = ["first_number", "first_icode", "last_number", "last_icode"]
_SEGMENT_COLUMNS = ["file", "model", "chain", *_SPAN, "code", "sheet", "bits_saved"]
_RESIDUE_COLUMNS = [
    "file",
    "model",
    "chain",
    "number",
    "icode",
    "residue",
    "code",
    "state",
    "sheet",
]


def _score_columns(scores: "Scores", level: str) -> list[str]:
    """The few that fit and matter."""
    methods = list(scores.run.methods)
    if level == "residues":
        return ["file", "model", "chain", "number", "icode", "residue", *methods]
    shown = ["target", "rank", "file", "model", "residues", "rank_score", *methods]
    if (scores["model"] == 1).all():
        shown.remove("model")
    return shown + ["coverage_5"] * ("csf" in methods)


def _parse_lengths(text: str) -> list[int]:
    lengths = text.replace(",", " ").split()
    if not lengths or not set(lengths) <= {"5", "7", "9", "11"}:
        raise typer.BadParameter("choose from 5, 7, 9 and 11, such as 5,7", param_hint="--lengths")
    return list(map(int, lengths))
