import pytest

from tests.support.ledgers import LOG, POLISHED, START, policy
from tests.support.skills import skill_file

POLICY, LOCAL = ".gatebook.yml", ".claude/sdlc.local.md"
BROKEN_SKILL = {"skills/a/SKILL.md": skill_file("b")}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("\nledger: []", ".gatebook.yml:2: unknown key `ledger`\n  hint: Did you mean `ledgers`?"),
        ("ledgers:\n- path: a\n  uniqe: id", ":3: unknown key `uniqe`\n  hint: Did you mean `unique`?"),
        ("ledgers:\n- Path: a", "Did you mean `path`?"),
        ("ledgers:\n- unique: id", ":2: `ledgers.path` is missing"),
        ("ledgers: ['../x.jsonl']", "can match no file"),
        ("ledgers:\n- path: a\n  unique:", ":3: `ledgers.unique` should not be empty"),
        ("ledgers:\n- path: a\n  unique: ''", ":3: `ledgers.unique` should not be empty"),
        ("ledgers:\n- path: a\n  unique: ' '", ":2: `ledgers`: `unique` is blank"),
        ("ledgers: 5", "`ledgers` should be a list"),
        ("ledgers:\n- *.jsonl", ":2: invalid YAML"),
        ("skills: strict", "`skills` should be a mapping"),
        ("skills:\n  profile: sep", ":2: `skills.profile` should be 'agentskills' or 'sep2640'"),
        ("intent: {threshold: 11}", "`intent.threshold` should be less than or equal to 10"),
        ("intent: {threshold: .nan}", "`intent.threshold`"),
        ("intent:\n  weights: {intent_coverage: 0.9}", "add up to"),
        ("intent:\n  weights: {coverage: 0.3}", "Did you mean `intent_coverage`?"),
        ("rules:\n  ledger/bomb: off", ":2: unknown rule `ledger/bomb`\n  hint: Did you mean `ledger/bom`?"),
        ("rules: {ledger/bom: loud}", "should be 'off', 'note', 'warning', 'approve' or 'error'"),
        ("exclude: [a]\nexclude: [b]", ":2: the key `exclude` is already on line 1"),
        ("- a", "not a mapping"),
        ("1: 2", "unknown key `1`"),
    ],
)
def test_bad_policy_names_the_line_and_the_cure(repo, text, told):
    repo.write({POLICY: text})
    run = repo.gatebook("check")
    assert run.code == 2
    assert told in run.err


@pytest.mark.parametrize(
    "files",
    [
        {POLICY: "ledgers: [logs/*.jsonl]"},
        {POLICY: "ledgers: logs/*.jsonl\nskills:\nrules:\nexclude:\n"},
        {POLICY: "\ufeff---\r\n# ours\r\nledgers:\r\n\r\n  - path: logs/*.jsonl\r\n"},
        {".gatebook.yaml": "ledgers: [logs/*.jsonl]"},
    ],
)
def test_ways_to_write_one_policy(repo, files):
    repo.fork(files | {LOG: START})
    repo.commit({LOG: POLISHED})
    assert repo.review().rules("error") == ["ledger/row-edited"]


@pytest.mark.parametrize(("level", "label"), [("off", "accept"), ("Warning", "accept"), ("error", "reject")])
def test_rules_set_the_severity_and_the_label_follows(repo, level, label):
    repo.write(BROKEN_SKILL | {POLICY: f"rules: {{skills/name-mismatch: {level}}}"})
    verdict = repo.verdict("check")
    assert verdict.results["skills", "skills/a"]["label"] == label
    assert ("skills/name-mismatch" in verdict.rules()) == (level != "off")


def test_exclude(repo):
    files = {"vendor/a/SKILL.md": "", "vendor/ours/SKILL.md": skill_file("ours")}
    repo.write(files | {POLICY: "exclude: [vendor/*, '!vendor/ours/']"})
    assert [subject for gate, subject in repo.verdict("check").results if gate == "skills"] == ["vendor/ours"]


@pytest.mark.parametrize("base_policy", [None, "skills: {}"])
@pytest.mark.parametrize("loosened", ["exclude: [skills/]", "rules: {skills/name-mismatch: off}"])
def test_change_cannot_set_its_own_rules(repo, base_policy, loosened):
    repo.fork({POLICY: base_policy})
    repo.stage(BROKEN_SKILL | {POLICY: loosened})
    assert repo.verdict("check", "--staged").blocked
    assert not repo.verdict("check").blocked
    repo.commit()
    assert repo.review().rules("error") == ["skills/name-mismatch"]
    assert repo.review().rules("warning") == ["policy/loosened"]


def test_first_policy_applies_where_it_is_stricter(repo):
    repo.fork({LOG: START})
    repo.commit(policy() | {LOG: POLISHED})
    assert repo.review().rules() == ["ledger/row-edited"]


def test_policy_comes_from_the_tip_of_base(repo):
    repo.fork({POLICY: "skills: {}", LOG: START})
    repo.commit({LOG: POLISHED})
    repo.switch("main")
    repo.commit(policy())
    assert repo.review("--head", "topic").rules() == ["ledger/row-edited"]


@pytest.mark.parametrize(
    "files",
    [{POLICY: "ledger: []"}, {"s.json": '{"type": 5}'}, {"s.json": None}, {LOCAL: "---\nspec_dir: [\n---\n"}],
)
def test_change_that_breaks_the_policy_is_blocked(repo, files):
    repo.fork(policy(schema="s.json") | {"s.json": "{}"})
    repo.commit(files)
    assert repo.review().rules() == ["policy/invalid"]


def test_broken_policy_in_base_lets_only_its_repair_pass(repo):
    repo.fork({POLICY: "ledger: []"})
    repo.commit({"README": "work"})
    assert "change of its own" in repo.gatebook("check", "--base", "main").err
    repo.commit(policy())
    assert repo.gatebook("check", "--base", "main").code == 2
    repo.commit({"README": None})
    assert repo.review().rules() == ["policy/repaired"]


def test_local_settings_errors_name_that_file(repo):
    repo.write({LOCAL: "---\nother: 1\ngates:\n  eval-intent:\n    threshold: high\n---\n"})
    assert f"{LOCAL}:5: `intent.threshold`" in repo.gatebook("check").err
    repo.write({POLICY: "intent: {threshold: 7}"})
    assert repo.gatebook("check").code == 0


@pytest.mark.parametrize(
    "text", ["# Notes\n", "---\nmodel: [\n---\n", "---\nenabled: 5\n---\n", "---\nopen\n"]
)
def test_another_tools_local_file_is_left_alone(repo, text):
    repo.write({LOCAL: text})
    assert repo.gatebook("check").code == 0


def test_mistyped_pattern_is_pointed_out(repo):
    repo.write({POLICY: "ledgers:\n- log/*.jsonl\n- audit/trail.ndjson\n", LOG: START})
    assert [(f["severity"], f["line"]) for f in repo.verdict("check").findings] == [
        ("warning", 2),
        ("note", 3),
    ]
