import subprocess
import sys
from pathlib import Path

import pytest

from tests.judges.folders import (
    ANCHORS,
    CONFIG,
    FOLDER,
    PANEL,
    REGISTRY,
    REPORT,
    RUBRIC,
    RUNS,
    Judge,
    checked,
    registry,
    result,
    told,
)
from tests.support.repo import Folder, Repo

OVERCLAIMED, MISSING = "judges/overclaimed-trust", "judges/missing-deliverable"


EARNING = {"high": {}, "medium": {PANEL: None}, "low": {RUBRIC: Judge().reword().rubric}}


def staged(repo, files):
    repo.stage(files)
    return repo.verdict("check", "--staged", "--only", "judges")


def test_a_new_judge_passes_as_low(repo):
    assert repo.gatebook("judge", "init", "summary").code == 0
    verdict = staged(repo, {})
    assert (verdict.errors, result(verdict)["label"]) == ([], "low")
    assert "judges/rubric-directive" not in verdict.rules()
    assert "there are no calibration runs" in repo.gatebook("check", "--verbose").out


@pytest.mark.parametrize(
    ("before", "after", "blocks"),
    [
        (("high", "high"), ("high", "low"), True),
        (("medium", "low"), ("high", "low"), True),
        (("high", "medium"), ("high", "low"), True),
        (("high", "medium"), ("medium", "low"), True),
        (("high", "low"), ("medium", "low"), False),
        (("high", "low"), ("high", "medium"), False),
        (("high", "high"), ("low", "low"), False),
    ],
)
def test_a_gap_is_new_where_it_widens(repo, before, after, blocks):
    judge = Judge().run()
    repo.commit(judge.files(before[0]) | EARNING[before[1]])
    verdict = staged(repo, judge.files(after[0]) | EARNING[after[1]])
    assert (result(verdict)["label"], verdict.blocked) == (after[1], blocks)
    assert all(f"claims `{after[0]}`" in error["message"] for error in verdict.errors)
    assert all((error["path"], error["line"]) == (REGISTRY, 3) for error in verdict.errors)


def test_a_registry_edit_touches_only_the_entries_that_changed(repo):
    repo.commit(Judge().files())
    assert staged(repo, {REGISTRY: "# Ours\n" + registry("HIGH")}).results == {}
    verdict = staged(repo, {REGISTRY: registry() + "  ghost: {trust: medium}\n"})
    assert list(verdict.results) == [("judges", ".gepa/agents/ghost")]
    assert verdict.rules("error") == [OVERCLAIMED, MISSING]


def test_deleting_the_evidence_but_not_the_claim(repo):
    repo.commit(Judge().run().files())
    assert staged(repo, {RUNS: None}).rules("error") == [OVERCLAIMED] * 2
    assert staged(repo, {FOLDER: None}).rules("error") == [OVERCLAIMED, OVERCLAIMED, MISSING]
    assert staged(repo, {REGISTRY: "agents:\n"}).results == {}


def test_a_folder_with_no_entry_claims_nothing(repo):
    repo.commit(Judge().run().files())
    verdict = staged(repo, {REGISTRY: None, ".gepa/agents/coder/config.yaml": "metric: {mode: command}\n"})
    assert (list(verdict.results), verdict.errors) == ([("judges", FOLDER)], [])
    assert (verdict.rules("warning"), result(verdict)["label"]) == (["judges/unregistered"], "medium")


@pytest.mark.parametrize(
    "text",
    [
        "agents: [summary]",
        "summary: {trust: high}",
        "agents: {summary: high}",
        "agents: {summary: {trust: very high}}",
        "agents: {summary: {trust: [low]}}",
        "agents: {summary: {trust: high, trust: low}}",
        b"\xff\x00\xfe",
    ],
)
def test_a_bad_registry(tmp_path, text):
    verdict = checked(Folder(tmp_path), Judge().files() | {REGISTRY: text})
    assert verdict.rules("error") == ["judges/invalid-registry"]
    assert Folder(tmp_path).verdict("check", FOLDER).blocked


def test_a_claim_through_a_yaml_merge_or_an_odd_name(tmp_path):
    text = "usual: &usual {trust: medium}\nagents:\n  summary: {<<: *usual}\n  ../..: *usual\n  007: *usual\n"
    verdict = checked(Folder(tmp_path), Judge().files() | {REGISTRY: text})
    assert verdict.rules("error").count(OVERCLAIMED) == 3


def test_a_broken_registry_is_old_debt_only_until_it_is_edited(repo):
    repo.commit(Judge().files() | {REGISTRY: "agents: {"})
    assert not staged(repo, {REPORT: "# Later\n"}).blocked
    assert staged(repo, {REGISTRY: "agents: {summary: {trust: high}"}).blocked
    assert OVERCLAIMED in staged(repo, {REGISTRY: registry()}).rules("error")


def test_naming_the_registry_checks_its_judges(repo):
    repo.commit(Judge().files("medium"))
    assert repo.verdict("check", REGISTRY).rules("error") == [OVERCLAIMED]


def test_files_outside_the_folder_touch_the_judge(repo):
    judge = Judge().run()
    repo.commit(judge.files() | {"shared.md": judge.rubric, RUBRIC: Path("../../../shared.md")})
    assert staged(repo, {"other.md": "Unrelated\n"}).results == {}
    assert not staged(repo, {"data/article.txt": "Another\n"}).blocked
    assert result(staged(repo, {}))["label"] == "high"
    repo.commit()
    assert staged(repo, {"shared.md": judge.reword().rubric}).blocked


def test_a_run_that_arrives_in_an_archive_touches_the_judge(repo):
    policy = f"ledgers: [{{path: {RUNS}, archive: old/*.jsonl}}]"
    repo.commit(Judge().run().files() | {".gatebook.yml": policy})
    bad = Judge().run(lambda anchor, order, replica: "worse").files()[RUNS]
    assert staged(repo, {"old/1.jsonl": bad}).rules("error") == [OVERCLAIMED] * 2


def test_a_pull_request_cannot_lower_the_bounds_for_itself(repo):
    judge = Judge(Judge().anchors[:15]).run()
    repo.fork(judge.files("medium"))
    repo.commit({REGISTRY: registry(), ".gatebook.yml": "judges: {high_anchors: 15}\n"})
    assert repo.review("--only", "judges").rules("error") == [OVERCLAIMED]
    assert not repo.verdict("check", "--only", "judges").blocked


@pytest.mark.parametrize("algorithm", ["sha256", "sha1"])
def test_a_sha256_repository(tmp_path, algorithm):
    repo = Repo.init(tmp_path, "--object-format=sha256")
    assert result(staged(repo, Judge(algorithm=algorithm).run().files()))["label"] == "high"


@pytest.mark.parametrize(
    "path", [f"{FOLDER}/target.md", f"{FOLDER}/surfaces", RUBRIC, ANCHORS, CONFIG, REPORT]
)
def test_each_deliverable_is_needed(tmp_path, path):
    folder = Folder(tmp_path)
    folder.write(Judge().files("low") | {RUNS: None, PANEL: None})
    assert [(error["rule"], error["path"]) for error in checked(folder, {path: None}).errors] == [
        (MISSING, path)
    ]


def test_one_more_bad_anchor_is_new(repo):
    files = Judge().files("low")
    bad = files[ANCHORS] + "".join(f'{{"id": {number}}}\n' for number in range(25))
    repo.commit(files | {ANCHORS: bad})
    assert not staged(repo, {ANCHORS: "\n" + bad}).blocked
    verdict = staged(repo, {ANCHORS: bad + '{"id": "late"}\n'})
    assert verdict.rules("error") == ["judges/invalid-anchor"]
    assert "`input` is missing" in told(verdict)


def test_the_comment_shows_the_claim_and_what_the_next_level_needs(repo):
    repo.stage(Judge().run(replicas=1).files())
    comment = repo.gatebook("check", "--staged", "--format", "markdown").out
    assert "| high | medium | 0.950 (95% interval 0.764 to 0.991, over 20 pairs) |" in comment
    assert "### What high trust needs" in comment
    assert "| repeat variance is not measured | run `gatebook judge calibrate summary` with 2" in comment


def test_a_commit_elsewhere_loads_no_parser(repo):
    repo.commit(Judge().run().files())
    repo.stage({"notes.txt": "Unrelated\n"})
    code = "import sys; from gatebook.cli.main import run; run(['check', '--staged']); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=repo.path, capture_output=True, text=True, check=True
    )
    assert "gatebook.judges" in done.stdout.split()
    assert not {"yaml", "pydantic"} & set(done.stdout.split())


@pytest.mark.parametrize(("entry", "blocked"), [("{metric: exact}", False), ("{trust: low}", True)])
def test_a_listed_agent_needs_a_judge_only_if_trust_is_claimed(repo, entry, blocked):
    config = "metric: {mode: command, command: python score.py}\n"
    repo.commit({".gepa/registry.yaml": f"agents:\n  sql: {entry}\n", ".gepa/agents/sql/config.yaml": config})
    assert repo.verdict("check").blocked == blocked
