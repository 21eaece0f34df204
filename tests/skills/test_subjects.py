import shutil
from pathlib import Path

import pytest

from tests.skills.samples import PATH, brief, findings, results, skill

STRICT = {".gatebook.yml": "skills: {profile: sep2640}\n"}
INNER = "skills/refund/partial/SKILL.md"


def subjects(verdict):
    return [subject for gate, subject in verdict.results if gate == "skills"]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({".agents/.x/refund/SKILL.md": "", "SKILL.md": ""}, [".", ".agents/.x/refund"]),
        ({"skills/refund/skill.md": "# Refunds"}, ["skills/refund"]),
        ({"refund/SKILL.MD": skill()}, ["refund"]),
        ({"docs/skill.md": "---\ntitle: Skills\ndescription: How to write one\n---\n"}, []),
        ({"agents/skill.md": skill(name="skill")}, []),
        ({PATH: skill(), "skills/refund/assets/skill.md": skill(name="new")}, ["skills/refund"]),
        ({"a/SKILL.md/notes.txt": "", "a/MY-SKILL.md": skill()}, []),
        ({PATH: skill(), ".agents/refund": Path("../skills/refund")}, ["skills/refund"]),
    ],
)
def test_what_is_a_skill(tmp_path, files, found):
    assert list(results(tmp_path, files)) == found


def test_two_skills_of_one_name(tmp_path):
    files = {PATH: skill(), "vendor/refund/SKILL.md": skill()}
    assert brief(findings(tmp_path, files)) == [("name-duplicate", 2)] * 2
    kept = results(tmp_path, files, is_excluded=lambda path: path.startswith("vendor/"))
    assert kept["skills/refund"].findings == ()


def test_a_script_belongs_to_its_nearest_skill(tmp_path):
    found = results(
        tmp_path, {PATH: skill(), INNER: skill(name="partial"), "skills/refund/partial/a.py": "("}
    )
    assert [brief(result.findings)[:1] for result in found.values()] == [[], [("script-syntax", 1)]]


@pytest.mark.parametrize(
    ("change", "touched"),
    [
        ({"README.md": "x"}, []),
        ({"skills/refund/partial/a/b.txt": "x"}, ["skills/refund/partial"]),
        ({"skills/refund/notes.md": None}, ["skills/refund"]),
        ({INNER: None}, ["skills/refund"]),
        ({"skills/refund": None}, []),
        ({"standards-map.yaml": "[pci]"}, ["skills/refund"]),
    ],
)
def test_what_a_change_touches(repo, change, touched):
    repo.fork({PATH: skill(), "skills/refund/notes.md": "x", INNER: skill(name="partial", standards=None)})
    repo.commit(change)
    assert subjects(repo.review()) == touched


def test_a_new_skill_is_compared_with_untouched_ones(repo):
    repo.commit({PATH: skill()})
    repo.stage({"other/refund/SKILL.md": skill()})
    assert repo.verdict("check", "--staged").rules() == ["skills/name-duplicate"]


def test_dropping_a_cited_standard_blocks(repo):
    repo.fork(STRICT | {PATH: skill(), "standards-map.yaml": "[pci, sla]"})
    repo.commit({"standards-map.yaml": "[sla]"})
    assert repo.review().rules("error") == ["skills/unknown-standard"]


def test_old_debt_survives_an_edit_and_a_move(repo):
    body = "[a](a.md)\n" + "A line that stays.\n" * 50
    repo.fork(STRICT | {PATH: skill(body, name="other"), "skills/refund/a.py": "("})
    edited = skill("\n" + body + "[b](b.md)", name="other")
    repo.commit({"skills/refund": None, "moved/refund/SKILL.md": edited, "moved/refund/a.py": "\n("})
    verdict = repo.review()
    assert verdict.rules(state="existing") == [
        "skills/name-mismatch",
        "skills/missing-file",
        "skills/script-syntax",
        "skills/below-rework",
        "skills/below-accept",
        "skills/not-analysed",
    ]
    assert [error["message"] for error in verdict.errors] == [
        "the link names `b.md`, which is not in the skill"
    ]


def test_the_example_skills_pass_the_strict_profile(repo):
    examples = Path(__file__).parents[2] / "examples"
    shutil.copytree(examples / "skills", repo.path / "skills")
    shutil.copy(examples / "standards-map.yaml", repo.path)
    repo.commit(STRICT)
    verdict = repo.verdict("check")
    assert (subjects(verdict), verdict.findings) == (["skills/issue-refund", "skills/triage-ticket"], [])
