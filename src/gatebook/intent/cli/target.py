"""The SPEC_DIR argument of the `evals` commands."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import click

from gatebook.git.repository import Repository
from gatebook.intent.authoring.target import Target, locate
from gatebook.policy.reader import plain_root
from gatebook.terminal import places

spec_argument = click.argument("argument", metavar="[SPEC_DIR]", required=False, type=click.Path())


@contextmanager
def opened(argument: str | None) -> Iterator[Target]:
    start = places.starting_folder([argument] if argument else [])
    repo = Repository.find(start)
    root = repo.root if repo else plain_root(start)
    with repo or nullcontext():
        yield locate(places.gates(), root, repo, places.within(root, argument) if argument else None)
