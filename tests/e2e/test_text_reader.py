"""Every command reads its files through one reader, so a file reads the same however it was saved."""
import gzip
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, clean_env

STORED = Path(__file__).parents[1] / "stored/1"
SWITCH = """! Café, row 2
hostname leaf1
interface ethernet 1-8
 priority-flow-control priority 3
 service-policy queue-profile p queue 3
qos queue-profile p
 green min-threshold 153600
 green max-threshold 1536000
 probability 100
 ecn
interface ethernet 5
 no priority-flow-control priority 3
"""
SAVED_AS = {
    "utf-8-sig": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode("utf-16"))}


@pytest.fixture
def audit(fabricgate, tmp_path):
    def run(content):
        (tmp_path / "leaf1.txt").write_bytes(content)
        outcome = fabricgate("audit", tmp_path / "leaf1.txt")
        return outcome.code, outcome.json["findings"]
    return run


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_stored_result_reads_the_same_in_every_encoding(fabricgate, tmp_path, save):
    (tmp_path / "result.json").write_bytes(save((STORED / "result-run.json").read_text()))
    assert fabricgate("report", tmp_path / "result.json").json == fabricgate("report", STORED / "result-run.json").json


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_switch_file_reads_the_same_in_every_encoding(audit, save):
    clean = audit(SWITCH.encode())
    assert clean[0] == 1 and audit(save(SWITCH.replace(" ", "\u00a0"))) == clean


def test_a_file_with_zeroed_lines_never_passes_as_the_rest_of_it(fabricgate, audit, tmp_path):
    def zeroed(text, part):
        assert part in text
        return text.replace(part, "\0" * len(part)).encode()

    assert audit(zeroed(SWITCH, " no priority-flow-control priority 3"))[0] == 3
    (tmp_path / "recipe.yaml").write_bytes(zeroed("criteria:\n  fabric: roce\n", "  fabric: roce"))
    assert "NUL" in fabricgate("analyze", "-", "--recipe", tmp_path / "recipe.yaml").finding("input.recipe")["message"]
    (tmp_path / "hosts").write_bytes(zeroed("a\nb\nc\nd\n", "\nc\n"))
    assert fabricgate("localize", "--launcher", "ssh", "--hostfile", tmp_path / "hosts", "--dry-run").code == 4


@pytest.mark.parametrize("heading, save", [
    *(("", save) for save in SAVED_AS.values()),
    ("# " + "─" * 40 + "\n", SAVED_AS["utf-16-le"]), ("# " + "─" * 40 + "\n", SAVED_AS["utf-16-be"]),
    ("# a long preamble\n" * 20000, SAVED_AS["cp1252"])], ids=[*SAVED_AS, "ruled-le", "ruled-be", "late-accent"])
def test_a_recipe_keeps_its_accents_in_every_encoding(fabricgate, tmp_path, heading, save):
    (tmp_path / "recipe.yaml").write_bytes(save(heading + "criteria:\n  fabric: “CAFÉ”\n"))
    refused = fabricgate("analyze", "-", "--recipe", tmp_path / "recipe.yaml")
    assert 'unknown fabric "CAFÉ"' in refused.finding("input.fabric")["message"]


@pytest.mark.parametrize("control", ["\f", "\v", "\x03", "\x1a"], ids=repr)
def test_a_control_character_does_not_make_a_switch_file_binary(audit, control):
    assert audit(SWITCH.replace("hostname", control + "hostname").encode()) == audit(SWITCH.encode())


@pytest.mark.skipif(not shutil.which("time"), reason="needs GNU time")
def test_a_large_file_is_not_held_several_times_over(tmp_path):
    def peak_bytes(content):
        (tmp_path / "leaf1.txt").write_bytes(content)
        done = subprocess.run(["time", "-f", "%M", PROGRAM, "audit", tmp_path / "leaf1.txt"], env=clean_env(None),
                              capture_output=True, text=True)
        assert done.returncode == 1
        return 1024 * int(done.stderr.split()[-1])

    large = (SWITCH + ("! " + "x" * 997 + "\n") * 12_000).encode()
    assert peak_bytes(large) - peak_bytes(SWITCH.encode()) < 4 * len(large)
