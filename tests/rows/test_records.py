"""The split layout: every writer writes a file for each row, and every reader sees one ledger."""

import json
import re

import pytest

from gatebook import api
from gatebook.rows import records
from tests.support.records import (
    CALIBRATION,
    OUTCOMES,
    PREDICTIONS,
    PROJECT,
    REFLECTIONS,
    SPLIT,
    WAIVERS,
    assert_clean,
    files,
    ok,
    outcome,
    predict,
    printed,
    record,
    reflect,
    work,
)

UNEARNED = outcome(outcome="success")


@pytest.fixture
def topic(repo):
    repo.fork(PROJECT)
    return repo


def test_commands_write_only_files_of_their_own(topic):
    work(topic, "a")
    added = topic.git("diff", "--name-status", "main").splitlines()
    assert [re.fullmatch(r"A\t(.*)/\d{8}T\d{6}\.\d{6}Z-\w{16}\.json", line)[1] for line in added] == [
        CALIBRATION,
        OUTCOMES,
        PREDICTIONS,
        REFLECTIONS,
    ]
    review = topic.review()
    assert_clean(review)
    assert review.results["outcomes", f"{OUTCOMES}.jsonl"]["metrics"]["failed"] == 1
    assert review.results["predictions", f"{CALIBRATION}.jsonl"]["metrics"]["proven"] == 1


def test_equal_calls_give_distinct_rows_whose_names_sort_by_time(topic):
    results = [api.record(agent="dev", task="Same", confidence=3, folder=topic.path) for _ in range(5)]
    assert [result["ledger"] for result in results] == files(topic, OUTCOMES)
    assert len({topic.read(file) for file in files(topic, OUTCOMES)}) == len(results[-1]["recent"]) == 5


def test_the_layout_is_no_loosening_and_its_default_leaves_the_digest_alone(repo, tmp_path):
    def digest(policy):
        repo.write({".gatebook.yml": policy})
        repo.gatebook("check", "--evidence", tmp_path)
        return re.search("^policy: (.*)", (tmp_path / "gatebook.yml").read_text(), re.MULTILINE)[1]

    repo.fork({".gatebook.yml": SPLIT})
    assert digest("") == digest("records: {layout: Single}") != digest(SPLIT)
    repo.commit({".gatebook.yml": ""})
    assert_clean(repo.review())


@pytest.mark.parametrize("policy", ["", SPLIT])
def test_both_layouts_are_one_ledger_in_the_order_of_the_rows_times(repo, policy):
    first, third = outcome("1", "2020-01-01"), outcome("3", "2020-01-03")
    repo.write(
        {
            ".gatebook.yml": policy,
            f"{OUTCOMES}.jsonl": first + third,
            f"{OUTCOMES}/z.json": "\ufeff" + outcome("2", "2020-01-02").replace("\n", "\r\n"),
            f"{OUTCOMES}/rolled-up.json": first,
            f"{OUTCOMES}/19990101T000000Z-a.json": outcome("4", ts="2020-01-03T06:00:00-05:00").strip(),
            f"{OUTCOMES}/equal-1.json": outcome("5", "2020-01-05"),
            f"{OUTCOMES}/equal-2.json": outcome("5", "2020-01-05"),
            f"{OUTCOMES}/README.md": outcome("no record"),
        }
    )
    assert "".join(entry["task"] for entry in record(repo, "6")["recent"]) == "1234556"


@pytest.mark.parametrize(
    "name", ["x.json", ".json", "00000000T000000.000000Z-0.json", "é b.json", "a\nb.json"]
)
def test_no_name_hides_a_row_from_a_gate(topic, name):
    original = topic.read(predict(topic, "a")["path"])
    topic.commit()
    topic.commit({f"{OUTCOMES}/{name}": UNEARNED, f"{PREDICTIONS}/{name}": original.replace(": 2}", ": 9}")})
    assert [error["rule"] for error in topic.review().errors] == [
        "outcomes/unearned-success",
        "predictions/duplicate",
    ]
    assert topic.review().errors[0]["path"] == f"{OUTCOMES}/{name}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ["ledger/invalid-row"]),
        (json.dumps(json.loads(UNEARNED), indent=2), ["ledger/invalid-row"]),
        (outcome() + UNEARNED, ["ledger/invalid-row", "outcomes/unearned-success"]),
        (UNEARNED + " " * records.MAX_BYTES, ["ledger/too-large"]),
    ],
    ids=["empty", "indented", "two rows", "padded"],
)
def test_a_file_that_is_not_one_row_blocks(topic, text, expected):
    topic.stage({f"{OUTCOMES}/a.json": text})
    assert topic.verdict("check", "--staged").rules("error") == expected


@pytest.mark.parametrize("path", [OUTCOMES, f"{OUTCOMES}/a.json", ".gatebook"])
def test_naming_a_record_or_its_folder_checks_it(topic, path):
    topic.write({f"{OUTCOMES}/a.json": UNEARNED})
    assert topic.verdict("check", path).rules("error") == ["outcomes/unearned-success"]


def test_old_records_never_block_but_a_copy_of_one_is_new(repo):
    repo.fork({f"{OUTCOMES}/a.json": UNEARNED})
    assert repo.verdict("check").rules("error", "existing") == ["outcomes/unearned-success"]
    repo.commit({f"{OUTCOMES}/b.json": UNEARNED})
    assert [error["path"] for error in repo.review().errors] == [f"{OUTCOMES}/b.json"]


def test_the_hook_judges_staged_records_and_not_the_working_tree(repo):
    repo.commit({".gatebook.yml": SPLIT})
    template = repo.read(predict(repo, "task")["path"])
    repo.commit({f"{PREDICTIONS}/{n}.json": template.replace('"task"', f'"t{n}"') for n in range(60)})
    repo.stage({f"{PREDICTIONS}/again.json": template.replace('"task"', '"t7"')})
    repo.write(
        {f"{PREDICTIONS}/7.json": template.replace('"task"', '"other"'), f"{PREDICTIONS}/8.json": None}
    )
    assert repo.verdict("check", "--staged").rules("error") == ["predictions/duplicate"]


def test_a_pattern_spans_the_layouts(repo):
    repo.fork({".gatebook.yml": SPLIT, f"{OUTCOMES}.jsonl": outcome(blockers=["missing-skill"])})
    written = record(repo)
    repo.commit()
    assert [pattern["failures"] for pattern in written["patterns"]] == [2]
    assert [(f["rule"], f["path"]) for f in repo.review().warnings] == [
        ("outcomes/pattern", written["ledger"])
    ]


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize(("mended", "expected"), [(outcome(), []), (None, ["outcomes/failure-erased"])])
def test_a_rejected_failure_is_mended_but_not_erased(topic, in_place, mended, expected):
    topic.commit({f"{OUTCOMES}/a.json": outcome(iterations="many")})
    mended = mended or outcome(outcome="success", confidence=9, verification=["pytest"])
    topic.commit({f"{OUTCOMES}/a.json": None} | {f"{OUTCOMES}/{'a' if in_place else 'b'}.json": mended})
    assert topic.review().rules("error") == expected


def test_a_repeated_unique_key_is_refused_and_may_be_mended(repo):
    policy = f"{SPLIT}ledgers: [{{path: {OUTCOMES}.jsonl, unique: task}}]"
    repo.fork({".gatebook.yml": policy, f"{OUTCOMES}/a.json": outcome("one")})
    assert "is the same" in repo.gatebook("record", "--agent", "x", "--task", "one", "--confidence", "3").err
    repo.commit({f"{OUTCOMES}/b.json": outcome("one", "2020-02-02")})
    assert repo.review().rules("error") == ["ledger/not-unique"]
    repo.commit({f"{OUTCOMES}/b.json": outcome("two", "2020-02-02")})
    assert_clean(repo.review())


def test_proof_needs_an_earlier_commit(topic):
    work(topic, "a")
    topic.git("reset", "--soft", "main")
    topic.commit()
    assert topic.review().rules("error") == ["predictions/unproven"]
    ok(topic, "waive", "predictions/unproven", f"{CALIBRATION}.jsonl", "--base", "main", "--reason", "Late.")
    ok(topic, "rollup", "--all")
    topic.commit()
    assert (topic.review().blocked, topic.review().data["approval"]) == (False, "awaiting")


def test_a_record_may_not_depart_from_its_prediction(topic):
    work(topic, "a")
    topic.git("reset", "--quiet", "HEAD~")
    (file,) = files(topic, CALIBRATION)
    topic.commit({file: topic.read(file).replace('"fix"', '"docs"')})
    assert [(e["rule"], e["path"]) for e in topic.review().errors] == [("predictions/differs", file)]


def test_a_task_is_predicted_once_across_layouts_and_branches(repo):
    predict(repo, "old")
    repo.fork({".gatebook.yml": SPLIT})
    again = repo.gatebook("predict", "old", "--agent", "dev", "--type", "fix", "--estimate", "files=1")
    assert (again.code, reflect(repo, "old")["proven"]) == (2, True)
    for branch in "topic", "main":
        repo.switch(branch)
        predict(repo, "both")
        repo.commit()
    repo.switch("topic")
    assert repo.review().rules("error") == ["predictions/duplicate"]


def test_files_are_measured_from_the_commit_of_the_prediction(topic):
    predict(topic, "a")
    topic.commit()
    topic.commit({"one.py": "1"})
    predict(topic, "b")
    topic.commit({"two.py": "2"})
    measured = printed(topic, "reflect", "a", "--measure-files", "--rework-loops", "0")
    assert measured["record"]["actuals"]["actualFiles"] == 2


def test_trends_and_the_report_count_each_row_once(topic):
    for task in "abc":
        work(topic, task)
    stale = {file: topic.read(file) for folder in (OUTCOMES, CALIBRATION) for file in files(topic, folder)}
    ok(topic, "rollup", "--all")
    for task in "de":
        work(topic, task)
    before = ok(topic, "report", "-o", "-").out
    topic.commit(stale)
    after = ok(topic, "report", "-o", "-").out
    assert api.trends(folder=topic.path)["groups"][0]["records"] == 5
    assert re.search(rf"Growth of {OUTCOMES}.jsonl: from 1 line on \S+ to 5 on", before)
    sections = [page[page.index("<h2>Outcomes") :].partition("<footer")[0] for page in (before, after)]
    assert sections[0] == sections[1]
    assert "5 tasks" in sections[0]


def test_a_waiver_of_several_rows_needs_approval_once_and_then_covers_nothing_new(repo):
    logs = {f"logs/{name}.jsonl": '{"id": 1}\n' for name in "ab"}
    repo.fork({".gatebook.yml": f"{SPLIT}ledgers: [logs/]"} | logs)
    repo.commit(dict.fromkeys(logs, ""))
    ok(repo, "waive", "ledger/row-removed", "logs", "--reason", "They held keys.")
    repo.commit()
    assert [json.loads(repo.read(file))["path"] for file in files(repo, WAIVERS)] == list(logs)
    review = repo.review()
    assert (review.blocked, review.data["approval"]) == (False, "awaiting")
    assert [f["path"] for f in review.warnings] == files(repo, WAIVERS)
    repo.switch("main")
    repo.git("merge", "topic")
    repo.fork(logs, "again")
    repo.git("branch", "--force", "main")
    repo.commit(dict.fromkeys(logs, ""))
    assert repo.review().blocked


def test_writers_say_where_git_would_not_see_a_record(repo):
    repo.commit({".gatebook.yml": SPLIT, ".gitignore": "*.json\n"})
    assert f"git ignores {OUTCOMES}/" in record(repo)["warnings"][0]
    repo.commit({".gitignore": None})
    repo.git("sparse-checkout", "set", "src")
    refused = repo.gatebook("record", "--agent", "dev", "--task", "Review", "--confidence", "3")
    assert (refused.code, "sparse-checkout add .gatebook`" in refused.err) == (2, True)
