import pytest

from tests.support.ledgers import START, rows

POLICY = ".gatebook.yml"
LEDGER = "ledgers: [{path: logs/a.jsonl, %s}]"
CHANGES = [
    ("ledgers: [logs/a.jsonl]", "", ["`logs/a.jsonl` is no longer a ledger"]),
    ("ledgers: [logs/*.jsonl]", "ledgers: [logs/a*.jsonl]", ["`logs/*.jsonl` is no longer a ledger"]),
    ("ledgers: [a.jsonl]", "ledgers: [/a.jsonl]", ["`a.jsonl` is no longer a ledger"]),
    ("ledgers: [logs/a.jsonl]", "ledgers: [logs/*.jsonl, more.jsonl]", []),
    ("ledgers: [logs/a.json]", "ledgers: [logs/]", ["`logs/a.json` is no longer a ledger"]),
    ("ledgers: [logs/*.yml]", "ledgers: [logs/*]", ["`logs/*.yml` is no longer a ledger"]),
    ("ledgers: [logs/a.json]", "ledgers: [logs/*.json]", []),
    ("ledgers: [logs/a.jsonl]", "ledgers: [logs/]", []),
    (LEDGER % "archive: old/a/", LEDGER % "archive: old\\a\\", []),
    ("exclude: [a/b]", r"exclude: [a\b]", []),
    ("exclude: [a/*, ' !a/b']", "exclude: [a/*]", ["`a/b` is no longer brought back from the exclusions"]),
    ("ledgers: [.gatebook/a.jsonl]", "", []),
    (LEDGER % "strict: true, unique: id", LEDGER % "unique: id", ["`logs/a.jsonl` loses `strict: true`"]),
    (LEDGER % "unique: id", LEDGER % "unique: ts", ["`logs/a.jsonl` loses `unique: id`"]),
    (LEDGER % "unique: id", LEDGER % "unique: id, strict: true", []),
    (
        LEDGER % "unique: id",
        LEDGER % "unique: id, archive: old/",
        ["rows of `logs/a.jsonl` may now move to `old/`"],
    ),
    ("", LEDGER % "archive: old/", []),
    ("skills: {profile: sep2640}", "", ["`skills.profile` goes from sep2640 to agentskills"]),
    ("", "intent: {threshold: 6}", ["`intent.threshold` goes from 6.5 to 6"]),
    ("", "intent: {threshold: 7, enabled: true, max_eval_retries: 9}", []),
    ("", "intent: {threshold: 6.50}", []),
    ("", "intent: {spec_dir: specs}", ["`intent.spec_dir` goes from docs/specs to specs"]),
    ("", "rules: {ledger/bom: note}", ["the rule `ledger/bom` goes from warning to note"]),
    ("rules: {ledger/bom: error}", "", ["the rule `ledger/bom` goes from error to warning"]),
    ("rules: {ledger/bom: off}", "", []),
    (
        "skills: {profile: sep2640}",
        "skills: {profile: sep2640}\nrules: {skills/no-trigger: warning}",
        ["the rule `skills/no-trigger` goes from error to warning"],
    ),
    ("exclude: [a/]", "exclude: [a/, b/]", ["`b/` is now excluded"]),
    ("exclude: [a/, b/]", "exclude: [b/, '!b/c']", []),
    (
        "exclude: [a/*, '!a/b']",
        "exclude: ['!a/b', a/*]",
        ["`a/b` is no longer brought back from the exclusions"],
    ),
]


@pytest.mark.parametrize(("before", "after", "messages"), CHANGES)
def test_each_loosening_is_named(repo, before, after, messages):
    repo.commit({POLICY: before})
    repo.stage({POLICY: f"{after}\n# edited"})
    assert [finding["message"] for finding in repo.verdict("check", "--staged").findings] == messages


def test_edit_to_a_schema_or_to_what_it_refers_to(repo):
    repo.commit(
        {POLICY: LEDGER % "schema: s.json", "s.json": '{"$ref": "t.json"}', "t.json": '{"required": ["a"]}'}
    )
    repo.stage({"t.json": '{ "required": [ "a" ] }'})
    assert repo.verdict("check", "--staged").findings == []
    repo.stage({"t.json": "{}"})
    assert [finding["path"] for finding in repo.verdict("check", "--staged").warnings] == ["t.json"]


def test_loosening_through_the_local_settings_file(repo):
    repo.commit()
    repo.stage({".claude/sdlc.local.md": "---\ngates:\n  eval-intent:\n    threshold: 2\n---\n"})
    (warning,) = repo.verdict("check", "--staged").warnings
    assert (warning["path"], warning["line"]) == (".claude/sdlc.local.md", 4)


def test_edit_to_a_schema_that_python_takes_for_none(repo):
    repo.commit({POLICY: LEDGER % "schema: s.json", "s.json": '{"const": true}'})
    repo.stage({"s.json": '{"const": 1}'})
    assert repo.verdict("check", "--staged").rules() == ["policy/loosened"]


@pytest.mark.parametrize(
    ("before", "after", "messages"),
    [
        (
            "[logs/*.d]",
            "[logs/]",
            ["`logs/x.d/a.json` is no longer a ledger, and likewise `logs/x.d/b.json`"],
        ),
        (
            "[{path: logs/*.d, strict: true}]",
            "[{path: logs/, strict: true}, logs/*.d]",
            ["`logs/x.d/a.json` loses `strict: true`, and likewise `logs/x.d/b.json`"],
        ),
        ("[logs/*.d]", "[logs/, logs/*.d]", []),
        (
            "[logs/a*.jsonl]",
            "[logs/a*.jsonl, {path: logs/*b.jsonl, archive: old/}]",
            ["rows of `logs/ab.jsonl` may now move to `old/`"],
        ),
        (
            "[logs/ab.jsonl]",
            "[logs/ab.jsonl, {path: c.jsonl, archive: logs/*.jsonl}]",
            ["rows of `logs/ab.jsonl` may now move to `logs/*.jsonl`"],
        ),
        (
            "[{path: logs/c.jsonl, archive: old/}, logs/d.jsonl]",
            "[{path: logs/*.jsonl, archive: old/}]",
            ["rows of `logs/*.jsonl` may now move to `old/`"],
        ),
        ("[{path: logs/ab.jsonl, archive: old/}]", "[{path: logs/*.jsonl, archive: old/}]", []),
        (
            "[logs/, {path: logs/ab.jsonl, archive: old/}]",
            "[logs/, {path: logs/ab.jsonl, archive: old/}, c.jsonl]",
            [],
        ),
    ],
)
def test_the_protected_files_are_compared_too(repo, before, after, messages):
    files = dict.fromkeys(["logs/x.d/a.json", "logs/x.d/b.json", "logs/ab.jsonl", "old/1.jsonl"], START)
    repo.fork(files | {POLICY: f"ledgers: {before}"})
    repo.commit({POLICY: f"ledgers: {after}"})
    assert [finding["message"] for finding in repo.review().findings] == messages


@pytest.mark.parametrize(
    "entry", ["{path: .gatebook/e*, archive: old/}", "{path: other.jsonl, archive: .gatebook/*.jsonl}"]
)
def test_a_first_policy_gives_no_default_ledger_an_archive(repo, entry):
    repo.fork({".gatebook/events.jsonl": START})
    moved = "old/1.jsonl" if "old/" in entry else ".gatebook/1.jsonl"
    repo.commit({POLICY: f"ledgers: [{entry}]", ".gatebook/events.jsonl": rows(2, 3), moved: rows(1)})
    verdict = repo.review()
    assert (verdict.blocked, verdict.rules("warning")) == (True, ["policy/loosened"])
