"""Decides whether a structure is new to the reference, already there, or a better copy.

An entry is known by its PDB id where it has one, and else by its content. Files with the same id
but different chains or domains are different parts, and are all kept.
"""

from collections import defaultdict
from typing import NamedTuple


class ChainKey(NamedTuple):
    name: str
    digest: str
    length: int
    first_number: int
    last_number: int


class EntryKey(NamedTuple):
    pdb_id: str | None
    revised: str | None
    chains: list[ChainKey]


class Verdict(NamedTuple):
    new_chains: list[bool]  # none of them: the entry is already there
    replaces: list[int]  # entry ids
    differs: bool = False  # from the stored copy that is kept in its place


class Catalogue:
    """The entries held so far."""

    def __init__(self) -> None:
        self._entries: dict[int, EntryKey] = {}
        self._by_mark: defaultdict[str, list[int]] = defaultdict(list)  # PDB id or chain digest

    def add(self, entry_id: int, entry: EntryKey) -> None:
        self._entries[entry_id] = entry
        for mark in _marks(entry):
            self._by_mark[mark].append(entry_id)

    def discard(self, entry_id: int) -> None:
        for mark in _marks(self._entries.pop(entry_id)):
            self._by_mark[mark].remove(entry_id)

    def judge(self, new: EntryKey) -> Verdict:
        new_chains, replaces, differs = [True] * len(new.chains), [], False
        for entry_id in sorted({i for mark in _marks(new) for i in self._by_mark.get(mark, ())}):
            held = self._entries[entry_id]
            if not (matches := _matches(new, held)):
                continue
            same_id = new.pdb_id is not None and new.pdb_id == held.pdb_id
            if same_id and new.revised and held.revised and new.revised < held.revised:
                return Verdict([False] * len(new.chains), [])
            later = same_id and (new.revised or "") > (held.revised or "")
            if (later and held.revised) or _contains(new, held, matches, better=later):
                replaces.append(entry_id)
                continue
            for own, other in matches:
                new_chains[own] = False
                differs |= new.chains[own].digest != held.chains[other].digest
        return Verdict(new_chains, replaces if any(new_chains) else [], differs)


def _marks(entry: EntryKey) -> set[str]:
    return {chain.digest for chain in entry.chains} | ({entry.pdb_id} if entry.pdb_id else set())


def _matches(new: EntryKey, held: EntryKey) -> list[tuple[int, int]]:
    """Indices of the chains that are the same thing in both."""
    if new.pdb_id and held.pdb_id and new.pdb_id != held.pdb_id:
        return []
    by_digest = {chain.digest: index for index, chain in enumerate(held.chains)}
    by_name = {chain.name: index for index, chain in enumerate(held.chains)}
    matches = []
    for own, chain in enumerate(new.chains):
        namesake = by_name.get(chain.name) if new.pdb_id and held.pdb_id else None
        if chain.digest in by_digest:
            matches.append((own, by_digest[chain.digest]))
        elif namesake is not None and _overlap(chain, held.chains[namesake]):
            matches.append((own, namesake))
    return matches


def _overlap(a: ChainKey, b: ChainKey) -> bool:
    """Whether the shorter lies mostly within the other: neighbouring domains may share a little."""
    shared = min(a.last_number, b.last_number) - max(a.first_number, b.first_number)
    return 2 * shared >= min(a.last_number - a.first_number, b.last_number - b.first_number)


def _contains(new: EntryKey, held: EntryKey, matches: list[tuple[int, int]], better: bool) -> bool:
    """Whether the new entry has all that the held one has, and more residues, an id or a date."""
    covered = {j for i, j in matches if new.chains[i].length >= held.chains[j].length}
    if len(covered) < len(held.chains):
        return False
    larger = sum(c.length for c in new.chains) > sum(c.length for c in held.chains)
    return (
        better
        or (larger and bool(new.pdb_id or not held.pdb_id))
        or (bool(new.pdb_id) and not held.pdb_id)
    )
