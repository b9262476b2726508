"""The Kubernetes lab, as a service account that has only the shipped roles sees it."""
import json

import pytest

from harness import SOURCE, wait_until
from kubernetes_lab import AGENT_IMAGE, IMAGE, NODES

NAMESPACE = "fabricgate"
RBAC = SOURCE / "configs/kubernetes/rbac.yaml"
GPU = "nvidia.com/gpu"
HOST = ["--engine", "host", "--max-bytes", "64K", "--iterations", 2]
SOCKET = [*HOST, "--fabric", "socket"]
ENDLESS = ["--engine", "host", "--fabric", "socket", "--min-bytes", "4M", "--max-bytes", "4M", "--iterations", 1000000]
NCCL = ["--max-bytes", "16K", "--iterations", 2, "--min-busbw", "0.00001"]


class Cluster:
    def __init__(self, lab):
        self.lab = lab
        self.kubeconfig = lab.folder / "account.kubeconfig"
        lab.kubectl("apply", "-f", RBAC)
        config = json.loads(lab.kubectl("config", "view", "-o", "json").stdout)
        config["users"][0]["user"] = {"token": self.kubectl("create", "token", "fabricgate").stdout.strip()}
        config["contexts"][0]["context"]["namespace"] = NAMESPACE
        self.kubeconfig.write_text(json.dumps(config))
        wait_until(lambda: self.kubectl("get", "serviceaccount", "default", check=False).returncode == 0)

    def kubectl(self, *arguments, **options):
        return self.lab.kubectl("-n", NAMESPACE, *arguments, **options)

    def items(self, kinds):
        return self.lab.items(kinds, "-n", NAMESPACE)

    def create(self, kind, api="v1", name="other", **fields):
        self.lab.apply({"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": NAMESPACE}, **fields})

    def leftovers(self):
        objects = self.items("pods,secrets,configmaps,resourceclaims,resourceclaimtemplates")
        return [one["metadata"]["name"] for one in objects if one["metadata"]["name"].startswith("fabricgate-")]

    def processes(self):
        """The agents and ranks in this lab's pods."""
        listed = self.lab.script("hub", "pgrep", "--list-full", "--full", "^[^ ]*/fabricgate-agent ", check=False)
        assert listed.returncode in (0, 1) and not listed.stderr
        return listed.stdout.splitlines()

    def start(self, *arguments, image=IMAGE, command="run", env=None):
        return self.lab.start(command, "--launcher", "kubernetes", "--kubeconfig", self.kubeconfig, "--image", image,
                              *arguments, env=env)

    def finish(self, process):
        run = self.lab.outcome(process)
        assert self.leftovers() == [] and not self.processes(), run.stdout
        return run

    def run(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def start_endless(self, *arguments):
        process = self.start(*ENDLESS, "--agent-image", AGENT_IMAGE, *arguments)
        wait_until(lambda: sum(line.endswith(" rank") for line in self.processes()) == 2)
        return process

    def cleanup(self, *arguments):
        return self.lab.fabricgate("cleanup", "--kubeconfig", self.kubeconfig, *arguments)

    def pod_on(self, node):
        (pod,) = [pod for pod in self.items("pods") if pod["spec"].get("nodeName") == node]
        return pod

    def offer_gpus(self, count=2):
        for node in NODES:
            self.lab.offer(node, GPU, count)

    def offer_roce(self, **options):
        for node in NODES:
            self.lab.offer_roce(node, **options)

    def reset(self):
        self.kubectl("delete", "pods,resourcequotas,resourceclaimtemplates,resourceslices,deviceclasses", "--all",
                     "--grace-period=1")
        self.offer_gpus(None)


@pytest.fixture(scope="module")
def account(kubernetes_lab):
    return Cluster(kubernetes_lab)


@pytest.fixture
def cluster(account):
    yield account
    account.reset()


def sleeper(node, **resources):
    return {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [
        {"name": "sleep", "image": IMAGE, "command": ["sleep", "600"], "resources": resources}]}
