"""The files that every judge has."""

from gatebook.formats.errors import MAX_LEDGER_BYTES, Unreadable, too_large
from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.git.tree import Kind, Tree
from gatebook.judges import rules
from gatebook.judges.assessment import command
from gatebook.judges.layout import REGISTRY, Layout
from gatebook.model import Finding
from gatebook.rows.store import LFS_POINTER, content


def read(tree: Tree, layout: Layout) -> tuple[dict[str, str], list[Finding]]:
    """The text of each document that can be read, by path, and a finding for each deliverable that cannot."""
    texts, found = {}, []
    restore = (
        f"Restore it, or add a template with {command('init', layout)}. See that git does not ignore it."
    )

    def lacking(path: str, message: str, hint: str = restore, line: int | None = None) -> None:
        name = paths.relative(path, layout.folder)
        found.append(rules.MISSING.finding(path, line, f"`{name}` {message}", hint=hint, key=name))

    for path in layout.target, layout.surfaces, layout.rubric, layout.anchors, layout.config, layout.report:
        target = tree.resolve(path)
        wanted = Kind.FOLDER if path == layout.surfaces else Kind.FILE
        if target is None or tree.kind(target) is not wanted:
            lacking(path, f"is not a {wanted.value} in the repository" if tree.kind(path) else "is missing")
        elif path == layout.anchors and (size := tree.size(target)) > MAX_LEDGER_BYTES:
            refusal = too_large("the file", size, MAX_LEDGER_BYTES)
            lacking(path, f"cannot be read: {refusal.message}", refusal.hint)
        elif path == layout.anchors and content(tree, target).startswith(LFS_POINTER):
            lacking(path, "is a Git LFS pointer", "Store it in git itself.")
        elif path not in (layout.anchors, layout.surfaces):
            try:
                texts[path] = tree.text(path)
            except Unreadable as error:
                lacking(path, f"cannot be read: {error.message}", error.hint, error.line)
    if layout.rubric in texts and not texts[layout.rubric].strip():
        del texts[layout.rubric]
        lacking(layout.rubric, "is empty", "Write the rubric in it.")
    return texts, found


def no_folder(layout: Layout, line: int | None) -> Finding:
    message = (
        f"the registry has the judge {quoted(layout.name)}, but there is no folder {quoted(layout.folder)}"
    )
    hint = f"Remove the entry, or start the judge with {command('init', layout)}."
    return rules.MISSING.finding(REGISTRY, line, message, hint=hint, key="folder")
