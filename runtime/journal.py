"""What happens during a run, beside its results."""

import logging
from dataclasses import dataclass, field


@dataclass
class Journal:
    """Collects a run's failures and notes. Subclass it to show them, or progress, your own way."""

    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: int = 0
    passed_over: int = 0  # files in folders and archives that are plainly not structures

    def fail(self, message: str) -> None:
        self.failures.append(message)
        self.show(message, failed=True)

    def note(self, message: str) -> None:
        self.notes.append(message)
        self.show(message, failed=False)

    def show(self, message: str, *, failed: bool) -> None:
        logging.getLogger("opusdb").log(logging.ERROR if failed else logging.WARNING, message)

    def advance(self, files: int) -> None:
        self.files += files
