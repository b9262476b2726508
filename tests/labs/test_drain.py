"""`--drain` and the retest of drained nodes, against a real slurmctld and slurmds."""
import json
import os
import signal

import pytest

from harness import STANDIN, needs_standin, wait_until
from shell_lab import Lab, refusal

pytestmark = needs_standin

ALL = ["--nodes", "gpu[01-04]"]
# Only traffic through its NIC clears a node, and the stand-in sends none. At this size, the agent sends enough.
SEARCH = ["--launcher", "slurm", "--fabric", "socket", "--max-bytes", 256, "--iterations", 2, "--min-busbw", "1e-7"]


class Slurm:
    """A lab in which the node that `faulty` names computes wrong sums."""

    def __init__(self, folder):
        self.lab, self.folder = Lab("slurm", folder, 4), folder
        self.drained = {}  # the reasons that the first search left

    def do(self, *command):
        return self.lab.control("exec", *command)

    def start(self, *arguments, faulty="", wrapper=(), verb="localize"):
        env = [f"LD_LIBRARY_PATH={STANDIN}", "STANDIN_GPUS=1", f"STANDIN_DIR={self.folder}", "STANDIN_BUSBW=0.000005"]
        env += [f"STANDIN_HOST_FAULT=wrong:{faulty}"] if faulty else []
        return self.lab.start(verb, *SEARCH, *arguments, wrapper=[*wrapper, "env", *env])

    def search(self, *arguments, **options):
        return self.lab.finish(self.start(*arguments, **options))

    def reasons(self):
        lines = self.do("sinfo", "-h", "-N", "-t", "drain", "-o", "%N %E").splitlines()
        return dict(line.split(" ", 1) for line in lines)

    def drain(self, node, reason):
        self.do("scontrol", "update", f"NodeName={node}", "State=DRAIN", f"Reason={reason}")

    def queue_job(self, node):
        return self.do("sbatch", "--parsable", "-w", node, "-o", "/dev/null", "--wrap", "sleep 600").strip()

    def state_of(self, job):
        return self.do("squeue", "-h", "-j", job, "-o", "%T").strip()

    def reservations(self):
        return self.do("scontrol", "show", "reservation").count("ReservationName=")

    def reset(self):
        self.do("scancel", "--user", "root")
        for node in self.reasons():
            self.do("scontrol", "update", f"NodeName={node}", "State=RESUME")
        wait_until(lambda: self.do("sinfo", "-h", "-o", "%T").split() == ["idle"])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Slurm(tmp_path_factory.mktemp("drain"))
    yield cluster
    cluster.lab.control("down")


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.reset()


def outcome(run):
    return tuple(run.json["localization"][key] for key in ("drained", "resumed", "commands"))


@pytest.fixture(scope="module")
def earlier(cluster):
    """The result of a search that drained gpu03, before a job that was queued for that node could start."""
    saved = cluster.folder / "earlier/result.json"
    process = cluster.start(*ALL, "--drain", "--out", saved.parent, faulty="gpu03")
    wait_until(lambda: cluster.do("squeue", "-h", "-t", "R"))
    job = cluster.queue_job("gpu03")
    run = cluster.lab.finish(process)
    assert (run.code, outcome(run), json.loads(saved.read_text())) == (1, (["gpu03"], [], []), run.json)
    cluster.drained = cluster.reasons()
    assert (list(cluster.drained), cluster.state_of(job)) == (["gpu03"], "PENDING")
    assert cluster.drained["gpu03"].startswith("fabricgate: ")
    cluster.reset()
    return saved


@pytest.fixture
def drained(slurm, earlier):
    slurm.drain("gpu03", slurm.drained["gpu03"])
    return slurm.drained


def test_a_node_that_fails_its_retest_stays_drained_and_runs_no_other_job(slurm, earlier, drained):
    job = slurm.queue_job("gpu03")
    run = slurm.search("--from", earlier, "--drain", faulty="gpu03")
    assert (run.code, outcome(run), slurm.reasons()) == (1, (["gpu03"], [], []), drained)
    assert "gpu03" not in run.json["localization"]["carried_over"]
    assert (slurm.state_of(job), slurm.reservations()) == ("PENDING", 0)


def test_a_retest_says_at_once_why_it_cannot_use_a_node(slurm, earlier, drained):
    finding = refusal(slurm.search("--from", earlier))
    assert finding["id"] == "drain.blocks-retest" and drained["gpu03"] in finding["message"]
    assert "--drain" in finding["remedy"] and "`scontrol update NodeName=gpu03 State=RESUME`" in finding["remedy"]
    assert (slurm.search("--from", earlier, "--drain", "--dry-run").code, slurm.reasons()) == (0, drained)

    slurm.drain("gpu03", "bad fan")
    assert "gpu03 is drained (bad fan)" in refusal(slurm.search("--from", earlier, "--drain"))["message"]
    assert (slurm.reasons(), slurm.reservations()) == ({"gpu03": "bad fan"}, 0)


def test_a_retest_that_is_stopped_leaves_the_node_drained_and_can_be_continued(slurm, earlier, drained, tmp_path):
    # Killed while its job is queued, which is the only time that the node is not drained.
    job = slurm.queue_job("gpu01")
    wait_until(lambda: slurm.state_of(job) == "RUNNING")
    process = slurm.start("--from", earlier, "--drain")
    wait_until(lambda: not slurm.reasons())
    os.kill(process.core(), signal.SIGKILL)
    process.communicate(timeout=60)
    wait_until(lambda: slurm.reasons() == drained)
    slurm.do("scancel", job)
    # Slurm shows a node that was just resumed as not responding, until its next ping.
    wait_until(lambda: "*" not in slurm.do("sinfo", "-h", "-o", "%T"))

    saved = tmp_path / "result.json"
    process = slurm.start("--from", earlier, "--drain", "--soak", "5m", "--out", tmp_path)
    wait_until(lambda: saved.exists() and json.loads(saved.read_text()).get("localization", {}).get("soak"), 60)
    assert slurm.reasons() == drained
    os.kill(process.core(), signal.SIGINT)
    run = slurm.lab.finish(process)
    assert (outcome(run), slurm.reasons(), slurm.reservations()) == ((["gpu03"], [], []), drained, 0)
    assert "drain.skipped" in run.ids() and "drain.unreserved" not in run.ids()

    # A node that was switched off for its repair is down too.
    slurm.do("scontrol", "update", "NodeName=gpu03", "State=DOWN", f"Reason={drained['gpu03']}")
    run = slurm.search("--from", tmp_path, "--drain", "--soak", "0.1s")
    assert (run.code, outcome(run), slurm.reasons()) == (0, ([], ["gpu03"], []), {})
    assert "drain.resumed" in run.ids() and slurm.reservations() == 0


def test_a_retest_whose_job_is_refused_leaves_the_node_drained(slurm, earlier, drained):
    run = slurm.search("--from", earlier, "--drain", "--partition", "nowhere")
    assert (refusal(run)["id"], slurm.reasons(), slurm.reservations()) == ("slurm.no-allocation", drained, 0)


def test_a_user_who_may_not_drain_is_told_at_once(slurm):
    # Only root can enter the lab's folder.
    slurm.do("sh", "-c", 'install -m 644 "$SLURM_CONF" /run/slurm.conf')
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", "SLURM_CONF=/run/slurm.conf"]
    finding = refusal(slurm.search(*ALL, "--drain", wrapper=nobody))
    assert finding["id"] == "drain.not-permitted" and "Invalid user id" in finding["message"]


@pytest.mark.parametrize("flags, message", [
    (["--drain", "--stage", "gpu[1-3]"], "--drain: it needs --launcher slurm or kubernetes"),
    (["--max-drain", 2, "--launcher", "slurm", *ALL], "--max-drain: it needs --drain"),
    (["--drain", "--max-drain", 0, "--launcher", "slurm", *ALL], '--max-drain: "0" is not a whole number')])
def test_flags_that_cannot_work_are_refused(cluster, flags, message):
    assert refusal(cluster.lab.run("localize", "--engine", "host", *flags))["message"].startswith(message)


def test_accept_drains_a_rejected_node_and_resumes_it_once_it_is_cleared(slurm, tmp_path):
    flags = ["--drain", "--out", tmp_path, "--recipe", '{"fabricgate": {"accept": {"stages": ["pairs"]}}}']
    run = slurm.search(*ALL, *flags, verb="accept", faulty="gpu03")
    assert (run.code, outcome(run), list(slurm.reasons())) == (1, (["gpu03"], [], []), ["gpu03"])
    run = slurm.search("--from", tmp_path, *flags, verb="accept")
    assert (run.code, outcome(run), slurm.reasons(), slurm.reservations()) == (0, ([], ["gpu03"], []), {}, 0)
