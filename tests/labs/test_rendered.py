"""Rendered workloads and the AICR validator, against a real API server and real kubelets."""
import json
import subprocess

import pytest

from harness import CORPUS, PROGRAM, clean_env, needs_corpus, needs_standin, wait_until
from kubernetes_lab import AGENT_IMAGE, IMAGE, NODES, ROCE_CLASS, SHARED
from nodes import roce_node

NAMESPACE = "rendered"
GPU = "nvidia.com/gpu"
SHORT = ("--max-bytes", "64K", "--iterations", 2)


def program(*arguments, stdin=""):
    return subprocess.run([PROGRAM, *map(str, arguments)], env=clean_env(), input=stdin, capture_output=True, text=True)


def render(*arguments):
    done = program("render", "--num-nodes", len(NODES), "--namespace", NAMESPACE, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def lab(kubernetes_lab):
    kubernetes_lab.kubectl("create", "namespace", NAMESPACE)
    wait_until(lambda: kubernetes_lab.items("serviceaccounts", "-n", NAMESPACE))
    yield kubernetes_lab
    kubernetes_lab.kubectl("delete", "namespace", NAMESPACE, "--wait=false")


@pytest.fixture
def roce_lab(lab):
    for node in NODES:
        lab.offer(node, GPU, 2)
        lab.offer_roce(node)
    yield lab
    for node in NODES:
        lab.offer(node, GPU, None)
    lab.kubectl("delete", f"deviceclass/{ROCE_CLASS}", *(f"resourceslice/{node}-roce" for node in NODES))


def run_job(lab, *arguments):
    """The finished pods in their order, and the first one's log."""
    def finished():
        pods = lab.items("pods", "-n", NAMESPACE, "-l", "job-name=gate")
        ended = [pod for pod in pods if pod["status"]["phase"] in ("Succeeded", "Failed")]
        return len(ended) == len(NODES) and ended

    manifest = render("--name", "gate", "--image", IMAGE, "--agent-image", AGENT_IMAGE, *SHORT, *arguments)
    lab.kubectl("apply", "-f", "-", stdin=manifest)
    try:
        pods = sorted(wait_until(finished, 90), key=lambda pod: pod["metadata"]["name"])
        return pods, lab.kubectl("logs", "-n", NAMESPACE, pods[0]["metadata"]["name"]).stdout
    finally:
        lab.kubectl("delete", "--cascade=foreground", "-f", "-", stdin=manifest)


def assert_proven(pods, log, fabric, ranks):
    assert [pod["status"]["phase"] for pod in pods] == ["Succeeded"] * len(NODES), log
    assert sorted(pod["spec"]["nodeName"] for pod in pods) == NODES
    done = program("analyze", "-", "--fabric", fabric, "--format", "json", stdin=log)
    (check,) = json.loads(done.stdout)["checks"]
    assert (done.returncode, check["transport"]["proof"]) == (0, "proven"), done.stdout
    assert (check["ranks"], check["hosts"]) == (ranks, len(NODES))


@needs_corpus
def test_every_manifest_passes_a_strict_dry_run(lab, tmp_path):
    lab.kubectl("apply", "--server-side", "-f", CORPUS / "crds")
    lab.kubectl("wait", "--for=condition=Established", "crd", "--all")
    (tmp_path / "recipe.yaml").write_text("""fabricgate:
      resources: [{name: nvidia.com/mlnxnics, count: 4}, {device-class: rdma.example.com}]
      annotations: {k8s.v1.cni.cncf.io/networks: "a,a"}
      host-paths: [/opt/vendor, {path: /etc/nccl/topo.xml, type: file}]""")
    plugins = json.loads(program("plugins", "list", "--format", "json").stdout)["plugins"]
    variants = [["--fabric", plugin["name"]] for plugin in plugins if not plugin["benchmark"]]
    variants += [["--fabric", "roce", "--gpu-vendor", "amd"], ["--recipe", "h100-sharp"]] + [[
        "--fabric", "roce", "--recipe", tmp_path / "recipe.yaml", "--gpus-by-claim", "--nodes", "a,b", "--env", "A=no",
        "--node-selector", "pool=1", "--toleration", "*,a=b:NoExecute", "--image-pull-secret", "key",
        "--pod-patch", "{spec: {priorityClassName: high, containers: [{resources: {limits: {cpu: 8}}}]}}",
        "--gang", "kai", "--queue", "gpus"]]
    manifests = [render("--as", kind, "--gpus-per-node", 4, *variant)
                 for kind in ("job", "mpijob", "trainjob") for variant in variants]
    manifests += [render("--fabric", plugin["name"]) for plugin in plugins if plugin["benchmark"]]
    for text in ("---\n".join(manifests), render("--fabric", "roce", "--gpus-per-node", 4, "--format", "json")):
        done = lab.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-", stdin=text)
        assert done.stderr == "" and "job.batch/" in done.stdout
    lab.kubectl("delete", "-f", CORPUS / "crds")


def test_the_job_runs_the_host_engine(lab):
    assert_proven(*run_job(lab, "--fabric", "socket", "--engine", "host"), "socket", 2)


@needs_standin
def test_the_roce_job_is_placed_with_its_claims_and_runs(roce_lab):
    roce_node(roce_lab.folder / "shared/rendered-node")
    pods, log = run_job(roce_lab, "--fabric", "roce", "--gpus-per-node", 2, "--env", f"STANDIN_DIR={SHARED}",
                        "--env", f"FABRICGATE_STAGED_ROOT={SHARED}/rendered-node")
    assert all(pod["status"]["resourceClaimStatuses"] for pod in pods)
    assert_proven(pods, log, "roce", 4)


@pytest.mark.parametrize("selector, code", [("kubernetes.io/os=linux", 0), ("pool=none", 1)])
def test_the_validator_takes_the_cluster_from_its_variables(lab, tmp_path, selector, code):
    env = {"AICR_NAMESPACE": NAMESPACE, "AICR_NCCL_RUNTIME_IMAGE": IMAGE, "AICR_CHECK_TIMEOUT": "2m0s",
           "AICR_NODE_SELECTOR": selector, "AICR_TOLERATIONS": "*"}
    run = lab.fabricgate("aicr", "host-all-reduce-bw", *SHORT, "--termination-log", tmp_path / "log", env=env)
    assert run.code == code, run.stdout
    assert ((tmp_path / "log").read_text() == "") == (code == 0)
    assert lab.items("pods,secrets", "-n", NAMESPACE) == []
