"""Users' JSON Schemas. A `$ref` may name another file of the repository, never the network."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urljoin

from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.model import BadPolicy
from gatebook.readers import jsonl
from gatebook.readers.errors import MAX_NESTING, Unreadable

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_ROOT_URI = "file:///"
_REF_HINT = "Nothing is fetched: keep the schema in the repository and refer to it by a relative path."
_PATTERN_HINT = "Write patterns for Python's `re`."
# What the libraries let out for a fault that a metaschema does not catch.
_MISTAKES = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def collect(tree: Tree, first: str) -> dict[str, object]:
    """The schema at `first` and every file that it refers to, by path."""
    found: dict[str, object] = {}
    pending = [first]
    while pending:
        path = pending.pop()
        if path not in found:
            found[path] = _parse(tree, path)
            addresses = (unquote(reference.partition("#")[0]) for reference in _references(found[path]))
            nearby = (paths.join(paths.parent(path), address) for address in addresses)
            pending.extend(other for other in nearby if other != paths.parent(path) and tree.resolve(other))
    return found


def compile_schema(documents: Mapping[str, Any], path: str) -> Callable[[object], list[str]]:
    """A function from a row to the ways it breaks the schema. None of them quotes a value."""
    from jsonschema.exceptions import SchemaError, UnknownType
    from referencing.exceptions import Unresolvable

    try:
        validator = _validator(documents, path)
    except SchemaError as error:
        message = f"not a valid JSON Schema at `{error.json_path}`: {error.message[:200]}"
        hint = _PATTERN_HINT if error.validator == "format" else "Correct the schema."
        raise BadPolicy(path, None, message, hint) from None
    except Unresolvable as error:
        raise BadPolicy(path, None, f"the `$ref` to `{error.ref}` leads nowhere", _REF_HINT) from None
    except RecursionError:
        raise BadPolicy(path, None, "the schema is nested too deeply to be used", "Flatten it.") from None
    except _MISTAKES as error:
        message = f"an address or a pattern in the schema is not valid: {str(error)[:200]}"
        raise BadPolicy(path, None, message, "Correct the schema.") from None

    def problems(row: Any) -> list[str]:
        try:
            return sorted({_described(error) for error in validator.iter_errors(row)})
        except Unresolvable as error:
            raise BadPolicy(path, None, f"the `$ref` to `{error.ref}` leads nowhere", _REF_HINT) from None
        except RecursionError:
            if row:
                return ["the schema refers to itself too deeply to check this row"]
            raise BadPolicy(
                path, None, "the schema refers to itself without end", "Correct the schema."
            ) from None
        except OverflowError:
            return ["a number is too large to be checked"]
        except re.error as error:
            raise BadPolicy(path, None, f"a pattern cannot be used: {error.msg}", _PATTERN_HINT) from None
        except (*_MISTAKES, UnknownType):  # in a part that only a `$ref` makes a schema
            raise BadPolicy(
                path, None, "a `$ref` leads to an invalid schema", "Correct the schema."
            ) from None

    problems({})
    return problems


def _validator(documents: Mapping[str, Any], path: str) -> "Validator":
    from jsonschema import Draft202012Validator, validators
    from jsonschema_specifications import REGISTRY as METASCHEMAS
    from referencing.jsonschema import DRAFT202012, specification_with

    registry = METASCHEMAS
    kinds = {
        name: validators.validator_for(schema, Draft202012Validator) for name, schema in documents.items()
    }
    for name, schema in documents.items():
        dialect = specification_with(kinds[name].META_SCHEMA.get("$schema", ""), DRAFT202012)
        resource = dialect.create_resource(schema)
        registry = registry.with_resources((uri, resource) for uri in _addresses(name, documents))
    kinds[path].check_schema(documents[path])
    registry = registry.crawl()
    _resolve_all(registry.resolver(), _ROOT_URI + quote(path))
    return kinds[path]({"$ref": _ROOT_URI + quote(path)}, registry=registry)


def _addresses(name: str, documents: Mapping[str, Any]) -> Iterator[str]:
    """Where other schemas will look for a file: by its path, or beside their own `$id`."""
    yield _ROOT_URI + quote(name)
    for other, schema in documents.items():
        if other != name and isinstance(schema, dict) and isinstance(schema.get("$id"), str):
            yield urljoin(schema["$id"], quote(posixpath.relpath(f"/{name}", f"/{paths.parent(other)}")))


def _resolve_all(resolver: Any, uri: str) -> None:
    """Follow every reference now, so that a bad one does not wait for the row that needs it."""
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    start = resolver.lookup(uri)
    pending, seen = [(start.resolver, start.contents)], set()
    while pending:
        resolver, schema = pending.pop()
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            if isinstance(schema.get("$id"), str):
                resolver = resolver.in_subresource(DRAFT202012.create_resource(schema))
            if isinstance(schema.get("$ref"), str):
                target = resolver.lookup(schema["$ref"])
                if not isinstance(target.contents, dict | bool):
                    raise Unresolvable(schema["$ref"])
                pending.append((target.resolver, target.contents))
            pending.extend((resolver, inner) for inner in DRAFT202012.subresources_of(schema))


def _parse(tree: Tree, path: str) -> object:
    try:
        text = tree.text(path)
        if path.lower().endswith((".yml", ".yaml")):
            from gatebook.readers import yaml

            text = json.dumps(yaml.load(text).value, default=str, skipkeys=True)
        if jsonl.is_too_deep(text.encode()):
            raise BadPolicy(path, None, f"the schema is nested more than {MAX_NESTING} deep", "Flatten it.")
        schema = json.loads(text)
    except Unreadable as error:
        raise BadPolicy(path, error.line, error.message, error.hint) from None
    except (ValueError, RecursionError) as error:
        line, reason = getattr(error, "lineno", None), getattr(error, "msg", "it is too deep or too large")
        raise BadPolicy(path, line, f"invalid JSON: {reason}", "Correct the schema.") from None
    names_itself_well = isinstance(schema, dict) and all(
        isinstance(schema.get(k, ""), str) for k in ("$id", "$schema")
    )
    if not (names_itself_well or isinstance(schema, bool)):
        raise BadPolicy(
            path, 1, "not a JSON Schema", "A schema is an object, and its `$id` and `$schema` are text."
        )
    return schema


def _references(schema: object) -> Iterator[str]:
    pending = [schema]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending.extend(node)
        elif isinstance(node, dict):
            pending.extend(node.values())
            if isinstance(node.get("$ref"), str):
                yield node["$ref"]


def _described(error: "ValidationError") -> str:
    where = ".".join(map(str, error.absolute_path))
    what = f"`{where}`" if where else "the row"
    if error.validator in ("required", "dependentRequired", "additionalProperties", "unevaluatedProperties"):
        return f"{error.message[:200]}{f' in {what}' if where else ''}"  # these name fields only
    if error.validator in (None, "anyOf", "oneOf", "not", "contains"):
        return f"{what} fails `{error.validator or 'false'}`"
    return f"{what} fails `{error.validator}: {json.dumps(error.validator_value, ensure_ascii=False)[:120]}`"
