"""Old debt does not block, and new debt does."""

import json
from pathlib import Path

import pytest

from tests.intent import samples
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


ANOTHER = (
    "---\nname: wrong\ndescription: Draws charts. Use when a report needs one.\n---\nPlot each series.\n"
)
LICENCE = "Anyone may copy this.\n" * 50


@pytest.mark.parametrize("place", ["skills/a", "lib/a", "lib/b"])
def test_another_skill_inherits_nothing_through_its_place_its_name_or_a_shared_file(repo, place):
    repo.fork({"skills/a/SKILL.md": IN_DEBT, "skills/a/LICENSE": LICENCE})
    repo.commit({"skills": None, f"{place}/SKILL.md": ANOTHER, f"{place}/LICENSE": LICENCE})
    assert repo.review().rules("error") == ["skills/name-mismatch"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (IN_DEBT, skill_file("wrong", "Triages what comes in. Use for any new request.")),
        (IN_DEBT, IN_DEBT.replace("# Steps\n\nRead the ticket.", "Give each request an owner.")),
        (IN_DEBT.encode("utf-16"), (IN_DEBT + "Then reply.\n").encode("utf-16")),
        ("# Tickets\n\nRead the ticket first.\n", "# Tickets\n\nRead the ticket first, then reply.\n"),
        ("チケットを読んでから分類します。", "チケットをよく読んでから分類します。"),
        ("", "\n"),
    ],
    ids=["description", "body", "utf-16", "no-frontmatter", "japanese", "empty"],
)
def test_a_reworded_skill_keeps_its_debt(repo, before, after):
    repo.fork({"skills/a/SKILL.md": before})
    repo.commit({"skills/a/SKILL.md": after})
    verdict = repo.review()
    assert (verdict.errors, len(verdict.rules("error", "existing"))) == ([], 1)


def test_a_skill_that_keeps_its_code_is_the_same_skill(repo):
    repo.fork(
        {"skills/a/SKILL.md": IN_DEBT, "skills/a/run.py": "def run(ticket):\n    return ticket.owner\n"}
    )
    repo.commit({"skills/a/SKILL.md": ANOTHER})
    assert not repo.review().blocked


def test_debt_comes_from_the_namesake_that_really_moved(repo):
    repo.fork({"one/a/SKILL.md": IN_DEBT, "two/a/SKILL.md": ANOTHER})
    repo.commit({"one": None, "two": None, "lib/a/SKILL.md": IN_DEBT + "Another step.\n" * 99})
    assert not repo.review().blocked


@pytest.mark.parametrize(
    ("before", "after", "is_blocked"),
    [
        ("paths: **/*.py\n", "paths: **/*.ts\n", False),
        ("paths: **/*.py\nhint: a: b\n", "hint: a: b\n", False),
        ("paths: **/*.py\n", "hint: a: b\n", True),
        ("paths: **/*.py\n", "paths: **/*.py\nhint: a: b\n", True),
        ("model: a\nmodel: b\n", "model: a\nmodel: c\n", False),
        ("model: a\nmodel: b\n", "agent: a\nagent: b\n", True),
    ],
)
def test_invalid_yaml_is_old_debt_only_in_the_same_fields(repo, before, after, is_blocked):
    repo.fork({"skills/a/SKILL.md": skill_file("a", more=before)})
    repo.commit({"skills/a/SKILL.md": skill_file("a", more=after)})
    assert repo.review().blocked == is_blocked


SPEC = "docs/specs/export"
HEADER = "The export starts with a header row that names each column."
LARGE = "An export of over 10,000 orders is sent to the owner by email."
DELETED = "A deleted customer's address appears in no export."
HEADER_EVAL = samples.written(
    "Ana opens orders.csv and its first row reads Date, Customer and Total above each column.",
    "The first row is already an order, so Ana has to guess what a column holds.",
)


def spec(*criteria):
    return {f"{SPEC}/spec.md": "## Acceptance Criteria\n\n" + "".join(f"- {each}\n" for each in criteria)}


def new_missing_evals(repo, before, after):
    repo.fork(spec(f"AC1: {HEADER}", *before) | {f"{SPEC}/evals/ac-1.md": HEADER_EVAL})
    repo.commit(spec(f"AC1: {HEADER}", *after))
    missing = [finding for finding in repo.review().findings if finding["rule"] == "intent/missing-eval"]
    assert missing
    return [finding["message"].split()[0] for finding in missing if finding["state"] == "new"]


@pytest.mark.parametrize(
    ("after", "new"),
    [
        ([f"AC2: {DELETED}"], ["AC2"]),
        (["AC2: The owner gets an email with any export that has more than 10,000 orders."], []),
        ([f"AC7: {LARGE}"], []),
        ([f"AC7: {LARGE.replace('sent', 'promptly sent')}"], []),
        ([f"AC2: {DELETED}", f"AC3: {LARGE}"], ["AC2"]),
        ([f"AC2: {LARGE}", f"AC3: {LARGE}"], ["AC3"]),
        ([f"AC2: {LARGE}", f"AC2: {DELETED}"], ["AC2"]),
    ],
    ids=["replaced", "reworded", "renumbered", "both", "pushed down", "copied", "id repeated"],
)
def test_debt_belongs_to_the_criterion_and_not_to_its_id(repo, after, new):
    assert new_missing_evals(repo, [f"AC2: {LARGE}"], after) == new


@pytest.mark.parametrize(
    ("after", "new"),
    [("大量の注文は所有者にメールで届く。", []), ("退会した顧客の住所を出力しない。", ["AC2"])],
)
def test_criteria_in_a_script_without_spaces(repo, after, new):
    assert new_missing_evals(repo, ["AC2: 大量の注文は所有者にメールで送られる。"], [f"AC2: {after}"]) == new


def test_a_new_criterion_does_not_inherit_a_hollow_eval(repo):
    evals = {f"{SPEC}/evals/ac-1.md": HEADER_EVAL, f"{SPEC}/evals/ac-2.md": samples.written("TODO", "TBD")}
    repo.fork(spec(f"AC1: {HEADER}", f"AC2: {LARGE}") | evals)
    repo.commit(spec(f"AC1: {HEADER}", f"AC2: {DELETED}"))
    assert repo.review().rules("error") == ["intent/placeholder"]


@pytest.mark.parametrize(
    ("rule", "path", "files", "digest"),
    [
        (
            "intent/missing-eval",
            f"{SPEC}/spec.md",
            spec(f"AC1: {HEADER}", f"AC2: {LARGE}") | {f"{SPEC}/evals/ac-1.md": HEADER_EVAL},
            "b28858057e317d5b9131a56829c8fd0d",
        ),
        (
            "skills/invalid-yaml",
            "skills/a/SKILL.md",
            {"skills/a/SKILL.md": skill_file("a", more="paths: **/*.py\n")},
            "241a6cc65bed70f4a30b126671a3900d",
        ),
    ],
)
def test_waivers_of_the_first_release_still_hold(repo, rule, path, files, digest):
    """The digests are those that its `waive` wrote for these files."""
    row = {"schema": 1, "rule": rule, "path": path, "reason": "Later.", "digests": [digest]}
    repo.commit(files | {".gatebook/waivers.jsonl": json.dumps(row) + "\n"})
    assert rule in repo.verdict("check").rules(state="waived")
