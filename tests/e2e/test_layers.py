"""scripts/check-includes keeps the groups of core/ in their order."""
import re
import subprocess

import pytest

from harness import SOURCE


def check(root):
    return subprocess.run([SOURCE / "scripts/check-includes", root], capture_output=True, text=True)


def checkout(root, source, header):
    for path, text in (f"core/{header}", ""), (source, f'#pragma once\n#include "{header}"\n'):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root


def test_the_checkout_keeps_the_order():
    assert check(SOURCE).returncode == 0
    assert len([path for path in (SOURCE / "core").iterdir() if path.is_dir()]) <= 12


@pytest.mark.parametrize("source, header", [
    ("core/model/a.hpp", "judge/b.hpp"), ("core/report/html/a.cpp", "workflow/b.hpp"),  # up
    ("core/plan/a.hpp", "judge/b.hpp"), ("core/workflow/a.cpp", "node/b.hpp"),  # across
    ("plugins/efa/a.cpp", "base/b.hpp")])
def test_an_include_that_goes_up_or_across_fails(tmp_path, source, header):
    done = check(checkout(tmp_path, source, header))
    assert done.returncode == 1
    assert f"{source}:2: " in done.stderr and header in done.stderr


def test_an_include_that_goes_down_passes(tmp_path):
    assert check(checkout(tmp_path, "core/judge/a.cpp", "model/b.hpp")).returncode == 0


def test_the_core_does_not_name_the_plugins_of_other_vendors():
    """The agent's HIP runtime may. So does one PCI id that the first release's SDK had, which the core does not use."""
    names = re.compile(r"\b(?:gib|gIB)\b|(?i:\bamd(?:gpu)?\b|rccl|rocm|xgmi|tcpxo|fastrak)")
    files = (path for path in (SOURCE / "core").rglob("*") if path.is_file())
    naming = {path.name for path in files if path.parent.name != "hip" and names.search(path.read_text())}
    assert naming == {"hip_runtime.cpp", "pci.hpp"}
