"""A skill as the checks see it. Each part is read once, and only if a check asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.skills import discovery
from gatebook.skills.catalog import Catalog
from gatebook.skills.script import Script
from gatebook.skills.source import Source

_NOT_CODE = frozenset({"template", "templates", "fixtures", "testdata"})


@dataclass(frozen=True)
class Skill:
    catalog: Catalog
    folder: str
    # Its SKILL.md.
    path: str
    # The size of every file under the folder, those of nested skills too.
    package: Mapping[str, int]
    # The folder's path through a symlink, if it is checked as a host finds it there.
    linked_as: str | None = None

    @property
    def place(self) -> str:
        return self.linked_as or self.folder

    @property
    def tree(self) -> Tree:
        return self.catalog.tree

    @cached_property
    def source(self) -> Source:
        return Source.read(self.tree, self.path)

    @property
    def fields(self) -> Mapping[object, object]:
        return self.source.fields

    def line(self, *keys: str | int) -> int:
        """The line of a field, or the block's first line where it is missing."""
        header = self.source.header
        return header.line(*keys) if header and header.node(keys[0]) else 1

    @cached_property
    def files(self) -> Sequence[str]:
        """The files whose nearest skill this is."""
        inner = {paths.parent(path) for path in self.package if paths.name(path).lower() == "skill.md"}
        nested = {folder for folder in inner - {self.folder} if discovery.skill_file(self.tree, folder)}
        return [path for path in self.package if not nested or nested.isdisjoint(paths.ancestors(path))]

    @cached_property
    def scripts(self) -> Sequence[str]:
        """Its Python files. Templates and test data are not meant to run as they stand."""
        return [
            path
            for path in self.files
            if path.endswith(".py")
            and _NOT_CODE.isdisjoint(paths.relative(path, self.folder).lower().split("/"))
            and not self.catalog.is_excluded(paths.join(self.place, paths.relative(path, self.folder)))
        ]

    @cached_property
    def python(self) -> Sequence[Script]:
        return [Script.read(self.tree, path) for path in self.scripts]
