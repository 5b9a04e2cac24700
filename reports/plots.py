"""Histograms as small inline SVG. They hold numbers and our own labels, never a user's text."""

import io
import re
from typing import NamedTuple

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator, StrMethodFormatter
from numpy.typing import ArrayLike

_BARS, _OURS, _PAPERS, _INK, _RULE = "#56B4E9", "#0072B2", "#D55E00", "#56616d", "#dde2e7"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "opusdb",
    "font.size": 9,
    "axes.edgecolor": _INK,
    "axes.labelcolor": _INK,
    "axes.linewidth": 0.6,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": _RULE,
    "grid.linewidth": 0.6,
    "text.color": _INK,
    "xtick.color": _INK,
    "ytick.color": _INK,
    "ytick.left": False,
    "legend.frameon": False,
}


class Marks(NamedTuple):
    """One statistic, in this database and in the paper."""

    name: str
    ours: float
    papers: float
    pattern: str = ".2f"


def histogram(
    values: ArrayLike,
    counts: ArrayLike,
    edges: ArrayLike,
    labels: tuple[str, str],
    marks: Marks | None = None,
    *,
    logarithmic: bool = False,
) -> Markup:
    """Each value is counted so many times; one beyond the edges goes in the nearest bin."""
    edges = np.asarray(edges, float)
    heights, _ = np.histogram(
        np.clip(values, edges[0], edges[-1]), edges, weights=np.asarray(counts)
    )
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure((3.6, 2.3))
        axes = figure.add_axes((0.15, 0.19, 0.81, 0.68 if marks else 0.77))
        axes.stairs(heights, edges, fill=True, color=_BARS, linewidth=0)
        axes.set(xlabel=labels[0], ylabel=labels[1], xscale="log" if logarithmic else "linear")
        axes.margins(x=0.02)
        if logarithmic:
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if edges[-1] < 500 else (1,)))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        if marks:
            ours, papers = (format(value, marks.pattern) for value in (marks.ours, marks.papers))
            axes.axvline(marks.ours, color=_OURS, label=f"{marks.name} here {ours}")
            axes.axvline(marks.papers, color=_PAPERS, linestyle="--", label=f"paper {papers}")
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1.02), ncols=2, borderaxespad=0)
        written = io.StringIO()
        figure.savefig(written, format="svg", transparent=True)
    return Markup(_inline(written.getvalue()))


def _inline(document: str) -> str:
    """Without what would clash in a page of several plots; text takes the page's own font."""
    svg = re.sub(r"(?s)<(metadata|style).*?</\1>", "", document[document.index("<svg") :])
    svg = re.sub(r'(?<=<g) id="\w+[\w.]*"| xmlns[:\w]*="[^"]*"|font-family: [^;"]*;?', "", svg)
    return re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d{4}\b", r"\1", svg))
