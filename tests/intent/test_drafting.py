from pathlib import Path

import pytest
import yaml

from gatebook.intent.scoring.dimensions import Dimension
from tests.intent.authors import CARD, FINISHED, GOOD, MARKER, SPEC, VAGUE, author, drafted, eval_path, exists
from tests.support.models import ScriptedCommand

DRAFTS = [drafted(answers) for answers in GOOD.values()]


@pytest.fixture
def scripted(tmp_path):
    return lambda *replies: ScriptedCommand(tmp_path / "model", *replies)


def test_auto_revises_only_what_is_flagged(repo, scripted):
    repo.fork(SPEC)
    model = scripted(*DRAFTS[:2], drafted(VAGUE), DRAFTS[2])
    assert author(repo, "", "--auto", "--commit", *model.options).code == 0
    assert len(model.prompts) == 4
    assert VAGUE[0] in model.prompts[3]
    assert "feedback>>>\n- error: " in model.prompts[3]
    assert not repo.review().blocked
    assert repo.git("status", "--short") == ""


def test_a_journey_gap_goes_to_the_nearest_eval(repo, scripted):
    repo.commit(SPEC | {".gatebook.yml": "intent: {threshold: 8, max_eval_retries: 1}\n"})
    short = {"observable_success": "A request for $140 waits in the queue, and no money moves."}
    model = scripted(DRAFTS[0], DRAFTS[1] | short, DRAFTS[2])
    author(repo, "", "--auto", *model.options)
    (told,) = [prompt for prompt in model.prompts if "teammate" in prompt.partition("feedback>>>")[2]]
    assert "the criterion>>>\nAC2:" in told


def test_auto_stops_for_a_person_whatever_is_typed(repo, scripted):
    head = repo.commit(SPEC | {".gatebook.yml": "intent: {max_eval_retries: 2}\n"})
    model = scripted(*DRAFTS[:2], drafted(VAGUE))
    run = author(repo, "o\nIt is fine.\n", "--auto", "--commit", *model.options)
    assert (run.code, len(model.prompts), repo.git("rev-parse", "HEAD")) == (1, 3 + 2, head)
    assert "a person has to decide" in run.out
    assert yaml.safe_load(repo.read(CARD))["result"] == "fail"


def test_auto_leaves_a_conflict_to_a_person(repo, scripted):
    amends = "amends: [{section: Refunds, behavior: Refunds take a week., change: A day.}]\nstatus:"
    repo.commit({path: text.replace("status:", amends) for path, text in SPEC.items()})
    model = scripted(*DRAFTS)
    run = author(repo, "", "--auto", *model.options)
    assert (run.code, len(model.prompts)) == (1, 3)
    assert "three ways out" in run.out


def test_an_unusable_reply_keeps_the_finished_evals(repo, scripted):
    repo.commit(SPEC)
    run = author(repo, "", "--auto", *scripted(DRAFTS[0], drafted((" ", "", " "))).options)
    assert (run.code, repo.read(MARKER), exists(repo, eval_path(2))) == (2, "1\n", False)
    assert "no usable reply" in run.err


def test_what_a_person_wrote_is_kept_when_a_model_replaces_it(repo, scripted):
    repo.write(FINISHED | {eval_path(3): "It all works as expected.\r\n"})
    run = author(repo, "", "--auto", *scripted(DRAFTS[2]).options)
    copy = run.out.partition("is kept in ")[2].splitlines()[0]
    assert (run.code, Path(copy).read_text()) == (0, "It all works as expected.\n")
    assert repo.read(eval_path(3)).endswith("statement.\r\n")


def test_guided_hands_the_reviewers_reason_to_the_model(repo, scripted):
    repo.commit(SPEC)
    model = scripted(*DRAFTS[:2], drafted(VAGUE), DRAFTS[2])
    assert author(repo, "r 3\nName the date.\na\n", "--guided", *model.options).code == 0
    assert "- Name the date." in model.prompts[3]


def assessed(score, *flags):
    judgment = {"reasoning": "The dates are thin.", "score": score}
    return dict.fromkeys(map(str, Dimension), judgment) | {"flags": flags}


def test_a_models_flags_drive_the_revision_when_it_scores(repo, scripted):
    repo.commit(FINISHED)
    flag = {"file": "ac-3.md", "message": "No date is checked.", "severity": "blocking"}
    model = scripted(assessed(7, flag), DRAFTS[2], assessed(9))
    assert author(repo, "", "--auto", "--scorer", "model", *model.options).code == 0
    assert "No date is checked." in model.prompts[1]
    assert "The dates are thin." in model.prompts[1]
    assert yaml.safe_load(repo.read(CARD))["overall"] == 9


def test_a_models_scorecard_is_replaced_only_by_force(repo, scripted):
    repo.commit(FINISHED)
    assert author(repo, "", *scripted(assessed(9)).options).code == 0
    assert "--force" in author(repo, "").err
    assert author(repo, "", "--force").code == 0
    assert yaml.safe_load(repo.read(CARD))["overall"] <= 8


@pytest.mark.parametrize("options", [["--auto"], ["--auto", "--guided"], ["--scorer", "model"]])
def test_options_that_cannot_work_are_refused_before_anything_is_written(repo, options):
    repo.commit(SPEC)
    assert (author(repo, "", *options).code, repo.git("status", "--short")) == (2, "")
