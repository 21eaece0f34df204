"""Where a spec went that the gate no longer finds: nowhere, to another gated folder, or out of the gate."""

from collections.abc import Sequence
from functools import cached_property

from gatebook.engine.gate import Job
from gatebook.engine.identity import Terms, text_of, word_pairs
from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.git.tree import Kind
from gatebook.intent import folders, material, recognition, rules
from gatebook.intent.folders import SpecFolder
from gatebook.intent.reading.spec import Spec
from gatebook.intent.settings import IntentSettings
from gatebook.model import Finding, Severity

# A page that gains this share of the criteria's wording holds the spec.
_MOST = 0.6
_PAGES = ("", "md", "markdown", "mdx", "txt", "rst", "adoc", "org", "html")


class Departures:
    def __init__(self, job: Job[IntentSettings]) -> None:
        self.job = job
        self.base, self.head = job.change.base, job.change.head

    def of(self, before: SpecFolder) -> Finding | None:
        """Return the finding for a folder that had a spec and evals in base, and has no spec now."""
        assert before.spec
        renames = self.job.change.renames(self.base)
        moved = [new for new, old in renames.items() if old == before.spec]
        if any(map(self._is_found, moved)):
            return None
        holders = moved or self._holders(before.spec)
        if holders and not any(map(self._is_still_checked, holders)):
            return self.ungated(before.spec, holders[0])
        return rules.SPEC_RETIRED.finding(before.spec, None, "the spec was deleted with its evals")

    def ungated(self, old: str, new: str) -> Finding:
        """Return the finding for a spec that left the gate. To archive finished work whole is routine."""
        folder = folders.look(self.head, paths.parent(new))
        is_archived = folder.spec == new and folder.evals and recognition.is_finished(self.base, old)
        what = f"lives on in {quoted(new)}" if new != old else "is no longer under `spec_dir`"
        message = f"the spec {quoted(old)} {what}, where the gate checks no evals"
        return rules.SPEC_UNGATED.finding(new, 1, message, severity=Severity.NOTE if is_archived else None)

    def _is_found(self, path: str) -> bool:
        """Return whether the gate finds a spec at this path, and so holds it to the evals that it had."""
        folder, spec_dir = paths.parent(path), self.job.settings.spec_dir
        is_searched = folders.is_searched(self.head, spec_dir, folder) and not self.job.is_excluded(folder)
        return is_searched and folders.look(self.head, folder).spec == path

    def _is_still_checked(self, path: str) -> bool:
        """Return whether the criteria were merged into the system spec, or into a spec with evals."""
        folder, spec_dir = paths.parent(path), self.job.settings.spec_dir
        if folder == self.head.resolve(spec_dir) and folders.SYSTEM_FILE.fullmatch(paths.name(path)):
            return True
        has_evals = self._is_found(path) and folders.look(self.head, folder).has_evals
        return has_evals and folders.is_gated(self.head, spec_dir, folder)

    def _holders(self, spec_path: str) -> list[str]:
        """Return the files that gained the spec's criteria. git sees no rename once half is rewritten."""
        spec = material.read_spec(self.base, spec_path)
        criteria = [each.text for each in spec.criteria] if isinstance(spec, Spec) else []
        wanted = Terms().union(*map(word_pairs, criteria or [text_of(self.base, [spec_path])]))
        return [
            path for path, gained in self._gains if wanted and len(wanted & gained) >= _MOST * len(wanted)
        ]

    @cached_property
    def _gains(self) -> Sequence[tuple[str, Terms]]:
        """Each page that the change writes, with the word pairs that are new in it."""
        change = self.job.change
        new = (path for path in self.head.files() if not self.base.kind(path))
        written = list(new) if change.checks_everything else change.changed
        return [
            (path, word_pairs(text_of(self.head, [path])) - word_pairs(text_of(self.base, [path])))
            for path in written
            if _is_page(path) and self.head.kind(path) is Kind.FILE
        ]


def _is_page(path: str) -> bool:
    """Return whether a file may hold a spec. `spec.md.old` and `spec.yml` may."""
    stem, _, extensions = paths.name(path).lower().partition(".")
    return stem in ("spec", "requirements") or any(each in _PAGES for each in extensions.split("."))
