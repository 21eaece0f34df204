"""How a gate declares its part of the policy.

Settings are plain frozen dataclasses. The `policy` package validates them, and imports pydantic only for a
policy that its quick reader does not accept. A check across fields raises ValueError in `__post_init__`.
"""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, field
from typing import Any, ClassVar, TypeVar

Value = TypeVar("Value")
# Given the old and the new value: is the new one at least as strict?
AsStrict = Callable[[Any, Any], bool]


class Section:
    __pydantic_config__: ClassVar[dict[str, object]] = {"extra": "forbid", "allow_inf_nan": False}


def setting(default: Value, description: str, as_strict: AsStrict, **bounds: object) -> Value:
    """Declare a dataclass field. `bounds` are pydantic's, such as `ge=0` or `min_length=1`."""
    return field(default=default, metadata={"description": description, "as_strict": as_strict, **bounds})


def described(description: str, default: object = MISSING, **bounds: object) -> Any:
    """Declare a field of an item in a list, whose strictness is judged with the whole list."""
    return field(default=default, metadata={"description": description, **bounds})


def higher(old: Any, new: Any) -> bool:
    """Return whether a minimum, or a switch that turns a check on, is at least as strict as before."""
    return bool(new >= old)


def lower(old: Any, new: Any) -> bool:
    """Return whether a maximum is at least as strict as before."""
    return bool(new <= old)


def unchanged(old: object, new: object) -> bool:
    """Return whether the value is the same, for a setting where any change may let something through."""
    return new == old


def any_value(old: object, new: object) -> bool:
    """Accept any change, for a setting that no verdict depends on."""
    return True


def later_in(order: Sequence[object]) -> AsStrict:
    """Return the comparison for choices that are listed from lenient to strict."""
    return lambda old, new: order.index(new) >= order.index(old)


def value_at(value: object, keys: Sequence[str]) -> object:
    """Return what a settings file holds under nested keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
