"""The one exception that opusdb raises on purpose."""


class OpusError(Exception):
    """A failure that the user can act on. Its text is one line: what, why, and what to try."""
