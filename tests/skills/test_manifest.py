import hashlib
import json
from pathlib import Path

import pytest

from tests.skills.samples import DESCRIPTION, PATH, skill
from tests.support.repo import Folder

FOLDER = "skills/refund"


def resource(name, data):
    digest = hashlib.sha256(data).hexdigest()
    return {"uri": f"skill://refund/{name}", "digest": f"sha256:{digest}", "size": len(data)}


def manifest(folder, *args):
    return folder.gatebook("skills", "manifest", FOLDER, *args)


def test_lists_every_file_as_it_is_on_disk(repo):
    text, inner = skill().replace("\n", "\r\n"), skill(name="inner")
    repo.git("config", "core.autocrlf", "true")
    files = {"A é#.bin": b"\0\xff", "inner/SKILL.md": inner, "link": Path("../../shared"), "x.log": "noise"}
    repo.commit(
        {PATH: text, "shared": "s", ".gitignore": "*.log"} | {f"{FOLDER}/{k}": v for k, v in files.items()}
    )
    run = manifest(repo)
    assert (run.code, run.err) == (0, "")
    assert json.loads(run.out) == {
        "uri": "skill://refund/SKILL.md",
        "frontmatter": {"name": "refund", "description": DESCRIPTION, "license": "MIT", "standards": ["pci"]},
        "resources": [
            resource("SKILL.md", text.encode()),
            resource("A%20%C3%A9%23.bin", b"\0\xff"),
            resource("inner/SKILL.md", inner.encode()),
            resource("link", b"s"),
        ],
    }


def test_prefix_in_a_plain_folder(tmp_path):
    folder = Folder(tmp_path)
    folder.write({PATH: skill()})
    assert (
        json.loads(manifest(folder, "--prefix", "acme/pay/").out)["uri"] == "skill://acme/pay/refund/SKILL.md"
    )
    assert manifest(folder, "--prefix", "../x").code == 2


def test_keys_stay_as_written_and_doubtful_values_are_named(repo):
    repo.write({PATH: skill(extra="a: &a {on: 1, 1.10: ~}\nb: {<<: *a, on: 2.5}\nc: yes\nd: 1e3\n")})
    run = manifest(repo)
    fields = json.loads(run.out)["frontmatter"]
    assert [fields[key] for key in "abcd"] == [
        {"on": 1, "1.10": None},
        {"on": 2.5, "1.10": None},
        True,
        "1e3",
    ]
    assert (run.err.count("warning"), "`yes`" in run.err, "`1e3`" in run.err) == (2, True, True)


def test_warns_past_the_limit_on_files(repo):
    repo.write({PATH: skill()} | {f"{FOLDER}/{number}": "" for number in range(512)})
    run = manifest(repo)
    assert (run.code, len(json.loads(run.out)["resources"]), "513 files" in run.err) == (0, 513, True)


@pytest.mark.parametrize(
    ("files", "code", "cause"),
    [
        ({PATH: skill(paths="*.csv")}, 1, "SKILL.md:6: invalid YAML"),
        ({PATH: skill(name="other")}, 1, "not the folder's name"),
        ({PATH: skill(description=None)}, 1, "no `description`"),
        ({PATH: skill(reviewed="2026-01-31")}, 1, "JSON cannot carry"),
        ({PATH: skill(size="1.0e+999")}, 2, "too large for JSON"),
        ({PATH: skill(), f"{FOLDER}/out": Path("../../../x")}, 2, "neither a file"),
        ({f"{FOLDER}/README.md": ""}, 2, "not a folder with a SKILL.md"),
    ],
)
def test_no_entry_that_a_host_must_refuse(repo, files, code, cause):
    repo.write(files)
    run = manifest(repo)
    assert (run.code, run.out) == (code, "")
    assert cause in run.err
