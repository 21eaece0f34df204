"""Writing a scorecard over an earlier one, without losing the keys that its users added.

It works on YAML nodes, so that a value such as `1.10` or `no` stays as it was written.
"""

from collections.abc import Mapping

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gatebook.formats.yaml import compose
from gatebook.intent.scoring.flags import Dimension
from gatebook.render import evidence

OVERRIDE_KEYS = ("overridden", "justification", "overridden_by", "override_date", "digest")
# gatebook's own keys that a new scorecard may lack. The old values would be false in it.
_OPTIONAL = {
    ("override",),
    *(("override", key) for key in OVERRIDE_KEYS),
    *((section, dimension.value) for section in ("weights", "reasoning") for dimension in Dimension),
}
# These tell one conflict or regression signal from another.
_ENTRY_KEYS = ("spec_id", "file", "eval", "section", "behavior")

_Keys = tuple[str | None, ...]


def updated(text: str, card: Mapping[str, object]) -> str:
    """Return the YAML mapping in `text` with the values of `card`, and with its other keys as they were."""
    old, new = compose(text), compose(evidence.dump(card))
    assert new is not None
    return str(yaml.serialize(_merged(old, new, ()), allow_unicode=True, width=2**30))


def _merged(old: Node | None, new: Node, keys: _Keys) -> Node:
    if isinstance(old, SequenceNode) and isinstance(new, SequenceNode):
        entries: dict[tuple[str, ...], list[Node]] = {}
        for entry in reversed(old.value):
            entries.setdefault(_identity(entry), []).append(entry)
        formers = (alike.pop() if (alike := entries.get(_identity(entry))) else None for entry in new.value)
        items = [_merged(former, entry, keys) for former, entry in zip(formers, new.value, strict=True)]
        return SequenceNode(new.tag, items, flow_style=new.flow_style)
    if not (isinstance(old, MappingNode) and isinstance(new, MappingNode)):
        return new
    fresh = {_text(key): (key, value) for key, value in new.value}
    pairs = []
    for key, value in old.value:
        path = (*keys, _text(key))
        if path[-1] in fresh:
            pairs.append((key, _merged(value, fresh.pop(path[-1])[1], path)))
        elif path not in _OPTIONAL:
            pairs.append((key, value))
        elif (
            isinstance(value, MappingNode) and (rest := _merged(value, MappingNode(new.tag, []), path)).value
        ):
            pairs.append((key, rest))
    return MappingNode(new.tag, [*pairs, *fresh.values()], flow_style=False)


def _identity(entry: Node) -> tuple[str, ...]:
    fields = (
        {_text(key): _text(value) for key, value in entry.value} if isinstance(entry, MappingNode) else {}
    )
    return tuple(fields.get(key) or "" for key in _ENTRY_KEYS)


def _text(node: Node) -> str | None:
    return str(node.value) if isinstance(node, ScalarNode) else None
