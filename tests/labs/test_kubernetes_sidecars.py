"""A plugin's sidecar against real kubelets. It is tcpxo's own, whose daemon is played by a shell."""
import json
import time

import pytest

from harness import needs_hip_standin, needs_standin, wait_until
from kubernetes_account import NCCL
from kubernetes_lab import AGENT_IMAGE, IMAGE, NODES, SHARED
from vendor_nodes import mi300x_node, tcpxo_node

pytestmark = needs_standin

LABEL = "cloud.google.com/gke-accelerator"
# The stand-in's FasTrak fails unless the daemon has made this file.
READY = (f"touch {SHARED}/mega/run/rxdm; echo Buffer manager initialization completed >$HEALTH_CHECK_LOG_FILE; "
         "trap 'exit 0' TERM; while :; do sleep 0.2; done")


@pytest.fixture
def mega(cluster, tmp_path):
    """Starts a run on nodes that are labelled as A3 Mega, with this script as the daemon."""
    root = cluster.lab.folder / "shared/mega"
    if not root.exists():
        tcpxo_node(root)
    (root / "run/rxdm").unlink(missing_ok=True)
    cluster.offer_gpus()
    cluster.lab.kubectl("label", "nodes", "--all", f"{LABEL}=nvidia-h100-mega-80gb")

    def start(script, *arguments):
        daemon = {"name": "tcpxo-daemon", "image": IMAGE, "command": ["sh", "-c", f"mkdir -p /run; {script}"],
                  "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]}
        # The lab's nodes share this machine's folders, so no mount may create one.
        volumes = [{"name": name, "hostPath": None, "emptyDir": {}} for name in ("host-0", "host-1", "sidecar-4")]
        (tmp_path / "patch.json").write_text(json.dumps({"spec": {"initContainers": [daemon], "volumes": volumes}}))
        return cluster.start(*NCCL, "--agent-image", AGENT_IMAGE, "--pod-patch", tmp_path / "patch.json", "--env",
                             f"STANDIN_DIR={SHARED}", "--env", f"FABRICGATE_STAGED_ROOT={SHARED}/mega", *arguments)
    yield start
    cluster.lab.kubectl("label", "nodes", "--all", f"{LABEL}-")


def daemons(cluster):
    return cluster.lab.script("hub", "pgrep", "--full", "^sh -c mkdir -p /run", check=False).stdout.split()


def test_the_sidecar_is_ready_before_the_ranks_start_and_is_removed_with_them(cluster, mega):
    process = mega(f"until [ -e {SHARED}/mega/go ]; do sleep 0.2; done; {READY}")
    wait_until(lambda: len(daemons(cluster)) >= len(NODES), 60)
    time.sleep(2)
    assert cluster.processes() == []
    (cluster.lab.folder / "shared/mega/go").touch()
    run = cluster.finish(process)
    assert (run.code, run.check["fabric"], run.check["transport"]["proof"]) == (0, "tcpxo", "proven"), run.stdout
    assert daemons(cluster) == []


def test_a_sidecar_that_exits_on_one_node_is_quoted_and_blames_that_node(cluster, mega):
    run = cluster.finish(mega(f"[ $NODE = node1 ] || {{ echo no dmabuf importer; exit 0; }}; {READY}"))
    finding = run.finding("kubernetes.sidecar")
    assert (run.code, finding["node"]) == (1, "node2")
    assert "tcpxo-daemon exited with status 0; its last lines: no dmabuf importer" in finding["message"]


def test_a_sidecar_that_is_never_ready_anywhere_is_a_fault_of_the_set_up(cluster, mega):
    run = cluster.finish(mega("echo waiting for NICs; trap 'exit 0' TERM; sleep 600 & wait", "--timeout", "15s"))
    finding = run.finding("kubernetes.sidecar")
    assert (run.code, finding["node"]) == (4, None)
    assert "tcpxo-daemon has not become ready; its last lines: waiting for NICs" in finding["message"]


@needs_hip_standin
def test_nodes_that_offer_amds_gpus_run_rccl(cluster):
    mi300x_node(cluster.lab.folder / "shared/mi300x")
    for node in NODES:
        cluster.lab.offer(node, "amd.com/gpu", 2)
    try:
        run = cluster.run(*NCCL, "--agent-image", AGENT_IMAGE, "--env", f"STANDIN_DIR={SHARED}", "--env",
                          f"FABRICGATE_STAGED_ROOT={SHARED}/mi300x")
    finally:
        for node in NODES:
            cluster.lab.offer(node, "amd.com/gpu", None)
    assert (run.code, run.check["fabric"], run.check["library"]) == (0, "roce", "RCCL 2.28.9"), run.stdout
