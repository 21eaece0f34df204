"""New rows: syntax, schema and `unique`, and how a rejected one is mended."""

import json

import pytest

from tests.support.ledgers import LOG, START, found, names, policy, row, rows

SCHEMA = {
    "s.json": json.dumps({"required": ["id"], "properties": {"outcome": {"enum": ["failed", "success"]}}})
}
BAD = row(4, "s3cret")


def test_invalid_line_names_its_cause_line_and_commit(repo):
    repo.fork(policy() | {LOG: START})
    culprit = repo.commit({LOG: START + '{"id": 4, "cost": Infinity}\n'})
    repo.commit({LOG: repo.read(LOG) + row(5)})
    (error,) = repo.review().errors
    assert (error["line"], error["commit"], error["message"]) == (4, culprit, "`Infinity` is not JSON")


def test_old_bad_lines_never_block(repo):
    repo.fork(policy() | {LOG: row(1) + "torn\n"})
    repo.commit({LOG: row(1) + "torn\n" + row(2)})
    for verdict in repo.review(), repo.verdict("check"), repo.verdict("audit"):
        assert [(f["rule"], f["state"]) for f in verdict.findings] == [("ledger/invalid-row", "existing")]


def test_second_copy_of_an_old_bad_line_is_new(repo):
    repo.fork(policy() | {LOG: "torn\n" + row(1)})
    repo.commit({LOG: "torn\n" + row(9) + row(1) + "torn\n"})
    assert [error["line"] for error in repo.review().errors] == [4]


def test_only_new_lines_of_a_large_ledger_are_read(repo):
    large = "torn\n" + rows(*range(10_000))
    repo.fork(policy() | {LOG: large})
    repo.commit({LOG: large + "[]\n"})
    assert [finding["line"] for finding in repo.review().findings] == [10_002]


def test_flood_of_bad_lines_is_rolled_up(repo):
    repo.write(policy() | {LOG: "x\n" * 500})
    errors = repo.verdict("check").errors
    assert len(errors) == 20
    assert "480 later lines" in errors[-1]["message"]


def test_schema_failure_names_the_field_but_not_its_value(repo):
    repo.fork(policy(schema="s.json") | SCHEMA | {LOG: START})
    repo.commit({LOG: START + BAD, "s.json": "{}"})
    verdict = repo.review()
    assert "`outcome` fails `enum" in verdict.errors[0]["message"]
    assert "s3cret" not in verdict.text


@pytest.mark.parametrize("header", [{}, {"$id": "https://example.com/schemas/row.json"}])
def test_schema_may_refer_to_another_file(repo, header):
    main = header | {"properties": {"id": {"$ref": "parts/id.json#/$defs/id"}}}
    part = {"$defs": {"id": {"type": "integer"}}}
    repo.commit(
        policy(schema="s/row.json") | {"s/row.json": json.dumps(main), "s/parts/id.json": json.dumps(part)}
    )
    repo.write({LOG: row(1) + row("two")})
    assert found(repo.verdict("check")) == [("schema", 2)]


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ('{"properties": {"absent": {"$ref": "https://example.invalid/x.json"}}}', "leads nowhere"),
        ('{"$ref": "#/$defs/none"}', "leads nowhere"),
        ('{"$ref": "#/required", "required": ["a"]}', "leads nowhere"),
        ('{"$ref": "#"}', "without end"),
        ('{"type": "strnig"}', "not a valid JSON Schema"),
        ('{"pattern": "("}', "not a valid JSON Schema"),
        ('{\n"type": }', "s.json:2: invalid JSON"),
        ("[]", "not a JSON Schema"),
        (None, "there is no file `s.json`"),
    ],
)
def test_unusable_schema_is_no_pass(repo, schema, cause):
    repo.fork(policy(schema="s.json") | {"s.json": schema})
    repo.commit({LOG: START})
    for run in repo.gatebook("check"), repo.gatebook("check", "--base", "main"):
        assert run.code == 2
        assert cause in run.err


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (START + row(2, "success"), [("not-unique", 4)]),
        (START + row(2), [("not-unique", 4)]),
        (START + row(2.0, "success"), [("not-unique", 4)]),
        (row(3, "success") + START, [("not-unique", 1), ("rows-inserted", 1)]),
        (START + row(9, "success"), [("not-unique", 4)]),
        (START + row("2") + row(True), []),
        (START + "{}\n", [("no-unique-key", 4)]),
    ],
)
def test_unique(repo, after, expected):
    repo.fork(policy(unique="id", archive="old/") | {LOG: START, "old/1.jsonl": row(9)})
    repo.commit({LOG: after})
    assert found(repo.review()) == expected


@pytest.mark.parametrize("rejected", [BAD, row(3, "success"), '{"id": 4, "cost": NaN}\n'])
@pytest.mark.parametrize("merge", ["--no-ff", "--ff-only"])
def test_rejected_row_can_be_mended_and_the_audit_agrees(repo, rejected, merge):
    repo.fork(policy(schema="s.json", unique="id") | SCHEMA | {LOG: START})
    repo.commit({LOG: START + rejected})
    assert repo.review().blocked
    repo.stage({LOG: START + row(4)})
    assert names(repo.verdict("check", "--staged")) == ["row-repaired"]
    repo.commit()
    assert names(repo.review()) == names(repo.verdict("audit")) == ["row-repaired"]
    repo.switch("main")
    repo.git("merge", merge, "--no-edit", "topic")
    assert names(repo.verdict("audit")) == ["row-repaired"]


def test_rejected_row_in_base_stays_protected(repo):
    repo.commit(policy(schema="s.json") | SCHEMA)
    repo.fork({LOG: START + BAD})
    repo.stage({LOG: START})
    assert names(repo.verdict("check", "--staged")) == ["row-removed"]
    repo.commit()
    assert names(repo.review()) == names(repo.verdict("audit")) == ["row-removed"]


def test_later_schema_does_not_free_old_rows(repo):
    repo.commit(policy() | {LOG: START + BAD})
    repo.commit(policy(schema="s.json") | SCHEMA)
    repo.commit({LOG: START})
    assert names(repo.verdict("audit")) == ["row-removed"]


@pytest.mark.parametrize("clash", [row(4) + row(4, "success"), row(4, "success") + row(4)])
def test_repeating_a_key_does_not_free_its_first_holder(repo, clash):
    repo.fork(policy(unique="id") | {LOG: START})
    repo.commit({LOG: START + row(4)})
    repo.commit({LOG: START + clash})
    repo.commit({LOG: START + row(4, "success")})
    assert repo.review().rules("error") == ["ledger/row-removed"]


def test_rotated_rows_are_not_validated_again(repo):
    repo.commit(policy() | {LOG: BAD + START})
    repo.fork(policy(schema="s.json", archive="old/") | SCHEMA)
    repo.commit({LOG: START, "old/1.jsonl": BAD})
    assert names(repo.review()) == []


def test_ignored_ledger(repo):
    repo.commit(policy() | {".gitignore": "*.pyc\n\nlogs/\n.gatebook/\n"})
    assert [(e["path"], e["line"]) for e in repo.verdict("check").errors] == [(".gitignore", 3)]
    repo.write({LOG: START, ".gatebook/runs.jsonl": START})
    verdict = repo.verdict("check")
    assert verdict.rules("error") == verdict.rules("warning") == ["ledger/ignored"]
    repo.git("add", "--force", LOG)
    assert not repo.verdict("check").blocked


def test_change_that_ignores_a_ledger_is_blocked_but_old_ignoring_is_not(repo):
    repo.fork(policy())
    repo.commit({".gitignore": "*.jsonl\n"})
    assert names(repo.review()) == ["ignored"]
    repo.stage({".gitignore": "*.jsonl\n*.pyc\n"})
    assert not repo.verdict("check", "--staged").blocked
