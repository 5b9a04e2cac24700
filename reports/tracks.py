"""How an element of secondary structure is drawn: its shape, and the viewer scripts' colour."""

from typing import NamedTuple

from opusdb.reports.viewers import _colour

_HELICES = {"H": "α helix", "G": "3₁₀ helix", "I": "π helix"}
_SHAPES_AND_NAMES = {
    **{code: ("helix", name) for code, name in _HELICES.items()},
    **{code.lower(): ("helix", f"left-handed {name}") for code, name in _HELICES.items()},
    "E": ("strand", "strand"),
    **{code: ("turn", f"{code}-turn") for code in "345"},
    "C": ("coil", "coil"),
    "-": ("blank", "unassigned"),
}


class Look(NamedTuple):
    shape: str  # a class in the style sheet
    name: str
    colour: str


def look(code: str, sheet: int | None = None) -> Look:
    code = code if code in _SHAPES_AND_NAMES else "-"
    return Look(*_SHAPES_AND_NAMES[code], _colour({"code": code, "sheet": sheet}))
