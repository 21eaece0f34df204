"""action.yml under act, against Gitea's own branch protection."""

LEDGER = "logs/refunds.jsonl"
NEW_ROW = (
    '{"id": "rf-200", "ts": "2026-04-01T10:00:00Z", "ticket": 5140, "cents": 900, "result": "refunded"}\n'
)
REFUSED = "Not all required status checks successful"


def edit_a_row(repo):
    repo.commit({LEDGER: repo.read(LEDGER).replace('"cents": 3100', '"cents": 1550')})


def headline(comment):
    return comment["body"].splitlines()[1]


def not_green(pull):
    return {context: state for context, state in pull.statuses().items() if state != "success"}


def test_an_edited_row_blocks_the_merge_until_it_is_reverted(project, repo):
    honest = repo.read(LEDGER) + NEW_ROW
    repo.commit({LEDGER: honest})
    edit_a_row(repo)
    pull = project.open_pull()

    assert pull.check() == "fail"
    (blocked,) = pull.comments()
    assert headline(blocked).startswith("## ❌")
    assert "ledger/row-edited" in blocked["body"]
    assert not_green(pull) == {"gatebook/ledger": "failure"}
    assert pull.merge() == REFUSED

    repo.git("revert", "--no-edit", "HEAD")
    project.push("topic")

    assert pull.check() == "pass"
    (passed,) = pull.comments()
    assert passed["id"] == blocked["id"]
    assert headline(passed).startswith("## ✅")
    assert not_green(pull) == {}
    assert pull.merge() == "merged"
    assert project.read(LEDGER) == honest


def test_a_waiver_blocks_the_merge_until_another_writer_approves(project, repo, team):
    edit_a_row(repo)
    waived = repo.gatebook(
        "waive", "ledger/row-edited", LEDGER, "--base", "main", "--reason", "It was paid once."
    )
    assert waived.code == 0, waived.err
    repo.commit()
    pull = project.open_pull()

    assert pull.check() == "fail"
    (blocked,) = pull.comments()
    assert headline(blocked) == "## ✋ gatebook: blocked until approved"
    assert not_green(pull) == {"gatebook/ledger": "failure", "gatebook/policy": "failure"}
    assert pull.merge() == REFUSED

    pull.approve(team.reader)
    dismissed = pull.dismiss(pull.approve(team.owner))
    assert pull.check("pull_request_review", action="dismissed", review=dismissed) == "fail"
    assert "`reader` has no write access" in pull.comments()[0]["body"]
    assert pull.merge() == REFUSED

    approval = pull.approve(team.reviewer)
    assert pull.check("pull_request_review", action="submitted", review=approval) == "pass"
    (passed,) = pull.comments()
    assert passed["id"] == blocked["id"]
    assert headline(passed).startswith("## ✅")
    assert pull.merge("squash") == "merged"
    assert project.read(LEDGER) == repo.read(LEDGER)

    assert project.check_main() == "pass"
