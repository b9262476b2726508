"""What plugins add to pods, against real kubelets: a sidecar, and another vendor's GPUs."""
import json
import time

import pytest

from harness import needs_hip_standin, needs_standin, wait_until
from kubernetes_account import NCCL
from kubernetes_lab import AGENT_IMAGE, IMAGE, NODES, SHARED
from mock_plugin import SCRIPTED, script

pytestmark = needs_standin

RUN = [*NCCL, "--agent-image", AGENT_IMAGE, "--env", f"STANDIN_DIR={SHARED}", "--env", "STANDIN_GPUS=2"]
OVER_SOCKETS = {"expected_banners": ["Using network Socket"], "carriers": [{"network": "Socket"}]}
SERVE = "touch /ready; trap 'exit 0' TERM; sleep 600 & wait"


@pytest.fixture
def start(cluster, tmp_path):
    """Starts a run through a plugin whose sidecar is this script. $NODE is its node, and /work is a folder of it."""
    def run(text, *arguments, seconds=60):
        sidecar = {"name": "daemon", "image": IMAGE, "command": ["sh", "-c", f": daemon; {text}"],
                   "capabilities": ["NET_ADMIN"], "mounts": [{"path": str(cluster.lab.folder), "mount": "/work"}],
                   "ready": ["sh", "-c", "[ -e /ready ]"], "ready_seconds": seconds}
        node = {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
        patch = {"spec": {"initContainers": [{"name": "daemon", "env": [node]}]}}
        env = script(OVER_SOCKETS, detect={"found": True}, pod_additions={"sidecars": [sidecar]})
        return cluster.start(*RUN, "--plugin-dir", SCRIPTED, "--fabric", "mock", "--pod-patch", json.dumps(patch),
                             *arguments, env=env)
    cluster.offer_gpus()
    return run


def sidecars(cluster):
    return cluster.lab.script("hub", "pgrep", "--full", "^sh -c : daemon", check=False).stdout.split()


def test_a_sidecar_is_ready_before_the_ranks_start_and_is_removed_with_them(cluster, start):
    signal = cluster.lab.folder / "go"
    signal.unlink(missing_ok=True)
    process = start(f"until [ -e /work/go ]; do sleep 0.2; done; {SERVE}")
    wait_until(lambda: len(sidecars(cluster)) >= len(NODES), 60)
    time.sleep(2)
    assert cluster.processes() == []
    signal.touch()
    run = cluster.finish(process)
    assert (run.code, run.check["fabric"], run.check["transport"]["proof"]) == (0, "mock", "proven"), run.stdout
    assert sidecars(cluster) == [] and not {"kubernetes.sidecar", "kubernetes.pod-died"} & set(run.ids())


def test_a_sidecar_that_exits_on_one_node_is_quoted_and_blames_that_node(cluster, start):
    run = cluster.finish(start(f"[ $NODE = node1 ] || {{ echo starting; echo no importer >&2; exit 0; }}; {SERVE}"))
    finding = run.finding("kubernetes.sidecar")
    assert (run.code, finding["node"]) == (1, "node2")
    assert "the sidecar daemon exited with status 0; its last lines: " in finding["message"]
    assert "no importer" in finding["message"]


@pytest.mark.parametrize("seconds, timeout", [(3, "5m"), (600, "12s")])
def test_a_sidecar_that_is_never_ready_anywhere_is_a_fault_of_the_set_up(cluster, start, seconds, timeout):
    never = "echo waiting for NICs; trap 'exit 0' TERM; sleep 600 & wait"
    run = cluster.finish(start(never, "--timeout", timeout, seconds=seconds))
    finding = run.finding("kubernetes.sidecar")
    assert (run.code, finding["node"]) == (4, None)
    assert "the sidecar daemon has not become ready; its last lines: waiting for NICs" in finding["message"]


@needs_hip_standin
def test_nodes_that_offer_amds_gpus_run_rccl(cluster):
    for node in NODES:
        cluster.lab.offer(node, "amd.com/gpu", 2)
    try:
        run = cluster.run(*RUN, "--fabric", "socket")
    finally:
        for node in NODES:
            cluster.lab.offer(node, "amd.com/gpu", None)
    assert (run.code, run.check["ranks"], run.check["library"]) == (0, 4, "RCCL 2.28.9"), run.stdout
