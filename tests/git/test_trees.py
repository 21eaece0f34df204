"""A commit, the index, the working tree and a plain folder answer alike."""

from pathlib import Path

import pytest

from gatebook.formats.errors import Unreadable
from gatebook.git import changes, patterns
from gatebook.git.repository import Repository
from gatebook.git.tree import Kind

FILES = {
    "a.md": "top\n",
    "a/b c/é.md": "deep\n",
    "a0": "",
    "links/file": Path("../a.md"),
    "links/folder": Path("../a/b c"),
    "links/out": Path("../../outside"),
    "links/absolute": Path("/etc/hostname"),
    "links/loop": Path("loop"),
}


@pytest.fixture(params=["commit", "index", "working tree", "folder"])
def tree(request, repo):
    (repo.path.parent / "outside").write_text("secret")
    head = repo.commit(FILES)
    with Repository.require(repo.path) as opened:
        yield {
            "commit": lambda: opened.tree(head),
            "index": opened.index,
            "working tree": lambda: changes.working_tree(opened).head,
            "folder": lambda: changes.folder(repo.path).head,
        }[request.param]()


def test_listing_and_reading(tree, repo):
    assert list(tree.files("a")) == ["a/b c/é.md"]
    assert list(tree.files()) == sorted(FILES)
    assert list(tree.children(".")) == ["a", "a.md", "a0", "links"]
    assert [tree.kind(path) for path in ("a", "a0", "links/file", "a0/x")] == [
        Kind.FOLDER,
        Kind.FILE,
        Kind.SYMLINK,
        None,
    ]
    assert tree.sizes(["a.md", "a0"]) == [4, 0]
    assert tree.blob_id("a.md") == repo.git("rev-parse", "HEAD:a.md")


def test_symlinks_resolve_only_inside_the_tree(tree):
    assert tree.text("links/file") == "top\n"
    assert tree.text("links/folder/é.md") == "deep\n"
    for path in "links/out", "links/absolute", "links/loop", "../outside", "a":
        with pytest.raises(Unreadable):
            tree.document(path)


@pytest.mark.parametrize(
    "path",
    [
        "x.log",
        "keep.log",
        "logs/a.jsonl",
        "logs/kept.jsonl",
        "data/kept.jsonl",
        "sub/x.log",
        "sub/y.tmp",
        "y.tmp",
    ],
)
def test_ignoring_agrees_with_git(repo, path):
    top = "# notes\n\n*.log\n!keep.log\nlogs/\n!logs/kept.jsonl\ndata/*\n!data/kept.jsonl\n"
    head = repo.commit({".gitignore": top, "sub/.gitignore": "!x.log\n*.tmp\n"})
    by_git = repo.try_git("check-ignore", "--verbose", path).out.split(":")
    expected = (by_git[0], int(by_git[1])) if by_git[0] and not by_git[2].startswith("!") else None
    with Repository.require(repo.path) as opened:
        assert patterns.ignoring_line(opened.tree(head), path) == expected


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (1, 3, 0, 2)])
def test_versions_of_a_large_folder_are_read_in_any_order(repo, order):
    first = {f"many/{number:03}": "" for number in range(1, 510)}
    additions = first, {"many/900": "last"}, {"many/000": "first"}, {"many/900": None}
    commits = [repo.commit(files) for files in additions]
    with Repository.require(repo.path) as opened:
        for commit in map(commits.__getitem__, order):
            listed = repo.git("ls-tree", "--name-only", f"{commit}:many").split()
            assert opened.tree(commit).children("many") == listed
