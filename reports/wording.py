"""Numbers and names as a reader should see them."""

import math
import re
from pathlib import PurePosixPath, PureWindowsPath

_LONGEST_NAME = 120


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def number(value: object, pattern: str = ",.0f") -> str:
    """Empty where there is no number, and never minus zero."""
    if not isinstance(value, int | float) or not math.isfinite(value):
        return ""
    return re.sub(r"^-(?=[0.%]+$)", "", format(value, pattern))


def brief(text: object) -> str:
    """Someone's own text, on one line and of bounded length. The middle is what goes."""
    line, half = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(text)), _LONGEST_NAME // 2
    return line if len(line) <= _LONGEST_NAME else f"{line[: half - 1]}…{line[-half:]}"


def model_name(file: str, model: int) -> str:
    """A page gets passed on, so of an absolute path it shows only the end."""
    path = PureWindowsPath(file) if PureWindowsPath(file).drive else PurePosixPath(file)
    shown = "/".join(["…", *path.parts[1:][-2:]]) if path.is_absolute() else file
    return brief(shown) + ("" if model == 1 else f" #{model}")
