"""The shipped prolog and health check, run by real slurmds. Each node has a second link, rail0, for its jobs."""
import pytest

from harness import PROGRAM, SOURCE, wait_until
from shell_lab import Lab

HOOKS = SOURCE / "configs/slurm"
RAIL = "--fabric socket --nics rail0"


class Slurm:
    def __init__(self, folder):
        self.folder = folder
        (folder / "default").mkdir()
        self.configure(RAIL)
        # The health check runs only while its switch exists, so that the tests can tell which hook drained a node.
        health = folder / "health"
        health.write_text(f'#!/bin/sh\n[ ! -e {folder}/health-on ] || exec {HOOKS}/health-check.sh\n')
        health.chmod(0o755)
        conf = f"Prolog={HOOKS}/prolog.sh\nHealthCheckProgram={health}\nHealthCheckInterval=2"
        self.lab = Lab("slurm", folder, 2, MORE_CONF=conf, DEFAULTS=folder / "default")
        for number in 1, 2:
            self.do("sh", "-ec", f"""ip link add r{number} type veth peer name rail0 netns gpu0{number}
                ip -n gpu0{number} addr add 10.80.0.{number}/24 dev rail0
                ip -n gpu0{number} link set rail0 up; ip link set r{number} up""")

    def configure(self, flags, more=""):
        (self.folder / "default/fabricgate").write_text(
            f"PATH={PROGRAM.parent}:$PATH\nSLURM_CONF={self.folder}/lab/slurm.conf\n"
            f"FABRICGATE_STATE_DIR={self.folder}/state\nFABRICGATE_FLAGS='{flags}'\n{more}\n")

    def do(self, *command):
        return self.lab.control("exec", *command)

    def set_rail(self, node, state):
        self.do("ip", "link", "set", f"r{node[-1]}", state)
        wait_until(lambda: ("state UP" in self.do("ip", "-n", node, "link", "show", "rail0")) == (state == "up"))

    def reasons(self):
        return dict(line.split(" ", 1) for line in self.do("sinfo", "-hN", "-t", "drain", "-o", "%N %E").splitlines())

    def runs_job(self, node):
        """Submits a job, and waits until it has run or Slurm has held it."""
        job = self.do("sbatch", "--parsable", "-w", node, "-o", "/dev/null", "--wrap",
                      f"touch {self.folder}/ran-$SLURM_JOB_ID").strip()
        ran = self.folder / f"ran-{job}"
        wait_until(lambda: ran.exists() or "held" in self.do("squeue", "-h", "-o", "%r").lower())
        return ran.exists()

    def reset(self):
        (self.folder / "health-on").unlink(missing_ok=True)
        self.do("scancel", "--user", "root")
        self.configure(RAIL)
        for node in "gpu01", "gpu02":
            self.set_rail(node, "up")
        for state in self.folder.glob("state/*.json"):
            state.unlink()
        for node in self.reasons():
            self.do("scontrol", "update", f"NodeName={node}", "State=RESUME")
        wait_until(lambda: self.do("sinfo", "-h", "-o", "%T").split() == ["idle"])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Slurm(tmp_path_factory.mktemp("hooks"))
    yield cluster
    cluster.lab.control("down")


@pytest.fixture
def slurm(cluster):
    cluster.reset()
    return cluster


def test_the_prolog_drains_nothing_for_a_fault_of_our_own(slurm):
    slurm.set_rail("gpu02", "down")
    for flags, more in (f"{RAIL} --recipe /etc/no-such-recipe.yaml", ""), (RAIL, "PATH=/usr/bin"), (RAIL, "exit 1"):
        slurm.configure(flags, more)
        assert (slurm.runs_job("gpu02"), slurm.reasons()) == (True, {})


def test_the_prolog_drains_a_node_whose_link_is_down_and_names_the_nic(slurm):
    slurm.set_rail("gpu02", "down")
    assert (slurm.runs_job("gpu01"), slurm.runs_job("gpu02")) == (True, False)
    assert slurm.reasons() == {"gpu02": "fabricgate: port.down on rail0: rail0 is down"}


def test_the_health_check_drains_a_node_whose_link_flaps_and_keeps_another_reason(slurm):
    slurm.do("scontrol", "update", "NodeName=gpu02", "State=DRAIN", "Reason=new disks")
    slurm.set_rail("gpu02", "down")
    (slurm.folder / "health-on").touch()
    wait_until(lambda: len(list(slurm.folder.glob("state/*.json"))) == 2)
    (slurm.folder / "health-on").unlink()
    assert slurm.reasons() == {"gpu02": "new disks"}
    for state in ["down", "up"] * 3:
        slurm.set_rail("gpu01", state)
    (slurm.folder / "health-on").touch()
    wait_until(lambda: "gpu01" in slurm.reasons())
    assert slurm.reasons()["gpu01"].startswith("fabricgate: link.flap on rail0: rail0 went down 3 times")
    assert slurm.reasons()["gpu02"] == "new disks"
