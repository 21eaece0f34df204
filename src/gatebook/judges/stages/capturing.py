"""Stage 2: run the agent once, and bind what it read to what it wrote."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from gatebook.files import writing
from gatebook.formats.errors import MAX_LEDGER_BYTES, too_large
from gatebook.formats.text import quoted
from gatebook.formats.values import stamp
from gatebook.git.tree import Kind
from gatebook.judges import captures
from gatebook.judges.captures import FETCHED, OUTPUT, RECORD, Bound, Capture
from gatebook.judges.stages import agent_run, scaffold
from gatebook.judges.stages.workspace import Workspace
from gatebook.model import CannotCheck

FOLDER_VARIABLE = "GATEBOOK_SURFACES"
_STDIN, _SCRIPT = "stdin.txt", "parity_test.sh"


@dataclass(frozen=True)
class Request:
    id: str
    command: Sequence[str]
    # From the repository's root.
    inputs: Sequence[str]
    stdin: bytes | None
    # A pattern of file names, and the projection for those that match. The first match counts.
    projections: Sequence[tuple[str, str]]
    timeout: float
    replace: bool


@dataclass(frozen=True)
class Captured:
    judge: str
    folder: str
    inputs: list[str]
    surfaces: list[str]
    output: str
    warnings: list[str]


def capture(workspace: Workspace, request: Request) -> Captured:
    """The run fills a temporary folder, which enters the project whole or not at all."""
    project, layout = workspace.project, workspace.layout
    surfaces = scaffold.place(project.root, layout.surfaces)
    scaffold.check_name(request.id, "a capture's id", [*scaffold.names_in(surfaces), _SCRIPT])
    _check_free(surfaces / request.id, request.replace)
    try:
        with tempfile.TemporaryDirectory(prefix="gatebook-capture-", ignore_cleanup_errors=True) as scratch:
            draft = Path(scratch, request.id)
            record = _run(workspace, request, draft)
            with project.writing():
                _check_free(surfaces / request.id, request.replace)
                _publish(draft, record, surfaces / request.id)
                if not os.path.lexists(script := surfaces / _SCRIPT):
                    writing.write(script, scaffold.filled(_SCRIPT, layout))
                    script.chmod(0o755)
    except OSError as error:
        cure = (
            "See that the files can be read, that the judge's folder is writable and that the disk has room."
        )
        raise CannotCheck(f"cannot capture {error.filename or 'the run'}: {error.strerror}", cure) from None
    folder, kept = f"{layout.surfaces}/{request.id}", [each.path for each in record.surfaces]
    warnings = project.ignore_warnings(f"{folder}/{path}" for path in (RECORD, OUTPUT, *kept))
    warnings += _doubts(request, record)
    return Captured(layout.name, folder, [each.path for each in record.inputs], kept, OUTPUT, warnings)


def _check_free(folder: Path, replace: bool) -> None:
    if folder.name == _SCRIPT or (os.path.lexists(folder) and not (folder / RECORD).is_file()):
        raise CannotCheck(f"{folder} is taken, and is not a capture", "Choose another id, or remove it.")
    if os.path.lexists(folder) and not replace:
        cause = f"there is already a capture {quoted(folder.name)}"
        raise CannotCheck(cause, "Choose another id, or pass --replace.")


def _run(workspace: Workspace, request: Request, draft: Path) -> Capture:
    inputs = _inputs(workspace, request)
    (draft / FETCHED).mkdir(parents=True)
    stdin = Path(os.devnull)
    if request.stdin is not None:
        (stdin := draft / _STDIN).write_bytes(request.stdin)
    variables = {FOLDER_VARIABLE: str(draft / FETCHED)}
    agent_run.run(request.command, stdin, draft / OUTPUT, variables, request.timeout)
    if changed := [
        old.path for old, new in zip(inputs, _inputs(workspace, request), strict=True) if old != new
    ]:
        cure = f"Have the agent save a copy in ${FOLDER_VARIABLE} instead, before it edits the file."
        raise CannotCheck(f"{changed[0]} changed during the run, so the judge would read another text", cure)
    saved = [path for path in _files(draft) if path != OUTPUT]
    record = Capture(
        id=request.id,
        program=Path(request.command[0]).name,
        captured_at=stamp(datetime.now(UTC)),
        output=_bound(draft, OUTPUT, request),
        surfaces=tuple(_bound(draft, path, request) for path in saved),
        inputs=inputs,
        run="",
    )
    return record.model_copy(update={"run": record.seal})


def _inputs(workspace: Workspace, request: Request) -> tuple[Bound, ...]:
    tree = workspace.change.head
    for path in request.inputs:
        if tree.kind(tree.resolve(path) or "") is not Kind.FILE:
            cure = f"Add it to git, or have the agent save a copy in ${FOLDER_VARIABLE}."
            raise CannotCheck(f"the gate would not see {path}, which is ignored or leads elsewhere", cure)
    return tuple(_bound(workspace.project.root, path, request) for path in sorted(set(request.inputs)))


def _files(draft: Path) -> Iterator[str]:
    for file in sorted(draft.rglob("*")):
        path = file.relative_to(draft).as_posix()
        if file.is_dir() and not file.is_symlink():
            continue
        if file.is_symlink() or not file.is_file() or not path.isprintable() or ".git" in path.split("/"):
            cause = f"the agent left {quoted(path)}, which git cannot keep as a plain file"
            raise CannotCheck(cause, f"Have it save only copies of what it read in ${FOLDER_VARIABLE}.")
        yield path


def _matches(path: str, pattern: str) -> bool:
    return fnmatchcase(f"/{path}", f"*/{pattern}")


def _bound(folder: Path, path: str, request: Request) -> Bound:
    projection = next((name for glob, name in request.projections if _matches(path, glob)), captures.PLAIN)
    if (size := (folder / path).stat().st_size) > MAX_LEDGER_BYTES:
        raise CannotCheck(
            too_large(path, size, MAX_LEDGER_BYTES).message, "Capture only what a judge can read."
        )
    try:
        digest = captures.digest((folder / path).read_bytes(), projection)
    except ValueError as error:
        cure = "Narrow the pattern of --projection, or leave it out."
        raise CannotCheck(f"{path} has no `{projection}` projection: {error}", cure) from None
    return Bound(path=path, sha256=digest, projection=projection)


def _publish(draft: Path, record: Capture, folder: Path) -> None:
    (draft / RECORD).write_bytes(f"{record.model_dump_json(indent=2)}\n".encode())
    folder.parent.mkdir(parents=True, exist_ok=True)
    # On the same disk as the folder, so that a rename puts it in place.
    with tempfile.TemporaryDirectory(prefix=".capture-", dir=folder.parent.parent) as beside:
        new, old = Path(beside, "new"), Path(beside, "old")
        shutil.copytree(draft, new, copy_function=shutil.copyfile)
        try:
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def _doubts(request: Request, record: Capture) -> Iterator[str]:
    if record.output.sha256 == captures.digest(b""):
        yield "the agent printed nothing. Its output is what it prints on stdout."
    if not record.inputs and not record.surfaces:
        yield f"no input was bound. Use --input or --stdin, or have the agent fill ${FOLDER_VARIABLE}."
    for pattern, _ in request.projections:
        if not any(
            _matches(each.path, pattern) for each in (record.output, *record.surfaces, *record.inputs)
        ):
            yield f"no file matches {quoted(pattern)}, so its projection was not used."
