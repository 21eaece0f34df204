from gatebook.model import Rule
from gatebook.skills import GATE, rules


def test_every_rule_that_is_defined_is_listed():
    defined = [value.id for value in vars(rules).values() if isinstance(value, Rule)]
    assert [rule.id for rule in GATE.rules()] == defined
