"""jsonschema's validators, with patterns read as ECMA-262. Its own keywords use Python's `re`."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

import regress
from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
from referencing import Specification
from referencing.jsonschema import DRAFT202012, lookup_recursive_ref, specification_with

Schema = dict[str, Any]
Errors = Iterator[ValidationError]

# regress recurses once for each, and a stack overflow would end the process.
_MAX_ALTERNATIVES = 4000
_SURROGATE = re.compile("[\ud800-\udfff]")
# An escape, a class, or a group's start or end.
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\(|\)(?P<quantifier>[*+{?])?", re.DOTALL)
_STANDARD = Draft202012Validator.VALIDATORS
_SYNTAX = (
    "Patterns are JavaScript's, with the `u` flag. Put no backslash before punctuation that needs none, as "
    "in `\\:`, and put a class's `-` last. For Python's `\\A`, `\\Z`, `(?P<name>` and `(?i)`, write `^`, "
    "`$`, `(?<name>` and `(?i:...)`."
)


class BadPattern(Exception):
    def __init__(self, pattern: str, reason: str, cure: str) -> None:
        self.pattern, self.reason, self.cure = pattern, reason, cure


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> regress.Regex:
    if pattern.count("|") > _MAX_ALTERNATIVES:
        raise BadPattern(pattern, f"it has over {_MAX_ALTERNATIVES:,} alternatives", "Use `enum`.")
    try:
        # Without `u`, `\p{L}` and Python's `\A` would be taken for plain letters.
        compiled = regress.Regex(pattern, "u")
    except (regress.RegressError, UnicodeError) as error:
        raise BadPattern(pattern, str(error).lower(), _SYNTAX) from None
    if group := _endless_group(pattern):
        reason = f"`{group[:60]}` can match empty text, and has a quantifier inside a repeated group"
        raise BadPattern(pattern, reason, "Make that group match at least one character.")
    return compiled


def _endless_group(pattern: str) -> str | None:
    """Return a quantified group that can match empty text, inside a repeated one: regress would never end."""
    # For each open group: where it starts, and such a group inside it.
    starts: list[int] = []
    inside: list[str | None] = [None]
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            starts.append(token.start())
            inside.append(None)
        elif token[0].startswith(")"):
            group, found = pattern[starts.pop() : token.start() + 1], inside.pop()
            if found and token["quantifier"] not in (None, "?"):
                return found
            if token["quantifier"] and _matches_empty(group):
                found = group
            inside[-1] = inside[-1] or found
    return None


def _matches_empty(group: str) -> bool:
    try:
        return regress.Regex(group, "u").find("") is not None
    except regress.RegressError:  # it refers back to a group outside it
        return False


def validator_class(schema: Any) -> Any:
    """Return the class for the draft that a schema names, or else for 2020-12."""
    return _extended(validators.validator_for(schema, Draft202012Validator))


@cache
def specification(kind: Any) -> Specification[Any]:
    """Return where a draft keeps its ids, anchors and subschemas."""
    draft = specification_with(kind.META_SCHEMA.get("$schema", ""), DRAFT202012)

    def subschemas(schema: Any) -> Iterable[Any]:
        # referencing takes `extends` for a list, and each of `dependencies` for the same kind as the first.
        if isinstance(schema, dict) and isinstance(needs := schema.get("dependencies"), dict):
            schema = schema | {"dependencies": {key: v for key, v in needs.items() if isinstance(v, dict)}}
        if isinstance(schema, dict) and isinstance(schema.get("extends"), dict):
            schema = schema | {"extends": [schema["extends"]]}
        return draft.subresources_of(schema)

    return Specification(  # type: ignore[call-arg]
        name=draft.name,
        id_of=draft.id_of,
        subresources_of=subschemas,
        maybe_in_subresource=draft.maybe_in_subresource,
        anchors_in=lambda _, schema: draft.anchors_in(schema),
    )


@cache
def _extended(standard: Any) -> Any:
    own = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "unevaluatedProperties": _unevaluated_properties,
    }
    keywords = {name: check for name, check in own.items() if name in standard.VALIDATORS}
    # 2019-09 renamed `dependencies`. A schema that names no draft should not have it ignored.
    keywords = {"dependencies": Draft7Validator.VALIDATORS["dependencies"], **standard.VALIDATORS, **keywords}
    extended = validators.extend(standard, keywords)  # type: ignore[no-untyped-call]
    draft = specification(standard)

    def evolve(self: Any, schema: Any, _resolver: Any = None) -> Any:
        """Return the validator of a subschema. The library's own goes back to `re` at each `$schema`."""
        resolver = _resolver or self._resolver.in_subresource(draft.create_resource(schema))
        return _extended(validators.validator_for(schema, standard))(schema, _resolver=resolver)

    extended.evolve = evolve
    return extended


def _matches(pattern: str, text: str) -> bool:
    # JSON can spell half a surrogate pair, which regress cannot take.
    return compile_pattern(pattern).find(_SURROGATE.sub("\ufffd", text)) is not None


def _pattern(validator: Any, pattern: str, value: object, schema: Schema) -> Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("does not match")


def _pattern_properties(validator: Any, patterns: Schema, value: object, schema: Schema) -> Errors:
    for name, member in value.items() if isinstance(value, dict) else ():
        for pattern in patterns:
            if _matches(pattern, name):
                yield from validator.descend(member, patterns[pattern], path=name, schema_path=pattern)


def _additional_properties(validator: Any, allowed: object, value: object, schema: Schema) -> Errors:
    if isinstance(value, dict):
        rest = {name: value[name] for name in _undeclared(value, schema)}
        yield from _STANDARD["additionalProperties"](validator, allowed, rest, {})


def _unevaluated_properties(validator: Any, allowed: object, value: object, schema: Schema) -> Errors:
    if isinstance(value, dict):
        rest = {name: value[name] for name in _unevaluated(validator, value, value)}
        yield from _STANDARD["unevaluatedProperties"](validator, allowed, rest, {})


def _undeclared(names: Iterable[str], schema: Schema) -> list[str]:
    declared, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    return [name for name in names if name not in declared and not any(_matches(p, name) for p in patterns)]


def _unevaluated(validator: Any, value: Schema, names: Iterable[str]) -> list[str]:
    """Return the names that neither the validator's schema nor one that it applies to `value` speaks of."""
    if "additionalProperties" in validator.schema:
        return []
    left = _undeclared(names, validator.schema)
    for inner in _applied(validator, value):
        if isinstance(inner.schema, dict):
            left = [] if "unevaluatedProperties" in inner.schema else _unevaluated(inner, value, left)
    return left


def _applied(validator: Any, value: Schema) -> Iterator[Any]:
    """Yield the validator of each subschema that applies to `value` itself, but for branches that fail."""
    schema = {key: each for key, each in validator.schema.items() if key in validator.VALIDATORS}
    targets = [validator._resolver.lookup(schema[key]) for key in ("$ref", "$dynamicRef") if key in schema]
    if "$recursiveRef" in schema:
        targets.append(lookup_recursive_ref(validator._resolver))
    yield from (validator.evolve(target.contents, target.resolver) for target in targets)
    yield from map(validator.evolve, schema.get("allOf", ()))
    branches = map(validator.evolve, [*schema.get("anyOf", ()), *schema.get("oneOf", ())])
    yield from (branch for branch in branches if branch.is_valid(value))
    for key in "dependentSchemas", "dependencies":
        present = (each for name, each in schema.get(key, {}).items() if name in value)
        yield from (validator.evolve(each) for each in present if isinstance(each, dict))
    if "if" in schema:
        holds = validator.evolve(schema["if"]).is_valid(value)
        taken = ("if", "then") if holds else ("else",)
        yield from (validator.evolve(validator.schema[key]) for key in taken if key in validator.schema)
