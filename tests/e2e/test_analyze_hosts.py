"""A host that lacks what its like has is named and leads the report. What all hosts share names none."""
import json
import subprocess
from dataclasses import replace

import pytest

from harness import CORPUS, PROGRAM
from host_logs import NICS, Host, run_on
from logs import Job, text

CASES = CORPUS.parent / "cases"
GOOD = Host()
NO_GDR = Host(paths=((0, "receive", 0, False), (1, "send", 1, False)))
FAR_SENDER = Host(paths=((0, "receive", 0, True), (1, "send", 0, False)))
THREE_NICS = Host(nics=("mlx5_0", "mlx5_1", "mlx5_3"))
DENIED = replace(THREE_NICS, unopened=("mlx5_2",))
RING = "Pattern 4, crossNic 0, nChannels 2, bw 24.0/24.0, type {}/PIX, sameChannels 1"
ASKS_FOR_SPCX = "NCCL_NET_PLUGIN set by environment to spcx"


def errors(run):
    return [(one["id"], one["node"]) for one in run.json["findings"] if one["severity"] == "error"]


@pytest.mark.parametrize("faulty", [(0,), (3,), (1, 2), (0, 1, 3)])
@pytest.mark.parametrize("odd, finding", [
    (NO_GDR, "gdr.partial"), (FAR_SENDER, "gdr.partial"), (DENIED, "nic.not-opened"),
    (Host(nics=("mlx5_0", "mlx5_2", "mlx5_3")), "nic.not-opened"), (Host(inside="SHM/direct"), "gpu.slow-path"),
    (Host(network="Socket"), "transport.fallback")])
def test_each_host_with_a_fault_is_named_before_the_speed(analyze, odd, finding, faulty):
    run = analyze(run_on(*(odd if index in faulty else GOOD for index in range(4))), "--min-busbw", 1000)
    assert errors(run) == [(finding, f"gpu0{index + 1}") for index in faulty] + [("speed.below-floor", None)]


@pytest.mark.parametrize("hosts", [
    [FAR_SENDER] * 3,
    [Host(paths=((0, "receive", 0, True), (0, "send", 0, False))), Host(paths=((0, "receive", 0, True),))],
    [GOOD, Host(paths=(*GOOD.paths, (1, "send", 0, False))), GOOD],
    [GOOD, replace(NO_GDR, model="NVIDIA L40S")],
    [GOOD, replace(NO_GDR, gpus=3)]], ids=["all alike", "older GPUs", "inside a tree", "other model", "other count"])
def test_gpudirect_that_no_like_host_has_is_a_warning(analyze, hosts):
    run = analyze(run_on(*hosts))
    assert (run.code, run.ids("warning"), run.finding("gdr.partial")["node"]) == (0, ["gdr.partial"], None)


def test_a_host_with_no_gpudirect_is_named_though_other_ranks_reach_its_nics(analyze):
    run = analyze(run_on(GOOD, Host(paths=((1, "receive", 0, False), (0, "send", 1, False)))))
    assert errors(run) == [("gdr.partial", "gpu02")]


def test_a_host_without_nvlink_is_named_and_is_no_standard_for_gpudirect(analyze):
    run = analyze(run_on(replace(FAR_SENDER, lines=[RING.format("NVL")]), Host(lines=[RING.format("PHB")])))
    assert errors(run) == [("gpu.slow-path", "gpu02")] and "NVLink" in run.finding("gpu.slow-path")["message"]
    assert analyze(run_on(*[Host(lines=[RING.format("PHB")], inside="SHM/direct")] * 2)).code == 0


def test_a_run_that_broke_while_connecting_shows_no_slow_path(analyze):
    assert errors(analyze(run_on(GOOD, Host(inside="SHM/direct"), complete=False))) == []


def test_without_a_table_only_hosts_whose_ranks_all_have_logs_are_compared(analyze):
    lines = [line for line in run_on(GOOD, NO_GDR, GOOD, complete=False) if not line.startswith(("#", "gpu03"))]
    assert errors(analyze(lines)) == [("gdr.partial", "gpu02")]
    assert errors(analyze([line for line in lines if not line.startswith(("gpu01:101", "gpu02:102"))])) == []


def merged(*pairs):
    return Host(listed=" ".join(f"[{index}]={{{', '.join(f'[0] {nic}:1/RoCE' for nic in pair)}}}"
                                for index, pair in enumerate(pairs)))


@pytest.mark.parametrize("like, odd, nic, words", [
    (GOOD, DENIED, "mlx5_2", "could not open mlx5_2"),
    (GOOD, THREE_NICS, "mlx5_2", "did not list mlx5_2"),
    (Host(nics=[nic + "_dma" for nic in NICS]), THREE_NICS, "mlx5_2", "did not list mlx5_2"),
    (merged(NICS[:2], NICS[2:]), merged(NICS[:2], NICS[3:]), "mlx5_2", "did not list mlx5_2"),
    (Host(listed="[0]r0:3/RoCE [1]r0:6/RoCE [2]r1:3/RoCE"), Host(listed="[0]r0:3/RoCE [1]r1:3/RoCE"), "r0", "2 ports"),
    (GOOD, Host(nics=("ibp1", "ibp2", "ibp4"), unopened=["ibp3"]), "ibp3", "could not open ibp3"),
    (GOOD, Host(nics=("ibp1", "ibp2", "ibp4")), None, "3 ports, but gpu01 ran with 4")])
def test_a_lost_nic_is_named_where_the_logs_show_which(analyze, like, odd, nic, words):
    run = analyze(run_on(like, odd))
    finding = run.finding("nic.not-opened")
    assert (run.code, finding["node"], finding["device"]) == (1, "gpu02", nic) and words in finding["message"]


@pytest.mark.parametrize("hosts", [
    [GOOD, Host(nics=("mlx5_4", "mlx5_5", "mlx5_8", "mlx5_9"))],
    [GOOD, Host(nics=[name for nic in NICS for name in (nic, nic + "_dma")])],
    [GOOD, Host(nics=(*NICS, "mlx5_bond_0"))],
    [GOOD, GOOD, Host(nics=(*NICS, "mlx5_4"))],
    [GOOD, Host(unopened=["mlx5_9"])],
    [GOOD, replace(THREE_NICS, gpus=3)],
    [GOOD, replace(THREE_NICS, model="NVIDIA L40S")],
    [DENIED, DENIED]], ids=["other names", "data direct", "storage NIC", "one too many", "not the job's", "other count",
                            "other model", "all alike"])
def test_hosts_that_lost_no_compute_nic_pass(analyze, hosts):
    run = analyze(run_on(*hosts))
    assert (run.code, run.ids("warning")) == (0, [])


def test_a_torn_list_is_no_loss(analyze):
    lines = [line.partition(" [3]")[0] if line.startswith("gpu02") else line for line in run_on(GOOD, GOOD)]
    assert analyze(lines).code == 0


@pytest.mark.parametrize("gpus, severity", [(4, "error"), (2, "warning")])
def test_a_nic_that_was_asked_for_and_opens_nowhere_names_no_host(analyze, gpus, severity):
    host = replace(DENIED, gpus=gpus, lines=["NCCL_IB_HCA set to =" + ",".join(nic + ":1" for nic in NICS)])
    (finding,) = [one for one in analyze(run_on(host, host)).json["findings"] if one["id"] == "nic.not-opened"]
    assert (finding["severity"], finding["node"], finding["device"]) == (severity, None, "mlx5_2")


def test_a_recipes_nics_match_their_data_direct_names(analyze, tmp_path):
    lines = run_on(*[Host(nics=[nic + "_dma" for nic in NICS])] * 2)
    for nics, code in (("mlx5_0, mlx5_1", 0), ("mlx5_0, mlx5_2", 3)):
        (tmp_path / "recipe.yaml").write_text(
            f"validation: {{performance: {{checks: [nccl-all-reduce-bw-net]}}}}\nfabricgate: {{nics: [{nics}]}}\n")
        assert analyze(lines, "--recipe", tmp_path / "recipe.yaml").code == code


def note(finding, message="it broke", node=None):
    return "# fabricgate " + json.dumps({"finding": {"id": finding, "message": message, "node": node}})


@pytest.mark.parametrize("options", [(), ("--fabric", "roce")])
@pytest.mark.parametrize("symptom", ["rank.hang", "rank.peer-lost", "nccl.error"])
def test_what_breaks_when_one_host_is_on_sockets_is_folded_under_that(analyze, symptom, options):
    refused = Host(lines=["WARN socketFinalizeAccept from 10.0.0.1: wrong type 3 != 4"])
    hosts = [Host(network="Socket", stops_before="Channel"), refused, GOOD]
    lines = run_on(*hosts, complete=False) + [note(symptom)]
    run = analyze(lines, *options)
    assert errors(run) == [("transport.fallback", "gpu01")]
    consequences = run.finding("transport.fallback")["consequences"]
    assert "it broke" in consequences and any("another kind of network" in line for line in consequences)
    headline = analyze(lines, *options, text=True).stdout.splitlines()[0]
    assert "gpu01" in headline and "broke" not in headline


NO_NETWORK = Host(lines=["Bootstrap: Using eth0:10.0.0.1<0>", "WARN Failed to initialize any NET plugin"],
                  stops_before="NET/IB")
WAITING = Host(stops_before="comm")
STARTING = Host(stops_before="NET/IB")


@pytest.mark.parametrize("hosts, named", [
    ([NO_NETWORK, WAITING], ["gpu01"]),
    ([NO_NETWORK, WAITING, NO_NETWORK, NO_NETWORK], ["gpu01", "gpu03", "gpu04"]),
    ([NO_NETWORK, NO_NETWORK], [None]),
    ([STARTING, NO_NETWORK], [None])])
def test_a_failed_start_names_its_hosts_only_if_another_got_further(analyze, hosts, named):
    run = analyze(run_on(*hosts, complete=False) + [note("nccl.init", node="gpu01")])
    assert errors(run) == [("nccl.network-missing", host) for host in named]


def test_what_only_rank_zero_has_tried_names_no_host(analyze):
    heading = Job().heading()
    line = "gpu0{}:400{}:1 [0] bootstrap.cc:1 NCCL WARN Bootstrap : no socket interface found"
    assert errors(analyze(heading + [line.format(1, 0)])) == [("socket.no-interface", None)]
    assert errors(analyze(heading + [line.format(2, 2)])) == [("socket.no-interface", "gpu02")]


def test_a_failed_start_keeps_its_host_unless_a_peer_went_away(analyze):
    def node(message):
        lines = run_on(WAITING, replace(WAITING, lines=[message]), complete=False)
        return errors(analyze(lines + [note("nccl.init", node="gpu02")]))
    assert node("WARN Cuda failure 999 'unknown error'") == [("gpu.cuda-failure", "gpu02")]
    assert node("WARN socketProgress: Connection closed by remote peer gpu01") == [("nccl.init", None)]


@pytest.mark.parametrize("line", ["Count not open libibverbs.so.1", "Could not open libibverbs.so.1"])
def test_a_missing_libibverbs_explains_sockets_in_each_wording(analyze, line):
    assert "verbs.no-library" in analyze(run_on(*[Host(network="Socket", lines=[line])] * 2)).ids("warning")


def test_a_bare_cuda_failure_while_binding_multicast_is_told_from_other_ones(analyze):
    line = "gpu01:1:1 [0] {} NCCL WARN Cuda failure 401 'the operation cannot be performed in the present state'"
    assert analyze([line.format("transport/nvls.cc:244")]).ids("error") == ["nvls.bind-failed"]
    assert analyze([line.format("init.cc:244")]).ids("error") == ["gpu.cuda-failure"]


@pytest.mark.parametrize("network", ["IBext", "IBext_v11", "SPCX", "SPCX_v10", "gIB"])
def test_a_vendors_plugin_is_proven_and_its_list_is_judged(analyze, network):
    host = Host(network=network, lines=[ASKS_FOR_SPCX])
    run = analyze(run_on(host, host), "--fabric", "roce")
    assert (run.code, run.check["transport"]["proof"]) == (0, "proven")
    assert errors(analyze(run_on(host, replace(host, nics=NICS[:3])))) == [("nic.not-opened", "gpu02")]


@pytest.mark.parametrize("line, code", [
    (ASKS_FOR_SPCX, 1),
    ("NET/Plugin: Could not find: spcx libnccl-net-spcx.so. Using internal network plugin.", 1),
    ("Plugin name set by env to libnccl-net-spcx.so", 1),
    ("NCCL_NET_PLUGIN set by environment to none", 0),
    ("Plugin name set by env to libnccl-net-none.so", 0),
    ("NET/Plugin: Could not find: none libnccl-net-none.so. Using internal network plugin.", 0),
    ("NET/Plugin: Could not find: libnccl-net.so. Using internal network plugin.", 0),
    ("NET/Plugin: Plugin name set by env to libnccl-net.so", 0),
    ("TUNER/Plugin: Plugin name set by env to libnccl-tuner-mine.so", 0)])
def test_a_plugin_that_was_asked_for_must_be_used(analyze, line, code):
    run = analyze(run_on(*[Host(lines=[line])] * 2), "--fabric", "roce")
    assert (run.code, errors(run)) == (code, [("transport.plugin-unused", None)] * code)


def test_an_unused_plugin_names_its_host_and_is_no_fault_where_sockets_were_named(analyze):
    unused = Host(lines=[ASKS_FOR_SPCX])
    assert errors(analyze(run_on(replace(unused, network="SPCX"), unused))) == [("transport.plugin-unused", "gpu02")]
    assert analyze(run_on(*[replace(unused, network="Socket")] * 2), "--fabric", "socket").code == 0


@pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")
def test_the_logs_of_the_real_nccl_are_judged_correctly(fabricgate):
    done = subprocess.run(["/usr/bin/python3", CASES / "check", PROGRAM, "nccl"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert fabricgate("analyze", CASES / "causes/roce-spcx-healthy.log", "--fabric", "roce").code == 0
    unused = fabricgate("analyze", CASES / "causes/roce-spcx-plugin-not-found.log", "--fabric", "roce")
    assert unused.ids("error") == ["transport.plugin-unused", "transport.fallback"]


@pytest.mark.parametrize("first_pid, proof", [(4000, "proven"), (5000, "unproven")])
def test_a_saved_rank_log_joins_its_transcript_though_nccl_names_the_host_otherwise(fabricgate, tmp_path, first_pid,
                                                                                    proof):
    job, logged = Job(), Job(first_pid=first_pid)
    (tmp_path / "transcript.log").write_text(text(job.heading() + job.table()))
    for rank in range(job.ranks):
        (tmp_path / f"rank-{rank}.log").write_text(text(logged.rank_log(rank)).replace(job.host(rank), "login"))
    assert fabricgate("analyze", tmp_path, "--fabric", "roce").json["checks"][0]["transport"]["proof"] == proof
