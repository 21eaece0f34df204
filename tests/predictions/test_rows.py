"""A quantity's name, and the keys of a row that hold it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.predictions.rows import key_of, quantity_name, quantity_of


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("tokens", "estimatedTokens"),
        ("TOKENS", "estimatedTokens"),
        ("test-cases", "estimatedTestCases"),
        ("Test cases", "estimatedTestCases"),
        ("TEST_CASES", "estimatedTestCases"),
        ("APICalls", "estimatedApiCalls"),
        ("3d-models", "estimated3dModels"),
        ("größe", "estimatedGröße"),
    ],
)
def test_a_name_and_its_key(name, key):
    assert (key_of("estimated", name), quantity_of("estimated", key)) == (key, quantity_name(name))


@given(st.text("abAB1é-_ ", min_size=1, max_size=6).filter(lambda name: name.strip("-_ ")))
def test_a_name_comes_back_from_its_key(name):
    assert quantity_of("actual", key_of("actual", name)) == quantity_name(name)


@pytest.mark.parametrize("name", ["", "--", "outcome", "Blockers", "a=b", "a\nb"])
def test_names_that_no_key_can_hold(name):
    with pytest.raises(ValueError, match="cannot name a quantity"):
        key_of("actual", name)


@pytest.mark.parametrize("key", ["actual", "actually", "actualOutcome", "actualBlockers", "reworkLoops"])
def test_keys_that_hold_no_quantity(key):
    assert quantity_of("actual", key) is None
