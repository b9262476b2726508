"""The shipped alerts, dashboard and units, against the metrics and flags that the program really has."""
import json
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from harness import SOURCE, needs_standin
from real_results import program, result_of
from watched import Watched

CONFIGS = SOURCE / "configs"
RULES = CONFIGS / "prometheus/alerts.yaml"
ALERTS = [rule["alert"] for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]]
PANELS = json.loads((CONFIGS / "grafana/dashboard.json").read_text())["panels"]
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")


def metrics_of(document):
    return program("report", "-", "--format", "prometheus", input=json.dumps(document).encode()).stdout.decode()


def promtool_test(folder, metrics, expected, fresh=True):
    """Scrapes these metrics for two hours, with counters that rise. Then each expression must give its number."""
    series = []
    for line in metrics.splitlines():
        name, _, value = line.rpartition(" ")
        if "start_time_seconds" in name:
            value = "0+60x120" if fresh else "0x120"
        else:
            value = f"{value}+{value}x120" if "_total{" in name else f"{value}x120"
        series += [] if line.startswith("#") else [{"series": name, "values": value}]
    checks = [{"expr": f"count({query}) > bool 0 or vector(0)", "eval_time": "2h",
               "exp_samples": [{"labels": "{}", "value": int(holds)}]} for query, holds in expected.items()]
    (folder / "test.yaml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [
        {"interval": "1m", "input_series": series, "promql_expr_test": checks}]}))
    done = subprocess.run(["promtool", "test", "rules", folder / "test.yaml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def only_firing(alert):
    return {f'ALERTS{{alertname="{name}", alertstate="firing"}}': name == alert for name in ALERTS}


def watch_metrics(node, *flags):
    program(*node.words(), "--textfile", node.folder / "watch.prom", *flags)
    return (node.folder / "watch.prom").read_text()


# What happens to a node between two readings, or the flags of the second.
MISHAPS = {
    None: lambda node: node.count(0, packet_seq_err=40, symbol_error=1),
    "FabricLinkDown": lambda node: node.cut(1),
    "FabricLinkFlapping": lambda node: node.count(1, link_downed=30),
    "FabricDeviceFaulty": lambda node: node.cable(1, Symbol_BER="1E-9"),
    "FabricDeviceDegrading": lambda node: node.count(1, link_downed=1),
    "FabricNodeLacksLinks": lambda node: ["--recipe", "fabricgate: {expect: {network-gbps: 3200}}"],
    "FabricCounterSaturated": lambda node: node.count(1, port_xmit_discards=65535) or node.wait(3600),
    "FabricWatchBlind": lambda node: ["--recipe", "/no/such/recipe.yaml"],
    "FabricWatchStopped": lambda node: None,
}


@needs_promtool
@pytest.mark.parametrize("alert", MISHAPS)
def test_each_alert_of_watch_fires_for_its_fault_and_stays_quiet_for_the_others(watched, tmp_path, alert):
    watch_metrics(watched)
    metrics = watch_metrics(watched, *(MISHAPS[alert](watched) or []))
    promtool_test(tmp_path, metrics, only_firing(alert), fresh=alert != "FabricWatchStopped")


@needs_promtool
@needs_standin
def test_the_alerts_of_run_and_localize_fire_and_stay_quiet(stage, tmp_path):
    assert set(ALERTS) - set(MISHAPS) == {"FabricCheckFailed", "FabricNodeFaulty"}
    stage.add(lambda path: Watched(path.parent, nics=2, host=path.name))
    for floor, alert in ("0.0001", None), ("10000", "FabricCheckFailed"):
        stage.run("--textfile", tmp_path / "run.prom", floor=floor)
        promtool_test(tmp_path, (tmp_path / "run.prom").read_text(), only_firing(alert))
    promtool_test(tmp_path, metrics_of(result_of("plan")), only_firing(None))
    promtool_test(tmp_path, metrics_of(result_of("localize")), only_firing("FabricNodeFaulty"))


@needs_promtool
@needs_standin
def test_every_panel_of_the_dashboard_shows_something(watched, tmp_path):
    watch_metrics(watched)
    watched.count(1, link_downed=5, symbol_error=9, packet_seq_err=7)
    watched.cable(1)
    metrics = watch_metrics(watched) + metrics_of(result_of("run")) + metrics_of(result_of("localize"))
    queries = [target["expr"].replace("$node", ".*") for panel in PANELS for target in panel["targets"]]
    promtool_test(tmp_path, metrics, dict.fromkeys(queries, True))


@needs_standin
def test_run_and_localize_have_metrics_for_each_node_and_nic():
    run, search = metrics_of(result_of("run")), metrics_of(result_of("localize"))
    assert len(re.findall(r'^fabricgate_nic_used{.*node="gpu[12]",nic="mlx5_[01]"} 1', run, re.MULTILINE)) == 4
    assert 'fabricgate_node_findings{command="run",node="gpu2",severity="error"} 0' in run
    assert len(re.findall("^fabricgate_localize_node_busbw_bytes_per_second{", search, re.MULTILINE)) == 5
    assert re.findall(r'^fabricgate_localize_nic_faulty{.*node="(.*)",nic="(.*)"} (.)', search, re.MULTILINE) == [
        ("gpu3", "mlx5_0", "0"), ("gpu3", "mlx5_1", "1")]


def test_a_dry_run_and_a_device_keep_the_metrics_file_as_it_is(fabricgate, watched, tmp_path):
    fabricgate("run", "--engine", "host", "--dry-run", "--textfile", tmp_path / "run.prom")
    assert not (tmp_path / "run.prom").exists()
    (tmp_path / "null").symlink_to("/dev/null")
    run = fabricgate(*watched.words(), "--textfile", tmp_path / "null")
    assert (run.code, run.ids("error"), (tmp_path / "null").is_symlink()) == (4, ["output.unwritable"], True)


def shipped_arguments():
    def load(name):
        return yaml.safe_load((CONFIGS / "kubernetes" / name).read_text())
    unit = (CONFIGS / "systemd/fabricgate-watch.service").read_text().replace("\\\n", "")
    return {"systemd": shlex.split(re.search("ExecStart=.* fabricgate (.*) .FABRICGATE_WATCH_FLAGS", unit)[1]),
            "daemonset": load("watch-daemonset.yaml")["spec"]["template"]["spec"]["containers"][0]["args"],
            "init": load("preflight-pod.yaml")["spec"]["initContainers"][0]["args"],
            "npd": load("node-problem-detector.json")["rules"][0]["args"]}


@pytest.mark.parametrize("name", shipped_arguments())
def test_each_shipped_command_passes_a_healthy_node_and_fails_a_faulty_one(watched, tmp_path, name):
    words = [tmp_path / word.rpartition("/")[2] if "/" in word else word for word in shipped_arguments()[name]]
    words += ["--root", watched.root] + ["--count", 1] * ("--every" in words)
    healthy = program(*words)
    assert healthy.returncode == 0 and b"PASS: 4 infiniband links up" in healthy.stdout
    watched.cut(0)
    assert program(*words).returncode == 1


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units():
    units = (CONFIGS / "systemd").iterdir()
    done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (done.returncode, [line for line in done.stderr.splitlines() if "fabricgate" in line]) == (0, [])
