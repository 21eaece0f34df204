"""A symlink does not bring an unchecked skill to where hosts load it."""

from pathlib import Path

import pytest

from tests.skills.samples import skill

VENDOR = "vendor/host/skills/refund"
BROKEN = skill(description=None)
EXCLUDED = {".gatebook.yml": "exclude: [vendor/]"}
PLACE = ".claude/skills/refund"
LINK = {PLACE: Path(f"../../{VENDOR}")}


def in_each_mode(repo, change):
    repo.stage(change)
    verdicts = [repo.verdict("check", "--staged"), repo.verdict("check")]
    repo.commit()
    return [*verdicts, repo.review()]


def failed(verdict):
    return [subject for (_, subject), result in verdict.results.items() if result["status"] == "fail"]


@pytest.mark.parametrize(
    ("links", "place"),
    [
        (LINK, PLACE),
        ({".claude/skills": Path("../vendor/host/skills")}, PLACE),
        ({".claude": Path("vendor/host")}, PLACE),
        ({PLACE: Path("../../hop"), "hop": Path(VENDOR)}, PLACE),
        ({".claude/skills": Path("../vendor/set"), "vendor/set/refund": Path(f"../../{VENDOR}")}, PLACE),
        ({".agents/skills/all": Path("../../vendor/host/skills")}, ".agents/skills/all/refund"),
        ({"plugins/pay/skills/refund": Path(f"../../../{VENDOR}")}, "plugins/pay/skills/refund"),
    ],
)
def test_an_excluded_skill_is_checked_where_it_is_linked(repo, links, place):
    repo.fork(EXCLUDED | {f"{VENDOR}/SKILL.md": BROKEN})
    for verdict in in_each_mode(repo, links):
        assert failed(verdict) == [place]
        assert [(e["rule"], e["path"]) for e in verdict.errors] == [
            ("skills/description-missing", f"{VENDOR}/SKILL.md")
        ]


def test_a_later_edit_to_the_linked_skill_is_checked(repo):
    repo.fork(EXCLUDED | LINK | {f"{VENDOR}/SKILL.md": skill()})
    for verdict in in_each_mode(repo, {f"{VENDOR}/SKILL.md": BROKEN, f"{VENDOR}/run.py": "("}):
        assert failed(verdict) == [PLACE]
        assert "skills/script-syntax" in verdict.rules("warning")


@pytest.mark.parametrize("link", [LINK, {".claude/skills": Path("../vendor/host/skills")}])
def test_a_linked_skill_keeps_its_old_debt(repo, link):
    repo.fork(EXCLUDED | link | {f"{VENDOR}/SKILL.md": BROKEN})
    repo.commit({"README.md": "Hello"})
    assert repo.review().results == {}
    repo.commit({f"{VENDOR}/notes.md": "Notes"})
    assert repo.review().rules("error", "existing") == ["skills/description-missing"]


def test_the_name_has_to_be_the_links(repo):
    repo.fork(EXCLUDED | {f"{VENDOR}/SKILL.md": skill()})
    repo.commit(LINK | {".claude/skills/other": LINK[PLACE]})
    verdict = repo.review()
    assert (failed(verdict), verdict.rules("error")) == ([".claude/skills/other"], ["skills/name-mismatch"])


def test_a_page_becomes_a_misnamed_skill_through_a_link(repo):
    repo.fork({"docs/refund/skill.md": "# Refunds\n"})
    repo.commit({PLACE: Path("../../docs/refund")})
    assert "skills/file-name" in repo.review().rules("error")


@pytest.mark.parametrize(
    "files",
    [
        {"docs/examples": Path("../vendor/host")},
        LINK | {".gatebook.yml": f"exclude: [vendor/, {PLACE}]"},
        {"SKILL.md": skill(), PLACE: Path("../..")},
        {"skills/loop": Path("."), "src/skills/index.js": Path("/usr/lib/index.js")},
        {".claude/skills/README.md": Path("/nowhere.md"), ".venv": Path("/opt/venv")},
    ],
    ids=["not for a host", "link excluded", "fixtures of a skill", "loop", "no skill"],
)
def test_links_that_bring_in_nothing_unchecked(repo, files):
    repo.write(EXCLUDED | {f"{VENDOR}/SKILL.md": BROKEN} | files)
    assert repo.verdict("check").findings == []


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (PLACE, "/opt/refund"),
        (PLACE, "../../node_modules/refund"),
        (".claude/skills", "../.."),
        (".claude", ".."),
    ],
)
def test_a_link_out_of_the_repository_needs_approval_once(repo, link, target):
    repo.fork({".gitignore": "node_modules/\n", "node_modules/refund/SKILL.md": BROKEN})
    for verdict in in_each_mode(repo, {link: Path(target)}):
        assert (verdict.rules(), verdict.data["approval"]) == (["skills/unchecked-link"], "awaiting")
    assert repo.verdict("check").data["approval"] is None
    repo.commit({link: Path("/elsewhere")})
    assert repo.verdict("check", "--base", "HEAD~").data["approval"] == "awaiting"


def test_a_submodule_of_skills_needs_approval_but_its_updates_do_not(repo):
    first = repo.fork()
    for commit in first, "1" * len(first):
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{PLACE}")
        verdict = repo.verdict("check", "--staged")
        assert verdict.data["approval"] == ("awaiting" if commit == first else None)
        repo.git("commit", "--quiet", "--message=work")
