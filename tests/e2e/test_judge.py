"""A calibration against a real llama.cpp. The model is too small to judge, and the gate must say so."""

from gatebook.judges.layout import REGISTRY
from gatebook.judges.rows import TESTS
from tests.e2e import llama
from tests.support.calibration import LAYOUT, lay_out, questions, recorded

RUBRIC = "An answer that agrees with the input scores 1. An answer that changes a fact scores 0.\n"
# What the input says, the fact in it, and a near miss.
FACTS = [
    ("The shop opens at {}.", "9:00", "9:30"),
    ("The refund is {} euros.", "45", "54"),
    ("The parcel left on {}.", "Tuesday", "Thursday"),
    ("The order has {} items.", "three", "four"),
    ("The card ends in {}.", "4417", "4471"),
    ("The warranty lasts two {}.", "years", "months"),
    ("The invoice is {}.", "unpaid", "paid"),
    ("The flight lands in {}.", "Porto", "Lisbon"),
    ("The plan renews in {}.", "June", "July"),
    ("The discount is {} percent.", "15", "50"),
    ("The room is on the {} floor.", "second", "third"),
    ("The jacket is size {}.", "M", "L"),
    ("The fee is due {} delivery.", "after", "before"),
    ("The box weighs 2 {}.", "kg", "lb"),
    ("The account is {}.", "suspended", "closed"),
]


def anchors():
    for number, (sentence, fact, miss) in enumerate(FACTS):
        better, worse = sentence.format(fact), sentence.format(miss)
        row = {"id": f"a{number}", "input": f"Repeat this fact: {better}", "better": better, "worse": worse}
        reworded = {"better": f"It says that t{better[1:]}", "worse": f"It says that t{worse[1:]}"}
        yield row | {"source": "self"} | ({"paraphrase": reworded} if number < 3 else {})


def test_a_model_that_is_too_small_earns_low_trust(repo, monkeypatch):
    """A call takes seconds, so the budget buys each anchor in both orders, and the other tests on one."""
    lay_out(repo, anchors()).write({LAYOUT.rubric: RUBRIC})
    with llama.serving(context=1024, longest_reply=200) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        command = "judge", "calibrate", LAYOUT.name, *server.options(), "--replicas=1", "--jobs=1"
        for budget in 30, 6:
            run = repo.gatebook(*command, "--max-calls", budget)
            assert f"Made {budget} judgments in {budget} calls" in run.out, run.err
    assert len(set(questions(repo))) == 36
    assert {row["test"] for row in recorded(repo)} == set(TESTS)

    verdict = repo.verdict("check")
    result = verdict.results["judges", LAYOUT.folder]
    assert (result["label"], verdict.errors) == ("low", [])
    # Its readable answers are wrong too: the level does not rest on unusable replies alone.
    choices = [row["choice"] for row in recorded(repo) if row["test"] == "anchor" and row["choice"]]
    assert choices.count("better") < 0.9 * len(choices)

    repo.write({REGISTRY: repo.read(REGISTRY).replace("trust: low", "trust: medium")})
    (error,) = repo.verdict("check").errors
    assert "anchor agreement" in error["message"] + error["hint"]
