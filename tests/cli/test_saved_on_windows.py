"""The example repository, saved as Windows and its tools save files."""

import shutil
from pathlib import Path

import pytest

from gatebook.gates import GATES
from gatebook.git.disk_tree import FolderTree
from gatebook.policy import reader
from tests.support.ledgers import LOG, START
from tests.support.repo import Folder

EXAMPLES = Path(__file__).parents[2] / "examples"
SPEC = "docs/specs/refund-approval"


def with_crlf(file, encoding="utf-8"):
    file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))


def example(path):
    shutil.copytree(EXAMPLES, path, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    folder = Folder(path)
    folder.write({".gitattributes": None})
    assert folder.gatebook("evals", "score", SPEC).code == 0
    return folder


def test_crlf_everywhere_and_utf16_documents_give_the_same_results(tmp_path):
    folder = example(tmp_path)
    clean = folder.verdict("check").results
    wide = {".gatebook.yml", "standards-map.yaml", "refund.json", "registry.yaml", "target.md"}
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        with_crlf(file, "utf-16" if file.name in wide or file.is_relative_to(tmp_path / SPEC) else "utf-8")
    assert folder.verdict("check").results == clean


def test_an_autocrlf_clone_gives_the_same_results_and_verifies_evidence(repo, tmp_path):
    example(repo.path)
    repo.commit()
    clean = repo.verdict("check", "--evidence", tmp_path / "evidence").results
    clone = repo.clone(tmp_path / "clone", "--config", "core.autocrlf=true")
    assert "\r\n" in clone.read("logs/refunds.jsonl")
    assert clone.verdict("check").results == clean
    for file in (tmp_path / "evidence").rglob("*.yml"):
        with_crlf(file, "utf-16")
    assert clone.gatebook("verify", tmp_path / "evidence/gatebook.yml").code == 0


@pytest.mark.parametrize(
    ("saved", "severity"),
    [
        (".Gatebook.yml", "error"),
        (".gatebook.yaml.txt", "error"),
        ("standards-map.yml", "warning"),
        (".gepa/Registry.yaml", "warning"),
        (".gatebook/Effectiveness.jsonl", "warning"),
    ],
)
def test_a_misnamed_file_is_not_passed_over_in_silence(repo, saved, severity):
    repo.stage({saved: ""})
    for verdict in repo.verdict("check"), repo.verdict("check", "--staged"):
        assert verdict.rules(severity) == ["policy/misnamed-file"]


def test_a_misnamed_policy_blocks_neither_other_changes_nor_its_renaming(repo):
    repo.commit({".Gatebook.yml": f"ledgers: [{LOG}]"})
    repo.stage({LOG: START})
    assert repo.verdict("check", "--staged").findings == []
    repo.git("mv", ".Gatebook.yml", ".gatebook.yaml")
    repo.stage({".gatebook.yml.txt": "notes"})
    assert repo.verdict("check", "--staged").findings == []


@pytest.mark.parametrize("pattern", ["logs\\", r"logs\*", r".\logs\*.jsonl", r"logs\\*.jsonl"])
def test_backslashes_part_folders(tmp_path, pattern):
    folder = Folder(tmp_path)
    folder.write({".gatebook.yml": f"ledgers:\n- {pattern}", LOG: START})
    assert ("ledger", LOG) in folder.verdict("check").results


@pytest.mark.parametrize(
    "line",
    [
        r'ledgers: ["logs\events.jsonl"]',
        r"ledgers: [C:\shop\logs\events.jsonl]",
        "exclude: [\u201cvendor\u201d]",
        r'intent: {spec_dir: "docs\features"}',
    ],
)
def test_a_path_that_can_match_nothing_is_refused(tmp_path, line):
    folder = Folder(tmp_path)
    folder.write({".gatebook.yml": f"\n{line}"})
    run = folder.gatebook("check")
    assert run.code == 2
    assert ".gatebook.yml:2: " in run.err
    assert "is not a path in the repository" in run.err


def test_choices_may_have_any_letter_case(tmp_path):
    text = "skills: {profile: SEP2640}\noverrides: {approval: None}\npredictions: {proof: Required}\n"
    Folder(tmp_path).write({".gatebook.yml": text + "intent: {risk_levels: [High]}"})
    settings = reader.read(FolderTree(tmp_path), GATES).settings
    assert (settings.skills.profile, settings.overrides.approval) == ("sep2640", "none")
    assert (settings.predictions.proof, settings.intent.risk_levels) == ("required", ("high",))


def test_a_spec_dir_in_another_letter_case_is_pointed_out(repo):
    repo.stage({".gatebook.yml": "intent: {spec_dir: Docs/Specs}", "docs/specs/a/spec.md": ""})
    told = {f["rule"]: f["message"] for f in repo.verdict("check", "--staged").warnings}
    assert told["policy/unused-pattern"] == "`Docs/Specs` matches no folder, not even `docs/specs`"
