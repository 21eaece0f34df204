"""Installing gatebook's hooks, in each of the ways that people do."""

import shutil
import subprocess

import yaml

from scripts.generate import ROOT

MANAGERS = ["plain", "pre-commit", "prek"]


def install(repo, manager, *stages):
    """Install the hooks.

    Managers get the shipped manifest's entry, run from here so that nothing is built.
    """
    git_dir = repo.path / repo.git("rev-parse", "--git-common-dir")
    if manager == "plain":
        for stage in stages:
            shutil.copy(ROOT / "hooks" / stage, git_dir / "hooks")
        return
    [entry] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [entry | {"language": "system", "verbose": True}]}]}
    (git_dir / "info/exclude").write_text(".pre-commit-config.yaml\n")
    repo.write({".pre-commit-config.yaml": yaml.safe_dump(config)})
    types = [f"--hook-type={stage}" for stage in stages]
    subprocess.run([manager, "install", *types], cwd=repo.path, check=True, capture_output=True)


def script(repo, stage, commands, interpreter="/bin/sh"):
    """Write a hook of the user's own, where git looks for it."""
    path = repo.path / repo.git("rev-parse", "--git-path", "hooks") / stage
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{interpreter}\n{commands}\n")
    path.chmod(0o755)
    return path


def accepted(repo, *command):
    run = repo.try_git(*command)
    assert run.code == 0, run.out + run.err
    return run.out + run.err


def refused(repo, *command):
    run = repo.try_git(*command)
    assert run.code != 0, run.out + run.err
    return run.out + run.err
