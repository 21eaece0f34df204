import pytest

from tests.support.ledgers import LOG, POLISHED, START, names, policy, row, rows


def diverge(repo, topic, main, **settings):
    repo.fork(policy(**settings) | {LOG: START})
    on_topic = repo.commit({LOG: topic})
    repo.switch("main")
    on_main = repo.commit({LOG: main})
    repo.switch("topic")
    return on_topic, on_main


def merge(repo, content, commit=True):
    repo.git("merge", "--strategy=ours", "--no-commit", "main")
    return repo.commit({LOG: content}) if commit else repo.stage({LOG: content})


def test_keeping_both_sides_passes_even_when_strict(repo):
    diverge(repo, START + row(4), START + row(5), strict=True)
    merge(repo, START + rows(5, 4))
    assert not repo.review().blocked
    assert not repo.verdict("audit").blocked


@pytest.mark.parametrize("kept", [4, 5])
def test_dropping_a_side_blocks_while_staged_and_once_committed(repo, kept):
    diverge(repo, START + row(4), START + row(5))
    merge(repo, START + row(kept), commit=False)
    assert names(repo.verdict("check", "--staged")) == ["merge-dropped-rows"]
    culprit = repo.commit()
    assert [(e["rule"], e["commit"]) for e in repo.review().errors] == [
        ("ledger/merge-dropped-rows", culprit)
    ]


def test_parents_that_disagree_on_order_give_a_warning(repo):
    diverge(repo, START + rows(4, 5), START + rows(5, 4))
    merge(repo, START + rows(5, 4))
    verdict = repo.review()
    assert (names(verdict), verdict.blocked) == (["merge-reordered"], False)


def test_inherited_loss_is_reported_once(repo):
    _, culprit = diverge(repo, START + row(4), POLISHED)
    merge(repo, POLISHED + row(4))
    assert not repo.review().blocked
    assert [error["commit"] for error in repo.verdict("audit").errors] == [culprit]


def test_base_that_moved_on_is_no_loss(repo):
    diverge(repo, START + row(4), START + row(5))
    assert names(repo.review()) == []


def test_merge_that_takes_the_original_row_is_a_revert(repo):
    diverge(repo, POLISHED, START + row(5))
    merge(repo, START + row(5))
    assert not repo.review().blocked


def test_merge_across_a_rename(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: START + row(4)})
    repo.switch("main")
    repo.commit({LOG: None, "logs/new.jsonl": START})
    repo.switch("topic")
    repo.git("merge", "--no-edit", "main")
    assert names(repo.review()) == names(repo.verdict("audit")) == []


def test_bad_line_from_the_other_parent_is_old_debt(repo):
    diverge(repo, START + row(4), START + "torn\n")
    merge(repo, START + "torn\n" + row(4), commit=False)
    assert not repo.verdict("check", "--staged").blocked
