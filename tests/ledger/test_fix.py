from pathlib import Path

import pytest

from tests.support.ledgers import LOG, POLISHED, START, policy, row, rows

DAMAGE = {
    "edit and append": (POLISHED + row(4), START + row(4)),
    "removal": (rows(1, 3, 4), START + row(4)),
    "truncation and append": (rows(1, 4).rstrip(), START + row(4)),
    "reordering": (rows(3, 1, 2, 4), START + row(4)),
    "reformatting": (START.replace(" ", ""), START),
    "deletion": (None, START),
    "symlink": (Path("elsewhere"), START),
}


@pytest.mark.parametrize("case", DAMAGE)
@pytest.mark.parametrize("committed", [False, True])
def test_fix_makes_the_branch_pass(repo, case, committed):
    damaged, whole = DAMAGE[case]
    repo.fork(policy(strict=True, unique="id") | {LOG: START})
    (repo.commit if committed else repo.write)({LOG: damaged})
    assert repo.gatebook("fix").code == 0
    assert repo.read(LOG) == whole
    assert "Nothing to fix" in repo.gatebook("fix").out
    repo.stage()
    assert not repo.verdict("check", "--staged").blocked
    repo.commit()
    assert not repo.review().blocked


def test_diff_writes_nothing(repo):
    repo.fork(policy() | {LOG: START})
    repo.write({LOG: POLISHED})
    run = repo.gatebook("fix", "--diff")
    assert (run.code, repo.read(LOG)) == (1, POLISHED)
    assert f"-{row(2, 'success')}+{row(2)}" in run.out


def test_uncommitted_edit_is_kept_in_the_git_directory(repo):
    repo.fork(policy() | {LOG: START})
    repo.write({LOG: POLISHED})
    repo.gatebook("fix")
    assert repo.read(f".git/gatebook/before-fix/{LOG}") == POLISHED


def test_rows_that_a_merge_dropped_come_back(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: START + row(4)})
    repo.switch("main")
    repo.commit({LOG: START + row(5)})
    repo.switch("topic")
    repo.git("merge", "--strategy=ours", "--no-edit", "main")
    repo.gatebook("fix")
    repo.commit()
    assert repo.read(LOG) == START + rows(5, 4)
    assert not repo.review().blocked


def test_losses_on_the_default_branch_need_history(repo):
    repo.commit(policy() | {LOG: START})
    repo.fork({LOG: POLISHED})
    assert "--history" in repo.gatebook("fix").out
    repo.gatebook("fix", "--history")
    assert repo.read(LOG) == START
