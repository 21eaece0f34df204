"""Keys that users add to a scorecard outlive every command that writes it."""

import pytest
import yaml

from gatebook.intent.score import merge_scorecard
from gatebook.render import evidence
from tests.intent import authors
from tests.intent.test_scorecard import CARD, GOOD, LACKING, LONGER, NAMES, SPEC, card, foreign, override
from tests.support.models import ScriptedCommand

TOP = "release: 1.10\non: no\nticket: 007\nreview:\n  by: [ann, {team: 支払い}]\n"
SECTIONS = "dimensions", "weights", "flags", "reasoning"
ASSESSMENT = {name: {"reasoning": "Sound.", "score": 9} for name in NAMES} | {"flags": [], "conflicts": []}


def annotate(repo, path=CARD):
    text = repo.read(path)
    for section in (*SECTIONS, "override"):
        text = text.replace(f"\n{section}:\n", f"\n{section}:\n  note: 2.50\n")
    repo.write({path: text + TOP})
    return text.count("  note: 2.50\n")


def assert_kept(repo, notes, path=CARD):
    assert TOP in repo.read(path)
    assert repo.read(path).count("  note: 2.50\n") == notes


@pytest.mark.parametrize("options", [[], ["--force"], "model"])
def test_scoring_again(repo, tmp_path, options):
    repo.commit(GOOD)
    repo.gatebook("evals", "score", SPEC)
    assert annotate(repo) == len(SECTIONS)
    repo.write(LONGER)
    options = ScriptedCommand(tmp_path / "model", ASSESSMENT).options if options == "model" else options
    assert repo.gatebook("evals", "score", SPEC, *options).code == 0
    assert_kept(repo, len(SECTIONS))
    assert repo.verdict("check").errors == []


def test_a_scorecard_with_nothing_new_keeps_its_bytes(repo):
    repo.commit(GOOD)
    repo.gatebook("evals", "score", SPEC)
    annotate(repo)
    repo.commit({CARD: "# Seen by the team.\n" + repo.read(CARD)})
    repo.gatebook("evals", "score", SPEC)
    assert not repo.git("status", "--porcelain")


def test_an_override_from_its_start_to_its_end(repo):
    repo.commit(LACKING)
    override(repo)
    notes = annotate(repo)
    repo.write({".gatebook.yml": "intent: {threshold: 7}"})
    repo.gatebook("evals", "score", SPEC)
    assert (card(repo)["threshold"], card(repo)["result"]) == (7, "override-pass")
    assert_kept(repo, notes)
    repo.write(LONGER)
    override(repo)
    assert_kept(repo, notes)
    repo.write(GOOD)
    repo.gatebook("evals", "score", SPEC)
    assert_kept(repo, notes)
    assert (card(repo)["override"], repo.verdict("check").errors) == ({"note": 2.5}, [])


def test_overriding_another_tools_scorecard(repo):
    repo.commit(GOOD | foreign((3, 3, 3, 3), 3.0, "fail", flags={"blocking": ["Weak."]}))
    notes = annotate(repo)
    override(repo)
    assert_kept(repo, notes)
    assert (card(repo)["overall"], card(repo)["result"]) == (3, "override-pass")


@pytest.mark.parametrize(("text", "is_kept"), [(TOP, True), ("- a\n", False), ("a: [\n", False), ("", False)])
def test_force_replaces_an_invalid_scorecard(repo, text, is_kept):
    repo.commit(GOOD | {CARD: text})
    assert repo.gatebook("evals", "score", SPEC, "--force").code == 0
    assert (TOP in repo.read(CARD), repo.verdict("check").errors) == (is_kept, [])


def test_a_scorecard_that_git_ignores(repo):
    repo.commit(GOOD | {".gitignore": "evidence/\n", CARD: TOP})
    repo.gatebook("evals", "score", SPEC)
    assert (TOP in repo.read(CARD), card(repo)["result"]) == (True, "pass")


def test_authoring(repo):
    repo.commit(authors.SPEC | foreign(scorer="gatebook-offline", digest="old", ticket="PAY-7"))
    repo.write({authors.CARD: repo.read(CARD)})
    assert authors.author(repo, authors.typed(*authors.GOOD.values())).code == 0
    written = yaml.safe_load(repo.read(authors.CARD))
    assert (written["ticket"], written["digest"][:7]) == ("PAY-7", "sha256:")


def test_a_dimension_that_no_longer_applies_goes():
    old = "weights: {intent_coverage: 0.5, journey_completeness: 0.5, source: policy}"
    new = yaml.safe_load(merge_scorecard(old, {"weights": {"intent_coverage": 1}}))
    assert new == {"weights": {"intent_coverage": 1, "source": "policy"}}


def test_a_key_in_a_conflict_follows_that_conflict():
    one, two = ({"file": "a.md", "line": 1, "behavior": name} for name in "ab")
    old = evidence.dump({"conflicts": [one | {"owner": "ann"}, two | {"owner": "bo"}]})
    new = yaml.safe_load(merge_scorecard(old, {"conflicts": [two | {"line": 9}]}))
    assert new == {"conflicts": [two | {"line": 9, "owner": "bo"}]}


def test_anchors_and_merge_keys_keep_their_meaning():
    old = "dimensions: &first {a: 1}\nhistory: [*first, {<<: *first, a: 2}]\n"
    new = yaml.safe_load(merge_scorecard(old, {"dimensions": {"a": 3}}))
    assert new == {"dimensions": {"a": 3}, "history": [{"a": 1}, {"a": 2}]}
