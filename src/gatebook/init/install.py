"""What each clone needs of its own, since git clones none of it: the merge driver and the hooks."""

import shutil
import subprocess
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path

from gatebook.git.process import GitFailed, decode
from gatebook.git.repository import Repository
from gatebook.init import git_hooks
from gatebook.init.git_hooks import OPT_IN, PROGRAM, Hooks
from gatebook.model import CannotCheck

DRIVER = "merge.gatebook.driver"
SETTINGS = {
    DRIVER: "the merge driver",
    PROGRAM: "for a client whose PATH lacks gatebook",
    OPT_IN: "so that the shared hooks check this clone",
}

_OPENING = "gatebook=$("
# After a driver fails, git leaves our side in the file, which looks resolved and has lost the other's rows.
# An exit code cannot tell a conflict from a broken installation, so this looks at the file.
_DRIVER_COMMAND = "; ".join(
    (
        f"{_OPENING}command -v gatebook || git config --local {PROGRAM})",
        "before=$(git hash-object --no-filters %A)",
        'stop_if_marked() { [ "$(git hash-object --no-filters %A)" = "$before" ] || exit 1; }',
        '"${gatebook:-gatebook}" merge-driver --marker-size %L -- %O %A %B %P && exit',
        "stop_if_marked",
        "echo 'gatebook did not run, so' %P 'is merged as text. Install it, and run `gatebook install`.' >&2",
        "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B && exit",
        "stop_if_marked",
        # git refuses to merge a file with a NUL byte, which a crashed writer leaves.
        "{ echo '<<<<<<< ours'; cat %A; echo; echo =======; cat %B; echo; echo '>>>>>>> theirs'; } > %O",
        "cat %O > %A",
        "exit 1",
    )
)


@dataclass
class Installation:
    """What a clone lacks. Nothing is written before `apply`."""

    repo: Repository
    hooks: Hooks = field(default_factory=Hooks)
    # The hook runner that is to install its own hooks: pre-commit or prek.
    runner: str | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.hooks.scripts or self.runner or self.settings())

    def settings(self) -> dict[str, str]:
        """Return the values that the clone's config lacks. Its linked worktrees share that config."""
        wanted = {} if self.has_other_driver() else {DRIVER: _DRIVER_COMMAND}
        if not shutil.which(self._setting(PROGRAM)):
            wanted[PROGRAM] = _own_program()
        if self.hooks.are_shared:
            wanted[OPT_IN] = "true"
        return {key: value for key, value in wanted.items() if self._setting(key) != value}

    def has_other_driver(self) -> bool:
        """Return whether the user has given the driver a command of their own."""
        command = self._setting(DRIVER)
        return bool(command) and not command.startswith(_OPENING)

    def apply(self) -> None:
        for key, value in self.settings().items():
            try:
                self.repo.git.run("config", "--local", "--replace-all", key, value)
            except GitFailed as error:
                cure = "Make git's config writable, or wait for the command that has locked it. Then retry."
                raise CannotCheck(f"cannot set {key}: {error.reason}", cure) from None
        git_hooks.write(self.hooks.scripts)
        if self.runner:
            self._run(self.runner)

    def _setting(self, key: str) -> str:
        return self.repo.git.run("config", "--local", key, allowed=(0, 1)).removesuffix("\n")

    def _run(self, runner: str) -> None:
        command = [shutil.which(runner) or runner, "install"]
        try:
            subprocess.run(command, cwd=self.repo.root, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError) as error:
            said = str(error) if isinstance(error, OSError) else decode(error.stdout + error.stderr).strip()
            cure = "The merge driver is set up. Mend that, and run this again for the hooks."
            raise CannotCheck(f"`{runner} install` failed: {said}", cure) from None


def _own_program() -> str:
    found = shutil.which("gatebook", path=sysconfig.get_path("scripts")) or shutil.which("gatebook")
    return Path(found).absolute().as_posix() if found else "gatebook"
