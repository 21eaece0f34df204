import pytest

from gatebook.skills.triggers import has_trigger


@pytest.mark.parametrize(
    "clause",
    [
        "Use when a ticket arrives.",
        "This skill should be used\nwhenever orders change.",
        "**Use** this skill for returns.",
        "Use before closing a ticket.",
        "Invoke ONLY if asked.",
        "Trigger: refund, return",
        "Triggers on 'money back'.",
        "TRIGGER — any mention of a charge",
        "Best for bulk orders.",
        "If the customer is owed money, start here.",
        "Do not use for exchanges. Use for returns.",
        "À utiliser lorsqu'un client le demande.",
        "Verwenden, wenn ein Kunde fragt.",
        "当用户要求退款时使用。",
        "返金を求められた場合に使う。",
    ],
)
def test_trigger(clause):
    assert has_trigger(f"Issues refunds. {clause}")


@pytest.mark.parametrize(
    "clause",
    [
        "",
        "Uses the billing API for speed.",
        "Applies best practices.",
        "Manages database triggers.",
        "Retries when possible.",
        "Do NOT use when the order is open.",
        "处理退款。",
    ],
)
def test_no_trigger(clause):
    assert not has_trigger(f"Issues refunds. {clause}")
