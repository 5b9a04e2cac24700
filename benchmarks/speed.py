"""Every speed, memory and size figure of docs/benchmarks.md, as Markdown tables.

Usage: python benchmarks/speed.py DATA [SECTION...]

DATA holds `reference/`, `decoys/`, `entries/`, `assign-test/`, `casp12/`, `parity/` and the quality
table `decoys.tsv`. It needs GNU time, mkdssp and voronota-voromqa. `scale` takes 12 GB of disk.
"""

import argparse
import gzip
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import gemmi
import numpy as np
from generated import generate, joined_models, tiled_complex
from timing import OPUSDB, cost, heading, parsing, ratio, row, seconds_of

from opusdb.algorithms import Conformations, assign, score
from opusdb.store import Database
from opusdb.structures.reader import read_batches

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
MODEL = EXAMPLES / "trypsin" / "twisted_04.pdb.gz"
QUIET = ("--format=csv", "--no-save")
_CRYST1 = b"HEADER\nCRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1\n"  # for mkdssp


class Bench:
    """Each public method is a section."""

    def __init__(self, data, scratch):
        self.data, self.scratch = data, scratch
        self.work = scratch / "work.duckdb"

    def throughput(self):
        reference, decoys = self.data / "reference", self.data / "decoys"
        heading("Whole command", "Seconds", "Parsing", "Ratio", "Goal")
        floor = parsing(reference)
        ingest = self._on(None, "ingest", reference)
        size = self.work.stat().st_size / self._count(self.work, "residues")
        shutil.copy(self.work, self.scratch / "reference.duckdb")
        ratio("`ingest reference`", ingest.seconds, floor, "2.5")
        for options, goal in [
            (["--no-save"], "3"),
            ([], ""),
            (["--no-save", "--method=trace"], "5"),
        ]:
            seconds = self._on(None, "assign", reference, "--format=csv", *options).seconds
            ratio(f"`{' '.join(['assign reference', *options])}`", seconds, floor, goal)
        floor = parsing(decoys, runs=5)
        for options, goal in [(["--method=csf"], "2"), ([], "6")]:
            seconds = self._on(self._reference, "score", decoys, "--format=csv", *options).seconds
            ratio(f"`{' '.join(['score decoys', *options])}`", seconds, floor, goal)
        page = self.scratch / "report.html"
        report = cost(OPUSDB, "report", "--html", page, "--db", self.work).seconds
        ratio(
            "`report --html`, against that ingest and score", report, ingest.seconds + seconds, "1"
        )
        print(f"\nIngest: {ingest.gigabytes:.2f} GB of memory, {size:.1f} bytes a residue on disk")
        print(f"Report: {page.stat().st_size / 1e6:.1f} MB")

    def in_memory(self):
        folder = self.data / "parity"
        batches = list(read_batches(folder))
        sequence = batches[0].sequences()[0]
        xyz = np.concatenate([batch.xyz for batch in batches]).reshape(-1, len(sequence), 4, 3)
        db, files = Database(self._reference), sorted(folder.rglob("*.pdb"))
        each = seconds_of(lambda: [gemmi.read_structure(str(f)) and 0 for f in files]) / len(files)
        heading("In memory, one core", "Seconds", "Parsing", "Ratio", "Goal")
        for copies in (1, 10):
            models = Conformations(sequence, np.tile(xyz, (copies, 1, 1, 1)))
            for label, function, goal in [
                ("CSF", lambda m=models: score(m, db, methods="csf")["csf"], "0.5"),
                ("Log-odds", lambda m=models: score(m, methods="logodds")["logodds"], ""),
                ("SST", lambda m=models: assign(m), ""),
            ]:
                count = len(models.xyz)
                ratio(f"{label}, {count:,} models", seconds_of(function), each * count, goal)

    def small(self):
        bare = cost(sys.executable, "-c", "import duckdb, numpy, gemmi, typer", runs=21).seconds
        heading("One small file", "Seconds", "Bare import", "Ratio", "Goal")
        for label, db, arguments in [
            ("`score`, making the database", None, ["score", MODEL]),
            ("`score`, demo database", self._demo, ["score", MODEL]),
            ("`score --no-save`, demo database", self._demo, ["score", MODEL, "--no-save"]),
            ("`score --no-save`, no database", None, ["score", MODEL, "--no-save"]),
            ("`assign`, making the database", None, ["assign", MODEL]),
            ("`assign`, demo database", self._demo, ["assign", MODEL]),
            ("`assign --no-save`", None, ["assign", MODEL, "--no-save"]),
            ("`assign --method=trace`", self._demo, ["assign", MODEL, "--method=trace"]),
        ]:
            ratio(label, self._on(db, *arguments, runs=11).seconds, bare, "1.7")
        ratio("`--help`", cost(OPUSDB, "--help", runs=11).seconds, bare)

    def peers(self):
        heading("Peer, on both cores", "Its seconds", "Ours", "Ratio", "Goal")
        files = sorted((self.data / "reference").iterdir())
        sample = files[::200]
        for index, file in enumerate(sample):
            atoms = gzip.decompress(file.read_bytes())
            (self.scratch / f"{index}.pdb").write_bytes(_CRYST1 + atoms[atoms.index(b"ATOM ") :])
        commands = [
            ["mkdssp", "--output-format=dssp", self.scratch / f"{index}.pdb"]
            for index in range(len(sample))
        ]
        theirs = _on_both_cores(commands) * len(files) / len(sample)
        ours = self._on(None, "assign", self.data / "reference", *QUIET).seconds
        ratio(f"mkdssp, `reference` (scaled from {len(sample)} chains)", theirs, ours, "5")

        files = sorted((self.data / "casp12").rglob("*.pdb"))
        sample = files[::5]
        commands = [["voronota-voromqa", "-i", file] for file in sample]
        theirs = _on_both_cores(commands) * len(files) / len(sample)
        ours = self._on(self._reference, "score", self.data / "casp12", "--format=csv").seconds
        ratio(f"VoroMQA, `casp12` (scaled from {len(sample)} models)", theirs, ours, "200")

    def growth(self):
        heading("Ten times the input", "Seconds", "At 10x", "GB", "At 10x")
        complexes = [self.scratch / f"complex{size}.cif" for size in (10_000, 100_000)]
        for path, size in zip(complexes, (10_000, 100_000), strict=True):
            tiled_complex(EXAMPLES / "5nul.pdb", size, path)
        for label, inputs in [
            ("5,392 files", [[self.data / "decoys"] * copies for copies in (1, 10)]),
            ("a complex of 10,000 residues", [[path] for path in complexes]),
        ]:
            for command in (["score"], ["assign"], ["assign", "--method=trace"]):
                one, ten = (
                    self._on(self._reference, *command, *paths, "--format=csv", runs=1)
                    for paths in inputs
                )
                figures = (one.seconds, ten.seconds, one.gigabytes, ten.gigabytes)
                row(f"`{' '.join(command)}`, {label}", *(f"{figure:.2f}" for figure in figures))

    def formats(self):
        entries = self.data / "entries"
        heading("On `entries`", "Seconds", "Parsing", "Ratio", "Goal")
        floor = parsing(entries)
        ratio("`ingest`", self._on(None, "ingest", entries).seconds, floor)
        for command in ("score", "assign"):
            for options in (
                [],
                ["--no-save"],
                *(
                    ["--level=residues", f"--format={f}"]
                    for f in ("table", "csv", "json", "parquet")
                ),
            ):
                seconds = self._on(self._reference, command, entries, *options, runs=1).seconds
                ratio(f"`{' '.join([command, *options])}`", seconds, floor)
        for function in (score, assign):
            seconds = seconds_of(
                lambda f=function: f(entries, self._reference, save=False).to_arrow()
            )
            ratio(f"Python: `{function.__name__}(..., save=False).to_arrow()`", seconds, floor)

    def packaging(self):
        folder, ensemble = self.data / "parity", self.scratch / "ensemble"
        files = sorted(folder.rglob("*.pdb"))
        ensemble.mkdir()
        (ensemble / "all.pdb").write_text(joined_models(files))
        inputs = {"630 files": folder, "one ensemble": ensemble}
        for kind in ("zip", "gztar"):
            inputs[f"a {kind} archive"] = shutil.make_archive(self.scratch / "all", kind, folder)
        heading("`parity`, packed", "Seconds", "The loose files", "Ratio", "Goal")
        for command in ("score", "assign"):
            loose, *packed = (self._on(None, command, p).seconds for p in inputs.values())
            for label, seconds in zip(list(inputs)[1:], packed, strict=True):
                ratio(f"`{command}`, {label}", seconds, loose)

    def upkeep(self):
        other, out = self._ingested(self.data / "entries"), self.scratch / "out"
        decoys = self.data / "decoys"
        heading("On the ingested `reference`", "Seconds", "GB")
        for label, arguments in [
            ("`ingest reference` again", ["ingest", self.data / "reference"]),
            ("`merge`, of `entries`", ["merge", other]),
            ("`remove`, one entry", ["remove", "1h9m_A"]),
            ("`assign`, all that is stored", ["assign", "--format=csv"]),
            ("`evaluate decoys --quality`", ["evaluate", decoys, f"--quality={decoys}.tsv"]),
            ("`export`", ["export", out, "--overwrite"]),
            ("`export --cnd-only`", ["export", out, "--overwrite", "--cnd-only"]),
            ("`export --parquet`", ["export", f"{out}s", "--overwrite", "--parquet"]),
            ("`query`, one CND row", ["query", "FROM cnd WHERE sequence = 'GKTTL'"]),
            ("`query --named table3`", ["query", "--named=table3"]),
            ("`query --named motif`", ["query", "--named=motif", "--set=motif=G.GK[ST]"]),
            ("`report`", ["report"]),
        ]:
            row(label, *(f"{figure:.2f}" for figure in self._on(self._reference, *arguments)))

    def scale(self):
        heading("Generated reference, 4 GB limit", "Seconds", "Baseline", "Ratio", "Goal")
        tenth, whole = self.scratch / "tenth.duckdb", self.scratch / "whole.duckdb"
        small = generate(tenth, self.data / "reference", 10_000_000)
        build = generate(whole, self.data / "reference", 100_000_000)
        ratio("Full CND build, against ten times that of a tenth", build, 10 * small, "1.5")
        size, rows = whole.stat().st_size / 1e9, self._count(whole, "observations")
        limit = ("--db", whole, "--memory-limit=4GB")
        ten = sorted((self.data / "assign-test").iterdir())[:10]
        added = cost(OPUSDB, "ingest", *ten, *limit, runs=1)
        ratio("Ten more entries, against the full build", added.seconds, build, "0.2")
        demo = self._on(self._demo, "score", MODEL, runs=5).seconds
        seconds = cost(OPUSDB, "score", MODEL, *limit, runs=5).seconds
        ratio("One model scored, against the demo database", seconds, demo, "4")
        distinct = self._count(
            whole, "(SELECT DISTINCT core, flanks FROM observation_rows WHERE reach = 5)"
        )
        print(f"\n{rows:,} observations, {distinct:,} distinct 11-mers, {size:.1f} GB")

    def _on(self, db, *arguments, runs=3):
        """The cost of a command on a fresh copy of `db`, or with no database yet."""

        def reset():
            self.work.unlink(missing_ok=True)
            if db:
                shutil.copy(db, self.work)
                subprocess.run(["sync", self.work], check=True)

        return cost(OPUSDB, *arguments, "--db", self.work, runs=runs, before=reset)

    def _count(self, path, table):
        return Database(path).query(f"SELECT count(*) AS n FROM {table}").to_dicts()[0]["n"]

    def _ingested(self, folder):
        path = self.scratch / f"{folder.name}.duckdb"
        if not path.exists():
            cost(OPUSDB, "ingest", folder, "--db", path, runs=1)
        return path

    @cached_property
    def _reference(self):
        return self._ingested(self.data / "reference")

    @cached_property
    def _demo(self):
        return self._ingested(EXAMPLES / "family")


def _on_both_cores(commands):
    with ThreadPoolExecutor(2) as pool:
        return seconds_of(lambda: list(pool.map(lambda c: cost(*c, runs=1), commands)), runs=1)


def main():
    sections = [name for name in vars(Bench) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description="Measure speed, memory and size.")
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, Path(scratch))
        for section in arguments.sections or sections:
            getattr(bench, section)()


if __name__ == "__main__":
    main()
