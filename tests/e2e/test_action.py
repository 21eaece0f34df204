"""action.yml under act, against Gitea's own branch protection."""

LEDGER = "logs/refunds.jsonl"
NEW_ROW = (
    '{"id": "rf-200", "ts": "2026-04-01T10:00:00Z", "ticket": 5140, "cents": 900, "result": "refunded"}\n'
)
REFUSED = "Not all required status checks successful"


def edit_a_row(repo):
    repo.commit({LEDGER: repo.read(LEDGER).replace('"cents": 3100', '"cents": 1550')})


def edit_and_waive_a_row(repo):
    edit_a_row(repo)
    waived = repo.gatebook(
        "waive", "ledger/row-edited", LEDGER, "--base", "main", "--reason", "It was paid once."
    )
    assert waived.code == 0, waived.err
    repo.commit()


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


def test_three_conflicting_pull_requests_all_land(project, repo, team):
    start, pulls = repo.read(LEDGER), []
    rows = [NEW_ROW.replace("rf-200", f"rf-20{number}") for number in range(3)]
    for number, row in enumerate(rows):
        repo.git("switch", "--quiet", "--create", f"agent/{number}", "main")
        repo.commit({LEDGER: start + row})
        if row is rows[-1]:
            edit_and_waive_a_row(repo)
        pulls.append(project.open_pull(f"agent/{number}"))
    first, second, third = pulls
    approved = third.approve(team.reviewer)["commit_id"]

    assert first.check() == "pass"
    assert first.merge() == "merged"
    assert second.conflicts()
    assert third.conflicts()
    assert project.run_on_main("sync") == "none"

    assert second.check() == "pass"
    assert second.merge("squash") == "merged"
    assert third.conflicts()
    assert project.run_on_main("sync") == "none"

    assert third.check() == "pass"
    assert f"`reviewer` approved commit `{approved[:7]}`, and only" in third.comments()[0]["body"]
    assert third.merge() == "merged"
    assert project.read(LEDGER) == start.replace('"cents": 3100', '"cents": 1550') + "".join(rows)
    repo.git("pull", "--quiet", "--ff-only", "origin", "main")
    assert repo.git("rev-parse", "HEAD^2^^") == approved
    assert not repo.verdict("audit").blocked


def test_a_waiver_blocks_the_merge_until_another_writer_approves(project, repo, team):
    edit_and_waive_a_row(repo)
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

    assert project.run_on_main() == "pass"
