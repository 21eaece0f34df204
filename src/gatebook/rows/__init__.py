"""A ledger's rows in a tree, and what a change does to them."""
