"""Real git repositories in temporary folders, and gatebook run inside them."""

import contextlib
import io
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    code: int
    out: str
    err: str


class Verdict:
    """A JSON report, with the views that tests assert on."""

    def __init__(self, run):
        assert run.code in (0, 1), run.err
        self.text = run.out
        self.data = json.loads(run.out)
        self.results = {(result["gate"], result["subject"]): result for result in self.data["results"]}
        self.findings = [finding for result in self.data["results"] for finding in result["findings"]]
        self.blocked = run.code == 1
        self.errors = self.new("error")
        self.warnings = self.new("warning")
        assert self.blocked == bool(self.errors)

    def new(self, severity):
        return [f for f in self.findings if (f["severity"], f["state"]) == (severity, "new")]

    def rules(self, severity=None, state="new"):
        return [f["rule"] for f in self.findings if f["state"] == state and severity in (None, f["severity"])]


class Folder:
    def __init__(self, path):
        self.path = Path(path)

    def write(self, files):
        """Write text or bytes by path. None removes a file or folder; a Path makes a symlink."""
        for name, content in files.items():
            target = self.path / name
            if target.is_dir() and not target.is_symlink():
                shutil.rmtree(target)
            target.unlink(missing_ok=True)
            if content is None:
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                target.symlink_to(content)
            else:
                target.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def gatebook(self, *args):
        """Run the command line in this process, which is many times quicker than starting Python."""
        from gatebook.cli.main import run

        out, err = io.StringIO(), io.StringIO()
        with contextlib.chdir(self.path), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = run([str(arg) for arg in args])
        assert code != 3, err.getvalue()
        return Run(code, out.getvalue(), err.getvalue())

    def verdict(self, *args):
        return Verdict(self.gatebook(*args, "--format", "json"))


class Repo(Folder):
    @classmethod
    def init(cls, path, *options):
        Path(path).mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.git("init", "--quiet", "--initial-branch=main", *options)
        return repo

    def clone(self, path, *options):
        self.git("clone", "--quiet", *options, self.path.as_uri(), os.fspath(path))
        return Repo(path)

    def try_git(self, *args, stdin=None):
        done = subprocess.run(["git", *args], cwd=self.path, input=stdin, capture_output=True, text=True)
        return Run(done.returncode, done.stdout, done.stderr)

    def git(self, *args, stdin=None):
        run = self.try_git(*args, stdin=stdin)
        assert run.code == 0, run.out + run.err
        return run.out.strip()

    def stage(self, files=None):
        self.write(files or {})
        self.git("add", "--all")

    def commit(self, files=None):
        self.stage(files)
        self.git("commit", "--quiet", "--allow-empty", "--message=work")
        return self.git("rev-parse", "HEAD")

    def fork(self, files=None, name="topic"):
        """Commit `files` on the current branch, then start the branch under review."""
        base = self.commit(files)
        self.git("switch", "--quiet", "--create", name)
        return base

    def switch(self, name):
        self.git("switch", "--quiet", name)

    def review(self, *args):
        return self.verdict("check", "--base", "main", *args)
