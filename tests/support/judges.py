"""Anchors, and the judgments of made-up judges."""

import json

ORDERS = "better-first", "worse-first"


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def anchors(count, independent=0):
    return [
        {
            "id": f"a{number}",
            "input": f"Question {number}",
            "better": f"Right answer {number}",
            "worse": f"Wrong answer {number}",
            "source": "external" if number < independent else "self",
        }
        for number in range(count)
    ]


def judgment(anchor=0, order="better-first", choice="better", **fields):
    row = {"anchor": f"a{anchor}", "test": "anchor", "order": order, "replica": 0, "choice": choice}
    return row | {"rubric": "1" * 40, "anchors": "2" * 40, "model": "judge"} | fields


def runs(count, choose=lambda anchor, order, replica: "better", replicas=1, **fields):
    """Return an `anchor` judgment of each pair, in both orders."""
    return [
        judgment(anchor, order, choose(anchor, order, replica), replica=replica, **fields)
        for replica in range(replicas)
        for anchor in range(count)
        for order in ORDERS
    ]
