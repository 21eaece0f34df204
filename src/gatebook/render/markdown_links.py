"""Links from a Markdown report to the forge that hosts the repository."""

from dataclasses import dataclass
from urllib.parse import quote

from gatebook.render.markdown_text import code


@dataclass(frozen=True)
class Links:
    """With no addresses given, everything is plain text."""

    repository_url: str = ""
    run_url: str = ""
    # The commit that line numbers refer to, and the paths that it holds: a deleted file has no page.
    revision: str = ""
    present: frozenset[str] = frozenset()

    def file(self, path: str, line: int | None = None, label: str | None = None) -> str:
        label = label or code(f"{path}:{line}" if line else path)
        if not (self.repository_url and path in self.present):
            return label
        # Without plain=1 GitHub renders Markdown and ignores the line.
        anchor = f"?plain=1#L{line}" if line else ""
        target = quote(path, errors="surrogateescape")
        return f"[{label}]({self.repository_url}/blob/{self.revision}/{target}{anchor})"

    def commit(self, commit_id: str) -> str:
        label = code(commit_id[:7])
        return f"[{label}]({self.repository_url}/commit/{commit_id})" if self.repository_url else label
