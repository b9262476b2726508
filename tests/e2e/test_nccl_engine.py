"""What the nccl engine needs of a build and of a node's libraries, and how much work it does."""
import json
import re
import shlex
import shutil
import subprocess

import pytest

from harness import BUILD, SOURCE, STANDIN, needs_hip_standin, needs_standin

pytestmark = needs_standin


def rejected_declarations(tmp_path, folder, headers, mistakes):
    """Those that the build finds to differ from the vendor's header, once these mistakes are made in ours."""
    shutil.copytree(SOURCE / "core/node" / folder, tmp_path / "node" / folder)
    for header in (tmp_path / "node" / folder / name for name in headers):
        for right, wrong in mistakes.values():
            header.write_text(header.read_text().replace(right, wrong))
    (command,) = [entry["command"] for entry in json.loads((BUILD / "compile_commands.json").read_text())
                  if entry["file"].endswith(f"{folder}/header_check.cpp")]
    words = shlex.split(command)
    source = tmp_path / "node" / folder / "header_check.cpp"
    done = subprocess.run([words[0], f"-I{tmp_path}", *words[1:words.index("-o")], "-fsyntax-only", source],
                          capture_output=True, text=True)
    assert done.returncode != 0
    return set(re.findall(r"error: .* (\w+) differs from the vendor's header", done.stderr))


def test_a_declaration_that_differs_from_nvidias_fails_the_build(tmp_path):
    mistakes = {"CUdeviceptr": ("unsigned long long", "unsigned"),
                "CUdevice": ("FABRICGATE_ALIAS(CUdevice, int)", "FABRICGATE_HANDLE(CUdevice)"),
                "CUcontext": ("HANDLE(CUcontext", "ENUM(CUcontext"),
                "CUDA_ERROR_NOT_READY": ("600", "601"),
                "cuMemAlloc_v2": ("CUdeviceptr* address, std::size_t", "CUdeviceptr* address, unsigned"),
                "ncclUniqueId": ("128", "64"),
                "ncclSum": ("(ncclRedOp_t, ncclSum", "(ncclDataType_t, ncclSum"),
                "ncclCommInitRank": ("ncclUniqueId id,", "ncclUniqueId* id,")}
    assert rejected_declarations(tmp_path, "nvidia", ["cuda.hpp", "nccl.hpp"], mistakes) == set(mistakes)


@needs_hip_standin
def test_a_declaration_that_differs_from_hips_fails_the_build(tmp_path):
    mistakes = {"hipErrorNotReady": ("600", "601"), "hipMemsetD32Async": ("int word", "unsigned word")}
    assert rejected_declarations(tmp_path, "hip", ["hip.hpp"], mistakes) == set(mistakes)


@pytest.fixture
def run(fabricgate, tmp_path):
    def on_one_host(*arguments, libraries=STANDIN):
        return fabricgate("run", "--check", "nccl-all-reduce-bw", "--max-bytes", "2K", "--min-busbw", "1e-9",
                          *arguments, env={"LD_LIBRARY_PATH": libraries, "STANDIN_DIR": tmp_path, "STANDIN_GPUS": 2})
    return on_one_host


@pytest.mark.parametrize("library, call", [
    ("libcuda.so.1", "cuDeviceGetCount"), ("libcuda.so.1", "cuMemsetD32Async"),
    ("libnccl.so.2", "ncclGetVersion"), ("libnccl.so.2", "ncclAllReduce")])
def test_a_library_that_lacks_a_call_is_a_finding(run, tmp_path, library, call):
    whole = (STANDIN / library).read_bytes()
    (tmp_path / library).write_bytes(whole.replace(f"{call}\0".encode(), f"X{call[1:]}\0".encode()))
    done = run(libraries=f"{tmp_path}:{STANDIN}")
    assert done.code in (1, 4)
    assert any(f"{library} has no {call}" in one["message"] for one in done.json["findings"]), done.json["findings"]


@pytest.mark.parametrize("flags, timed", [([], 20), (["--iterations", 33], 33)])
def test_a_fast_fabric_runs_the_iterations_of_nccl_tests_or_those_asked_for(run, tmp_path, flags, timed):
    assert run("--out", tmp_path / "out", *flags).code == 0
    logs = "".join(path.read_text() for path in (tmp_path / "out").rglob("*.log"))
    # Five to warm up. Then, for each placement, one untimed and one checked besides.
    assert logs.count("AllReduce: 2048 Bytes") == 5 + 2 * (timed + 2)
