"""Compares the SDK's headers with those of the first release, and with the manual's plugin reference."""
import hashlib
import re
import subprocess

from harness import SOURCE

INCLUDE = SOURCE / "core/sdk/include"
FROZEN = SOURCE / "tests/compat/abi-1"
FROZEN_SHA256 = "77bdbf1d4cb4230b6cdf4c29d453b302d4c8157e1c46710555d255eb74c01b46"
REFERENCE = (SOURCE / "docs/reference/plugins.md").read_text()
HEADERS = [path.read_text() for path in sorted(INCLUDE.rglob("*.hpp"))]


def tables(folder):
    """The declarations in each struct of abi.h, in order and without comments or spacing."""
    header = re.sub(r"/\*.*?\*/", "", (folder / "fabricgate/abi.h").read_text(), flags=re.S)
    return {name: [" ".join(member.split()) for member in body.split(";")[:-1]]
            for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.S)}


def documented(title):
    """The words in backticks under that heading."""
    section = re.search(rf"^#+ {title}\n(.*?)(?=^#|\Z)", REFERENCE, re.S | re.M)
    return set(re.findall(r"`(\w+)`", section[1])) if section else set()


def test_the_first_header_never_changes():
    assert hashlib.sha256((FROZEN / "fabricgate/abi.h").read_bytes()).hexdigest() == FROZEN_SHA256


def test_the_tables_only_grow_at_the_end():
    first, now = tables(FROZEN), tables(INCLUDE)
    assert sorted(first) == ["fabricgate_host", "fabricgate_plugin"]
    assert {name: now[name][:len(members)] for name, members in first.items()} == first


def test_the_header_is_plain_c():
    subprocess.run(["cc", "-std=c89", "-pedantic-errors", "-fsyntax-only", INCLUDE / "fabricgate/abi.h"], check=True)


def test_the_reference_has_every_member_of_the_tables():
    for table, members in tables(INCLUDE).items():
        names = {re.search(r"(\w+)(\)\(.*)?$", member)[1] for member in members}
        assert names - documented(table) == set()


def test_the_reference_has_every_field_under_its_struct():
    structs = [(name, fields) for header in HEADERS
               for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", header, re.S | re.M)
               for fields in re.findall(r"FABRICGATE_FIELDS\((.*?)\)", body, re.S)]
    assert len(structs) == sum(header.count("  FABRICGATE_FIELDS(") for header in HEADERS) > 0
    assert [f"{name}.{field}" for name, fields in structs for field in re.findall(r"\w+", fields)
            if field.rstrip("_") not in documented(name)] == []


def test_the_reference_has_every_word_that_a_field_may_hold():
    words = [word for header in HEADERS if "FABRICGATE_FIELDS(" in header
             for listed in re.findall(r"spellings\(\w+\) \{\s*return \{(.*?)\}", header, re.S)
             for word in re.findall(r'"(\w+)"', listed)]
    assert words and [word for word in words if f"`{word}`" not in REFERENCE] == []
