"""A short run of the fuzzer, and one case of each kind of fault that it is there to find."""

import json
from pathlib import Path

import pytest

from gatebook.model import BadPolicy
from gatebook.rows.schemas import compile_schema
from tests.limits import sample
from tests.limits.fuzzer import Fuzzer


def test_a_short_run_finds_no_fault(original, tmp_path):
    fuzzer = Fuzzer(original, tmp_path)
    assert [fault for seed in range(8) for fault in fuzzer.case(seed)] == []


def test_the_fuzzer_notices_an_internal_error(original, tmp_path, monkeypatch):
    monkeypatch.setattr("gatebook.engine.run.check", lambda *_: 1 / 0)
    assert next(Fuzzer(original, tmp_path).case(0))[0].startswith("ZeroDivisionError in terminal/")


@pytest.mark.parametrize(
    ("link", "command"),
    [
        ("docs/specs", sample.SCORE),
        ("docs/specs", f"check {sample.SPEC}"),
        ("skills", sample.MANIFEST),
        ("evidence", "check --only policy --evidence evidence"),
    ],
)
def test_a_loop_of_symlinks_is_refused(example, link, command):
    example.write({link: Path(Path(link).name)})
    assert example.gatebook(*command.split()).code == 2


@pytest.mark.parametrize(
    ("path", "value", "command", "code"),
    [
        (".gatebook/effectiveness.jsonl", '"confidence":9', "check --only outcomes", 1),
        (".gatebook/predictions.jsonl", '"estimatedSteps": 4', "check --only predictions", 1),
        ("reflect.json", '"reworkLoops": 1', sample.REFLECT, 2),
    ],
)
def test_half_a_surrogate_pair_is_named_as_a_bad_value(example, path, value, command, code):
    example.write({path: example.read(path).replace(value, value[:-1] + '"\\ud800"', 1)})
    run = example.gatebook(*command.split())
    assert run.code == code
    assert 'must be a number, not `"\\ud800"`' in run.out + run.err


def test_half_a_surrogate_pair_in_a_capture_is_written_out_as_text(example):
    path = f"{sample.JUDGE}/surfaces/5146/capture.json"
    example.write({path: json.dumps(json.loads(example.read(path)) | {"surfaces": "\udc80"})})
    findings = json.loads(example.gatebook(*sample.PARITY.split(), "--format", "json").out)["findings"]
    assert findings[0]["message"].endswith('must be a list, not `"\\udc80"`')
    assert example.gatebook(*sample.REGISTER.split()).code == 0


def test_half_a_surrogate_pair_in_a_row_is_text_in_a_commands_json(example):
    path = ".gatebook/calibration.jsonl"
    example.write({path: example.read(path).replace('"support"', '"a\\udc80"')})
    groups = json.loads(example.gatebook("trends", "--format", "json").out)["groups"]
    assert "a\\udc80" in groups[0].values()


@pytest.mark.parametrize(
    "schema",
    [
        '{"not":' * 190 + "{}" + "}" * 190,
        '{"$id": "//["}',
        '{"$schema": "//["}',
        '{"$ref": "#/required/x", "required": ["a"]}',
        '{"$ref": "#/minimum/x", "minimum": 1}',
        '{"pattern": "' + "a|" * 100_000 + '"}',
        '{"$schema": "http://json-schema.org/draft-04/schema#", "patternProperties": {"(": {}}}',
        '{"$schema": "http://json-schema.org/draft-03/schema#", "type": "odd"}',
    ],
    ids=lambda schema: schema[-30:],
)
def test_a_schema_that_only_its_metaschema_accepts_is_a_bad_policy(schema):
    with pytest.raises(BadPolicy):
        compile_schema({"row.json": json.loads(schema)}, "row.json")({"a": 1})


def test_a_number_too_large_for_its_schema_is_the_fault_of_its_row():
    problems = compile_schema({"row.json": {"properties": {"a": {"multipleOf": 0.5}}}}, "row.json")
    assert problems({"a": 10**400}) == ["a number is too large to be checked"]
