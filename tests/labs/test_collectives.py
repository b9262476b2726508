"""The host engine's mesh on shaped links: two NICs a host, and two bridges a rail, with host1 to host3 on the first."""
import itertools
import json
import subprocess

import pytest

from harness import wait_until
from shell_lab import Lab

RATE = 100  # Mbit/s
GBS = RATE / 8000


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    lab = Lab("netns", tmp_path_factory.mktemp("netns"), 6, NICS=2, LEAVES=2, RATE=RATE)
    yield lab
    lab.control("down")


def start(lab, nodes, *flags, size="3M", **options):
    return lab.start("run", "--launcher", "ssh", "--ssh-command", f"'{lab.script}' ssh", "--engine", "host", "--fabric",
                     "socket", "--nodes", nodes, "--min-bytes", size, "--max-bytes", size, *flags, **options)


def measure(lab, nodes, *flags, **options):
    return lab.finish(start(lab, nodes, *flags, **options))


def bad_pairs(run):
    return {(path["from"], path["to"]) for path in run.check["paths"]["bad"]}


def blamed(run):
    return {finding["node"] for finding in run.json["findings"]} - {None}


def test_all_to_all_fails_on_a_slow_link_between_bridges_that_the_ordered_all_reduce_gets_by_with(lab):
    # The slow link carries an all-reduce at up to 0.6 of the NICs' rate, and an all-to-all at up to a third of it.
    floor = ["--min-busbw", 0.38 * GBS]
    healthy = measure(lab, "host[1-6]", "--collective", "alltoall", *floor)
    assert (healthy.code, healthy.ids(), healthy.check["paths"]["count"]) == (0, [], 30)
    lab.control("uplink", 0.6 * RATE)
    assert measure(lab, "host[1-6]", *floor).code == 0
    run = measure(lab, "host[1-6]", "--collective", "alltoall", *floor)
    assert (run.code, run.ids(), blamed(run)) == (1, ["path.slow", "speed.below-floor"], set())
    across = set(itertools.product(["host1", "host2", "host3"], ["host4", "host5", "host6"]))
    # A path is slow only in the rounds in which others share its link.
    assert len(bad_pairs(run)) >= 6 and all(tuple(sorted(pair)) in across for pair in bad_pairs(run))


def test_a_slow_nic_is_named_by_all_its_paths(lab):
    lab.control("slow", 2, RATE / 4, 1)
    run = measure(lab, "host[1-3]", "--collective", "alltoall", "--nics", "eth0,eth1", "--min-busbw", GBS)
    finding = run.finding("path.slow")
    assert (run.code, finding["node"], finding["device"], len(bad_pairs(run))) == (1, "host2", "eth1", 4)


@pytest.mark.parametrize("longer_than, pairs", [(0, {("host3", "host1"), ("host1", "host3")}),
                                                (1000, {("host3", "host1")})])
def test_a_path_that_drops_all_packets_or_only_long_ones_is_named_by_its_ends(lab, longer_than, pairs):
    lab.control("cut", 1, 3, longer_than)
    run = measure(lab, "host[1-4]", "--collective", "alltoall", "--hang-timeout", "4s")
    assert (run.code, run.ids("error"), bad_pairs(run), blamed(run)) == (1, ["path.dead"], pairs, set())


def test_a_path_that_dies_during_the_run_is_told_from_the_ranks_that_only_wait(lab):
    def received():
        (link,) = json.loads(lab.control("exec", "ip", "-n", "host1", "-s", "-j", "link", "show", "eth0"))
        return link["stats64"]["rx"]["bytes"]
    before = received()
    process = start(lab, "host[1-4]", "--collective", "alltoall", "--hang-timeout", "3s", "--iterations", 100000)
    wait_until(lambda: received() > before + 20e6)
    lab.control("cut", 1, 3, 1000)
    run = lab.finish(process)
    assert (run.code, run.ids("error"), bad_pairs(run), blamed(run)) == (1, ["path.dead"], {("host3", "host1")}, set())


def test_cross_rail_blames_no_node_for_isolated_rails_and_passes_once_they_are_routed(lab):
    flags = ["--cross-rail", "--nics", "eth0,eth1"]
    run = measure(lab, "host[1-3]", *flags)
    assert (run.code, run.ids(), blamed(run)) == (3, ["rails.isolated"], set())
    lab.control("route")
    run = measure(lab, "host[1-3]", *flags)
    assert (run.code, run.ids(), run.check["cross_rail"]) == (0, ["speed.not-judged"], True)
    assert (run.check["paths"]["count"], run.check["paths"]["bad"]) == (24, [])

    lab.control("exec", "ip", "-n", "host2", "route", "del", "10.81.0.0/16", "table", 101)
    run = measure(lab, "host[1-3]", *flags, "--hang-timeout", "4s")
    finding = run.finding("path.dead")
    assert (run.code, run.ids("error"), finding["node"], finding["device"]) == (1, ["path.dead"], "host2", "eth1")


def test_a_slow_path_is_not_put_down_to_the_cpus_of_the_ranks_that_finish_early(lab):
    for host in range(2, 6):
        lab.control("slow", host, 100000)
    lab.control("uplink", 100000)
    lab.control("slow", 5, 20)
    run = measure(lab, "host[2-5]", "--collective", "alltoall", size="2M")
    assert (run.code, run.ids("error"), blamed(run)) == (1, ["path.slow"], {"host5"})


def test_a_figure_that_the_cpu_set_does_not_fail_the_network(lab):
    for host in (1, 2):
        lab.control("slow", host, 100000)
    with subprocess.Popen(["taskset", "-c", "0", "sh", "-c", "while :; do :; done"]) as other_work:
        try:
            run = measure(lab, "host[1-2]", "--min-busbw", 1.2, size="64M", wrapper=["taskset", "-c", "0"])
        finally:
            other_work.kill()
    assert (run.code, run.ids()) == (3, ["speed.cpu-bound"])
