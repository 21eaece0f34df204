"""The repository's list of the standards that its skills may cite."""

from gatebook.formats import yaml
from gatebook.formats.errors import Cause, Unreadable


def standard_id(entry: object) -> str | None:
    """The id in a list entry, which is the id itself or a map with an `id`."""
    value = entry.get("id") if isinstance(entry, dict) else entry
    is_id = isinstance(value, str | int | float) and not isinstance(value, bool)
    return str(value).strip() or None if is_id else None


def read_ids(text: str) -> frozenset[str]:
    """The ids, case-folded, from a list of entries or a map by id, under `standards` or at the top."""
    value = yaml.load(text).value
    entries = value.get("standards", value) if isinstance(value, dict) else value
    if entries is not None and not isinstance(entries, list | dict):
        hint = "Write `standards:` and under it one `- id: ...` for each standard."
        raise Unreadable(Cause.SYNTAX, "it holds no list of standards", hint, 1)
    return frozenset(found.casefold() for entry in entries or () if (found := standard_id(entry)))
