"""The budget of calls, and the journal of replies."""

import pytest

from gatebook.engine.project import Project
from gatebook.gates import GATES
from gatebook.judges.calls import BudgetSpent, CallBudget, ReplyJournal
from gatebook.judges.judging import judge_pair
from gatebook.judges.rows import ORDERS, Anchor
from gatebook.llm.choice import served_model
from gatebook.llm.model import UnusableReply
from tests.support import judges
from tests.support.calibration import RUBRIC
from tests.support.models import ScriptedModel, fake_server, refusal

ANCHOR = Anchor(**judges.anchors(1)[0])
REPLY = {"feedback": "Fine.", "score_a": 0.75, "score_b": 0.25, "choice": "A"}


@pytest.mark.parametrize(
    ("protocol", "fault"),
    [
        ("openai", refusal(503, "busy")),
        ("openai", refusal(400, "no response_format")),
        ("anthropic", refusal(400, "max_tokens is too large")),
    ],
)
def test_a_backends_retries_come_out_of_the_budget(protocol, fault):
    with fake_server(fault, REPLY, fault) as server:
        budget = CallBudget(2)
        judge_pair(budget.metered(served_model(f"{protocol}:x", server.url)), RUBRIC, ANCHOR, ORDERS[0])
        assert budget.calls == len(server.requests) == 2
        model = CallBudget(1).metered(served_model(f"{protocol}:x", server.url))
        with pytest.raises(BudgetSpent):
            judge_pair(model, RUBRIC, ANCHOR, ORDERS[0])
        assert len(server.requests) == 3


def test_the_journal_replays_each_occurrence_and_survives_a_truncated_line(repo):
    with Project.find(GATES, repo.path) as project:
        first = ReplyJournal(project, "run").journaled(
            ScriptedModel("one", UnusableReply("cut off", "Retry."))
        )
        assert first.complete("same") == "one"
        (journal,) = (repo.path / ".git").glob("gatebook.replies-*")
        journal.write_bytes(journal.read_bytes() + b'\n{"key": "to\xff')
        with pytest.raises(UnusableReply):
            first.complete("same")
        replies, model = ReplyJournal(project, "run"), ScriptedModel("new")
        assert replies.journaled(model, "another role").complete("same") == "new"
        again = replies.journaled(model)
        assert again.complete("same") == "one"
        with pytest.raises(UnusableReply, match="cut off"):
            again.complete("same")
        assert (again.complete("same"), replies.replayed) == ("new", 2)
