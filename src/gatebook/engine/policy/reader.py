"""Reading a tree's policy from `.gatebook.yml` and `.claude/sdlc.local.md`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatebook.engine.policy.model import POLICY_FILES, Policy, Settings
from gatebook.gates.intent.settings import LOCAL_SETTINGS, local_keys
from gatebook.git.tree import Tree
from gatebook.model import BadPolicy
from gatebook.readers import frontmatter
from gatebook.readers.errors import Unreadable

if TYPE_CHECKING:
    from gatebook.readers.yaml import Document

Keys = tuple[str | int, ...]
_CHOICES = {"skills": "profile", "intent": "risk_levels", "predictions": "proof", "overrides": "approval"}


class Source:
    """The settings as written, and the file and line that each came from."""

    def __init__(self, tree: Tree) -> None:
        present = [path for path in POLICY_FILES if tree.kind(path)]
        if len(present) > 1:
            raise BadPolicy(present[1], None, f"`{present[0]}` is here too", "Keep one policy file.")
        self.path = present[0] if present else None
        self._document = _policy_document(tree, self.path) if self.path else None
        self._local = _local_document(tree) if tree.kind(LOCAL_SETTINGS) else None
        self.data = _spelled_out(self._document.value or {}) if self._document else {}
        self._borrowed = self._borrow_local_settings()
        _lower_choices(self.data)

    def place(self, keys: Keys) -> tuple[str, int | None]:
        if self._local and keys[:1] == ("intent",) and (self._borrowed or not self._document):
            named = self._borrowed.get(str(keys[1])) if keys[1:] else None
            if named or not (self._document and self._document.node("intent")):
                return LOCAL_SETTINGS, self._local.line(*(named or ("gates", "eval-intent")), *keys[2:])
        return self.path or POLICY_FILES[0], self._document.line(*keys) if self._document else None

    def _borrow_local_settings(self) -> dict[str, tuple[str, ...]]:
        intent = self.data.get("intent", {})
        if not (self._local and isinstance(intent, dict)):
            return {}
        local: Any = self._local.value
        borrowed = {name: keys for name, keys in local_keys(local).items() if name not in intent}
        if borrowed:
            self.data["intent"] = intent | {
                name: reduce(getitem, keys, local) for name, keys in borrowed.items()
            }
        return borrowed


def plain_root(folder: Path) -> Path:
    """Without git, the policy file marks the top."""
    tops = (top for top in (folder, *folder.parents) if any((top / name).is_file() for name in POLICY_FILES))
    return next(tops, folder)


def read(tree: Tree) -> Policy:
    """Raises BadPolicy."""
    source = Source(tree)
    if not source.data:
        return Policy(path=source.path)
    from gatebook.engine.policy.validation import validate

    settings = validate(source.data, source.place)
    return Policy(settings, _schemas(tree, settings, source), source.path)


def _schemas(tree: Tree, settings: Settings, source: Source) -> dict[str, object]:
    found: dict[str, object] = {}
    for position, entry in enumerate(settings.ledgers):
        if entry.schema_path is None:
            continue
        from gatebook.gates.ledger import schemas

        if not tree.resolve(entry.schema_path):
            hint = "Commit the schema, or correct its path, which starts at the repository's root."
            raise BadPolicy(
                *source.place(("ledgers", position, "schema")), f"there is no file `{entry.schema}`", hint
            )
        found |= schemas.collect(tree, entry.schema_path)
    return found


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise BadPolicy(path, error.line, error.message, error.hint) from None


def _policy_document(tree: Tree, path: str) -> "Document":
    from gatebook.readers import yaml

    with _reading(path):
        document = yaml.load(tree.text(path))
    if not isinstance(document.value, dict | None):
        raise BadPolicy(path, 1, "the policy is not a mapping", "Start with a key, such as `ledgers:`.")
    return document


def _local_document(tree: Tree) -> "Document | None":
    from gatebook.readers import yaml

    with _reading(LOCAL_SETTINGS):
        try:
            block = frontmatter.split(tree.text(LOCAL_SETTINGS).lstrip("\n")).frontmatter
            return yaml.load(block, frontmatter.FIRST_LINE) if block else None
        except Unreadable:
            # Another tool uses this name too. Its file is no concern of ours, however broken.
            content = tree.document(LOCAL_SETTINGS).replace(b"\0", b"")
            if b"eval-intent" in content or b"spec_dir" in content:
                raise
            return None


def _lower_choices(data: dict[str, Any]) -> None:
    for section, key in _CHOICES.items():
        match data[section].get(key) if isinstance(data.get(section), dict) else None:
            case str(word):
                data[section] = data[section] | {key: word.lower()}
            case list(words):
                data[section] = data[section] | {key: [str(word).lower() for word in words]}


def _spelled_out(written: Any) -> dict[str, Any]:
    """Expand the short forms: a bare pattern, a lone item for a list, and an empty section."""
    data = {
        key: value
        for key, value in written.items()
        if value is not None or key not in Settings.__annotations__
    }
    for key in ("ledgers", "exclude"):
        if isinstance(data.get(key), str | dict):
            data[key] = [data[key]]
    if isinstance(data.get("ledgers"), list):
        data["ledgers"] = [{"path": item} if isinstance(item, str) else item for item in data["ledgers"]]
    if isinstance(data.get("rules"), dict):
        # YAML reads a bare `off` as false.
        data["rules"] = {
            rule: "off" if level is False else str(level).lower() for rule, level in data["rules"].items()
        }
    return data
