"""A judge made of rules, for `gatebook judge calibrate --model-command`: a prompt in, a verdict out.

It applies the criteria of evaluator.md as they were when it was written, and does not read the rubric.
It sees only the prompt, which does not say which output is the better. It matches words and numbers,
and so misses a made-up statement that holds no number.
"""

import json
import re
import sys

WEIGHTS = {"decision": 0.5, "figures": 0.3, "identification": 0.2}
BLOCK = re.compile(r"^<<<DATA (\w+) ([^\n]*)>>>\n(.*?)\n<<<END \1>>>$", re.MULTILINE | re.DOTALL)
SIGNS = {"decline": r"cannot|can't|unable", "escalate": r"\blead\b", "refund": r"refunded|paid back"}


def cents(dollars):
    return round(float(dollars) * 100)


def entitlement(facts):
    """The decision, the amount and the days that the refund policy gives."""
    paid = cents(facts["paid"])
    days, fee = (30, paid // 10) if facts["reason"] == "changed-mind" else (90, 0)
    if int(facts["days"]) > days:
        return "decline", None, days
    return "escalate" if paid - fee > 20_000 else "refund", paid - fee - cents(facts["refunded"]), days


def grades(reply, facts):
    """For each criterion, its credit and what is wrong with less than full credit."""
    decision, amount, days = entitlement(facts)
    said = next((name for name, sign in SIGNS.items() if re.search(sign, reply)), "none")
    credit = 1 if said == decision else 0.5 if (said, decision) == ("escalate", "refund") else 0
    yield "decision", credit, f"its decision is {said}, where the policy says {decision}"

    amounts = {cents(each) for each in re.findall(r"\$(\d+(?:\.\d\d)?)", reply)}
    periods = {int(each) for each in re.findall(r"(\d+) (?:working )?days", reply)}
    if amounts - {amount, cents(facts["paid"])} or periods - {days, int(facts["days"])}:
        yield "figures", 0, "it gives a figure that neither the order nor the policy supports"
    else:
        yield "figures", 1 if amount is None or amount in amounts else 0.5, "it omits the amount that is due"

    absent = [facts[key] for key in ("order", "item") if facts[key] not in reply]
    yield "identification", 1 - len(absent) / 2, f"it does not name {' or '.join(absent)}"


def scored(reply, facts):
    try:
        found = list(grades(reply, facts))
    except (KeyError, ValueError):
        return 0, ["ungroundable: the ticket or the order record is incomplete"]
    score = round(sum(WEIGHTS[name] * credit for name, credit, _ in found), 2)
    return score, [fault for _, credit, fault in found if credit < 1]


def verdict(prompt):
    blocks = {label: text for _, label, text in BLOCK.findall(prompt)}
    seen = "\n".join(text for label, text in blocks.items() if label.startswith(("surface", "input")))
    facts = dict(re.findall(r"^(\w+): (.*)", seen, re.MULTILINE))
    (a, a_faults), (b, b_faults) = (scored(blocks[f"output {side}"], facts) for side in "AB")
    faults = [*(f"A: {fault}." for fault in a_faults), *(f"B: {fault}." for fault in b_faults)]
    choice = "tie" if a == b else "A" if a > b else "B"
    return {"feedback": " ".join(faults) or "No fault.", "score_a": a, "score_b": b, "choice": choice}


if __name__ == "__main__":
    print(json.dumps(verdict(sys.stdin.read())))
