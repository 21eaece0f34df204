import os
import subprocess
import sys
from pathlib import Path

import pytest

from gatebook.files import fixes
from gatebook.model import CannotCheck
from tests.skills.samples import PATH, skill
from tests.support.ledgers import LOG, POLISHED, START, policy
from tests.support.repo import Folder

BROKEN, REPAIRED = (
    skill(paths="*.csv", body="No final newline"),
    skill(paths='"*.csv"', body="No final newline"),
)
LOWER = "skills/refund/skill.md"


def crlf(text):
    return text.replace("\n", "\r\n")


def apply_diff(folder):
    run = subprocess.run(
        [sys.executable, "-m", "gatebook", "fix", "--diff"], cwd=folder.path, capture_output=True
    )
    assert run.returncode == 1
    subprocess.run(["git", "apply"], cwd=folder.path, input=run.stdout, check=True)


def test_plain_folder(tmp_path):
    folder = Folder(tmp_path)
    folder.write({LOWER: "\ufeff" + BROKEN})
    (tmp_path / LOWER).chmod(0o750)
    run = folder.gatebook("fix")
    assert (run.code, run.out) == (
        0,
        f"{LOWER}: dropped the byte order mark; quoted `paths`; renamed to `SKILL.md`\n",
    )
    assert (os.listdir(tmp_path / "skills/refund"), folder.read(PATH)) == (["SKILL.md"], REPAIRED)
    assert (tmp_path / PATH).stat().st_mode & 0o777 == 0o750
    assert folder.gatebook("fix").out == "Nothing to fix.\n"
    assert not folder.verdict("check").blocked


@pytest.mark.parametrize("by_patch", [False, True])
def test_autocrlf_line_ends_stay(repo, by_patch):
    repo.git("config", "core.autocrlf", "true")
    repo.fork(policy() | {PATH: crlf(BROKEN), LOG: crlf(START)})
    repo.write({LOG: crlf(POLISHED)})
    apply_diff(repo) if by_patch else repo.gatebook("fix")
    assert (repo.read(PATH), repo.read(LOG)) == (crlf(REPAIRED), crlf(START))


@pytest.mark.parametrize("ledger", [POLISHED.rstrip(), None, Path("elsewhere")])
def test_git_applies_the_diff(repo, ledger):
    odd = 'a "b" é/skills/refund/'
    repo.fork(policy() | {LOG: START, odd + "Skill.md": "\ufeff" + crlf(BROKEN), LOWER: REPAIRED})
    repo.write({LOG: ledger, "x/SKILL.md": b"\xef\xbb\xbf---\n---\n\xe9\x1b"})
    apply_diff(repo)
    assert (repo.read(odd + "SKILL.md"), repo.read(PATH), repo.read(LOG)) == (crlf(REPAIRED), REPAIRED, START)
    assert (repo.path / "x/SKILL.md").read_bytes() == b"---\n---\n\xe9\x1b"
    assert repo.gatebook("fix", "--diff").out == ""


@pytest.mark.parametrize(("files", "code"), [({}, 0), (policy() | {LOG: START}, 2)])
def test_shallow_clone(repo, tmp_path, files, code):
    repo.fork(files)
    repo.commit({PATH: BROKEN})
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    clone.git("remote", "remove", "origin")
    run = clone.gatebook("fix")
    assert (run.code, "--unshallow" in run.err, clone.read(PATH)) == (code, bool(code), REPAIRED)


def test_names_the_fault_that_is_left(repo):
    text = skill(paths="*.csv", extra="license: again\n")
    repo.write({PATH: text})
    run = repo.gatebook("fix")
    assert (run.code, repo.read(PATH)) == (1, text)
    assert f"could not mend {PATH}:7: the key `license` is already on line 4" in run.err


def test_keeps_to_the_named_paths_and_the_policy(repo):
    cut = skill(description="Use when asked. # why")
    files = {"a/SKILL.md": BROKEN, "b/c/SKILL.md": BROKEN, "b/d/SKILL.md": cut, "b/e/SKILL.md": BROKEN}
    repo.write(files | {".gatebook.yml": "exclude: [b/c/]\nrules: {skills/description-cut: off}\n"})
    repo.gatebook("fix", "b")
    assert [repo.read(path) for path in files] == [BROKEN, BROKEN, cut, REPAIRED]


def test_a_symlink_is_not_written_through(repo):
    repo.write({"text.md": BROKEN, PATH: Path("../../text.md")})
    assert "the file is a symlink" in repo.gatebook("fix").err
    assert (repo.read("text.md"), (repo.path / PATH).is_symlink()) == (BROKEN, True)


def test_never_renames_over_another_file(repo):
    repo.write({LOWER: REPAIRED, PATH: "mine", ".gitignore": "SKILL.md\n"})
    assert "in the way" in repo.gatebook("fix").err
    with pytest.raises(CannotCheck, match="in the way"):
        fixes.apply(fixes.Fix(LOWER, REPAIRED.encode(), REPAIRED.encode(), "", PATH), repo.path, None)
    assert (repo.read(LOWER), repo.read(PATH)) == (REPAIRED, "mine")


def test_disk_that_ignores_case(repo, monkeypatch):
    repo.commit({LOWER: BROKEN})
    repo.git("config", "core.ignorecase", "true")

    def true_case(path):
        if not str(path).lower().endswith("refund/skill.md"):
            return path
        folder = Path(path).parent
        return next((folder / name for name in os.listdir(folder) if name.lower() == "skill.md"), path)

    def folding(call, count=1):
        return lambda *args, **named: call(*map(true_case, args[:count]), *args[count:], **named)

    for name in "os.stat", "os.lstat", "io.open", "builtins.open":
        module, _, function = name.partition(".")
        monkeypatch.setattr(name, folding(getattr(sys.modules[module], function)))
    monkeypatch.setattr("os.rename", folding(os.rename, 2))
    for _ in range(2):
        run = repo.gatebook("fix")
        assert (run.code, "git mv -f skill.md SKILL.md" in run.err) == (1, True)
        assert (os.listdir(repo.path / "skills/refund"), repo.read(PATH)) == (["SKILL.md"], REPAIRED)


@pytest.mark.parametrize(("text", "is_offered"), [(BROKEN, True), (skill(paths="[a, b"), False)])
def test_a_hint_offers_fix_only_where_it_works(repo, text, is_offered):
    repo.write({PATH: text})
    (error,) = repo.verdict("check").errors
    assert ("`gatebook fix`" in error["hint"]) == is_offered
