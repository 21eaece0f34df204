"""A spec cannot leave the gate unseen."""

from pathlib import Path

import pytest

from tests.intent import samples

SPEC = "docs/specs/refunds"
GOOD = samples.example(f"{SPEC}/")
TEXT = GOOD[f"{SPEC}/spec.md"]
PADDED = TEXT + "".join(f"Remark {n} on the wider plan.\n" for n in range(300))
AROUND = {".gatebook.yml": "exclude: [docs/specs/old/]", "README.md": "# Shop\n"}
UNGATED, RETIRED = ["intent/spec-ungated"], ["intent/spec-retired"]


@pytest.mark.parametrize(
    "left",
    [
        {f"{SPEC}/README.md": TEXT},
        {f"{SPEC}/spec.md.old": PADDED},
        {f"{SPEC}/plan.whatever": TEXT},
        {"notes/refunds/spec.md": TEXT},
        {"docs/specs/old/refunds/spec.md": TEXT},
        {"docs/specs/checklists/spec.md": TEXT},
        {"docs/specs/other/spec.md": PADDED},
        {"specs/refunds/spec.md": PADDED, "specs/refunds/evals/data.json": "{}"},
        {"README.md": "# Shop\n" + PADDED},
        samples.example("notes/refunds/"),
        samples.example("notes/refunds/") | {SPEC: Path("../../notes/refunds")},
    ],
    ids=lambda left: list(left)[-1],
)
def test_a_spec_that_lives_on_outside_the_gate_needs_approval(repo, left):
    repo.fork(GOOD | AROUND)
    repo.write({SPEC: None})
    repo.stage(left)
    verdicts = [repo.verdict("check", "--staged")]
    repo.commit()
    for verdict in *verdicts, repo.review():
        assert (verdict.rules(), verdict.data["approval"]) == (UNGATED, "awaiting")


def test_the_working_tree_shows_it_too(repo):
    repo.commit(GOOD)
    repo.write({SPEC: None, "docs/refunds.md": TEXT})
    assert [finding["path"] for finding in repo.verdict("check").warnings] == ["docs/refunds.md"]


@pytest.mark.parametrize(
    ("left", "notes"),
    [
        ({}, RETIRED),
        ({"CHANGELOG.md": "Refunds no longer need approval, so the feature is gone.\n"}, RETIRED),
        ({"docs/copy.md": TEXT + "A copy that was there before.\n"}, RETIRED),
        ({"docs/specs/SYSTEM-SPEC.md": PADDED}, RETIRED),
        (samples.example("docs/specs/new/"), []),
        (samples.example(".kiro/specs/refunds/"), []),
    ],
)
def test_to_delete_or_move_a_spec_whole_needs_none(repo, left, notes):
    repo.fork(GOOD | {"docs/copy.md": TEXT})
    repo.commit({SPEC: None} | left)
    verdict = repo.review()
    assert (verdict.rules("note"), verdict.blocked, verdict.data["approval"]) == (notes, False, None)


@pytest.mark.parametrize(("closed_in", "approval"), [("base", None), ("head", "awaiting")])
def test_a_finished_spec_may_be_archived_with_its_evals(repo, closed_in, approval):
    closed = "---\nstatus: closed\n---\n" + TEXT.split("---\n", 2)[2]
    repo.fork(GOOD | {f"{SPEC}/spec.md": closed if closed_in == "base" else TEXT})
    repo.commit({SPEC: None} | samples.example("archive/refunds/") | {"archive/refunds/spec.md": closed})
    verdict = repo.review()
    assert (verdict.rules(), verdict.data["approval"]) == (UNGATED, approval)


def test_pointing_a_linked_spec_dir_elsewhere(repo):
    repo.fork(samples.example("product/refunds/") | {"docs/specs": Path("../product"), "empty/.keep": ""})
    repo.commit({"docs/specs": Path("../empty")})
    assert repo.review().rules() == UNGATED


def test_moving_the_specs_behind_a_linked_spec_dir(repo):
    repo.fork(GOOD)
    repo.commit(samples.example("product/refunds/") | {"docs/specs": Path("../product")})
    assert repo.review().findings == []
