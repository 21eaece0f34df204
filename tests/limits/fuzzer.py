"""Damages one file of the sample repository at a time, and runs each command that reads it.

A fault is an internal error, a hang, or output that is not valid in its format. `make fuzz` runs this.
"""

import argparse
import contextlib
import io
import json
import os
import random
import re
import shlex
import signal
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import yaml

from gatebook.cli.main import run
from tests.limits import mutations, parsers, sample

_CPU_SECONDS = 10
_READINGS = 30
_FORMATS = ["text", "json", "markdown", "github", "sarif"]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ANNOTATION = re.compile(r"::(error|warning|notice)( [^:\n]*)?::")


class Hang(BaseException):
    pass


class Fuzzer:
    def __init__(self, original, folder, match=""):
        self.folder = folder
        self.sample = original
        self.names = [name for name in sample.inputs(self.sample) if re.search(match, name)]
        self.commands = self.readings = 0

    def case(self, seed):
        """The faults of one seed, each as its kind and what shows it."""
        rng = random.Random(seed)
        repo = sample.copy(self.sample, self.folder / "case")
        name = rng.choice(self.names)
        data = (repo.path / name).read_bytes()
        repo.write(mutations.changes(rng, name, data))
        for command in self._commands(rng, repo, name):
            self.commands += 1
            if fault := _fault(repo, shlex.split(command)):
                yield fault[0], f"seed {seed}, {name}: gatebook {command}\n{fault[1]}"

        # The first rows of a ledger are as good as all of them.
        data = b"".join(data.splitlines(keepends=True)[:3]) if name.endswith(".jsonl") else data
        for _ in range(_READINGS if parsers.of(name) else 0):
            self.readings += 1
            damaged = mutations.damaged(rng, name, data)
            try:
                parsers.read(name, damaged)
            except Exception as error:
                told = traceback.format_exc()
                yield (
                    f"{type(error).__name__} in {_place(told)}",
                    f"seed {seed}, {damaged[:600]!r}\n{told[-600:]}",
                )

    def _commands(self, rng, repo, name):
        mode = rng.choice(["", "--staged", "--base main", "--base topic --head mended", "--base main~1"])
        if mode:
            repo.try_git("add", "--all")
        if "--base" in mode:
            repo.git("commit", "--quiet", "--allow-empty", "--message=damage")
        if "mended" in mode:
            repo.git("branch", "mended", repo.git("commit-tree", "main^{tree}", "-p", "HEAD", "-m", "mend"))
        only = sample.only(name) if rng.random() < 0.9 else ""
        yield f"check {mode} {only} --verbose --format {rng.choice(_FORMATS)} --evidence ../evidence"
        if rng.random() < 0.15:
            yield rng.choice(["report -o ../report.html", "init --dry-run --yes"])
        for command in sample.readers(name):
            has_format = not command.startswith(("fix", "verify", "waive", "skills"))
            yield command + (rng.choice(["", " --format json"]) if has_format else "")


def _fault(repo, args):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", newline="") for _ in range(2))
    try:
        with contextlib.chdir(repo.path), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = _within_time([*args, "--debug"])
    except Hang:
        return f"`{args[0]}` hangs", ""
    out, err = (stream.detach().getvalue().decode() for stream in (out, err))
    if code not in (0, 1, 2):
        raised = re.findall(r"internal error: (\w+)", err)
        return f"{' '.join(raised)} in {_place(err)}", err[-1200:]
    try:
        _validate(args, code, out, repo.path.parent / "evidence")
    except (ValueError, yaml.YAMLError) as error:
        return f"bad output of `{args[0]}`: {str(error)[:40]}", f"{error}\n{out[:600]!r}"
    return None


def _place(told):
    """The last of gatebook's own functions in a traceback."""
    frames = re.findall(r'File ".*src/gatebook/(.*)", line \d+, in (.*)', told)
    return " ".join(frames[-1]) if frames else "no known place"


def _within_time(args):
    def give_up(*_):
        raise Hang

    before = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    try:
        return run(args)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def _validate(args, code, out, evidence):
    if code == 2:
        return
    if _CONTROL.search(out):
        raise ValueError("a control character is printed")
    if {"json", "sarif", "manifest"} & set(args) and (out or code == 0):
        document = json.loads(out, parse_constant=_not_json)
        # Strict parsers refuse half a surrogate pair, and so does this.
        json.dumps(document, ensure_ascii=False).encode()
        if args[0] == "check" and "json" in args and (document["verdict"] == "fail") != (code == 1):
            raise ValueError("the verdict and the exit code disagree")
    if "github" in args and any(not _ANNOTATION.match(line) for line in re.findall(r"(?m)^\s*::.*", out)):
        raise ValueError("a workflow command is not an annotation")
    if "--evidence" in args:
        for file in evidence.rglob("*.yml"):
            written = file.read_bytes()
            file.unlink()
            yaml.load(written, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _not_json(name):
    raise ValueError(f"{name} is not JSON")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", type=int, default=2000, help="how many seeds to try")
    parser.add_argument("--match", default="", help="damage only the files whose path has this pattern")
    options = parser.parse_args()
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in "AUTHOR", "COMMITTER":
        os.environ |= {f"GIT_{role}_NAME": "Fuzzer", f"GIT_{role}_EMAIL": "fuzzer@example.com"}
    kinds = Counter()
    with tempfile.TemporaryDirectory() as folder:
        fuzzer = Fuzzer(sample.build(Path(folder, "sample")), Path(folder), options.match)
        for seed in range(options.seed, options.seed + options.cases):
            for kind, shown in fuzzer.case(seed):
                kinds[kind] += 1
                if kinds[kind] == 1:
                    sys.stdout.write(f"== {kind}\n{shown}\n")
                    sys.stdout.flush()
    sys.stdout.write(
        f"{fuzzer.commands:,} commands, {fuzzer.readings:,} readings, {kinds.total():,} faults\n"
    )
    sys.stdout.writelines(f"{count:6,} {kind}\n" for kind, count in kinds.most_common())
    sys.exit(bool(kinds))


if __name__ == "__main__":
    main()
