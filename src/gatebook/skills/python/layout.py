"""Which of a skill's files are tests, and which file an import names."""

import sys
from collections.abc import Iterable, Sequence

from gatebook.git import paths
from gatebook.skills.python.scopes import Import


def is_contract_test(path: str) -> bool:
    name = paths.name(path)
    return name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py"))


def is_logic(path: str, folder: str) -> bool:
    *folders, name = paths.relative(path, folder).lower().split("/")
    return not is_contract_test(path) and name != "conftest.py" and {"test", "tests"}.isdisjoint(folders)


def is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names


class Layout:
    """Modules and packages are known by their place: the path without `.py` or `/__init__.py`.

    An edit of `sys.path` can make any folder a root, so an import may name any tail of a place.
    """

    def __init__(self, files: Iterable[str]) -> None:
        self.files = {path.removesuffix(".py").removesuffix("/__init__"): path for path in sorted(files)}
        self.places = {*self.files, *(f for path in self.files.values() for f in paths.ancestors(path))}
        self._by_name: dict[str, list[str]] = {}
        for place in sorted(self.places, key=lambda place: (place not in self.files, place)):
            self._by_name.setdefault(paths.name(place), []).append(place)

    def find(self, wanted: Import) -> tuple[str, Sequence[str]] | None:
        """The place of an import's first name, and the names that follow it."""
        here, names = paths.parent(wanted.path), wanted.name.split(".") if wanted.name else []
        if wanted.level:
            return paths.join(here, *[".."] * (wanted.level - 1)), names
        first, *rest = names
        beside = paths.join(here, first)
        if beside in self.files and f"{beside}.py" != wanted.path:
            return beside, rest
        if is_standard(first):
            return None
        others = [place for place in self._by_name.get(first, ()) if f"{place}.py" != wanted.path]
        fitting = [place for place in others if self._holds(place, rest)]
        return (max(fitting, key=lambda place: _shared(place, here)), rest) if fitting else None

    def _holds(self, place: str, rest: Sequence[str]) -> bool:
        return place in self.files or not rest or paths.join(place, rest[0]) in self.places

    def named_by(self, word: str) -> list[str]:
        """The files that a path or a dotted name in a string may mean."""
        word = word.replace("\\", "/")
        tail = word.removesuffix(".py") if word.endswith(".py") else word.replace(".", "/")
        tail = "/".join(part for part in tail.split("/") if part not in ("", ".", ".."))
        places = [place for place in self._by_name.get(paths.name(tail), ()) if place in self.files]
        closer = [place for place in places if f"/{place}".endswith(f"/{tail}")]
        return [self.files[place] for place in closer or places]


def _shared(place: str, folder: str) -> int:
    return len({*paths.ancestors(place)} & {folder, *paths.ancestors(folder)})
