"""Resolving the references between a repository's schemas.

A `$ref` may name a file by its path or a schema by its `$id`, and files that were copied from each other
often share an `$id`. So each schema gets an address that is its alone, and each reference is rewritten to
the address that it means.
"""

import copy
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urldefrag, urljoin

from jsonschema_specifications import REGISTRY as METASCHEMAS
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from gatebook.git import paths
from gatebook.rows.schema_keywords import specification, validator_class

_ROOT_URI = "file:///"


class _Subschema(NamedTuple):
    resource: Resource[Any]
    # The base URI as the standard has it, and as it would be if the file had no `$id` at its top.
    base: str
    location: str


def address(path: str) -> str:
    return _ROOT_URI + quote(path)


def subschemas(path: str, document: Any) -> Iterator[_Subschema]:
    """Yield a file's schema, and then each one inside it that is an object."""
    top = specification(validator_class(document)).create_resource(document)
    pending = [_Subschema(top, _joined(address(path), top), address(path))]
    while pending:
        yield (outer := pending.pop())
        pending += [
            _Subschema(inner, _joined(outer.base, inner), _joined(outer.location, inner))
            for inner in outer.resource.subresources()
            if isinstance(inner.contents, dict)
        ]


def registry(documents: Mapping[str, Any], first: str) -> Registry[Any]:
    """Return the registry for the schema at `first`. Raises Unresolvable for a reference to nothing."""
    order = sorted(documents, key=lambda path: path != first)
    files = {path: list(subschemas(path, copy.deepcopy(documents[path]))) for path in order}
    resources: dict[str, Resource[Any]] = {}
    declared: dict[str, dict[str, str]] = {path: {} for path in files}
    for path, parts in files.items():
        for number, part in enumerate(parts):
            if not number or part.resource.id():
                own = f"{address(path)}?{number}" if number else address(path)
                resources[own] = part.resource
                declared[path].setdefault(part.base, own)
                _rename(part.resource, own)
    anywhere: dict[str, str] = {}
    for name, own in (*(pair for ids in declared.values() for pair in ids.items()), *_beside_ids(files)):
        anywhere.setdefault(name, own)

    for path, parts in files.items():
        for part, key, written in _references(parts):
            target, _, fragment = written.partition("#")
            by_id = urljoin(part.base, target)
            by_path = quote(unquote(urljoin(part.location, target)), safe=":/")
            meant = declared[path].get(by_id) or (by_path if by_path in resources else anywhere.get(by_id))
            if target and meant:
                part.resource.contents[key] = f"{meant}#{fragment}"

    # A reference under a keyword that no draft knows is not rewritten, and may name an `$id`.
    aliases = {name: resources[own] for name, own in anywhere.items()}
    found: Registry[Any] = METASCHEMAS.with_resources((aliases | resources).items()).crawl()
    _resolve_all(found.resolver(), address(first))
    return found


def _joined(base: str, resource: Resource[Any]) -> str:
    declared = resource.id() if isinstance(resource.contents, dict) else None
    return urldefrag(urljoin(base, declared)).url if declared else base


def _rename(resource: Resource[Any], uri: str) -> None:
    if isinstance(resource.contents, dict) and resource.id():
        # Before draft 6, the keyword was `id`.
        resource.contents.update({key: uri for key in ("$id", "id") if key in resource.contents})


def _beside_ids(files: Mapping[str, list[_Subschema]]) -> Iterator[tuple[str, str]]:
    """Yield the URI that each file would have if it were published beside another, with its address."""
    for other, (top, *_) in files.items():
        for path in files if top.base != top.location else ():
            relative = posixpath.relpath(f"/{path}", f"/{paths.parent(other)}")
            yield urljoin(top.base, quote(relative)), address(path)


def _references(parts: list[_Subschema]) -> Iterator[tuple[_Subschema, str, str]]:
    for part in parts:
        for key in ("$ref", "$dynamicRef") if isinstance(part.resource.contents, dict) else ():
            if isinstance(written := part.resource.contents.get(key), str):
                yield part, key, written


def _resolve_all(resolver: Any, uri: str) -> None:
    """Follow every reference now, so that a bad one does not wait for the row that needs it."""
    start = resolver.lookup(uri)
    pending, seen = [(start.resolver, start.contents)], set()
    while pending:
        resolver, schema = pending.pop()
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            for key in "$id", "id":
                if str(schema.get(key)).startswith(_ROOT_URI):
                    resolver = resolver.lookup(schema[key]).resolver
            if isinstance(schema.get("$ref"), str):
                target = resolver.lookup(schema["$ref"])
                if not isinstance(target.contents, dict | bool):
                    raise Unresolvable(schema["$ref"])
                pending.append((target.resolver, target.contents))
            pending.extend((resolver, inner) for inner in DRAFT202012.subresources_of(schema))
