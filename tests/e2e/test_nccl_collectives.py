"""The nccl engine's collectives, their transport proof and --cross-rail, against the stand-ins."""
import re

import pytest

from harness import COLLECTIVES, needs_standin
from nodes import efa_node, nvl72_node, roce_node
from staging import NET, NVLS, PLAIN, named

pytestmark = needs_standin

NEWER = COLLECTIVES[1:]
CROSS_RAIL = ("--collective", "alltoall", "--cross-rail")


def check_like(all_reduce_check, collective):
    return "--check", all_reduce_check.replace("all-reduce", collective.replace("_", "-"))


def rank_logs(folder):
    return sorted(folder.rglob("rank-*.log"))


def logged(folder):
    return "".join(path.read_text() for path in rank_logs(folder))


def rewrite(paths, pattern, replacement):
    for path in paths:
        text, changes = re.subn(pattern, replacement, path.read_text())
        assert changes
        path.write_text(text)


@pytest.mark.parametrize("collective", COLLECTIVES)
@pytest.mark.parametrize("ranks, rounded", [
    (2, [1024, 2048, 4096]), (3, [1008, 2016, 4080]), (5, [960, 2000, 4080])])
def test_each_collective_passes_at_the_sizes_of_nccl_tests(stage, collective, ranks, rounded):
    run = stage.add(roce_node, ranks, gpus=1, nics=1).run("--collective", collective, "--max-bytes", "4K")
    assert (run.code, run.ids("error"), run.check["transport"]["proof"]) == (0, [], "proven")
    assert (run.check["collective"], run.check["ranks"]) == (collective, ranks)
    whole = collective in ("all_reduce", "sendrecv")
    assert [row["bytes"] for row in run.check["rows"]] == ([1024, 2048, 4096] if whole else rounded)


@pytest.mark.parametrize("collective", COLLECTIVES)
@pytest.mark.parametrize("fault", ["wrong-rank", "wrong-place"])
def test_a_swapped_block_fails(stage, collective, fault):
    run = stage.add(roce_node, 3, gpus=1, nics=1).run("--collective", collective, fault=f"{fault}:1")
    assert (run.code, run.ids("error")) == (1, ["data.wrong"])


@pytest.mark.parametrize("collective", NEWER)
@pytest.mark.parametrize("make, check, fabric", [(efa_node, NET, "efa"), (nvl72_node, NVLS, "nvls")])
def test_hosts_of_several_gpus_pass_with_no_warning(stage, collective, make, check, fabric):
    run = stage.add(make, gpus=4, nics=4).run(*check_like(check, collective), "--max-bytes", "2K")
    assert (run.code, run.ids("error"), run.ids("warning")) == (0, [], [])
    assert (run.check["transport"]["observed"], run.check["transport"]["proof"]) == (fabric, "proven")
    assert "NCCL_ALGO" not in run.check["nodes"][0]["env"]


def test_an_alltoall_over_the_network_does_not_prove_nvlink(stage):
    run = stage.add(nvl72_node).run(*check_like(NVLS, "alltoall"), "--env", "NCCL_MNNVL_ENABLE=0")
    assert (run.code, run.check["transport"]["proof"]) == (1, "disproven")


@pytest.mark.parametrize("collective", ["alltoall", "sendrecv"])
@pytest.mark.parametrize("fault, finding", [("socket:2", "transport.fallback"), ("nogdr:2", "gdr.partial")])
def test_a_bad_send_or_receive_connection_names_its_node(stage, collective, fault, finding):
    run = stage.add(roce_node).run("--collective", collective, "--hang-timeout", "2s", fault=fault)
    assert (run.code, run.ids("error")[0], named(run)) == (1, finding, {"gpu02"})


@pytest.mark.parametrize("collective", ["alltoall", "sendrecv"])
def test_only_its_own_connections_prove_a_collective_of_sends(stage, fabricgate, tmp_path, collective):
    """With NCCL_RUNTIME_CONNECT=0 the rings are connected at the start, as older NCCL always does."""
    out = tmp_path / "out"
    run = stage.add(roce_node).run("--collective", collective, "--env", "NCCL_RUNTIME_CONNECT=0", "--out", out)
    quoted = [quote["text"] for quote in run.check["transport"]["evidence"] if " via NET/" in quote["text"]]
    assert run.code == 0 and quoted and all(text.endswith("/Shared") for text in quoted)

    def analyze():
        return fabricgate("analyze", out, "--fabric", "roce")
    assert analyze().code == 0
    for logs, gap in [(rank_logs(out)[2:3], "the log of rank 2 shows no send or receive connection"),
                      (rank_logs(out)[3:], "no send or receive connection to another host is logged on gpu02")]:
        rewrite(logs, r".*/Shared\n", "")
        again = analyze()
        assert again.code == 3 and gap in again.finding("transport.unproven")["message"]
    rewrite(rank_logs(out)[:1], r"IB/\d/GDRDMA/Shared", "Socket/0/Shared")
    assert analyze().ids("error") == ["transport.fallback"]


@pytest.mark.parametrize("collective, name", [("all_gather", "AllGather"), ("reduce_scatter", "ReduceScatter")])
def test_an_algorithm_line_is_matched_to_its_size(stage, fabricgate, tmp_path, collective, name):
    """NCCL logs one rank's block from 2.24 on, and the whole size before. The nvls plugin quotes the gated size's."""
    out = tmp_path / "out"
    run = stage.add(nvl72_node).run(*check_like(NVLS, collective), "--out", out)
    assert f"{name}: 4096 Bytes -> Algo RING" in run.check["transport"]["evidence"][0]["text"]
    rewrite(rank_logs(out)[:1], r"(\d+) Bytes -> Algo RING", lambda line: f"{4 * int(line[1])} Bytes -> Algo 1")
    again = fabricgate("analyze", out, "--fabric", "nvls")
    assert f"{name}: 16384 Bytes -> Algo 1" in again.check["transport"]["evidence"][0]["text"]


def test_cross_rail_overrides_the_settings_that_keep_traffic_on_its_rail(stage, tmp_path):
    stage.add(roce_node)
    assert stage.run("--collective", "alltoall", "--out", tmp_path / "rails").code == 0
    assert re.search(r"\(\d\)/GDRDMA/Shared", logged(tmp_path / "rails"))
    run = stage.run(*CROSS_RAIL, "--out", tmp_path / "across", env={"NCCL_CROSS_NIC": 0, "NCCL_PXN_DISABLE": 0})
    assert (run.code, run.check["cross_rail"], run.ids("warning")) == (0, True, [])
    assert "0[0] -> 3[1] [send] via NET/IB/0/GDRDMA/Shared" in logged(tmp_path / "across")
    overrides = [one["message"] for one in run.json["findings"] if one["id"] == "env.overridden"]
    assert [(text.split(",")[0], text.split(", is ")[1]) for text in overrides] == [
        ("NCCL_CROSS_NIC=0", "replaced by 2 for --cross-rail"),
        ("NCCL_PXN_DISABLE=0", "replaced by 1 for --cross-rail")]


@pytest.mark.parametrize("setting, reason", [("NCCL_PXN_DISABLE=0", "(PXN)"), ("NCCL_CROSS_NIC=0", "different rails")])
def test_cross_rail_traffic_that_stayed_on_its_rails_does_not_pass(stage, setting, reason):
    run = stage.add(roce_node).run(*CROSS_RAIL, "--env", setting)
    assert (run.code, named(run)) == (3, set()) and reason in run.finding("rails.not-crossed")["message"]


@pytest.mark.parametrize("fault, check", [("no-rail-route", NET), ("rail-drop", PLAIN)])
def test_isolated_rails_blame_no_node(stage, fabricgate, tmp_path, fault, check):
    stage.add(roce_node, 3)
    everywhere = ",".join(f"{fault}:gpu0{number}" for number in (1, 2, 3))
    assert stage.run(*check_like(check, "alltoall"), host_fault=everywhere).code == 0
    run = stage.run(*check_like(check, "alltoall"), "--cross-rail", "--hang-timeout", "4s", "--out", tmp_path / "out",
                    host_fault=everywhere)
    for outcome in run, fabricgate("analyze", tmp_path / "out"):
        assert (outcome.code, outcome.ids("error"), named(outcome)) == (3, [], set())
        assert "rails.isolated" in outcome.ids("warning")


@pytest.mark.parametrize("fault", ["no-rail-route", "rail-drop", "error"])
def test_one_broken_node_is_not_taken_for_isolated_rails(stage, fault):
    run = stage.add(roce_node, 3).run(*CROSS_RAIL, "--hang-timeout", "4s", host_fault=f"{fault}:gpu02")
    assert run.code == 1 and "rails.isolated" not in run.ids() and named(run) <= {"gpu02"}
