import subprocess
import sys

import pytest
import yaml

from gatebook.cli.main import run
from gatebook.gates import GATES
from gatebook.render.formats import FORMATS
from tests.support.ledgers import LOG, POLISHED, START, policy
from tests.support.repo import Folder
from tests.support.skills import skill_file

TWO_SKILLS = {"skills/good/SKILL.md": skill_file("good"), "skills/bad/SKILL.md": skill_file("other")}


@pytest.mark.parametrize("format_name", FORMATS)
def test_exit_code_does_not_depend_on_the_format(repo, format_name):
    repo.commit(policy() | {LOG: START})
    assert repo.gatebook("check", "--format", format_name).code == 0
    repo.write({LOG: POLISHED})
    assert repo.gatebook("check", "--format", format_name).code == 1
    unchecked = repo.gatebook("check", "--base", "nowhere", "--format", format_name)
    assert (unchecked.code, unchecked.out) == (2, "")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["check", "--staged", "--base", "main"], "cannot be used together"),
        (["check", "--head", "main"], "needs --base"),
        (["check", "--base", ""], "names no commit"),
        (["check", "--base", "--all"], "names no commit"),
        (["check", "--base", "^main"], "names no commit"),
        (["check", "--base", "main..main"], "names no commit"),
        (["check", "--only", "ledgers"], "is not one of"),
        (["check", "skils"], "does not exist"),
        (["check", "ignored"], "not among the files"),
        (["check", "--evidence", "file/inside"], "cannot write"),
        (["audit", "--only", "skills"], "ledger gate only"),
        (["explain", "ledger/row-edit"], "Did you mean `ledger/row-edited`"),
        (["chek"], "No such command"),
    ],
)
def test_mistakes_are_exit_2_with_the_cause(repo, args, cause):
    repo.commit({"file": "", ".gitignore": "ignored/", "ignored/SKILL.md": ""})
    refused = repo.gatebook(*args)
    assert refused.code == 2
    assert cause in refused.err


def test_internal_error_is_exit_3_and_shows_its_traceback_only_on_request(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr("gatebook.engine.run.check", lambda *args: 1 / 0)
    assert run(["check"]) == 3
    assert "Traceback" not in capsys.readouterr().err
    assert run(["check", "--debug"]) == 3
    assert "Traceback" in capsys.readouterr().err


def test_nothing_to_check_says_so(repo):
    assert repo.gatebook("check").out.startswith("Nothing to check")


def test_paths_choose_subjects_from_any_folder(repo, tmp_path):
    repo.commit(TWO_SKILLS)
    inside = Folder(repo.path / "skills")
    assert list(inside.verdict("check", "good/SKILL.md").results) == [("skills", "skills/good")]
    assert len(inside.verdict("check", ".").results) == 2
    assert "  bad/SKILL.md:2: error" in inside.gatebook("check").out
    assert list(Folder(tmp_path).verdict("check", "repo/skills/bad").results) == [("skills", "skills/bad")]


def test_plain_folder(tmp_path):
    plain = Folder(tmp_path)
    plain.write(TWO_SKILLS | policy() | {LOG: "torn\n", "node_modules/x/SKILL.md": ""})
    assert [error["path"] for error in plain.verdict("check").errors] == [LOG, "skills/bad/SKILL.md"]
    assert "not in a git repository" in plain.gatebook("check", "--staged").err


def test_only(repo):
    repo.write(TWO_SKILLS | policy() | {LOG: START})
    assert list(repo.verdict("check", "--only", "ledger").results) == [("ledger", LOG)]


def test_explain_knows_every_rule(repo):
    listing = repo.gatebook("explain").out
    for rule in GATES.rules().values():
        assert rule.id in listing
        assert all((rule.summary, rule.why, rule.hint))
        assert repo.gatebook("explain", rule.id.upper()).out.startswith(f"{rule.id} ({rule.severity})")


def test_evidence_is_the_same_in_any_clone(repo, tmp_path, monkeypatch):
    base = repo.fork(policy() | {LOG: START})
    head = repo.commit(TWO_SKILLS | {LOG: POLISHED})
    repo.gatebook("check", "--base", "main", "--evidence", tmp_path / "first")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    clone = repo.clone(tmp_path / "clone")
    clone.write({LOG: "uncommitted"})
    clone.gatebook("check", "--base", "origin/main", "--evidence", tmp_path / "second")
    first, second = ((tmp_path / name / "gatebook.yml").read_bytes() for name in ("first", "second"))
    assert first == second
    evidence = yaml.safe_load(first)
    assert (evidence["verdict"], evidence["base"], evidence["head"]) == ("fail", base, head)
    assert evidence["inputs"][LOG] == repo.git("rev-parse", f"HEAD:{LOG}")
    assert evidence["results"] == repo.review().data["results"]


def test_file_name_that_is_not_utf8(repo, tmp_path):
    repo.write(policy() | {"logs/caf\udce9.jsonl": "torn\n"})
    verdict = repo.verdict("check", "--evidence", tmp_path)
    assert verdict.errors[0]["path"] == "logs/caf\\udce9.jsonl"
    assert yaml.load((tmp_path / "gatebook.yml").read_text(), yaml.CSafeLoader)["verdict"] == "fail"


def test_commit_that_touches_no_subject_imports_nothing_heavy(repo):
    repo.commit(TWO_SKILLS)
    repo.stage({"main.py": ""})
    script = "import sys; from gatebook.cli.main import run; run(['hook']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=repo.path, text=True).split()
    assert not {"pydantic", "jsonschema", "pathspec", "pyromark", "requests", "rich"}.intersection(modules)
