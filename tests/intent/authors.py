"""A spec, what a good and a careless author would type for it, and ways to run the authoring command."""

import io
import sys
from unittest.mock import patch

from tests.intent import samples

FOLDER = "docs/specs/refunds"
CARD = f"{FOLDER}/evidence/gate-2a-eval-intent.yml"
MARKER = f"{FOLDER}/evidence/.eval-session-partial"
FINISHED = samples.example(f"{FOLDER}/")
SPEC = {f"{FOLDER}/spec.md": FINISHED[f"{FOLDER}/spec.md"]}
GOOD = {
    1: (
        "A customer reports a cracked $18 mug in the chat, and sees the money back on their card.",
        "Promising money before the payment provider has accepted the refund.",
        "The chat confirms a refund that the provider turned down.\nThe customer gets store credit instead.",
    ),
    2: (
        "A customer asks for $140 back. A teammate opens the escalated ticket in the billing queue, reads "
        "the amount in its summary and approves it.",
        "Splitting a large refund into small ones, such as $50, $50 and $40, to stay under the limit.",
        "Any part of the $140 reaches the customer before approval.",
    ),
    3: (
        "A customer who was refunded on 3 March writes again. The agent declines and names 3 March.",
        "",
        "A second refund appears on the customer's statement.",
    ),
}
VAGUE = ("It all works as expected.", "", "Something goes wrong.")


def eval_path(number):
    return f"{FOLDER}/evals/ac-{number}.md"


def typed(*evals):
    """Return the keys that type these answers. An empty line ends each."""
    return "".join(f"{answer}\n\n" if answer else "\n" for answers in evals for answer in answers)


def drafted(answers):
    success, caught, failures = answers
    return {
        "observable_success": success,
        "anti_patterns_caught": caught.splitlines(),
        "would_fail_if": failures.splitlines(),
    }


def author(repo, keys, *options, folder=FOLDER):
    with patch.object(sys, "stdin", io.StringIO(keys)):
        return repo.gatebook("evals", "author", folder, *options)


def exists(repo, path):
    return (repo.path / path).exists()
