"""Repositories for `gatebook init` to look at."""

import re

import yaml

POLICY, HOOKS = ".gatebook.yml", ".pre-commit-config.yaml"
WORKFLOW = ".github/workflows/gatebook.yml"
LOG = "logs/events.jsonl"
SOURCE = ("--source", "acme/gatebook", "--rev", "v1.2")
BROKEN_SKILL = {"skills/a/SKILL.md": "no frontmatter\n"}


def rows(*numbers):
    return "".join(f'{{"id": {number}}}\n' for number in numbers)


def grow(repo, *paths):
    for count in 1, 2, 3:
        repo.commit(dict.fromkeys(paths or [LOG], rows(*range(count))))


def init(repo, *args):
    run = repo.gatebook("init", "--yes", *args)
    assert run.code == 0, run.err
    return run.out


def loaded(repo, path):
    return yaml.safe_load(repo.read(path))


def listed(output, heading):
    """Return the lines under the heading that holds these words."""
    found = re.search(rf"^.*{heading}.*\n((?:  .*\n)+)", output, re.MULTILINE)
    return [line.strip() for line in found[1].splitlines()] if found else []


def snapshot(repo):
    return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}
