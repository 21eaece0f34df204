"""A spec against the system spec, on real repositories."""

import pytest
import yaml

from tests.intent.samples import written

HOME = "docs/specs"
SYSTEM, SPEC = f"{HOME}/SYSTEM-SPEC.md", f"{HOME}/short-links"
RULE = "A password reset link expires after 24 hours."
AUTH = f"## Auth\n\n- {RULE} [from: SPEC-001]\n- An invitation link expires after 7 days.\n"
MAIL = "## Mail\n\n- Receipts are sent at once.\n"
CONFLICT, UNMATCHED = "intent/system-conflict", "intent/unmatched-amends"
TABLE = "| Domain | File |\n|---|---|\n| Auth | [here](parts/auth.md) |\n| Mail | `parts/mail.md` |\n"


def amends(section="Auth", behaviour=RULE):
    return f"amends:\n  - section: {section}\n    behavior: {behaviour}\n    change: Now 2 hours.\n"


def feature(header="", folder=SPEC, hours=2, number=9):
    criterion = f"Given a reset link older than {hours} hours, when the member opens it, then it is refused."
    success = f"A password reset link expires after {hours} hours. A latecomer is offered a fresh email."
    return {
        f"{folder}/spec.md": f"---\nid: SPEC-00{number}\n{header}---\n\n"
        f"## Acceptance Criteria\n\n- AC1: {criterion}\n",
        f"{folder}/evals/ac-1.md": written(success, "Last week's link still opens the form."),
    }


def reviewed(repo, base, head):
    repo.fork(base)
    repo.commit(head)
    return repo.review()


def card(repo, tmp_path):
    repo.gatebook("check", SPEC, "--evidence", tmp_path / "out")
    (path,) = (tmp_path / "out").rglob("gate-2a-eval-intent.yml")
    return yaml.safe_load(path.read_text())


def test_a_conflict_names_both_sides_and_three_ways_out(repo, tmp_path):
    (error,) = reviewed(repo, {SYSTEM: AUTH}, feature()).errors
    assert (error["rule"], error["path"], error["line"]) == (CONFLICT, f"{SPEC}/evals/ac-1.md", 1)
    assert error["message"].endswith(f'contradicts "{RULE[:-1]}" (SYSTEM-SPEC.md:3)')
    (conflict,) = card(repo, tmp_path)["system_spec_conflicts"]
    assert (conflict["section"], conflict["behavior"]) == ("Auth", RULE)
    assert len(conflict["resolution_options"]) == 3


@pytest.mark.parametrize(
    ("header", "errors", "warnings"),
    [
        (amends(), [], []),
        (amends("'## AUTH'", "reset links expire after 24h"), [], []),
        (amends(behaviour="An invitation link expires after 7 days."), [CONFLICT], []),
        (amends("Billing"), [UNMATCHED, CONFLICT], []),
        (amends(behaviour="Passwords have twelve letters."), [UNMATCHED, CONFLICT], []),
        ("amends: [Auth]\n", [UNMATCHED, CONFLICT], []),
        ("amends:\n  - section: ''\n    behavior:\n", [CONFLICT], []),
        ("status: Closed\n" + amends("Billing"), [], [CONFLICT]),
        ("status: compacted\n", [], [CONFLICT]),
    ],
)
def test_what_the_header_declares(repo, header, errors, warnings):
    verdict = reviewed(repo, {SYSTEM: AUTH}, feature(header))
    assert (verdict.rules("error"), verdict.rules("warning")) == (errors, warnings)


def test_an_entry_under_the_wrong_section_is_pointed_to_the_right_one(repo):
    error = reviewed(repo, {SYSTEM: AUTH + MAIL}, feature(amends("Mail"))).errors[0]
    assert (error["path"], error["line"]) == (f"{SPEC}/spec.md", 4)
    assert error["message"].endswith('"Mail" has no such behaviour (one like it is under "Auth")')


@pytest.mark.parametrize(
    ("system", "errors"),
    [
        (AUTH.replace("SPEC-001", "SPEC-009"), []),
        (AUTH.replace("SPEC-001", "SPEC-001, amended by spec-9"), []),
        (f"<!--\n{AUTH}-->\n\n```\n{AUTH}```\n", []),
        ("\ufeff\r\n" + AUTH.replace("after ", "after\n  ").replace("\n", "\r\n"), [CONFLICT]),
        (b"## Auth\n\xff\xfe\xfd", ["intent/unreadable-system-spec"]),
    ],
)
def test_which_behaviours_count(repo, system, errors):
    assert reviewed(repo, {SYSTEM: system}, feature()).rules("error") == errors


@pytest.mark.parametrize(
    "layout",
    [
        {f"{HOME}/SYSTEM-SPEC-auth.md": AUTH, f"{HOME}/system-spec-Mail.md": MAIL},
        {SYSTEM: TABLE, f"{HOME}/parts/auth.md": AUTH, f"{HOME}/parts/mail.md": MAIL},
    ],
)
def test_a_split_system_spec_is_read_by_domain(repo, layout):
    blocked = {"": True, "AUTH": True, "mail": False, "billing": True, "[mail, auth]": True}
    files = {}
    for number, domain in enumerate(blocked):
        files |= feature(f"domain: {domain}\n", f"{HOME}/s{number}")
    results = reviewed(repo, layout, files).results
    assert [results["intent", f"{HOME}/s{n}"]["label"] == "fail" for n in range(5)] == list(blocked.values())


def test_a_listed_file_that_is_missing_is_a_warning(repo):
    verdict = reviewed(repo, {SYSTEM: TABLE, f"{HOME}/parts/mail.md": MAIL}, feature())
    assert [(f["rule"], f["line"]) for f in verdict.findings] == [("intent/unreadable-system-spec", 3)]
    assert not verdict.blocked


@pytest.mark.parametrize(("hours", "signals"), [(24, ["SPEC-001"]), (2, [])])
def test_an_older_eval_of_an_amended_behaviour_is_a_signal_until_updated(repo, tmp_path, hours, signals):
    older = feature("status: compacted\n", f"{HOME}/reset", hours, number=1)
    verdict = reviewed(repo, {SYSTEM: AUTH} | older, feature(amends()))
    assert [f["path"] for f in verdict.warnings] == [f"{HOME}/reset/evals/ac-1.md"] * len(signals)
    assert [each["spec_id"] for each in card(repo, tmp_path)["regression_signals"]] == signals
    assert not verdict.blocked


@pytest.mark.parametrize(("index", "path"), [("", SYSTEM), (TABLE, f"{HOME}/parts/auth.md")])
def test_a_change_to_the_system_spec_checks_the_specs_in_progress(repo, index, path):
    base = {SYSTEM: index, path: MAIL} | feature() | feature("status: closed\n", f"{HOME}/done")
    verdict = reviewed(repo, base, {path: AUTH})
    assert (verdict.rules("error"), list(verdict.results)) == ([CONFLICT], [("intent", SPEC)])
