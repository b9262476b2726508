"""What real clusters demand of a run: taints, quotas, queues, proxies and registries that fail."""
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import PROGRAM, SOURCE, clean_env, needs_standin, wait_until
from kubernetes_account import GPU, HOST, NAMESPACE, NCCL, SOCKET
from kubernetes_lab import AGENT_IMAGE, IMAGE, NODES, SCRIPT, SHARED

CHECK = "nccl-all-reduce-bw-net"
LIMITS = "{spec: {containers: [{name: node, resources: {limits: {cpu: 500m, memory: 512Mi}}}]}}"
REGISTRY = "127.0.0.1:5000"


@pytest.fixture
def add_node(cluster):
    """Registers a node that looks Ready but has no kubelet, so a pod that was sent there would never start."""
    names = []

    def add(name, labels=None, resources=None, **spec):
        names.append(name)
        metadata = {"name": name, "labels": labels or {}}
        cluster.lab.apply({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec})
        amounts = {"pods": "10", "cpu": "8", "memory": "8Gi"} | (resources or {})
        status = {"conditions": [{"type": "Ready", "status": "True"}], "capacity": amounts, "allocatable": amounts}
        cluster.lab.kubectl("patch", "node", name, "--subresource=status", "--type=merge", "-p",
                            json.dumps({"status": status}))
        cluster.lab.kubectl("taint", "node", name, "node.kubernetes.io/not-ready-", check=False)
    yield add
    if names:
        cluster.lab.kubectl("delete", "node", *names)


@pytest.fixture
def gb300_pool(cluster):
    cluster.offer_gpus()
    cluster.kubectl("label", "nodes", *NODES, "nvidia.com/gpu.product=NVIDIA-GB300")
    cluster.kubectl("taint", "nodes", *NODES, "dedicated=worker-workload:NoSchedule",
                    "dedicated=worker-workload:NoExecute")
    yield
    cluster.kubectl("taint", "nodes", *NODES, "dedicated-")
    cluster.kubectl("label", "nodes", *NODES, "nvidia.com/gpu.product-")


def set_quota(cluster):
    hard = {f"{bound}.{name}": amount for bound in ("requests", "limits")
            for name, amount in (("cpu", 2), ("memory", "2Gi"))}
    cluster.create("ResourceQuota", spec={"hard": hard})
    wait_until(lambda: cluster.items("resourcequotas")[0]["status"])


@needs_standin
def test_aicr_passes_on_tainted_nodes_beside_others_and_under_a_quota(cluster, gb300_pool, add_node, tmp_path):
    set_quota(cluster)
    add_node("cordoned", {"nvidia.com/gpu.product": "NVIDIA-GB300"}, {GPU: "2"}, unschedulable=True)
    add_node("inference", {"nvidia.com/gpu.product": "NVIDIA-L4"}, {GPU: "1"})
    mount = tmp_path / "validation.yaml"
    mount.write_text(json.dumps({
        "kind": "ValidationInput", "criteria": {"service": "eks", "accelerator": "gb300"},
        "gpuAllocationPolicy": "device-plugin-extended-resource",
        "config": {"performance": {"checks": [CHECK], "constraints": [{"name": CHECK, "value": ">= 0.00001"}]}}}))
    overlay = f"{{criteria: {{fabric: socket}}, fabricgate: {{env: {{STANDIN_DIR: {SHARED}, STANDIN_GPUS: 2}}}}}}"

    def validate(*arguments):
        return cluster.finish(cluster.lab.start(
            "aicr", CHECK, "--kubeconfig", cluster.kubeconfig, *NCCL[:4], "--agent-image", AGENT_IMAGE, "--recipe",
            overlay, *arguments, env={"AICR_VALIDATION_PATH": mount, "AICR_NCCL_RUNTIME_IMAGE": IMAGE}))
    refused = validate()
    assert refused.code == 4 and "--pod-patch" in refused.finding("kubernetes.quota")["remedy"]
    run = validate("--pod-patch", LIMITS)
    assert (run.code, [node["name"] for node in run.check["nodes"]]) == (0, NODES), run.stdout
    assert (run.check["floor"]["origin"], run.check["transport"]["proof"]) == ("recipe", "proven")
    assert run.json["left_out"] == [{"name": "cordoned", "reason": "cordoned"}]
    assert "inference left out: the GPU is NVIDIA-L4" in run.stdout and "recipe.unknown-key" not in run.ids()


def test_strict_fails_the_gate_for_a_node_that_was_left_out_and_tests_the_others(cluster, add_node, tmp_path):
    add_node("cordoned", unschedulable=True)
    run = cluster.run(*SOCKET, "--toleration", "*", "--strict", "--out", tmp_path)
    assert (run.code, run.ids("error"), run.check["verdict"]) == (1, ["run.strict"], "pass"), run.stdout
    junit = subprocess.run([PROGRAM, "report", tmp_path, "--format", "junit"], capture_output=True, text=True).stdout
    assert {case.get("name"): case.find("failure") is not None
            for case in ElementTree.fromstring(junit).iter("testcase")} == {"host-all-reduce-bw": False,
                                                                            "node cordoned": True}


def test_doctor_goes_on_when_one_node_lacks_a_device_and_one_has_no_room(cluster, add_node):
    for node in NODES:
        cluster.lab.offer(node, "example.com/nic", 2)
    add_node("bare")
    add_node("small", resources={"cpu": "100m", "example.com/nic": "2"})
    try:
        run = cluster.run("--engine", "host", "--recipe", "{fabricgate: {resources: [{name: example.com/nic}]}}",
                          "--pod-patch", LIMITS, command="doctor")
    finally:
        for node in NODES:
            cluster.lab.offer(node, "example.com/nic", None)
    assert (run.code, run.finding("fabric.absent")["node"]) == (4, "bare"), run.stdout
    assert [node["name"] for node in run.json["left_out"]] == ["bare", "small"]
    assert run.ids("error") == ["fabric.absent", "kubernetes.unschedulable"]
    too_large = run.finding("kubernetes.unschedulable")
    assert "Insufficient cpu" in too_large["message"] and too_large["node"] is None
    assert [checked["nodes"] for checked in run.json["node_sets"]] == [NODES]


def test_doctor_checks_the_others_and_blames_no_node_whose_pod_is_only_slow(cluster, add_node):
    add_node("slow")
    run = cluster.run("--engine", "host", "--fabric", "socket", "--timeout", 24, command="doctor")
    assert run.code == 1 and {one["node"] for one in run.json["findings"] if one["severity"] == "error"} == {None}
    assert [node["name"] for node in run.json["left_out"]] == ["slow"]
    assert [checked["nodes"] for checked in run.json["node_sets"]] == [NODES]


def test_a_device_plugin_that_brings_no_device_is_bad_set_up(cluster):
    for node in NODES:
        cluster.lab.offer(node, "rdma/ib", 64)
    try:
        run = cluster.run(*HOST)
    finally:
        for node in NODES:
            cluster.lab.offer(node, "rdma/ib", None)
    assert (run.code, run.ids("error")) == (4, ["kubernetes.device-plugin"]), run.stdout


def test_a_patch_reaches_the_pods_which_pass_on_the_hosts_network(cluster):
    patch = "{metadata: {labels: {team: 7}}, spec: {hostNetwork: true, containers: [{env: [{name: A, value: 1}]}]}}"
    process = cluster.start(*SOCKET, "--pod-patch", patch)
    pod = wait_until(lambda: cluster.items("pods"))[0]
    run = cluster.finish(process)
    assert run.code == 0, run.stdout
    assert (pod["metadata"]["labels"]["team"], pod["spec"]["hostNetwork"]) == ("7", True)
    assert pod["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"] == "true"


@pytest.mark.parametrize("patch, finding, quoted", [
    ("{spec: {runtimeClass: nvidia}}", "kubernetes.admission", 'unknown field "spec.runtimeClass"'),
    ("{spec: {runtimeClassName: nvidia}}", "kubernetes.admission", 'RuntimeClass "nvidia" not found'),
    ("{spec: {containers: [{resources: {limits: {hugepages-2Mi: 1Gi}}}]}}", "kubernetes.admission",
     "HugePages require cpu or memory"),
    ("{metadata: {labels: {fabricgate.io/run: null}}}", "input.pod-patch", "the run's label fabricgate.io/run"),
    ("{metadata: {annotations: 3}}", "input.pod-patch", "annotations"),
    ("{spec: {nodeName: node1}}", "input.pod-patch", "the pod's node")])
def test_a_bad_patch_is_refused_before_anything_is_created(cluster, patch, finding, quoted):
    def creations():
        metrics = cluster.lab.kubectl("get", "--raw", "/metrics").stdout.splitlines()
        return [line for line in metrics if line.startswith('apiserver_request_total{code="201"')
                and 'resource="configmaps"' in line]
    before = creations()
    run = cluster.run(*SOCKET, "--pod-patch", patch)
    assert run.code == 4 and quoted in run.finding(finding)["message"], run.stdout
    assert before and creations() == before


def test_an_objection_that_quotes_a_secret_of_the_patch_does_not_show_it(cluster):
    patch = """{metadata: {labels: {a: 'hf"2345'}}, spec: {containers: [{env: [{name: TOKEN, value: 'hf"2345'}]}]}}"""
    run = cluster.run(*SOCKET, "--pod-patch", patch)
    assert 'Invalid value: "..."' in run.finding("kubernetes.admission")["message"] and '"2345' not in run.stdout


def test_a_host_path_that_the_nodes_lack_is_bad_set_up(cluster):
    run = cluster.run(*SOCKET, "--recipe", "{fabricgate: {host-paths: [{path: /absent, type: File}]}}", "--timeout", 6)
    assert run.code == 4 and "/absent is not a file" in run.finding("kubernetes.sandbox")["message"], run.stdout


def test_a_limit_range_that_slows_the_run_is_named_as_the_cause(cluster):
    cluster.create("LimitRange", spec={"limits": [{"type": "Container", "default": {"cpu": "500m"}}]})
    try:
        run = cluster.run(*SOCKET, "--min-busbw", 1000)
    finally:
        cluster.kubectl("delete", "limitrange", "--all")
    message = run.finding("kubernetes.pod-limits")["message"]
    assert run.code == 4 and "500m of CPU for 1 rank" in message and "LimitRange" in message, run.stdout


def both_pods(cluster):
    return wait_until(lambda: len(found := cluster.items("pods")) == len(NODES) and found)


def define_pod_group(cluster, group, version):
    """Only the kind is defined. The lab has none of these schedulers."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    cluster.lab.apply({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": f"podgroups.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "PodGroup", "plural": "podgroups"},
                 "versions": [{"name": version, "served": True, "storage": True, "schema": schema}]}})
    cluster.lab.kubectl("wait", "--for=condition=Established", f"crd/podgroups.{group}")


@pytest.mark.parametrize("gang, group, version, scheduler, key", [
    ("volcano", "scheduling.volcano.sh", "v1beta1", "volcano", "scheduling.k8s.io/group-name"),
    ("kai", "scheduling.run.ai", "v2alpha2", "kai-scheduler", "pod-group-name")])
def test_a_gang_waits_for_its_scheduler_and_its_pod_group_is_removed(cluster, gang, group, version, scheduler, key):
    flags = [*SOCKET, "--gang", gang, "--queue", "team-a"]
    assert f"--gang asks for {gang}" in cluster.run(*flags).finding("kubernetes.no-kind")["message"]
    define_pod_group(cluster, group, version)
    process = cluster.start(*flags)
    pods = both_pods(cluster)
    (pod_group,) = cluster.items(f"podgroups.{group}")
    assert pod_group["spec"] == {"minMember": 2, "queue": "team-a"}
    for pod, node in zip(pods, NODES):
        name = pod["metadata"]["name"]
        assert (pod["spec"]["schedulerName"], pod["metadata"]["annotations"][key]) == (
            scheduler, pod_group["metadata"]["name"])
        cluster.kubectl("create", "--raw", f"/api/v1/namespaces/{NAMESPACE}/pods/{name}/binding", "-f", "-",
                        stdin=json.dumps({"kind": "Binding", "apiVersion": "v1", "metadata": {"name": name},
                                          "target": {"name": node}}))
    run = cluster.finish(process)
    assert run.code == 0 and cluster.items(f"podgroups.{group}") == [], run.stdout


def test_pods_that_kueue_never_admits_are_one_group_and_blame_no_node(cluster):
    gate = "{spec: {schedulingGates: [{name: kueue.x-k8s.io/admission}]}}"
    process = cluster.start(*SOCKET, "--gang", "kueue", "--queue", "team-a", "--pod-patch", gate, "--timeout", 6)
    first, second = (pod["metadata"] for pod in both_pods(cluster))
    run = cluster.finish(process)
    assert (run.code, run.ids("error")) == (4, ["kubernetes.queued"])
    assert (first["labels"], first["annotations"]) == (second["labels"], second["annotations"])
    assert first["labels"]["kueue.x-k8s.io/queue-name"] == "team-a" and first["labels"]["kueue.x-k8s.io/pod-group-name"]
    assert first["annotations"]["kueue.x-k8s.io/pod-group-total-count"] == "2"


@pytest.fixture
def registries(cluster):
    command = [sys.executable, Path(__file__).with_name("flaky_registry.py"), REGISTRY.split(":")[1],
               cluster.lab.folder / "workload-root"]
    servers = [subprocess.Popen([SCRIPT, "node", node[-1], *command], env=clean_env(cluster.lab.env), text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE) for node in NODES]
    try:
        assert [server.stdout.readline() for server in servers] == ["ready\n"] * len(NODES)
        yield servers
    finally:
        for server in servers:
            server.communicate(timeout=30)


def test_a_reset_pull_is_tried_again_and_an_image_that_does_not_exist_is_not(cluster, registries):
    absent = cluster.run(*SOCKET, image=f"{REGISTRY}/absent:lab")
    assert absent.code == 4 and "not found" in absent.finding("kubernetes.image")["message"], absent.stdout
    run = cluster.run(*SOCKET, image=f"{REGISTRY}/flaky:lab")
    assert run.code == 0, run.stdout
    assert [server.stdout.readline() for server in registries] == ["reset\n"] * len(NODES)
    failures = [event for event in cluster.items("events") if "connection reset" in event["message"]]
    assert {event["source"]["host"] for event in failures} == set(NODES)


def test_every_page_is_read_through_a_proxy_whose_url_has_a_path(cluster, tmp_path):
    lab = cluster.lab
    nodes = [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"a{index:03}", "labels": {"page": "1"}}}
             for index in range(200)]
    lab.kubectl("create", "--validate=false", "-f", "-", stdin=json.dumps({"kind": "List", "apiVersion": "v1",
                                                                           "items": nodes}))
    proxy = subprocess.Popen([SCRIPT, "exec", "kubectl", "proxy", "--port=8001", "--api-prefix=/k8s/clusters/c-1/"],
                             env=clean_env(lab.env), stdout=subprocess.PIPE)
    try:
        proxy.stdout.readline()
        (tmp_path / "config").write_text(json.dumps({
            "current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": "http://127.0.0.1:8001/k8s/clusters/c-1"}}]}))
        run = lab.fabricgate("localize", "--launcher", "kubernetes", "--kubeconfig", tmp_path / "config", "--dry-run",
                             *SOCKET, "--image", IMAGE)
    finally:
        proxy.terminate()
        proxy.wait()
        lab.kubectl("delete", "--raw", "/api/v1/nodes?labelSelector=page")
    assert (run.code, run.json["localization"]["undecided"]) == (0, NODES), run.stdout


@pytest.mark.parametrize("name", ["watch-daemonset.yaml", "preflight-pod.yaml"])
def test_the_api_server_accepts_the_monitoring_manifests(cluster, name):
    done = cluster.lab.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-",
                               stdin=(SOURCE / "configs/kubernetes" / name).read_text())
    assert "created (server dry run)" in done.stdout
