"""The ids by which a judgment names the rubric and the anchors that it was made with."""

from codecs import BOM_UTF8
from typing import NamedTuple, Self

from gatebook.formats.errors import MAX_LEDGER_BYTES
from gatebook.git import objects
from gatebook.git.tree import Kind, Tree
from gatebook.rows.store import content


class Version(NamedTuple):
    # Empty where there is no such file.
    id: str
    # The same text has other ids under git's other hash, and without CRLF or a BOM.
    aliases: frozenset[str] = frozenset()

    @classmethod
    def of(cls, tree: Tree, path: str, limit: int = MAX_LEDGER_BYTES) -> Self:
        target = tree.resolve(path)
        if target is None or tree.kind(target) is not Kind.FILE:
            return cls("")
        if tree.size(target) > limit:
            return cls(tree.blob_id(target))
        data = content(tree, target)
        forms = {data, data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")}
        ids = (objects.blob_id(form, name) for name in ("sha1", "sha256") for form in forms)
        return cls(tree.blob_id(target), frozenset(ids))

    def canonical(self, written: str) -> str:
        return self.id if written in self.aliases else written

    @property
    def names(self) -> list[str]:
        return [self.id, *sorted(self.aliases - {self.id})]
