"""`localize --drain` and the retest of cordoned nodes, against real kubelets."""
import pytest

from harness import needs_standin
from kubernetes_account import NAMESPACE
from kubernetes_lab import AGENT_IMAGE, NODES, SHARED

MARK = "fabricgate.io/cordon-reason"
# test_drain.py explains the size.
SEARCH = ["--fabric", "socket", "--max-bytes", 256, "--iterations", 2, "--min-busbw", "1e-7",
          "--agent-image", AGENT_IMAGE]


@pytest.fixture
def search(cluster):
    """Two nodes are too few to be blamed for their speed. So they are faulty while a recipe expects more GPUs."""
    def run(*arguments, gpus=1):
        env = [f"--env=STANDIN_{entry}" for entry in (f"DIR={SHARED}", "GPUS=1", "BUSBW=0.000005")]
        return cluster.run(*SEARCH, *env, "--recipe", f"fabricgate: {{version: 1, expect: {{gpus: {gpus}}}}}",
                           *arguments, command="localize")
    cluster.offer_gpus(1)
    yield run
    cluster.kubectl("delete", "clusterrolebinding", "fabricgate-drain", "--ignore-not-found")
    cluster.kubectl("annotate", "node", *NODES, f"{MARK}-")
    cluster.kubectl("uncordon", *NODES)


def states(cluster):
    """For each node, whether it is cordoned, and its mark."""
    return [(node["spec"].get("unschedulable", False), node["metadata"]["annotations"].get(MARK))
            for node in cluster.lab.items("nodes")]


@needs_standin
def test_nodes_are_cordoned_retested_while_cordoned_and_uncordoned(cluster, search, tmp_path):
    run = search("--drain")
    assert (run.code, run.ids()) == (4, ["drain.not-permitted"])
    cluster.kubectl("create", "clusterrolebinding", "fabricgate-drain", "--clusterrole", "fabricgate-drain",
                    "--serviceaccount", f"{NAMESPACE}:fabricgate")

    run = search("--drain", "--max-drain", 2, "--out", tmp_path, gpus=2)
    found = run.json["localization"]
    assert (run.code, found["drained"], found["commands"]) == (1, NODES, []), run.stdout
    cordoned = states(cluster)
    assert all(cordon and mark.startswith("fabricgate: ") for cordon, mark in cordoned)

    # The mark that `uncordon` leaves behind does not make the next cordon ours.
    cluster.kubectl("uncordon", "node2")
    cluster.kubectl("cordon", "node2")
    run = search("--from", tmp_path, "--drain")
    assert (run.code, states(cluster)) == (4, cordoned)
    assert "`kubectl uncordon node2`" in run.finding("drain.blocks-retest")["remedy"]

    # The report's commands do.
    cluster.kubectl("uncordon", "node2")
    cluster.kubectl("annotate", "node", "node2", f"{MARK}-")
    cluster.kubectl("annotate", "--overwrite", "node", "node2", f"{MARK}={cordoned[1][1]}")
    cluster.kubectl("cordon", "node2")
    run = search("--from", tmp_path, "--out", tmp_path)
    assert (run.code, run.json["localization"]["healthy"], states(cluster)) == (0, NODES, cordoned), run.stdout
    assert "kubectl uncordon node1 node2" in run.finding("drain.not-resumed")["remedy"]

    run = search("--from", tmp_path, "--drain")
    assert (run.code, run.json["localization"]["resumed"], states(cluster)) == (0, NODES, [(False, None)] * 2)
