"""Writes the files that are made from the code. A test fails when one is out of date."""

import json
from pathlib import Path

from gatebook.engine.policy.validation import json_schema
from gatebook.engine.registry import all_rules
from gatebook.render.rules import reference

ROOT = Path(__file__).resolve().parents[1]


def generated() -> dict[Path, str]:
    return {
        ROOT / "docs/rules.md": reference(all_rules().values()),
        ROOT / "schemas/policy.json": json.dumps(json_schema(), indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_bytes(text.encode())
