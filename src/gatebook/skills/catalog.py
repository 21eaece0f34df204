"""What a skill is checked against: the other skills of its tree, and the standards map."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gatebook.formats.errors import Unreadable
from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.skills import discovery, standards_map
from gatebook.skills.source import Source


def normal(name: str) -> str:
    return unicodedata.normalize("NFKC", name)


@dataclass(frozen=True)
class Catalog:
    """What the skills of one tree share."""

    tree: Tree
    is_excluded: Callable[[str], bool]
    _names: dict[str, str | None] = field(default_factory=dict)

    @cached_property
    def _folders_by_name(self) -> Mapping[str, Sequence[str]]:
        folders = defaultdict(list)
        for folder in discovery.candidate_folders(self.tree):
            folders[normal(paths.name(folder))].append(folder)
        return folders

    def namesake(self, name: str, folder: str) -> str | None:
        """Another skill that rightly has `name`. That can only be in a folder so called, or at the root."""
        for others in self._folders_by_name.get(name, ()), self._folders_by_name.get(paths.ROOT, ()):
            for other in others:
                if other != folder and self._name_of(other) == name:
                    return other
        return None

    def _name_of(self, folder: str) -> str | None:
        if folder not in self._names:
            path = discovery.skill_file(self.tree, folder)
            skipped = path is None or self.is_excluded(folder) or self.is_excluded(path)
            name = Source.read(self.tree, path).fields.get("name") if path and not skipped else None
            self._names[folder] = normal(name) if isinstance(name, str) else None
        return self._names[folder]

    @cached_property
    def standards(self) -> frozenset[str] | Unreadable | None:
        """The ids in the repository's standards map, why they cannot be read, or None if it has no map."""
        if self.tree.kind(discovery.STANDARDS_MAP) is None:
            return None
        try:
            return standards_map.read_ids(self.tree.text(discovery.STANDARDS_MAP))
        except Unreadable as fault:
            return fault
