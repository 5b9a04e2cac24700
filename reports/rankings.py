"""The page's section on scored models."""

import os
from operator import itemgetter
from typing import NamedTuple

from opusdb.reports.profiles import REACH, Profile, axis_limits, profile
from opusdb.reports.queries import Result, Row, grouped, run, within
from opusdb.store import Database

MOST_LISTED = 1000  # targets in the overview
MOST_RANKED = 200  # targets with a ranking of their own
MOST_ROWS = 3000  # in all rankings together
MOST_PROFILED = 2  # models of each target
MOST_PROFILED_RESIDUES = 60_000

_target = itemgetter("saved_at", "target")


class Ranking(NamedTuple):
    target: Row
    models: list[Row]
    folder: str  # that all of its files are in
    sql: str
    profiles: list[tuple[Row, Profile]]
    profile_sql: str
    unprofiled: int  # how many of its best models have no profile


class Rankings(NamedTuple):
    targets: Result
    ranked: list[Ranking]  # of the first targets


def rankings(db: Database) -> Rankings | None:
    targets = run(db, "report/targets", most=MOST_LISTED)
    if not targets.rows:
        return None
    chosen = targets.rows[:MOST_RANKED]
    first_ids = [target["first_id"] for target in chosen]
    models = run(db, "report/ranking", ids=first_ids, most=MOST_ROWS // len(chosen))
    models_of = grouped(models.rows, _target)

    # Every target's best model comes before any runner-up.
    best = (
        model
        for place in range(MOST_PROFILED)
        for target in chosen
        for model in models_of[_target(target)][place : place + 1]
        if model["rank"]
    )
    profiled = within(MOST_PROFILED_RESIDUES, best, itemgetter("residues"))
    residues = run(db, "report/profiles", ids=[m["score_id"] for m in profiled], reach=REACH)
    residues_of = grouped(residues.rows, itemgetter("score_id"))

    def ranking(target: Row) -> Ranking:
        own = models_of[_target(target)]
        drawn = {m["score_id"]: m for m in own if m["score_id"] in residues_of}
        limits = axis_limits([row for score_id in drawn for row in residues_of[score_id]])
        shared = os.path.commonprefix([model["file"] for model in own])  # noqa: RUF071
        return Ranking(
            target,
            own,
            shared[: shared.rfind("/") + 1],
            models.sql(ids=[target["first_id"]]),
            [(model, profile(residues_of[score_id], limits)) for score_id, model in drawn.items()],
            residues.sql(ids=list(drawn)),
            sum(bool(model["rank"]) for model in own[:MOST_PROFILED]) - len(drawn),
        )

    return Rankings(targets, list(map(ranking, chosen)))
