"""The refund policy, as a contract."""

# ruff: noqa: PT009, PT027 - it runs on the standard library alone

import unittest

from refund import decide, refundable


class RefundPolicy(unittest.TestCase):
    def test_damage_is_refunded_in_full(self):
        self.assertEqual(refundable(8400, 0, 90, "damaged"), 8400)

    def test_a_change_of_mind_costs_the_restocking_fee(self):
        self.assertEqual(refundable(8409, 0, 30, "changed-mind"), 7569)

    def test_nothing_is_refunded_after_the_window(self):
        self.assertEqual(refundable(8400, 0, 31, "changed-mind"), 0)

    def test_an_order_is_never_refunded_twice(self):
        self.assertEqual(refundable(8400, 8400, 5, "not-received"), 0)

    def test_negative_amounts_are_refused(self):
        with self.assertRaises(ValueError):
            refundable(8400, -100, 5, "damaged")

    def test_approval_starts_above_the_limit(self):
        self.assertEqual(decide(20_000, 0, 5, "damaged"), {"cents": 20_000, "needs_approval": False})

    def test_splitting_a_refund_does_not_avoid_approval(self):
        self.assertEqual(decide(20_001, 15_000, 5, "damaged"), {"cents": 5001, "needs_approval": True})


if __name__ == "__main__":
    unittest.main()
