"""What `analyze` proves, and what it gates on."""
import subprocess

import pytest

from harness import CORPUS, PROGRAM, needs_corpus
from logs import GIB, Job


def changed(lines, old, new):
    assert any(old in line for line in lines)
    return [line.replace(old, new) for line in lines]


def without(lines, part):
    assert any(part in line for line in lines)
    return [line for line in lines if part not in line]


def recipe(tmp_path, text):
    (tmp_path / "recipe.yaml").write_text(text)
    return "--recipe", tmp_path / "recipe.yaml"


@needs_corpus
def test_the_real_logs_are_read_correctly():
    done = subprocess.run(["/usr/bin/python3", CORPUS / "check", PROGRAM], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("claimed", ["roce", "infiniband", "efa", "nvls", "socket"])
@pytest.mark.parametrize("actual, observed", [("roce", "roce"), ("infiniband", "infiniband"), ("efa", "efa"),
                                              ("nvls", "nvls"), ("socket", "socket"), ("tcp", "socket")])
def test_a_fabric_is_proven_by_its_own_run_and_disproven_by_any_other(analyze, claimed, actual, observed):
    run = analyze(Job(actual, algorithm="NVLS").lines(), "--fabric", claimed)
    transport = run.check["transport"]
    assert transport["observed"] == observed
    assert (run.code, transport["proof"]) == ((0, "proven") if claimed == observed else (1, "disproven"))


def test_evidence_is_quoted_by_file_and_line(analyze):
    lines = Job(odd={3: "socket"}).lines()
    run = analyze(lines, "--fabric", "roce")
    finding = run.finding("transport.fallback")
    assert (run.code, run.check["transport"]["observed"], finding["node"]) == (1, "mixed", "gpu02")
    assert all(lines[quote["line"] - 1] == quote["text"] and "Socket" in quote["text"] for quote in finding["evidence"])


@pytest.mark.parametrize("job", [Job(odd={3: "socket"}), Job("tcp")])
def test_sockets_fail_with_no_fabric_named(analyze, job):
    assert analyze(job.lines()).ids("error") == ["transport.fallback"]


def test_the_port_that_was_used_decides_in_a_mixed_list(analyze):
    mixed = changed(Job().lines(), "mlx5_1:1/RoCE", "mlx5_1:1/IB")
    assert analyze(mixed, "--fabric", "roce").code == 0
    assert analyze(changed(mixed, "NET/IB/0", "NET/IB/1"), "--fabric", "roce").code == 1
    assert analyze(changed(mixed, "NET/IB/0", "NET/IB/7"), "--fabric", "roce").code == 3
    merged = changed(mixed, "[0]mlx5_0:1/RoCE", "[0]={[0] mlx5_0:1/RoCE, [1] mlx5_2:1/RoCE}")
    assert analyze(changed(merged, "[1]mlx5_1", "[2]mlx5_1"), "--fabric", "roce").code == 0


@pytest.mark.parametrize("lines, reason", [
    (Job().heading() + Job().table(), "no rank's log"),
    (Job().heading() + Job().info(without=[2]) + Job().table(), "rank 2"),
    (without(Job().lines(), "via NET"), "no connection"),
    (Job(hosts=1).lines(), "one host"),
    (Job("ucx").lines(), "UCX")])
def test_too_little_evidence_is_inconclusive_and_says_what_would_do(analyze, lines, reason):
    run = analyze(lines, "--fabric", "roce")
    finding = run.finding("transport.unproven")
    assert (run.code, run.check["transport"]["proof"]) == (3, "unproven")
    assert reason in finding["message"] and "every rank" in finding["remedy"]
    assert ("NCCL_DEBUG=INFO" in finding["remedy"]) == all("NCCL INFO" not in line for line in lines)


def test_nvls_needs_both_the_clique_and_the_algorithm(analyze):
    good = Job("nvls", algorithm="NVLS")
    assert analyze(without(good.lines(), " via "), "--fabric", "nvls").code == 0
    assert analyze(Job("nvls").lines(), "--fabric", "nvls").code == 1
    assert analyze(without(good.lines(), f"{8 * GIB} Bytes"), "--fabric", "nvls").code == 3
    assert analyze(changed(good.lines(), "cliqueSize 4", "cliqueSize 2"), "--fabric", "nvls").code == 1
    assert analyze(Job("nvls", hosts=1, algorithm="NVLS").lines(), "--fabric", "nvls").code == 3


def test_gpudirect_is_reported_by_share_and_rank(analyze):
    transport = analyze(Job(no_gdr=(1,)).lines()).check["transport"]
    assert (transport["gdr"], transport["gdr_share"], transport["ranks_without_gdr"]) == ("partial", 0.75, [1])
    assert analyze(Job(no_gdr=range(4)).lines()).ids("warning") == ["gdr.off"]


def test_the_gated_figure_is_out_of_place_at_the_last_size(analyze):
    job = Job()
    last = "".join(job.row(job.last))
    lines = changed(job.lines(), last, job.row(job.last)[0] + "  1.2e+07  0.72  1.07  0   100.0  53.33  80.00  0")
    run = analyze(lines, "--min-busbw", 50)
    assert (run.code, run.check["busbw_gbs"], run.check["rows"][-1]["time_us"]) == (1, 1.07, 1.2e7)
    assert [analyze(job.lines(), "--min-busbw", floor).code for floor in (80, 80.01)] == [0, 1]


@pytest.mark.parametrize("edit, code, finding", [
    (lambda lines: without(lines, f"  {8 * GIB} "), 3, "size.missing"),
    (lambda lines: changed(lines, "".join(Job().row(8 * GIB)), "".join(Job().row(8 * GIB)[:2])), 3, "size.missing"),
    (lambda lines: without(without(lines, f"  {8 * GIB} "), "nThread"), 3, "size.missing"),
    (lambda lines: without(lines, "Avg bus"), 3, "run.incomplete"),
    (lambda lines: changed(lines, "80.00      0", "80.00  1.04858e+06"), 1, "data.wrong"),
    (lambda lines: changed(lines, "0 OK", "2 FAILED"), 1, "data.wrong"),
    (lambda lines: changed(lines, ".00      0", ".00    N/A"), 3, "data.unchecked")])
def test_a_broken_table_never_passes(analyze, edit, code, finding):
    run = analyze(edit(Job().lines()), "--fabric", "roce", "--min-busbw", 1)
    assert run.code == code and finding in run.ids()


def test_a_stated_reduction_moves_the_gated_size(analyze):
    lines = without(Job().lines(), f"  {8 * GIB} ")
    lines.insert(8, f"# Reducing maxBytes to {5 * GIB} due to memory limitation")
    run = analyze(lines)
    assert (run.code, run.check["gated_bytes"]) == (0, 4 * GIB) and "size.reduced" in run.ids()


@pytest.mark.parametrize("interleaved", [False, True])
def test_one_run_a_host_is_not_a_multi_node_run(analyze, interleaved):
    one, other = (Job(hosts=1, first_host=host).lines() for host in (1, 2))
    run = analyze([line for pair in zip(one, other) for line in pair] if interleaved else one + other)
    assert run.code == (1 if interleaved else 3) and "gpu[01-02]" in run.finding("run.independent")["message"]


def test_a_figure_above_the_line_rate_is_explained(analyze):
    possible, impossible = analyze(Job(busbw=140).lines()), analyze(Job(busbw=400).lines())
    assert possible.code == 0 and "overstates" in possible.finding("speed.above-line-rate")["message"]
    assert impossible.code == 3 and "150 GB/s" in impossible.finding("speed.above-bound")["message"]
    assert analyze(Job("efa", busbw=400).lines(), "--line-rate", 800).code == 3
    assert analyze(Job("nvls", busbw=5000).lines()).code == 3


def test_each_run_in_a_file_is_judged_and_the_worst_decides(analyze):
    run = analyze(Job().lines() + Job("socket").lines() + Job("efa").lines(), "--fabric", "roce")
    assert [check["verdict"] for check in run.json["checks"]] == ["pass", "fail", "fail"] and run.code == 1


def test_a_recipe_holds_each_run_to_the_check_of_its_class(analyze, tmp_path):
    flags = recipe(tmp_path, """criteria: {fabric: roce}
validation:
  performance:
    checks: [nccl-all-reduce-bw-net, nccl-all-reduce-bw-nvls]
    constraints: [{name: nccl-all-reduce-bw-net, value: 88}, {name: nccl-all-reduce-bw-nvls, value: 700}]""")
    nvls = Job("nvls", busbw=600, algorithm="NVLS").lines()
    run = analyze(Job().lines() + nvls, *flags)
    assert [(check["fabric"], check["verdict"], check["floor_gbs"]) for check in run.json["checks"]] == [
        ("roce", "pass", pytest.approx(79.2)), ("nvls", "fail", 630)]
    assert "nvls" in analyze(Job().lines(), *flags).finding("check.not-in-input")["message"]
    assert analyze(Job("efa").lines(), *flags).code == 1
    assert analyze(changed(Job().lines(), "all_reduce_perf", "all_gather_perf"), *flags).code == 3


def test_a_net_check_needs_some_network_fabric(analyze):
    runs = [analyze(Job(fabric).lines(), "--check", "nccl-all-reduce-bw-net") for fabric in ("efa", "nvls", "ucx")]
    assert [run.code for run in runs] == [0, 3, 3]


def test_the_host_engine_never_satisfies_an_nccl_check(fabricgate, tmp_path):
    assert fabricgate("run", "--engine", "host", "--fabric", "socket", "--max-bytes", "2K", "--out", tmp_path).code == 0
    assert fabricgate("analyze", tmp_path).check["name"] == "host-all-reduce-bw"
    assert fabricgate("analyze", tmp_path, "--check", "nccl-all-reduce-bw").code == 3


def test_a_large_job_gets_a_short_report(analyze):
    job = Job(hosts=512, gpus=8, no_gdr=range(0, 4096, 24), odd={rank: "socket" for rank in range(7, 4096, 56)})
    report = analyze(job.lines(), "--fabric", "roce", text=True).stdout.splitlines()
    assert report[0].startswith("FAIL") and len(report) < 60 and max(map(len, report)) < 400


def test_another_jobs_lines_in_the_same_file_neither_prove_nor_blame(analyze):
    table = Job().heading() + Job().table()
    for lines in (table + Job(first_host=7, first_pid=90).info(), Job(first_pid=90).info() + table):
        run = analyze(lines, "--fabric", "roce")
        assert run.code == 3 and "evidence.other-job" in run.ids()
    run = analyze(Job("socket", first_host=7, first_pid=90).info() + Job().lines(), "--fabric", "roce")
    assert [check["verdict"] for check in run.json["checks"]] == ["pass", "fail"]


@pytest.mark.parametrize("name, code", [("IB-MSEG", 0), ("ROCM-IB", 0), ("gIB", 0), ("IBext_v10", 0), ("Acme", 3)])
def test_a_vendors_fork_of_verbs_is_never_disproof(analyze, name, code):
    assert analyze(changed(Job().lines(), "via NET/IB/", f"via NET/{name}/"), "--fabric", "roce").code == code


def test_sockets_count_however_little_of_them_is_logged(analyze):
    job = Job()
    torn = job.prefix(1) + "Channel 01/0 : 1[0] -> 2[1] [send] via NET/Socket/0" + job.prefix(2) + "Connected all rings"
    assert analyze(job.lines() + [torn], "--fabric", "roce").code == 1
    assert analyze(without(Job("socket").lines(), " via ")).ids("error") == ["transport.fallback"]


def test_a_run_that_failed_its_own_minimum_fails(analyze):
    lines = [line + "FAILED" if "Avg bus" in line else line for line in Job().lines()]
    assert analyze(lines).ids("error") == ["speed.below-own-minimum"]


def test_groups_of_one_host_cross_no_network(analyze):
    lines = [line.replace("Group  0", "Group  1") if "gpu02" in line else line for line in Job().heading()]
    run = analyze(lines + Job().table())
    assert run.code == 3 and "each on one host" in run.finding("run.split")["message"]


@pytest.mark.parametrize("block, code", [("env: {NCCL_ALGO: Ring}", 0), ("env: {NCCL_ALGO: NVLSTree}", 3),
                                         ("sizes: {max: 16G}", 3), ("nics: [mlx5_7]", 3), ("nics: [mlx5_0]", 0)])
def test_a_log_must_not_contradict_its_recipe(analyze, tmp_path, block, code):
    flags = recipe(tmp_path, f"validation: {{performance: {{checks: [nccl-all-reduce-bw]}}}}\nfabricgate:\n  {block}")
    assert analyze(Job().lines(), *flags).code == code
