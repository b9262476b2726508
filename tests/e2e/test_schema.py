"""The published JSON Schema against what each command really prints."""
import json

import pytest
from jsonschema import Draft7Validator

from harness import SOURCE
from real_results import COMMANDS, cases, result_of

SCHEMA = json.loads((SOURCE / "configs/schemas/result.schema.json").read_text())


def closed(schema):
    """The schema, refusing any key that it does not describe."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: closed(part) for key, part in schema.items()} | (
        {"additionalProperties": False} if "properties" in schema else {})


def faults(document, schema=SCHEMA):
    return [(list(error.absolute_path), error.message[-200:], [inner.message[-200:] for inner in error.context])
            for error in Draft7Validator(schema).iter_errors(document)]


def test_the_schema_is_a_schema():
    Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("name", cases(COMMANDS))
def test_real_output_is_valid_and_every_key_is_described(name):
    assert faults(result_of(name)) == []
    assert faults(result_of(name), closed(SCHEMA)) == []


def test_stored_results_stay_valid():
    results = sorted((SOURCE / "tests/stored/1").glob("result-*.json"))
    assert len(results) == 5
    assert [fault for path in results for fault in faults(json.loads(path.read_text()))] == []


def test_added_keys_are_allowed_and_noticed():
    document = result_of("pass")
    document["later"] = document["checks"][0]["floor"]["later"] = 1
    assert faults(document) == [] and len(faults(document, closed(SCHEMA))) == 2


@pytest.mark.parametrize("name, place, value", [
    ("pass", ["schema"], "fabricgate.result/2"), ("pass", ["verdict"], "skipped"), ("pass", ["verdict"], None),
    ("pass", ["checks", 0, "busbw_gbs"], "80"), ("pass", ["checks", 0, "rows", 0, "bytes"], -1),
    ("pass", ["checks", 0, "transport", "proof"], "likely"), ("fail", ["findings", 0, "severity"], "fatal"),
    ("fail", ["findings", 0], {}), ("topo", ["pairs", 0, "path"], "FAR"), ("detect", ["plugins", 0, "found"], 1),
    ("plan", ["localization", "undecided"], "gpu1"), ("audit", ["audit", "counts"], [])])
def test_a_wrong_document_is_rejected(name, place, value):
    document = part = result_of(name)
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    assert faults(document) != []
