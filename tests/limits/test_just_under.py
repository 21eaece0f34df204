"""A file just under its limit is read, in time that does not depend much on what fills it."""

import pytest

from tests.limits import capped, sample
from tests.limits.capped import MIB
from tests.limits.places import PLACES, SKILL, Place

PROSE = "The agent reads the order and the ticket before it writes a reply to the customer.\n\n"
# One unbroken run of each is what makes a pattern backtrack, or a parser recurse.
RUNS = [
    " ",
    "a",
    "1",
    "a ",
    "1,",
    "a.",
    "a/",
    "> - ",
    "[a](",
    "`a ",
    "*a ",
    '"a ',
    "(a ",
    "<a ",
    "#",
    "- a\n",
]
PAGES = [place for place in PLACES if place.path.endswith(".md")]


def finishes(repo, place, seconds):
    command = " ".join(["check", *(f"--only {gate}" for gate in place.gates)])
    run = capped.run(repo, [command], memory=2048 * MIB, seconds=seconds)[command]
    assert run.code in (0, 1), run.err
    assert "over the limit" not in run.out


@pytest.mark.parametrize("place", PAGES, ids=lambda place: place.path)
def test_a_page_of_just_under_8_mib_is_read(example, place):
    example.write({place.path: (example.read(place.path) + PROSE * (8 * MIB // len(PROSE)))[: 8 * MIB]})
    finishes(example, place, seconds=60)


@pytest.mark.parametrize("place", PAGES, ids=lambda place: place.path)
def test_long_runs_do_not_stall_a_page(example, place):
    """Each run goes at the end of a line of its own section, and then in paragraphs of their own."""
    head, body = example.read(place.path).rpartition("---\n")[::2]
    head += "---\n" * bool(head)
    runs = [unit * (40_000 // len(unit)) + "!" for unit in RUNS]
    lines = [
        f"{line} {runs[at % len(runs)]}" if line[:1].strip("#") else line
        for at, line in enumerate(body.split("\n"))
    ]
    example.write({place.path: head + "\n".join(lines) + "".join(f"\n\nx {run}\n\n{run}" for run in runs)})
    finishes(example, place, seconds=20)


@pytest.mark.parametrize(
    ("path", "gate", "line", "count"),
    [
        (".gatebook.yml", "policy", "  - logs/{}.jsonl\n", 2000),
        ("standards-map.yaml", "skills", "  - id: s{:0>100}\n", 74_000),
        (f"{SKILL}/scripts/refund.py", "skills", "def f{:0>100}(x):\n    return x\n", 66_000),
    ],
    ids=["policy", "yaml", "script"],
)
def test_a_file_of_many_entries_is_read(example, path, gate, line, count):
    old, entries = example.read(path), "".join(map(line.format, range(count)))
    example.write({path: f"ledgers:\n{entries}" if gate == "policy" else old + entries})
    finishes(example, Place(path, [], [gate]), seconds=30)


def test_a_row_of_just_under_4_mib_and_200_deep_is_read(example):
    path = ".gatebook/effectiveness.jsonl"
    row = example.read(path).splitlines()[0][:-1] + f',"more":{"[" * 199}{"]" * 199},"notes":"'
    example.write({path: example.read(path) + row.ljust(4 * MIB - 2, "x") + '"}\n'})
    runs = capped.run(example, ["check --only ledger --only outcomes", sample.RECORD])
    assert [run.code for run in runs.values()] == [0, 0]


def test_a_ledger_of_just_under_512_mib_is_read(example):
    row = b'{"id": "rf-%06d", "ts": "", "ticket": 1, "cents": 1, "result": "failed", "note": "%b"}\n'
    with (example.path / "logs/refunds.jsonl").open("ab") as file:
        file.writelines(row % (number, b"x" * (MIB - 100)) for number in range(512))
    command = "check --only ledger"
    assert capped.run(example, [command], memory=2048 * MIB, seconds=60)[command].code == 0
    example.write({"logs": None})
