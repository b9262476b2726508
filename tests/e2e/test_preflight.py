"""`preflight`: one line, and an exit status that each hook can trust."""
import os
import subprocess

import pytest

from harness import PROGRAM, STANDIN, needs_standin
from nodes import nvl72_node, roce_node
from watched import faults

HOOKS = [[], ["--as", "slurm-prolog"], ["--as=slurm-health"], ["--as", "NPD"], ["--as", "init"]]
EIGHT_GPUS = "fabricgate: {expect: {gpus: 8}}"


@pytest.fixture
def preflight(fabricgate, watched):
    return lambda *flags, **options: fabricgate(*watched.words("preflight"), *flags, **options)


@pytest.fixture
def codes(preflight):
    """The exit status for no hook, the prolog, the health check, node-problem-detector and an init container."""
    def run(*flags, starts):
        runs = [preflight(*hook, *flags, text=True) for hook in HOOKS]
        for one in runs:
            assert one.stdout.startswith(starts) and one.stdout.count("\n") == 1 and len(one.stdout) <= 200
        return [one.code for one in runs]
    return run


def test_a_healthy_node_passes_everywhere(codes):
    assert codes(starts="PASS: 4 infiniband links up\n") == [0, 0, 0, 0, 0]


def test_a_fault_of_the_node_fails_everywhere_and_names_the_nics_first(watched, codes):
    watched.cut(1)
    watched.cut(2)
    assert codes(starts="FAIL: port.down on mlx5_[1-2]: port 1 of mlx5_1 is DOWN") == [1, 1, 1, 1, 1]


def test_a_node_with_less_than_is_expected_fails(codes):
    assert codes("--recipe", EIGHT_GPUS, starts="FAIL: expect.gpus: the node has 2 GPUs") == [1, 1, 1, 1, 1]


@pytest.mark.parametrize("flags", [["--recipe", "/no/such/" + "long" * 90], ["--no-such-flag"], ["--budget", "soon"],
                                   ["--fabric", "nope"]], ids=["recipe", "flag", "value", "fabric"])
def test_our_own_error_fails_no_node_even_a_faulty_one(watched, codes, flags):
    watched.cut(1)
    assert codes(*flags, starts="ERROR: input.") == [4, 0, 0, 4, 0]


@pytest.mark.parametrize("flags", [["--nics", "mlx5_0,mlx5_77"], ["--fabric", "efa"], ["--env", "NCCL_IB_HCA=typo"]])
def test_a_setting_that_does_not_fit_the_node_stops_a_job_but_drains_nothing(codes, flags):
    assert codes(*flags, starts=("FAIL", "INCONCLUSIVE")) == [1, 0, 0, 3, 1]


def test_missing_evidence_is_neither_a_pass_nor_a_fault(watched, codes):
    subprocess.run(["rm", "-r", watched.root / "sys"], check=True)
    (watched.root / "sys").mkdir()
    (watched.root / "proc/net/route").unlink()
    watched.state = watched.folder / "new.json"
    assert codes(starts="INCONCLUSIVE") == [3, 0, 0, 3, 0]


def test_a_health_check_waits_for_a_node_that_is_booting_and_forgets_nothing(watched, preflight):
    preflight()
    watched.node.write(watched.port(0), {"state": "2: INIT"})
    watched.count(1, link_downed=9)
    watched.node.write(watched.root, {"proc/uptime": "25.31 99.0"})
    assert [preflight(*hook).code for hook in HOOKS[2:4]] == [0, 3]
    assert "booted 25 s ago, and is not ready yet: port 1 of mlx5_0" in preflight(*HOOKS[2], text=True).stdout
    watched.node.write(watched.root, {"proc/uptime": "325.31 999.0"})
    assert preflight(*HOOKS[2]).ids("error") == ["port.down", "link.flap"]


def test_a_fault_stays_until_the_node_is_drained(watched, preflight, tmp_path):
    def check(controller):
        watched.node.write(tmp_path / "bin", {"sinfo": "#!/bin/sh\necho gpu01 idle none",
                                              "scontrol": f"#!/bin/sh\n{controller}"})
        for tool in (tmp_path / "bin").iterdir():
            tool.chmod(0o755)
        return preflight(*HOOKS[2], "--drain", env={"PATH": tmp_path / "bin", "SLURMD_NODENAME": "gpu01"})
    check("exit 1")
    watched.count(1, link_downed=9)
    runs = [check(controller) for controller in ("exit 1", "exit 1", "exit 0", "exit 0")]
    assert [(run.code, [one for one in run.ids() if one.startswith("drain.")]) for run in runs] == [
        (1, ["drain.failed"]), (1, ["drain.failed"]), (1, ["drain.drained"]), (0, [])]


def test_the_line_says_what_could_not_be_read(watched, preflight):
    (watched.port(1) / "counters/link_downed").unlink()
    assert "not checked: on mlx5_1, flaps" in preflight(text=True).stdout


def test_an_unknown_hook_is_refused(preflight):
    assert preflight("--as", "pbs").code == 4


def test_a_plugin_says_which_of_its_errors_are_the_nodes(fabricgate, tmp_path):
    run = fabricgate("preflight", "--as", "slurm-prolog", "--root", nvl72_node(tmp_path / "a", not_ready=[1]))
    assert (run.code, run.ids("error")) == (1, ["nvlink.not-ready"])


def test_a_flap_since_the_last_reading_fails_once(watched, preflight):
    assert preflight().code == 0
    watched.count(3, link_downed=30)
    run = preflight("--as", "slurm-prolog", text=True)
    assert (run.code, run.stdout.split(" in ")[0]) == (1, "FAIL: link.flap on mlx5_3: mlx5_3 went down 30 times")
    assert preflight(text=True).stdout == "PASS: 4 infiniband links up; warnings: link.history\n"


@pytest.mark.parametrize("flag", ["--state", "--textfile"])
def test_a_file_that_cannot_be_written_neither_makes_a_fault_nor_hides_one(fabricgate, watched, flag):
    words = ["preflight", "--root", watched.root, flag, "/proc/none/file", "--as"]
    assert fabricgate(*words, "slurm-prolog").code == 0 and fabricgate(*words, "npd").code in (3, 4)
    watched.cut(0)
    assert fabricgate(*words, "slurm-prolog").code == 1


def test_a_hook_with_no_standard_output_still_gets_its_status(watched):
    def code():
        with open("/dev/full", "w") as full:
            return subprocess.run([PROGRAM, *watched.words("preflight"), *HOOKS[1]], stdout=full).returncode
    assert code() == 0
    watched.cut(0)
    assert code() == 1


@pytest.mark.parametrize("hook, code", [("slurm-prolog", 0), ("npd", 3)])
def test_anything_that_hangs_ends_with_the_budget(preflight, tmp_path, hook, code):
    os.mkfifo(tmp_path / "recipe.yaml")
    flags = ["--as", hook, "--textfile", tmp_path / "node.prom"]
    assert preflight(*flags).code == 0
    run = preflight(*flags, "--budget", "300ms", "--recipe", tmp_path / "recipe.yaml", timeout=30)
    assert [path.name for path in tmp_path.glob("node.prom*")] == ["node.prom"]
    assert 'verdict="inconclusive"} 1' in (tmp_path / "node.prom").read_text()
    assert (run.code, run.json["verdict"], run.ids()) == (code, "inconclusive", ["preflight.budget"])


def test_a_tool_that_hangs_costs_only_its_facts(watched):
    watched.cut(1)
    tools = {"mlxlink": "sleep 600", "nvidia-smi": "sleep 600"}
    run = watched.live("preflight", *HOOKS[1], "--engine", "host", "--budget", "4s", tools=tools)
    assert (run.code, run.ids("error")) == (1, ["port.down"])
    assert run.finding("preflight.timed-out")["message"].startswith("mlxlink, nvidia-smi did not answer")


def test_what_the_hooks_own_process_lacks_is_no_fault_of_the_node(watched):
    """The machine that runs the tests has no CUDA, and its libibverbs lists none of these NICs."""
    run = watched.live("preflight", *HOOKS[3])
    assert (run.code, run.ids("error"), run.ids()[0]) == (3, [], "preflight.gpus-unchecked")
    assert faults(watched.live("preflight", *HOOKS[3], "--engine", "host")) == []
    assert "gpu.driver" in watched.live("preflight", *HOOKS[4]).ids("error")


@needs_standin
def test_a_prolog_checks_all_gpus_and_not_only_its_jobs(watched):
    flags = ["preflight", "--recipe", "fabricgate: {expect: {gpus: 2}}", "--as"]
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_GPUS": 2, "CUDA_VISIBLE_DEVICES": 1}
    tools = {"nvidia-smi": f'echo "${{CUDA_VISIBLE_DEVICES-all}}" >>{watched.folder}/seen'}
    assert watched.live(*flags, "slurm-prolog", env=env, tools=tools).json["verdict"] == "pass"
    watched.live(*flags, "init", env=env)
    assert (watched.folder / "seen").read_text().split() == ["all", "1"]
    assert watched.live(*flags, "slurm-prolog", env=env | {"STANDIN_GPUS": 1}).ids("error") == ["expect.gpus"]


@needs_standin
def test_the_nccl_that_a_hook_loads_is_not_the_jobs(watched):
    flags = ["preflight", "--recipe", "fabricgate: {expect: {nccl: 2.99.1}}"]
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_GPUS": 2}
    assert watched.live(*flags, *HOOKS[1], env=env).json["verdict"] == "pass"
    assert "expect.version" in watched.live(*flags, *HOOKS[4], env=env).ids("error")


@needs_standin
def test_multi_node_nvlink_does_not_pass_unseen(watched):
    watched.node.imex_channel()
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_GPUS": 2}
    run = watched.live("preflight", *HOOKS[3], "--budget", "30s", env=env, tools={"nvidia-smi": "exit 255"})
    assert run.code == 3 and "nvidia-smi gave no answer" in run.finding("preflight.gpus-unchecked")["message"]


@pytest.fixture
def traffic(fabricgate, tmp_path):
    """Runs the all-reduce on a staged node whose GPUs have this use."""
    root = roce_node(tmp_path / "gpu01")

    def run(*flags, use="0, 4", env=None, **options):
        gpus = [link.name for link in sorted(root.glob("sys/bus/pci/devices/*"))
                if (link / "class").read_text().startswith("0x0302")]
        (root / "commands").mkdir(exist_ok=True)
        (root / "commands/nvidia-smi-usage").write_text("".join(f"0000{gpu.upper()}, {use}\n" for gpu in gpus))
        return fabricgate("preflight", "--stage", f"gpu01={root}", "--through-nics", *flags, **options,
                          env={"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": tmp_path} | (env or {}))
    return run


@needs_standin
def test_the_all_reduce_goes_through_the_nics_of_an_idle_node(traffic):
    run = traffic()
    assert (run.code, run.check["transport"]["observed"], run.check["transport"]["proof"]) == (0, "roce", "proven")


@needs_standin
@pytest.mark.parametrize("flags, env, found", [([], {"STANDIN_HOST_FAULT": "wrong:gpu01"}, "data.wrong"),
                                               (["--min-busbw", 10000], {}, "speed.below-floor")])
def test_a_wrong_or_slow_all_reduce_is_a_fault_of_the_node(traffic, flags, env, found):
    run = traffic(*HOOKS[2], *flags, env=env)
    assert (run.code, run.ids("error")) == (1, [found])


@needs_standin
def test_a_wrong_sum_that_does_not_repeat_neither_passes_nor_drains(traffic, tmp_path):
    (tmp_path / "once").touch()
    run = traffic(*HOOKS[2], env={"STANDIN_HOST_FAULT": "wrong:gpu01", "STANDIN_FAULT_ONCE": tmp_path / "once"})
    assert (run.code, run.json["verdict"], run.ids("error")) == (0, "inconclusive", [])
    assert run.ids()[0] == "data.wrong" and "a second run did not show this" in run.finding("data.wrong")["message"]


@needs_standin
@pytest.mark.parametrize("use, code, reason", [("97, 4", 0, "2 GPUs are in use"), ("0, 61000", 0, "2 GPUs are in use"),
                                               ("[N/A], 4", 3, "not known whether")])
def test_no_traffic_is_sent_unless_the_gpus_are_known_to_be_idle(traffic, use, code, reason):
    run = traffic(use=use)
    assert (run.code, run.json["checks"]) == (code, []) and reason in run.finding("preflight.no-traffic")["message"]


def test_the_host_engine_sends_real_traffic(fabricgate):
    run = fabricgate("preflight", "--through-nics", "--engine", "host", "--fabric", "socket", "--nics", "lo", text=True)
    assert run.code == 0 and "all-reduce: correct sums over socket" in run.stdout


@pytest.mark.parametrize("flags, cause", [(["--drain"], "needs --as"), (["--through-nics"], "with --root"),
                                          (["--min-busbw", 3], "needs --through-nics")])
def test_wrong_flags_are_refused(preflight, flags, cause):
    run = preflight(*flags)
    assert run.code == 4 and cause in run.finding("input.option")["message"]
