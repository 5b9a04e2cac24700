"""The page's section on scored models."""

import os
from operator import itemgetter
from typing import NamedTuple

from opusdb.reports.profiles import REACH, Profile, axis_limits, profile
from opusdb.reports.queries import Result, Row, grouped, run, within
from opusdb.reports.tracks import tracks
from opusdb.reports.wording import model_name
from opusdb.store import Database

MOST_LISTED = 1000  # targets in the overview
MOST_RANKED = 300  # targets with a ranking of their own
MOST_ROWS = 4500  # in all rankings together
MOST_PROFILED = 2  # models of each target
MOST_PROFILED_RESIDUES = 80_000

_GROUPS = {"logodds": "Log-odds", "csf": "CSF", "coverage": "Coverage by length"}
_PATTERNS = {"csf_per_coordinate": ".2f", "coverage": ".0%"}
_target = itemgetter("saved_at", "target")


class Column(NamedTuple):
    name: str
    heading: str
    pattern: str


class Ranking(NamedTuple):
    target: Row
    models: list[Row]  # with a `name` added
    columns: dict[str, list[Column]]  # by group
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
    track_of = dict(zip(residues_of, tracks([*residues_of.values()]), strict=True))

    def ranking(target: Row) -> Ranking:
        own = _named(models_of[_target(target)])
        drawn = {m["score_id"]: m for m in own if m["score_id"] in residues_of}
        limits = axis_limits([row for score_id in drawn for row in residues_of[score_id]])
        return Ranking(
            target,
            own,
            _columns(own),
            models.sql(ids=[target["first_id"]]),
            [(m, profile(residues_of[i], track_of[i], limits)) for i, m in drawn.items()],
            residues.sql(ids=list(drawn)),
            sum(bool(model["rank"]) for model in own[:MOST_PROFILED]) - len(drawn),
        )

    return Rankings(targets, list(map(ranking, chosen)))


def _named(models: list[Row]) -> list[Row]:
    """Without the folder that they are all in."""
    shared = os.path.commonprefix([model["file"] for model in models])  # noqa: RUF071
    start = len(shared.rpartition("/")[0])
    start += start > 0  # the root stays, so that a path from there is still seen to be absolute
    return [m | {"name": model_name(m["file"][start:], m["model"])} for m in models]


def _columns(models: list[Row]) -> dict[str, list[Column]]:
    """The scores that any of these models has, whatever terms log-odds is made of."""
    groups: dict[str, list[Column]] = {}
    for name in models[0]:
        group, _, rest = name.partition("_")
        if group in _GROUPS and any(model[name] is not None for model in models):
            pattern = _PATTERNS.get(name) or _PATTERNS.get(group, ",.0f")
            column = Column(name, rest.replace("_", " ") or "total", pattern)
            groups.setdefault(_GROUPS[group], []).append(column)
    return groups
