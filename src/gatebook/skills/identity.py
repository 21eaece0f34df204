"""What tells one skill from another, and one fault of its YAML from another. Both must read broken files."""

import re
from collections import Counter
from itertools import islice, pairwise

from gatebook.engine.identity import Identity, text_of, word_pairs
from gatebook.formats import yaml
from gatebook.formats.errors import Unreadable
from gatebook.git.tree import Tree
from gatebook.skills import discovery

_FIELD = re.compile(r"""^["']?(\w[\w.-]*+)["']?[ \t]*+:""", re.MULTILINE)
_FENCE = re.compile(r"^---[ \t]*+$", re.MULTILINE)
_DESCRIPTION = re.compile(r"^description:(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
# Any further fields count as part of the last.
_MAX_FIELDS = 200


def of_skill(tree: Tree, subject: str) -> Identity:
    folder = tree.resolve(subject)
    path = folder and discovery.skill_file(tree, folder, subject)
    if not (folder and path):
        return Identity({})
    text = text_of(tree, [path])
    description = _DESCRIPTION.search(text)
    parts = _FENCE.split(text, maxsplit=2)
    texts = {
        "description": description[1] if description else "",
        "body": parts[2] if len(parts) == 3 and not parts[0].strip() else text,
        "code": text_of(tree, (file for file in tree.files(folder) if file.endswith(".py"))),
    }
    return Identity({name: word_pairs(each) for name, each in texts.items()})


def faulty_fields(frontmatter: str) -> tuple[str, ...]:
    """Return the fields that are repeated, or invalid even alone. A parser names only the first fault."""
    starts = [(0, ""), *((m.start(), m[1]) for m in islice(_FIELD.finditer(frontmatter), _MAX_FIELDS))]
    faulty = {name for name, count in Counter(name for _, name in starts).items() if count > 1}
    for (start, name), (end, _) in pairwise([*starts, (len(frontmatter), "")]):
        try:
            yaml.load(frontmatter[start:end])
        except Unreadable:
            faulty.add(name)
    return tuple(sorted(faulty))
