"""Users' text on its way to a terminal."""

import re


def printable(text: str) -> str:
    """Names and titles must not be able to steer the terminal, or to break the line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
