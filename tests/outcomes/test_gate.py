"""The outcomes gate in each mode, and beside the ledger gate."""

import pytest

from gatebook.formats import jsonl
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.rows import new_rows
from tests.outcomes.samples import ABSENT, LEDGER, SUPERVIBE, failure, row
from tests.support.repo import Folder

UNEARNED = "outcomes/unearned-success"
BOAST = row(confidence=8, task="Boast")
ARCHIVING = f"ledgers: [{{path: {LEDGER}, archive: old/*.jsonl}}]\n"


def places(findings):
    return [(finding["rule"], finding["line"]) for finding in findings]


@pytest.mark.parametrize("ledger", [LEDGER, SUPERVIBE])
def test_only_new_rows_block_in_every_mode(repo, ledger):
    repo.fork({ledger: BOAST})
    repo.stage({ledger: BOAST + failure() + BOAST})
    tree = repo.verdict("check")
    assert tree.rules(state="existing") == [UNEARNED]
    assert places(tree.errors) == places(repo.verdict("check", "--staged").errors) == [(UNEARNED, 3)]
    commit = repo.commit()
    repo.commit({"other": ""})
    assert [(f["rule"], f["line"], f["commit"]) for f in repo.review().findings] == [(UNEARNED, 3, commit)]
    assert not repo.verdict("check").blocked
    assert not repo.verdict("audit").blocked


def test_plain_folder_with_a_torn_line(tmp_path):
    folder = Folder(tmp_path)
    folder.write({LEDGER: "\ufeff" + (BOAST + '\n{"outcome": "succ\n' + failure()).replace("\n", "\r\n")})
    assert places(folder.verdict("check").errors) == [("ledger/invalid-row", 3), (UNEARNED, 1)]


def test_rows_of_the_base_branch_are_not_the_changes_own(repo):
    repo.fork({LEDGER: row(), ".gitattributes": "*.jsonl merge=union\n"})
    repo.commit({LEDGER: row() + BOAST + failure()})
    repo.switch("main")
    repo.commit({LEDGER: row() + BOAST + row(confidence=1)})
    repo.switch("topic")
    assert repo.review().results["outcomes", LEDGER]["metrics"]["added"] == 1
    repo.git("merge", "--no-commit", "main")
    assert not repo.verdict("check", "--staged").blocked
    repo.commit()
    assert not repo.review().blocked


def test_a_rejected_row_can_be_mended_until_it_is_merged(repo):
    repo.fork({LEDGER: row()})
    repo.commit({LEDGER: row() + BOAST})
    mended = {LEDGER: row() + row(confidence=8, task="Boast", outcome="partial", notes="Unsure.")}
    repo.stage(mended)
    assert not repo.verdict("check", "--staged").blocked
    repo.commit()
    assert repo.review().rules() == ["ledger/row-repaired"]
    assert not repo.verdict("audit").blocked
    repo.git("branch", "--force", "main", "HEAD~")
    assert repo.review().rules() == ["ledger/row-edited"]


def test_a_row_that_the_policy_lets_pass_cannot_be_mended(repo):
    repo.fork({".gatebook.yml": f"rules: {{{UNEARNED}: warning}}\n"})
    repo.commit({LEDGER: BOAST})
    assert repo.review().rules("warning") == [UNEARNED]
    repo.commit({LEDGER: row(task="Boast")})
    assert repo.review().rules() == ["ledger/row-edited"]


@pytest.mark.parametrize(
    ("after", "severities"),
    [
        (failure(), []),
        (failure(ts="2026-04-04T00:00:00Z"), []),
        (row(), ["error"]),
        (None, ["warning"]),
    ],
    ids=["mended", "recorded again", "polished", "removed"],
)
def test_mending_cannot_take_back_a_failure(repo, after, severities):
    repo.fork()
    repo.commit({LEDGER: failure(iterations=ABSENT)})
    repo.stage({LEDGER: after})
    staged = repo.verdict("check", "--staged")
    repo.commit()
    for verdict in staged, repo.review():
        assert [
            f["severity"] for f in verdict.findings if f["rule"] == "outcomes/failure-erased"
        ] == severities
        assert verdict.blocked == (severities == ["error"])


SHORT_TASKS = {
    ".gatebook.yml": f"ledgers: [{{path: {LEDGER}, schema: s.json}}]",
    "s.json": '{"properties": {"notes": {"maxLength": 50}}}',
}


@pytest.mark.parametrize(
    ("settings", "refused"),
    [
        ({}, failure(cost=float("nan"))),
        ({}, failure().replace("}", ",}")),
        (SHORT_TASKS, failure(notes="Long. " * 20)),
    ],
    ids=["nan", "no json", "first policy's schema"],
)
@pytest.mark.parametrize(
    ("mended", "errors"),
    [
        (failure(), []),
        (row(), ["outcomes/failure-erased"]),
        (row(ts="2026-04-04T00:00:00Z", task="Other words"), ["outcomes/failure-erased"]),
    ],
    ids=["mended", "polished", "disguised"],
)
def test_whatever_rejected_a_failure_it_stays_one(repo, settings, refused, mended, errors):
    repo.fork()
    repo.commit(settings | {LEDGER: refused})
    repo.commit({LEDGER: mended})
    verdict = repo.review()
    assert (verdict.rules("error"), verdict.data["approval"]) == (errors, None)


def test_a_waiver_covers_its_rows_only(repo):
    repo.fork()
    repo.commit({LEDGER: BOAST * 25})
    assert len(repo.review().errors) == 20
    assert repo.gatebook("waive", UNEARNED, LEDGER, "--reason", "Imported.", "--base", "main").code == 0
    repo.commit()
    assert not repo.review().blocked
    repo.commit({LEDGER: BOAST * 26})
    assert repo.review().rules("error") == [UNEARNED]


def test_rotation_neither_renews_old_rows_nor_hides_new_ones(repo):
    repo.fork({".gatebook.yml": ARCHIVING, LEDGER: BOAST + row()})
    repo.commit({"old/1.jsonl": BOAST, LEDGER: row()})
    assert not repo.review().blocked
    repo.commit({LEDGER: row() + row(confidence=2)})
    repo.commit({"old/1.jsonl": BOAST + row() + row(confidence=2) + '{"other": "kind"}\n', LEDGER: ""})
    assert [(f["rule"], f["path"], f["line"]) for f in repo.review().errors] == [(UNEARNED, "old/1.jsonl", 3)]


def test_a_move_between_the_ledgers_adds_nothing_but_a_copy_does(repo):
    repo.fork({LEDGER: BOAST})
    repo.stage({SUPERVIBE: BOAST})
    assert repo.verdict("check", "--staged").rules() == [UNEARNED]
    repo.stage({LEDGER: None})
    assert repo.verdict("check", "--staged").rules() == ["ledger/deleted"]


def test_a_pattern_is_shown_only_when_a_new_row_takes_part(repo):
    old = failure("wrong-approach") * 2 + failure("missing-skill")
    repo.fork({LEDGER: old, ".gatebook.yml": "outcomes: {blockers: [flaky-ci]}\n"})
    repo.commit({LEDGER: old + failure("missing-skill", "flaky-ci", task="<b>@a</b> | b") + row()})
    verdict = repo.review()
    assert places(verdict.findings) == [("outcomes/pattern", 4)]
    assert not verdict.blocked
    metrics = verdict.results["outcomes", LEDGER]["metrics"]
    assert {k: v for k, v in metrics.items() if v} == {"added": 2, "success": 1, "failed": 1, "patterns": 1}
    unfolded = repo.gatebook("check", "--base", "main", "--format", "markdown").out.partition("<details>")[0]
    assert "| reviewer | `<b>@a</b>` \\| b | failed | 3 | missing-skill, flaky-ci |" in unfolded
    assert "| reviewer | 2 of the last 5 | missing-skill | Strengthen this agent" in unfolded


def test_a_long_table_keeps_the_failures(repo):
    repo.write({LEDGER: failure(task="x" * 5000) + BOAST + row() * 40})
    (table,) = repo.verdict("check").results["outcomes", LEDGER]["tables"]
    assert [cells[2] for cells in table["rows"][:3]] == ["failed", "success (unearned)", "success"]
    assert (len(table["rows"]), table["omitted"], len(table["rows"][0][1])) == (25, 17, 100)


def test_adding_a_tag_is_no_loosening(repo):
    repo.fork({".gatebook.yml": "outcomes: {blockers: [a]}\n"})
    repo.commit({".gatebook.yml": "outcomes: {blockers: [a, b]}\n"})
    assert repo.review().findings == []


def test_old_rows_of_a_large_ledger_are_not_parsed(repo, monkeypatch):
    old = "".join(row(agent="planner", task=str(n)) for n in range(3000))
    repo.fork({LEDGER: old})
    repo.commit({LEDGER: old + failure("missing-skill") * 2})
    parsed = []
    for read in jsonl.strict, jsonl.lenient:
        monkeypatch.setattr(jsonl, read.__name__, lambda text, read=read: parsed.append(text) or read(text))
    assert repo.review("--only", "outcomes").rules() == ["outcomes/pattern"]
    assert 0 < len(parsed) < 20


@pytest.mark.parametrize(
    ("before", "after", "numbers"),
    [
        (None, "a\n\nb", [1, 3]),
        ("a\n", "a\nb\n", [2]),
        ("a", "a\nb\n", [2]),
        ("a", "ab\n", [1]),
        ("a\nb\n", "a\nc\nb\na\n", [2, 4]),
        ("a\nb\n", "\ufeffa\r\nb\r\n", []),
        ("a\n", None, []),
    ],
)
def test_new_rows(repo, before, after, numbers):
    repo.commit({LEDGER: before})
    repo.stage({LEDGER: after})
    with Repository.require(repo.path) as opened:
        assert [line.number for line in new_rows.of(changes.staged(opened), LEDGER)] == numbers


def test_new_rows_of_a_merge_and_of_a_plain_folder(repo):
    repo.fork({LEDGER: "a\n"})
    repo.commit({LEDGER: "a\nb\n"})
    repo.switch("main")
    repo.commit({LEDGER: "a\nc\n"})
    repo.try_git("merge", "topic")
    repo.stage({LEDGER: "a\nc\nd\nb\n"})
    with Repository.require(repo.path) as opened:
        assert list(new_rows.of(changes.staged(opened), LEDGER)) == [(3, b"d")]
    assert len(list(new_rows.of(changes.folder(repo.path), LEDGER))) == 4


EARLIER = failure(ts="2026-01-01T00:00:00Z")


@pytest.mark.parametrize("beside", [EARLIER, EARLIER.replace("}", ', "cost": NaN}')], ids=["valid", "mended"])
def test_another_failure_of_the_task_covers_no_polish(repo, beside):
    repo.fork()
    repo.commit({LEDGER: beside + failure(cost=float("nan"))})
    repo.commit({LEDGER: EARLIER + row()})
    assert repo.review().rules("error") == ["outcomes/failure-erased"]
