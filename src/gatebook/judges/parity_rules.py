"""The rules of input parity: the judge must see what the agent saw."""

from gatebook.model import Rule, Severity

_AGAIN = "Restore the capture from git, or run `gatebook judge capture` again with --replace."

BAD_CAPTURE = Rule(
    "judges/bad-capture",
    Severity.ERROR,
    "A capture's record cannot be read.",
    "Without its hashes, nothing ties the surfaces to the output.",
    _AGAIN,
)
SURFACE_MISSING = Rule(
    "judges/surface-missing",
    Severity.ERROR,
    "A surface that is marked as captured or exposed is not there.",
    "A judge that lacks the agent's inputs makes up its grounds.",
    "Commit the file and see that git does not ignore it, or capture it with `gatebook judge capture`.",
)
SURFACE_CHANGED = Rule(
    "judges/surface-changed",
    Severity.ERROR,
    "A captured file does not match its recorded hash.",
    "The judge would grade the output against something that the agent never saw. Line ends and a "
    "byte-order mark do not count as a change.",
    _AGAIN,
)
SURFACE_UNBOUND = Rule(
    "judges/surface-unbound",
    Severity.ERROR,
    "A surface does not come from the run that made the output.",
    "What is fetched a second time may differ from what the agent saw, and a test on it proves nothing.",
    "Have the agent save it in $GATEBOOK_SURFACES, and run `gatebook judge capture` with --replace.",
)
INPUT_CHANGED = Rule(
    "judges/input-changed",
    Severity.NOTE,
    "A dataset's input file was edited after a capture.",
    "Agent and judge read it from the same path, so parity holds, but the captured output is out of date.",
    "Run `gatebook judge capture` again with --replace, if the output still matters.",
)
HIDDEN_CONDITIONING = Rule(
    "judges/hidden-conditioning",
    Severity.ERROR,
    "Something shapes the output, and is neither shown to the judge nor declared unjudgeable.",
    "Matching hashes give false confidence while the agent acts on something that the judge never sees.",
    "Write `exposed as` and the surface's file name beside it, or `unjudgeable`.",
    before="- Tool calls: the agent looks up the order.",
    after="- Tool calls: exposed as `order.json`.\n- Reasoning: unjudgeable, since it is not kept.",
)
RULES = (BAD_CAPTURE, SURFACE_MISSING, SURFACE_CHANGED, SURFACE_UNBOUND, INPUT_CHANGED, HIDDEN_CONDITIONING)
