"""The Kubernetes launcher against real kubelets, as a service account that has only the shipped roles."""
import base64
import json
import shutil
import signal

import pytest

from harness import BUILD, CORPUS, PROGRAM, SOURCE, needs_corpus, needs_standin, processes_with, wait_until
from kubernetes_account import GPU, HOST, NAMESPACE, NCCL, RBAC, SOCKET, sleeper
from kubernetes_lab import AGENT_IMAGE, IMAGE, NODES, ROCE_CLASS, SHARED, copy_libraries


def test_the_host_engine_passes_from_inside_a_pod_with_the_agent_copied_in(cluster):
    install = cluster.lab.folder / "shared/install"
    shutil.copytree(BUILD / "lib/fabricgate", install / "lib/fabricgate")
    shutil.copytree(SOURCE / "configs", install / "share/fabricgate")
    (install / "bin").mkdir()
    kubectl = cluster.lab.script("exec", "which", "kubectl").stdout.strip()
    for program in [PROGRAM, BUILD / "bin/fabricgate-agent", kubectl]:
        shutil.copy(program, install / "bin")
    copy_libraries([PROGRAM], install)
    libraries = {str(path.parent.relative_to(install)) for path in install.glob("**/libstdc++*")}
    env = {"PATH": f"{SHARED}/install/bin", "LD_LIBRARY_PATH": f"{SHARED}/install/{libraries.pop()}"}
    command = ["fabricgate", "run", "--launcher", "kubernetes", "--image", IMAGE, "--format", "json", *map(str, SOCKET)]
    cluster.create("Pod", spec={"serviceAccountName": "fabricgate", "restartPolicy": "Never", "containers": [
        {"name": "core", "image": IMAGE, "command": command,
         "env": [{"name": name, "value": value} for name, value in env.items()]}]})
    wait_until(lambda: cluster.items("pods")[-1]["status"]["phase"] in ("Succeeded", "Failed"), 90)
    log = cluster.kubectl("logs", "other").stdout
    assert '"verdict": "pass"' in log and cluster.leftovers() == [], log
    (check,) = json.loads(log)["checks"]
    assert ([node["name"] for node in check["nodes"]], check["transport"]["proof"]) == (NODES, "proven")


@needs_standin
def test_the_nccl_engine_passes_on_gpu_nodes_with_the_agent_from_an_image(cluster):
    cluster.offer_gpus()
    run = cluster.run(*NCCL, "--fabric", "socket", "--agent-image", AGENT_IMAGE, "--env", f"STANDIN_DIR={SHARED}",
                      "--env", "STANDIN_GPUS=2")
    assert (run.code, run.check["name"], run.check["ranks"]) == (0, "nccl-all-reduce-bw-net", 4), run.stdout


@needs_standin
def test_accept_runs_every_stage_on_one_set_of_pods(cluster, tmp_path):
    cluster.offer_gpus()
    run = cluster.run("--fabric", "socket", "--agent-image", AGENT_IMAGE, "--max-bytes", "32K", "--iterations", 3,
                      "--min-busbw", 1e-6, "--env", f"STANDIN_DIR={SHARED}", "--env", "STANDIN_GPUS=2",
                      "--env", "STANDIN_BUSBW=0.0004", "--out", tmp_path, command="accept")
    acceptance = run.json["acceptance"]
    assert (run.code, [(node["name"], node["decision"]) for node in acceptance["nodes"]]) == (
        0, [(node, "accepted") for node in NODES]), run.json["findings"]
    assert [stage["name"] for stage in acceptance["stages"]] == [
        "inventory", "alone", "loopback", "pairs", "latency", "scale"]


def test_localize_goes_on_without_a_node_that_is_not_ready_and_one_whose_pod_cannot_start(cluster):
    absent = ["dead", "full"]
    # Neither has a kubelet. The second looks Ready, but has room for no pod.
    ready = {"conditions": [{"type": "Ready", "status": "True"}],
             "nodeInfo": cluster.lab.items("nodes")[0]["status"]["nodeInfo"]}
    try:
        cluster.lab.apply(*({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}} for name in absent))
        cluster.lab.kubectl("patch", "node", "full", "--subresource=status", "--type=merge", "-p",
                            json.dumps({"status": ready}))
        wait_until(lambda: not cluster.lab.kubectl("get", "node", "full", "-o", "jsonpath={.spec.taints}").stdout)
        run = cluster.run(*SOCKET, "--nodes", ",".join([*absent, *NODES]), command="localize")
    finally:
        cluster.lab.kubectl("delete", "node", *absent, "--ignore-not-found")
    found = run.json["localization"]
    measured = {tuple(sorted(trial["nodes"])) for trial in found["trials"] if trial["ending"] == "measured"}
    assert measured == {tuple(NODES)} and run.code in (1, 3), run.stdout
    assert set(absent) <= {*found["undecided"], *(fault["node"] for fault in found["faulty"])}
    assert "it is not Ready" in run.stdout and "its pod did not start: the scheduler says" in run.stdout


def test_roce_is_detected_and_placed_with_its_claims_and_then_not_believed(cluster):
    cluster.offer_gpus()
    cluster.offer_roce()
    process = cluster.start(*NCCL)

    def allocated():
        claims = [claim["status"].get("allocation") for claim in cluster.items("resourceclaims")]
        return len(claims) == 2 and all(claims) and claims
    pools = [[device["pool"] for device in claim["devices"]["results"]] for claim in wait_until(allocated)]
    assert sorted(pools) == [[node] * 8 for node in NODES]
    run = cluster.finish(process)
    # The lab's driver gives the pods no devices.
    finding = run.finding("kubernetes.dra-driver")
    assert (run.code, run.ids("error"), finding["node"]) == (4, ["kubernetes.dra-driver"], None)
    assert f"the claim for {ROCE_CLASS} was granted" in finding["message"] and "DRA driver" in finding["remedy"]


def test_efa_forced_on_roce_nodes_names_the_resource_and_their_fabric(cluster):
    cluster.offer_gpus()
    cluster.offer_roce()
    run = cluster.run("--fabric", "efa")
    finding = run.finding("fabric.absent")
    assert (run.code, finding["node"]) == (1, None)
    assert "vpc.amazonaws.com/efa" in finding["message"] and f"roce ({ROCE_CLASS})" in finding["message"]


def test_a_node_with_seven_of_eight_devices_is_named(cluster):
    cluster.offer_roce()
    cluster.lab.offer_roce("node1", 7)
    run = cluster.run(*HOST)
    assert (run.code, run.finding("kubernetes.device-count")["node"]) == (1, "node1")


def test_devices_that_another_claim_holds_are_reported(cluster):
    cluster.offer_roce()
    request = {"name": "nic", "exactly": {"deviceClassName": ROCE_CLASS}}
    cluster.create("ResourceClaimTemplate", "resource.k8s.io/v1", spec={"spec": {"devices": {"requests": [request]}}})
    cluster.create("Pod", spec=sleeper(None) | {"nodeSelector": {"kubernetes.io/hostname": "node2"}, "resourceClaims": [
        {"name": "nic", "resourceClaimTemplateName": "other"}]})
    wait_until(lambda: cluster.items("pods")[0]["spec"].get("nodeName"))
    run = cluster.run(*HOST, "--nodes", "node[1-2]")
    assert run.code == 1
    assert f"node2 cannot be used: busy, because {ROCE_CLASS} is in use by claim fabricgate/other" in run.stdout


def test_a_missing_device_class_is_named(cluster):
    cluster.offer_roce()
    cluster.kubectl("delete", "deviceclass", ROCE_CLASS)
    run = cluster.run(*HOST, "--fabric", "roce")
    assert run.code == 1 and f"DeviceClass {ROCE_CLASS} does not exist" in run.finding("fabric.absent")["message"]


def test_a_missing_dra_driver_is_named(cluster):
    cluster.offer_roce(driver="absent.lab.example")
    run = cluster.run(*HOST, "--timeout", 8)
    assert run.code == 1 and "absent.lab.example" in run.finding("kubernetes.dra-driver")["message"]


@needs_corpus
def test_a_domain_whose_template_never_comes_is_explained_and_removed(cluster):
    cluster.offer_gpus()
    cluster.kubectl("label", "nodes", *NODES, "nvidia.com/gpu.clique=a.1")
    definition = CORPUS / "crds/resource.nvidia.com_computedomains.yaml"
    cluster.kubectl("apply", "--server-side", "-f", definition)
    cluster.kubectl("wait", "--for=condition=Established", "-f", definition)
    try:
        process = cluster.start("--fabric", "nvls")
        wait_until(lambda: cluster.items("computedomains"))
        run = cluster.finish(process)
        assert run.code == 4 and "imex-channel" in run.finding("kubernetes.no-claim")["message"]
        assert cluster.items("computedomains") == []
    finally:
        cluster.kubectl("label", "nodes", *NODES, "nvidia.com/gpu.clique-")


def test_the_instance_type_label_names_the_platform(cluster):
    label = "node.kubernetes.io/instance-type"
    cluster.kubectl("label", "nodes", *NODES, f"{label}=p5.48xlarge")
    try:
        run = cluster.run(*SOCKET)
    finally:
        cluster.kubectl("label", "nodes", *NODES, f"{label}-")
    assert [node["platform"] for node in run.check["nodes"]] == ["AWS p5.48xlarge"] * 2
    assert (run.code, set(run.ids("error"))) == (1, {"expect.gpus"})


def test_more_nodes_than_there_are_hold_nothing(cluster):
    run = cluster.run(*SOCKET, "--num-nodes", 3)
    assert (run.code, run.ids("error")) == (1, ["kubernetes.too-few-nodes"])
    assert cluster.run(*SOCKET, "--nodes", "node[1-3]").ids() == ["input.nodes"]


def test_a_busy_node_is_left_out_or_else_the_scheduler_is_quoted(cluster):
    cluster.offer_gpus()
    cluster.create("Pod", spec=sleeper("node2", limits={GPU: 1}))
    run = cluster.run(*NCCL, "--num-nodes", 2)
    assert "node2 left out: busy, because nvidia.com/gpu is in use by pod fabricgate/other" in run.stdout
    cluster.kubectl("patch", "clusterrole", "fabricgate", "--type=json", "-p", '[{"op":"remove","path":"/rules/2"}]')
    try:
        run = cluster.run(*NCCL, "--num-nodes", 2)
    finally:
        cluster.lab.kubectl("apply", "-f", RBAC)
    finding = run.finding("kubernetes.unschedulable")
    assert (run.code, finding["node"]) == (1, None)
    assert "on node2" in finding["message"] and "Insufficient nvidia.com/gpu" in finding["message"]


def test_an_image_that_cannot_run_the_agent_is_bad_set_up(cluster):
    run = cluster.run(*SOCKET, image="localhost/busybox:lab")
    assert run.code == 4 and "glibc" in run.finding("kubernetes.image")["remedy"]


def test_a_quota_that_admits_only_some_pods(cluster):
    cluster.create("ResourceQuota", spec={"hard": {"pods": 1}})
    wait_until(lambda: cluster.items("resourcequotas")[0]["status"])
    run = cluster.run(*SOCKET)
    assert (run.code, run.ids("error")) == (4, ["kubernetes.quota"])


def test_pod_security_that_forbids_ipc_lock(cluster):
    cluster.kubectl("label", "--overwrite", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=baseline")
    try:
        run = cluster.run(*SOCKET)
    finally:
        cluster.lab.kubectl("apply", "-f", RBAC)
    assert run.code == 4 and "IPC_LOCK" in run.finding("kubernetes.admission")["message"]


def test_a_namespace_without_the_role(cluster):
    run = cluster.run(*SOCKET, "--namespace", "default")
    assert (run.code, run.ids("error")) == (4, ["kubernetes.rbac"])


def test_a_role_without_secrets_leaves_nothing(cluster):
    cluster.kubectl("patch", "role", "fabricgate", "--type=json", "-p", '[{"op":"remove","path":"/rules/4"}]')
    try:
        run = cluster.run(*SOCKET)
    finally:
        cluster.lab.kubectl("apply", "-f", RBAC)
    assert (run.code, run.ids("error")) == (4, ["kubernetes.rbac"]) and "secrets" in run.stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_run_leaves_nothing(cluster, number):
    process = cluster.start_endless()
    process.send_signal(number)
    run = cluster.finish(process)
    assert (run.code, run.ids("error")) == (3, []) and "run.interrupted" in run.ids()


def test_a_signal_while_pods_start_leaves_no_claim(cluster):
    cluster.offer_roce(driver="absent.lab.example")
    process = cluster.start(*HOST)
    wait_until(lambda: cluster.items("resourceclaims"))
    process.send_signal(signal.SIGINT)
    run = cluster.finish(process)
    assert (run.code, run.ids("error")) == (3, [])


def test_cleanup_spares_a_live_run_and_removes_a_killed_one(cluster):
    cluster.create("Pod", spec=sleeper("node1"))
    process = cluster.start_endless()
    assert cluster.cleanup().ids() == ["cleanup.kept"] and process.poll() is None
    process.kill()
    process.communicate()
    wait_until(lambda: not cluster.processes())
    assert cluster.cleanup("--dry-run").ids() == ["cleanup.would-remove"] and len(cluster.leftovers()) == 4
    done = cluster.cleanup()
    assert (done.code, done.ids(), cluster.leftovers()) == (0, ["cleanup.removed"], [])
    assert [pod["metadata"]["name"] for pod in cluster.items("pods")] == ["other"]


@pytest.mark.parametrize("node", NODES)
def test_a_lost_pod_is_named_with_its_cause(cluster, node):
    process = cluster.start_endless()
    cluster.kubectl("delete", "pod", cluster.pod_on(node)["metadata"]["name"], "--wait=false", "--grace-period=1")
    run = cluster.finish(process)
    assert run.code == 1 and {one["node"] for one in run.json["findings"]} - {None} == {node}, run.stdout
    assert f"{node} died during the run: it was deleted" in run.finding("kubernetes.pod-died")["message"]


def test_two_runs_at_once_both_pass(cluster):
    first, second = cluster.start(*SOCKET), cluster.start(*SOCKET)
    assert (cluster.lab.outcome(first).code, cluster.finish(second).code) == (0, 0)


def test_quotes_and_expansions_stay_text_and_the_secret_stays_hidden(cluster, tmp_path):
    text = """it's "$(HOSTNAME)" `id` $$ $(touch /shared/ran)"""
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text(json.dumps({"fabricgate": {"annotations": {"example.com/note": text}}}))
    process = cluster.start_endless("--recipe", recipe, "--env", f"NOTE={text}")
    holders = [arguments[1] for arguments in processes_with(f"\0NOTE={text}\0").values()]
    assert (holders.count("listen"), holders.count("rank")) == (2, 2)
    pod = cluster.pod_on("node1")
    assert pod["metadata"]["annotations"]["example.com/note"] == text
    secret = base64.b64decode(cluster.items("secrets")[0]["data"]["secret"]).decode()
    command_lines = json.dumps(processes_with(""))
    process.terminate()
    run = cluster.finish(process)
    assert secret not in json.dumps(pod) + command_lines + run.stdout + run.stderr
    assert not (cluster.lab.folder / "shared/ran").exists()


def test_a_run_that_is_removed_as_a_whole_blames_no_node(cluster):
    process = cluster.start_endless()
    cluster.cleanup("--run", cluster.pod_on("node1")["metadata"]["labels"]["fabricgate.io/run"])
    run = cluster.finish(process)
    assert run.code == 3 and {one["node"] for one in run.json["findings"]} == {None}, run.stdout


def test_faults_do_not_narrow_a_run_to_one_node(cluster):
    cluster.kubectl("cordon", "node2")
    try:
        run = cluster.run(*SOCKET)
    finally:
        cluster.kubectl("uncordon", "node2")
    assert (run.code, run.ids("error")) == (1, ["kubernetes.too-few-nodes"])


def test_another_pod_takes_over_the_relay_of_a_search(cluster, tmp_path):
    process = cluster.start("--agent-image", AGENT_IMAGE, *SOCKET, "--min-busbw", "1e-6", "--soak", "5s", "--out",
                            tmp_path, command="localize")
    saved = tmp_path / "result.json"
    wait_until(lambda: saved.exists() and json.loads(saved.read_text())["localization"]["trials"], 90)
    relay = cluster.lab.script("hub", "pgrep", "--full", "^[^ ]*/fabricgate-agent relay$").stdout.split()
    cluster.lab.script("hub", "kill", "-KILL", *relay)
    run = cluster.finish(process)
    found = run.json["localization"]
    assert (found["complete"], found["faulty"]) == (True, []) and "localize.absent" not in run.ids(), run.stdout
    assert f"{NODES[1]} took over" in run.finding("localize.relay-moved")["message"]
    assert "kubernetes.pod-died" not in run.ids()
