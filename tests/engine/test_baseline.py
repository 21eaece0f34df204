"""Old debt does not block, and new debt does."""

from pathlib import Path

import pytest

from tests.support.skills import skill_file

IN_DEBT = skill_file("wrong")


def test_finding_survives_a_change_of_line(repo):
    repo.fork({"skills/a/SKILL.md": IN_DEBT})
    repo.commit({"skills/a/SKILL.md": IN_DEBT.replace("name:", "license: MIT\nname:")})
    assert repo.review().rules("error", "existing") == ["skills/name-mismatch"]
    assert not repo.review().blocked
    assert repo.verdict("check").blocked


def test_result_tells_how_a_moved_subject_stood_before(repo):
    repo.fork({"skills/a/SKILL.md": IN_DEBT})
    repo.commit({"skills": None, "lib/a/SKILL.md": skill_file("a"), "lib/new/SKILL.md": skill_file("new")})
    results = repo.review().results
    assert results["skills", "lib/a"]["before"]["label"] == "reject"
    assert results["skills", "lib/new"]["before"] is None


def test_untouched_subjects_are_left_out(repo):
    repo.fork({"skills/a/SKILL.md": IN_DEBT})
    repo.commit({"skills/b/SKILL.md": skill_file("b")})
    assert list(repo.review().results) == [("skills", "skills/b")]


def test_debt_follows_a_move_even_under_a_new_name(repo):
    repo.fork({"skills/a/SKILL.md": IN_DEBT})
    repo.commit({"skills": None, "lib/b/SKILL.md": IN_DEBT})
    assert not repo.review().blocked


def test_debt_follows_a_move_with_a_rewrite(repo):
    repo.fork({"skills/a/SKILL.md": IN_DEBT})
    repo.commit({"skills": None, "lib/a/SKILL.md": IN_DEBT + "Another step.\n" * 99})
    assert not repo.review().blocked


def test_copy_is_new_debt(repo):
    repo.fork({"skills/a/SKILL.md": IN_DEBT, "skills/a/notes.md": "Notes\n"})
    repo.commit({"lib/a/SKILL.md": IN_DEBT, "lib/a/notes.md": "Notes\n", "skills/a/notes.md": None})
    assert [error["path"] for error in repo.review().errors] == ["lib/a/SKILL.md"]


def test_one_move_excuses_one_copy(repo):
    repo.fork({"skills/a/SKILL.md": IN_DEBT})
    repo.commit({"skills": None, "one/a/SKILL.md": IN_DEBT, "two/a/SKILL.md": IN_DEBT})
    assert len(repo.review().errors) == 1


def test_move_out_of_an_excluded_folder_is_new_debt(repo):
    repo.fork({"fixtures/a/SKILL.md": IN_DEBT, ".gatebook.yml": "exclude: [fixtures/]"})
    repo.commit({"fixtures": None, "skills/a/SKILL.md": IN_DEBT})
    assert repo.review().blocked


def test_debt_that_a_merge_brings_in_is_not_new(repo):
    repo.fork()
    repo.commit({"README": "work"})
    repo.switch("main")
    repo.commit({"skills/a/SKILL.md": IN_DEBT})
    repo.switch("topic")
    repo.git("merge", "--no-commit", "main")
    assert repo.verdict("check", "--staged").rules("error", "existing") == ["skills/name-mismatch"]


@pytest.mark.parametrize("after", [IN_DEBT, None])
def test_change_to_a_links_target_touches_the_subject_in_a_range(repo, after):
    repo.fork({"skills/a/SKILL.md": Path("../../shared/a.md"), "shared/a.md": skill_file("a")})
    repo.commit({"shared/a.md": after})
    assert [error["path"] for error in repo.review().errors] == ["skills/a/SKILL.md"]
