"""The rules that hold a spec against the system spec."""

from gatebook.model import Rule, Severity

WAYS_OUT = (
    "Revise the eval to agree with the system spec.",
    "Or declare the change under `amends` in the spec's frontmatter.",
    "Or override: run `gatebook evals override` with a justification.",
)

CONFLICT = Rule(
    "intent/system-conflict",
    Severity.ERROR,
    "An eval contradicts a behaviour of the system spec that its spec does not amend. "
    "It is a warning for a closed or compacted spec, and where the eval may mean a special case.",
    "Work that passed this eval would change what the product does today, and nobody has said so.",
    " ".join(WAYS_OUT),
    "SYSTEM-SPEC.md: - A reset link expires after 30 minutes.\n"
    "Observable success: A reset link expires after 2 hours.",
    "amends:\n  - section: Auth\n    behavior: A reset link expires after 30 minutes.\n"
    "    change: It lasts 2 hours.",
)
UNMATCHED_AMENDS = Rule(
    "intent/unmatched-amends",
    Severity.ERROR,
    "An `amends` entry names no section or behaviour of the system spec.",
    "The behaviour that it was meant to replace still stands, and reviewers are shown the wrong change.",
    "Copy `section` and `behavior` from the system spec, remove the entry and revise the evals to agree "
    "with the system spec, or run `gatebook evals override` with a justification.",
)
REGRESSION_SIGNAL = Rule(
    "intent/regression-signal",
    Severity.WARNING,
    "Another spec's eval expects a behaviour that this spec amends.",
    "Once this spec is built, that eval describes something that the product no longer does.",
    "Check that the change is meant to reach that feature too, then update or retire its eval.",
)
UNREADABLE_SYSTEM_SPEC = Rule(
    "intent/unreadable-system-spec",
    Severity.ERROR,
    "A file of the system spec cannot be read. Where the index lists a missing file, it is a warning.",
    "Evals cannot be compared with behaviours that cannot be read.",
    "Save the file as UTF-8 Markdown.",
)

RULES = (CONFLICT, UNMATCHED_AMENDS, REGRESSION_SIGNAL, UNREADABLE_SYSTEM_SPEC)
