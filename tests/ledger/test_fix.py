import json
from pathlib import Path

import pytest

from gatebook.files import fixes
from tests.support.ledgers import LOG, POLISHED, START, policy, row, rows

DAMAGE = {
    "edit and append": (POLISHED + row(4), START + row(4)),
    "removal": (rows(1, 3, 4), START + row(4)),
    "truncation and append": (rows(1, 4).rstrip(), START + row(4)),
    "reordering": (rows(3, 1, 2, 4), START + row(4)),
    "reformatting": (START.replace(" ", ""), START),
    "deletion": (None, START),
    "symlink": (Path("elsewhere"), START),
}


@pytest.mark.parametrize("case", DAMAGE)
@pytest.mark.parametrize("committed", [False, True])
def test_fix_makes_the_branch_pass(repo, case, committed):
    damaged, whole = DAMAGE[case]
    repo.fork(policy(strict=True, unique="id") | {LOG: START})
    (repo.commit if committed else repo.write)({LOG: damaged})
    assert repo.gatebook("fix").code == 0
    assert repo.read(LOG) == whole
    assert "Nothing to fix" in repo.gatebook("fix").out
    repo.stage()
    assert not repo.verdict("check", "--staged").blocked
    repo.commit()
    assert not repo.review().blocked


def test_diff_writes_nothing(repo):
    repo.fork(policy() | {LOG: START})
    repo.write({LOG: POLISHED})
    run = repo.gatebook("fix", "--diff")
    assert (run.code, repo.read(LOG)) == (1, POLISHED)
    assert f"-{row(2, 'success')}+{row(2)}" in run.out


def test_uncommitted_edit_is_kept_in_the_git_directory(repo):
    repo.fork(policy() | {LOG: START})
    repo.write({LOG: POLISHED})
    repo.gatebook("fix")
    assert repo.read(f".git/gatebook/before-fix/{LOG}") == POLISHED


def test_rows_that_a_merge_dropped_come_back(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: START + row(4)})
    repo.switch("main")
    repo.commit({LOG: START + row(5)})
    repo.switch("topic")
    repo.git("merge", "--strategy=ours", "--no-edit", "main")
    repo.gatebook("fix")
    repo.commit()
    assert repo.read(LOG) == START + rows(5, 4)
    assert not repo.review().blocked


def test_losses_on_the_default_branch_need_history(repo):
    repo.commit(policy() | {LOG: START})
    repo.fork({LOG: POLISHED})
    assert "--history" in repo.gatebook("fix").out
    repo.gatebook("fix", "--history")
    assert repo.read(LOG) == START


def timed(ts, result="failed", **more):
    return json.dumps({"ts": ts, "job": "a", "host": "b", "result": result, **more}) + "\n"


NOON, LATER = "2026-01-05T12:00:00Z", "2026-01-05T12:00:09Z"
EXACT = "2026-01-05T12:00:00.125Z"


@pytest.mark.parametrize(
    ("old", "lost", "new", "is_edit"),
    [
        ("", timed(NOON), timed(LATER), False),
        ("", timed(NOON, id=7), timed(LATER, id=7), False),
        ("", timed("2026-01-05"), timed("2026-01-05", "ok"), False),
        ("", '{"job": "a", "result": "failed"}\n', '{"job": "a", "result": "ok"}\n', False),
        (row(7, "opened"), row(7, "claimed"), row(7, "closed"), False),
        ("", timed(NOON), timed(NOON, "ok"), False),
        ("", timed(EXACT), timed(EXACT, "ok"), True),
        ("", '{"job": "a", "n": 1}\n', '{"n":1,"job":"a"}\n', True),
    ],
    ids=[
        "later",
        "later, same id",
        "same day",
        "no identity",
        "id of a thing",
        "same second",
        "same millisecond",
        "reformatted",
    ],
)
def test_only_a_certain_edit_is_removed(repo, old, lost, new, is_edit):
    repo.fork(policy() | {LOG: START + old + lost})
    repo.commit({LOG: START + old + new})
    repo.gatebook("fix")
    assert repo.read(LOG) == START + old + lost + ("" if is_edit else new)
    repo.commit()
    assert not repo.review().blocked


def test_each_fix_keeps_its_own_backup(repo):
    repo.fork(policy() | {LOG: START})
    for damaged in POLISHED, rows(1, 3):
        repo.write({LOG: damaged})
        repo.gatebook("fix")
    backups = [repo.read(f".git/gatebook/before-fix/{LOG}{ending}") for ending in ("", ".2")]
    assert backups == [POLISHED, rows(1, 3)]


@pytest.mark.parametrize(
    "damaged", [rows(1, 3), POLISHED, rows(3, 2, 1)], ids=["grows", "shrinks", "same size"]
)
def test_logger_keeps_writing_before_and_after_the_repair(repo, monkeypatch, damaged):
    repo.fork(policy() | {LOG: START})
    repo.write({LOG: damaged})
    with open(repo.path / LOG, "a", buffering=1) as logger:
        apply = fixes.apply
        monkeypatch.setattr(fixes, "apply", lambda *args: (logger.write(row(4)), apply(*args)))
        assert repo.gatebook("fix").code == 0
        logger.write(row(5))
    assert repo.read(LOG) == START + rows(4, 5)


@pytest.mark.parametrize(
    ("attributes", "encode"),
    [
        ("text working-tree-encoding=UTF-16LE-BOM", lambda text: f"\ufeff{text}".encode("utf-16-le")),
        ("text working-tree-encoding=ISO-8859-1", lambda text: text.encode("latin-1")),
        ("text eol=crlf", lambda text: text.replace("\n", "\r\n").encode()),
    ],
    ids=["utf-16", "latin-1", "crlf"],
)
def test_git_converts_the_checkout(repo, attributes, encode):
    whole = START + '{"id": "é"}\n'
    repo.fork(policy() | {".gitattributes": f"*.jsonl {attributes}\n", LOG: encode(whole)})
    assert repo.verdict("check").findings == []
    assert "Nothing to fix" in repo.gatebook("fix").out
    repo.write({LOG: encode(START + row(4))})
    repo.gatebook("fix")
    assert (repo.path / LOG).read_bytes() == encode(whole + row(4))


@pytest.mark.parametrize(
    ("whole", "damaged", "fixed"),
    [
        (timed(NOON) + START, timed(NOON, "ok") + START, timed(NOON) + START),
        (START, "\ufeff" + rows(3, 2), "\ufeff" + START),
        (START, (START + row(4)).encode("utf-16"), START + row(4)),
        (row(1) + "torn\n" + row(2), None, row(1) + "torn\n" + row(2)),
    ],
    ids=["edit before the end", "bom", "utf-16", "torn line"],
)
def test_what_fix_writes(repo, whole, damaged, fixed):
    repo.fork(policy() | {LOG: whole})
    repo.write({LOG: damaged})
    repo.gatebook("fix")
    assert repo.read(LOG) == fixed
