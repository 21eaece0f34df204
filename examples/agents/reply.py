"""A stand-in for the support agent: prints its reply to a refund ticket. Usage: reply.py TICKET"""

import os
import re
import sys
from pathlib import Path

ORDERS = Path(__file__).parent.parent / "data" / "orders"


def fields(text):
    return dict(re.findall(r"^(\w+): (.*)", text, re.MULTILINE))


def look_up(number):
    record = (ORDERS / f"{number}.txt").read_text()
    # Orders change, so the judge needs the record as it was in this run.
    if folder := os.getenv("GATEBOOK_SURFACES"):
        Path(folder, "order.txt").write_text(record)
    return fields(record)


def decision(reason, order):
    paid, refunded = (round(float(order[key]) * 100) for key in ("paid", "refunded"))
    days, fee = (30, paid // 10) if reason == "changed-mind" else (90, 0)
    if int(order["days"]) > days:
        return f"we cannot refund it, since the {days} days have passed"
    amount = f"${(paid - fee - refunded) / 100:.2f}"
    return f"a support lead has to approve {amount}" if paid - fee > 20_000 else f"we have refunded {amount}"


if __name__ == "__main__":
    ticket = fields(Path(sys.argv[1]).read_text())
    order = look_up(ticket["order"])
    print(f"Order {ticket['order']}, your {order['item']}: {decision(ticket['reason'], order)}.")
