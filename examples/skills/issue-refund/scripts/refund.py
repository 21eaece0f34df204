"""Decide a refund under references/policy.md. Amounts are in cents."""

import argparse
import json

WINDOW_DAYS = {"damaged": 90, "not-received": 90, "changed-mind": 30}
RESTOCKING_PERCENT = 10
APPROVAL_ABOVE = 20_000


def refundable(paid, refunded, days, reason):
    if min(paid, refunded, days) < 0:
        raise ValueError("amounts and days cannot be negative")
    if days > WINDOW_DAYS[reason]:
        return 0
    fee = paid * RESTOCKING_PERCENT // 100 if reason == "changed-mind" else 0
    return max(paid - fee - refunded, 0)


def decide(paid, refunded, days, reason):
    cents = refundable(paid, refunded, days, reason)
    return {"cents": cents, "needs_approval": cents > 0 and cents + refunded > APPROVAL_ABOVE}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paid", type=int, required=True)
    parser.add_argument("--refunded", type=int, default=0)
    parser.add_argument("--days", type=int, required=True)
    parser.add_argument("--reason", choices=WINDOW_DAYS, required=True)
    try:
        print(json.dumps(decide(**vars(parser.parse_args()))))
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
