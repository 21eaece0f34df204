"""The tree of a commit or of the index."""

from collections.abc import Iterator, Mapping, Sequence

from gatebook.git import paths
from gatebook.git.objects import Entry, Objects
from gatebook.git.tree import Kind, Tree


class ObjectTree(Tree):
    """Reads only the folders that are asked about, so its cost does not grow with the repository."""

    def __init__(self, objects: Objects, tree_id: str) -> None:
        self.id = tree_id
        self._objects = objects
        self._entries: dict[str, Entry | None] = {paths.ROOT: Entry(Kind.FOLDER, tree_id)}
        self._all_files: list[str] | None = None

    def entry(self, path: str) -> Entry | None:
        if path not in self._entries:
            entry = self._entries[paths.ROOT]
            for name in path.split("/"):
                entry = self._inside(entry).get(name)
            self._entries[path] = entry
        return self._entries[path]

    def kind(self, path: str) -> Kind | None:
        entry = self.entry(path)
        return entry.kind if entry else None

    def children(self, folder: str) -> Sequence[str]:
        return sorted(self._inside(self.entry(folder)))

    def files(self, folder: str = paths.ROOT) -> Sequence[str]:
        if folder != paths.ROOT:
            return sorted(self._walk(folder))
        if self._all_files is None:
            self._all_files = sorted(self._list_all())
        return self._all_files

    def files_named(self, name: str) -> Sequence[str]:
        if self._all_files is not None:
            return super().files_named(name)
        # git picks them out several times faster than it can list the tree for us.
        listing = "diff-tree", "-r", "-z", "--name-only", "--no-renames", self._objects.empty_tree, self.id
        found = self._objects.git.without_index().records(*listing, "--", f":(top,icase)*{name}")
        return sorted(path for path in found if paths.name(path).lower() == name)

    def read(self, path: str) -> bytes:
        return self._objects.read(self.blob_id(path))

    def size(self, path: str) -> int:
        return self.sizes([path])[0]

    def sizes(self, files: Sequence[str]) -> list[int]:
        blobs = [path for path in files if self.kind(path) is not Kind.SUBMODULE]
        sizes = dict(zip(blobs, self._objects.sizes(map(self.blob_id, blobs)), strict=True))
        return [sizes.get(path, 0) for path in files]

    def blob_id(self, path: str) -> str:
        entry = self.entry(path)
        if entry is None:
            raise KeyError(path)
        return entry.id

    def _inside(self, entry: Entry | None) -> Mapping[str, Entry]:
        return self._objects.folder(entry.id) if entry and entry.kind is Kind.FOLDER else {}

    def _walk(self, top: str) -> Iterator[str]:
        pending = [(top, self.entry(top))]
        while pending:
            folder, folder_entry = pending.pop()
            for name, entry in self._inside(folder_entry).items():
                path = f"{folder}/{name}"
                self._entries[path] = entry
                if entry.kind is Kind.FOLDER:
                    pending.append((path, entry))
                else:
                    yield path

    def _list_all(self) -> Iterator[str]:
        for record in self._objects.git.records("ls-tree", "-r", "-t", "-z", "--full-tree", self.id):
            about, _, path = record.partition("\t")
            mode, _, object_id = about.split(" ")
            entry = self._entries[path] = Entry.of(mode, object_id)
            if entry.kind is not Kind.FOLDER:
                yield path
