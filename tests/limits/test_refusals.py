"""A quick sample of `test_every_place.py`. Commands on huge files run under its caps."""

import pytest

from gatebook.git.disk_tree import WorkTree
from gatebook.git.repository import Repository
from tests.limits import capped, excess, sample
from tests.limits.places import PLACES, unrefused


def place_of(path):
    return next(place for place in reversed(PLACES) if place.path == path)


def test_huge_files_are_refused_without_being_read(example):
    paths = ".gatebook/effectiveness.jsonl", f"{sample.SPEC}/spec.md", "evidence/gatebook.yml", "predict.json"
    for path in paths:
        place_of(path).excesses[0].apply(example, path)
    commands = {"512 MiB": ["check --only outcomes", sample.RECORD, "fix"], "4 MiB": [sample.PREDICT]}
    commands["8 MiB"] = ["check --only intent", sample.VERIFY]
    runs = capped.run(example, [command for some in commands.values() for command in some])
    for named, some in commands.items():
        assert unrefused({command: runs[command] for command in some}, excess.Excess("size", named)) == {}


@pytest.mark.parametrize(
    ("path", "command"), [("schemas/refund.json", "check --only ledger"), ("predict.json", sample.PREDICT)]
)
def test_a_json_document_may_be_nested_200_deep_and_no_more(example, path, command):
    nesting = excess.JSON[1]
    nesting.apply(example, path)
    assert unrefused({command: example.gatebook(*command.split())}, nesting) == {}
    example.write({path: example.read(path).replace("[]", "1", 1)})
    run = example.gatebook(*command.split())
    assert nesting.named not in run.out + run.err


def test_fix_does_not_quote_its_way_under_a_limit(example):
    aliases, path = excess.YAML[2], "skills/issue-refund/SKILL.md"
    aliases.apply(example, path)
    before = example.read(path)
    assert unrefused({"fix": example.gatebook("fix", "skills")}, aliases) == {}
    assert example.read(path) == before


def test_record_says_why_it_left_a_huge_agent_file_alone(example):
    excess.DOCUMENT[0].apply(example, "agents/support.md")
    run = example.gatebook(*sample.RECORD.split())
    assert run.code == 0
    assert "agents/support.md:1 was not updated: the file is 420.0 MiB, over the limit of 8 MiB" in run.err


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_file_hashed_in_blocks_has_the_id_that_git_gives_it(repo, ending):
    repo.write({".gitattributes": "* text\n", "big.md": b"x" * 8 * capped.MIB + ending})
    with Repository.find(repo.path) as opened:
        assert WorkTree(repo.path, opened.objects).blob_id("big.md") == repo.git("hash-object", "big.md")
