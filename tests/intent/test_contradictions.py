import random

import pytest

from gatebook.intent import contradictions, statements
from gatebook.intent.evals import parse_eval
from gatebook.intent.system_spec import Behaviour, SystemFile

LINK = "A password reset link expires after 24 hours."
GUEST = "Guests can check out without an account."
LOCK = "An account is locked after 5 failed sign-in attempts."
REFUND = "A refund of up to $50 is issued without approval."


def found(success, *behaviours):
    page = SystemFile(
        "S.md", [Behaviour("Any", text, "S.md", line) for line, text in enumerate(behaviours, 1)]
    )
    return contradictions.find_contradictions(
        parse_eval("ac-1.md", f"Observable success: {success}\n"), [page]
    )


@pytest.mark.parametrize(
    ("behaviour", "success"),
    [
        (LINK, "A password reset link expires after 2 hours. An older link is refused."),
        (LINK, "Password reset links expire after two hours."),
        (LINK, "The reset link expires after 30 minutes."),
        (LINK, "A password reset link expires after 24 minutes."),
        (LINK, "A password reset link expires after a week."),
        (LINK, "A password reset link now expires in 2h instead of 24 hours."),
        (LINK, "A password reset link is valid for 2 hours."),
        (LINK, "A member asks for help. She sees that the password reset link expires after half an hour."),
        (LINK, "A member who asks for a password reset gets a link that expires after 2 hours."),
        (LINK, "A member gets a password reset link, and it expires after 2 hours."),
        (LINK, "A password reset link expires after 48 hours and the member is told so."),
        (LINK, "A password reset link does not expire after 24 hours."),
        (LINK, "A password reset link never expires."),
        (LINK, "A password reset link doesn't expire."),
        (GUEST, "Guests cannot check out without an account."),
        (GUEST, "A guest can no longer check out without an account, and sees a sign-in form."),
        (LOCK, "An account is locked after three failed sign-in attempts."),
        (LOCK, "After 3 failed sign-in attempts the account is locked."),
        (REFUND, "A refund of up to 100 dollars is issued without approval."),
        (LINK, "A password reset link expires 2 hours after it is sent."),
        (LINK, "A password reset link lasts two hours."),
        (GUEST, "Guests cannot check out without an account and must register first."),
        ("Guests can view public boards.", "Guests cannot view public boards, even with the link."),
        ("Admins must use a second factor.", "Admins do not need to use a second factor."),
        ("The tool exits with code 2 on bad input.", "The tool exits with code 1 on bad input."),
        ("Only admins can delete projects.", "Admins cannot delete projects."),
        ("Exports do not include archived items.", "Exports include archived items, marked with a flag."),
        ("Sharing is set by `share: true`; it is disabled by default.", "Sharing is enabled by default."),
        ("Receipts are sent at once.", "Receipts are not sent at once."),
        ("Receipts are sent by email.", "No receipt is sent by email."),
        ("Deleted projects cannot be restored.", "Deleted projects can be restored."),
        ("Deleted projects cannot be restored.", "A deleted project can be restored from the bin."),
        ("Card numbers are never shown in logs.", "Card numbers are shown in the logs for support staff."),
        ("Sharing is disabled by default.", "Sharing is enabled by default."),
        ("The pass mark for Gate 2b is 6.5 (lower than before).", "The pass mark for Gate 2b is 8."),
        ("Uploads are limited to 10 MB.", "Uploads are limited to 1 GB."),
        ("The results page shows 20 items.", "The results page shows fifty items."),
        ("Backups run daily.", "Backups run every 6 hours."),
        ("The digest is sent at 9am.", "The digest is sent at 17:00."),
        ("Failed jobs are retried twice.", "Failed jobs are retried 5 times."),
        ("When a card is declined, the order is kept.", "If the card is declined, the order is not kept."),
        ("Reset links are single-use and expire after 1 day.", "Reset links expire after 2 days."),
        ("Sessions expire after 30 minutes of inactivity.", "A session expires after 2 hours of inactivity."),
    ],
)
def test_the_same_statement_negated_or_with_another_number_is_plain(behaviour, success):
    assert [contradiction.is_certain for contradiction in found(success, behaviour)] == [True]


@pytest.mark.parametrize(
    ("behaviour", "success"),
    [
        (LINK, LINK),
        (LINK, "A password reset link expires after one day."),
        (LINK, "A password reset link expires after twenty-four hours."),
        (LINK, "A password reset link expires after 1,440 minutes."),
        (LINK, "An invitation link expires after 2 hours."),
        (LINK, "A PIN reset link expires after 2 hours."),
        (LINK, "After a password reset, the invitation link expires after 2 hours."),
        (LINK, "A password reset link arrives within 2 minutes."),
        (LINK, "A password reset link opened after 25 hours has expired."),
        (LINK, "After 25 hours the password reset link has expired."),
        (LINK, "A password reset link has not expired after 23 hours."),
        (LINK, "A password reset link does not expire before 24 hours."),
        (LINK, "A fresh password reset link has not expired."),
        (LINK, "A password reset link expires after 1 use."),
        (LINK, "A password reset link expires after 24 hours and is not sent twice."),
        (GUEST, "Guests cannot check out with an empty cart."),
        (GUEST, "Guests can check out with an account."),
        (GUEST, "When the shop is closed, guests cannot check out without an account."),
        (LOCK, "An account is not locked after 4 failed sign-in attempts."),
        (REFUND, "A refund of $30 is issued without approval."),
        (REFUND, "A refund of $80 is not issued without approval."),
        ("Owners can remove admins.", "Admins cannot remove owners."),
        ("Members can edit their own posts.", "Members cannot edit other members' posts."),
        ("Members can post comments.", "Suspended members cannot post comments."),
        ("Members who are verified can read posts.", "Members who are not verified can read posts."),
        ("Only admins can delete projects.", "Members cannot delete projects."),
        ("Guests cannot export reports.", "Guests can export reports after signing up."),
        ("Sessions expire after 30 minutes.", "Upload sessions expire after 5 minutes."),
        ("Sessions expire after 30 minutes.", "The session cookie expires after 5 days."),
        ("A page shows 20 results.", "The last page shows 3 results."),
        ("Search results load within 2 seconds.", "Search results load in 300 ms."),
        ("Gate 2 runs on each commit.", "Gate 3 runs on each commit."),
        ("Tier 1 accounts get 5 seats.", "Tier 2 accounts get 20 seats."),
        ("Error 404 shows a help page.", "Error 500 shows a help page."),
        ("A 5 MB photo is accepted.", "A 9 MB photo is accepted."),
        ("A request for 5 seats is approved.", "A request for 2 seats is approved."),
        ("Plan A costs $5.", "Plan B costs $9."),
        ("A parcel of 2 kg costs $5.", "A parcel of 9 kg costs $12."),
        ("Logs are kept for 30 days.", "Logs are kept for one month."),
        ("Uploads are limited to 1 GB.", "Uploads are limited to 1024 MB."),
        ("The digest is sent at 5 pm.", "The digest is sent at 17:00."),
        ("When the flag is on, the step is run.", "When the flag is off, the step is not run."),
        ("When a card is valid, the order is kept.", "When a card is not valid, the order is not kept."),
        ("Passwords are never shown.", "Passwords are hidden."),
        ("Passwords are never shown.", "Password rules are shown under the field."),
    ],
)
def test_another_case_or_the_same_amount_is_no_contradiction(behaviour, success):
    assert found(success, behaviour) == []


def test_a_case_set_up_earlier_leaves_it_in_doubt():
    success = "An admin suspends a member.\nThe member cannot post comments."
    assert [(c.line, c.is_certain) for c in found(success, "Members can post comments.")] == [(2, False)]


def test_an_eval_of_a_listed_exception_breaks_nothing():
    rule, exception = "Sessions expire after 1 hour.", "Sessions expire after 30 days on trusted devices."
    assert found(exception, rule)
    assert not found(exception, rule, exception)


@pytest.mark.parametrize(
    ("text", "value"),
    [("two hundred and fifty", 250), ("three thousand five hundred", 3500), ("1 hour 30 minutes", 5400)],
)
def test_spelled_amounts(text, value):
    assert statements.parse_quantity(text.split(), 0)[0].value == value


def test_no_text_contradicts_itself():
    chance = random.Random(5)
    pool = "a the link not never no after up to 2 24 two hundred and hours $ % when , . ; it who ( ) is 9:30"
    for _ in range(400):
        text = " ".join(chance.choices([*pool.split(), "expires", "member"], k=chance.randint(1, 14)))
        assert found(f"Mail {text}", f"Mail {text}") == []
