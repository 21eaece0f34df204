"""The gate on real repositories."""

import re
from pathlib import Path

import pytest
import yaml

from tests.intent import samples

SPEC = "docs/specs/refunds"
GOOD = samples.example(f"{SPEC}/")
TEXT = GOOD[f"{SPEC}/spec.md"]
MARKER = f"{SPEC}/evidence/.eval-session-partial"
VAGUE = samples.written("It works.", "It breaks.")
LOCAL = "---\nother_tool: 1\ngates:\n  review: {required: true}\n  eval-intent:\n    %s\n---\n"


def result(verdict, subject=SPEC):
    return verdict.results["intent", subject]


def card(repo, folder):
    repo.gatebook("check", "--evidence", folder)
    (path,) = folder.rglob("gate-2a-eval-intent.yml")
    return yaml.safe_load(path.read_text())


def test_every_good_set_passes_however_it_was_saved(repo):
    files = {}
    for name in samples.NAMES:
        files |= samples.load(name, f"docs/specs/clean/{name}/")
        saved = samples.load(name, f"docs/specs/windows/{name}/")
        files |= {path: "\ufeff\r\n" + text.replace("\n", "\r\n") for path, text in saved.items()}
    repo.commit(files)
    verdict = repo.verdict("check")
    for name in samples.NAMES:
        clean, saved = (result(verdict, f"docs/specs/{kind}/{name}") for kind in ("clean", "windows"))
        assert (clean["label"], clean["metrics"]) == ("pass", saved["metrics"])


def test_a_missing_eval_names_its_criterion_and_file(repo):
    repo.fork(GOOD)
    repo.commit({f"{SPEC}/evals/ac-3.md": None})
    (error,) = repo.review().errors
    assert (error["rule"], error["path"], error["line"]) == ("intent/missing-eval", f"{SPEC}/spec.md", 20)
    assert error["hint"].startswith("Add `evals/ac-3.md`.")


@pytest.mark.parametrize(
    ("change", "errors", "notes"),
    [
        ({f"{SPEC}/evals": None}, ["intent/evals-deleted"], []),
        ({SPEC: None, "docs/specs/new/spec.md": TEXT}, ["intent/evals-deleted"], []),
        ({f"{SPEC}/spec.md": None}, ["intent/no-criteria"], []),
        ({f"{SPEC}/spec.md": "# Refunds\n"}, ["intent/no-criteria"], []),
        ({f"{SPEC}/spec.md": TEXT.encode() + b"\xe9"}, ["intent/unreadable"], []),
        ({f"{SPEC}/spec.md": TEXT.replace("approved\n", "[\n")}, ["intent/unreadable"], []),
        ({f"{SPEC}/evals/ac-3.md": b"\xff"}, ["intent/unreadable"], []),
        ({MARKER: "2\n"}, ["intent/unfinished"], []),
        ({SPEC: None}, [], ["intent/spec-retired"]),
        ({SPEC: None} | samples.example("docs/specs/new/"), [], []),
        ({f"{SPEC}/evals/README.md": "", "docs/specs/model/evals/cases.md": ""}, [], []),
    ],
)
def test_changes_to_the_folder(repo, change, errors, notes):
    repo.fork(GOOD)
    repo.commit(change)
    verdict = repo.review()
    assert (verdict.rules("error"), verdict.rules("note")) == (errors, notes)


def test_a_marker_blocks_once_it_is_staged(repo):
    repo.commit(GOOD)
    repo.write({MARKER: "2\n"})
    assert repo.verdict("check").rules() == []
    repo.stage()
    assert repo.verdict("check", "--staged").rules() == ["intent/unfinished"]


def test_old_debt_passes_but_hides_no_newly_vague_eval(repo):
    repo.fork(GOOD | {f"{SPEC}/evals/ac-1.md": VAGUE})
    repo.commit({f"{SPEC}/spec.md": TEXT.replace("# Refunds from", "Intro.\n\n# Refunds from")})
    assert not repo.review().blocked
    repo.commit({f"{SPEC}/evals/ac-3.md": samples.written("All is well.", "Bugs.")})
    new = [(f["rule"], f["path"]) for f in repo.review().errors if "/evals/" in f["path"]]
    assert new == [("intent/vague-eval", f"{SPEC}/evals/ac-3.md")]


def test_a_spec_that_cannot_be_scored_is_old_debt_until_its_evals_change(repo):
    repo.fork(GOOD | {f"{SPEC}/spec.md": "# Refunds\n"})
    repo.commit({f"{SPEC}/spec.md": "# Refunds, soon\n"})
    assert not repo.review().blocked
    repo.commit({f"{SPEC}/evals/ac-3.md": VAGUE})
    assert repo.review().rules("error") == ["intent/no-criteria"]


@pytest.mark.parametrize(
    ("policy", "header", "errors"),
    [
        ("{}", "status: approved", []),
        ("{enabled: true}", "status: approved", ["intent/evals-required"]),
        ("{enabled: true}", "status: Draft", []),
        ("{enabled: true}", "status: compacted", []),
        ("{enabled: true, risk_levels: [high]}", "risk_level: medium", []),
        ("{enabled: true, risk_levels: [high]}", "risk_level: extreme", ["intent/evals-required"]),
        ("{enabled: true, risk_levels: [medium]}", "risk_level: low", ["intent/evals-required"]),
    ],
)
def test_enabled_demands_evals_of_a_changed_spec(repo, policy, header, errors):
    repo.fork({".gatebook.yml": f"intent: {policy}\n", f"{SPEC}/spec.md": "- AC1: Tea is hot.\n"})
    changed = f"---\n{header}\n---\n- AC1: Tea is very hot.\n"
    repo.commit({f"{SPEC}/spec.md": changed, f"{SPEC}/checklists/requirements.md": "- [ ] Clear\n"})
    assert repo.review().rules("error") == errors


def test_local_settings_come_from_base(repo):
    repo.fork({".claude/sdlc.local.md": LOCAL % "threshold: 8.5"})
    repo.commit(GOOD | {".claude/sdlc.local.md": LOCAL % "threshold: 1"})
    (error,) = repo.review().errors
    assert error["message"] == "the evals score 8.0, under the threshold of 8.5"


def test_spec_dir(repo):
    repo.commit({".gatebook.yml": "intent: {spec_dir: ./.kiro/specs/}\n"} | GOOD)
    repo.commit(samples.load("fleet-kiro", ".kiro/specs/fleet/"))
    verdict = repo.verdict("check", "--only", "intent")
    assert list(verdict.results) == [("intent", ".kiro/specs/fleet")]
    assert result(verdict, ".kiro/specs/fleet")["metrics"]["anti_pattern_detection"] is None


@pytest.mark.parametrize(
    "setting",
    [
        "threshold: 11",
        "threshold: .nan",
        "per_dimension_minimum: 0",
        "max_eval_retries: -1",
        "weights: {intent_coverage: 0.9}",
        "risk_levels: [severe]",
        "spec_dir: ../specs",
    ],
)
def test_impossible_settings_are_refused(repo, setting):
    repo.write({".gatebook.yml": f"intent:\n  {setting}\n"})
    run = repo.gatebook("check")
    assert run.code == 2
    assert setting.partition(":")[0] in run.err


def test_a_rule_that_is_off_costs_no_points(repo):
    repo.commit(
        GOOD | {f"{SPEC}/evals/ac-3.md": None, ".gatebook.yml": "rules: {intent/missing-eval: off}\n"}
    )
    scored = result(repo.verdict("check"))
    assert (scored["label"], scored["metrics"]["overall"]) == ("pass", 8.0)


def test_the_scorecard_and_its_digest(repo, tmp_path):
    repo.commit(GOOD)
    first = card(repo, tmp_path / "first")
    assert (first["spec_id"], first["ac_count"], first["overall"], first["result"]) == (
        "SPEC-001",
        3,
        8,
        "pass",
    )
    assert re.fullmatch("sha256:[0-9a-f]{64}", first["digest"])
    repo.commit({f"{SPEC}/spec.md": TEXT.replace("[ ]", "[x]").replace("approved\n", "closed\r\n")})
    assert card(repo, tmp_path / "ticked")["digest"] == first["digest"]
    repo.commit({f"{SPEC}/evals/ac-3.md": VAGUE})
    vague = card(repo, tmp_path / "vague")
    assert vague["digest"] != first["digest"]
    assert (vague["result"], vague["dimensions"]["intent_coverage"]) == ("fail", 5)
    assert vague["flags"]["blocking"] == [
        'evals/ac-3.md:1: the eval names nothing to observe: "It works" (intent/vague-eval)'
    ]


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
