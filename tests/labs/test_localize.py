"""`localize` on hosts with shaped links: two NICs a host, and two bridges a rail, with host1 to host5 on the first."""
import contextlib
import json
import os
import signal
import time

import pytest

from harness import wait_until
from shell_lab import Lab

RATE = 200  # Mbit/s
SLOW = 50
HOSTS = [f"host{number}" for number in range(1, 10)]
TOPOLOGY = "SwitchName=left Nodes=host[1-5]\nSwitchName=right Nodes=host[6-9]\nSwitchName=top Switches=left,right\n"


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    lab = Lab("netns", tmp_path_factory.mktemp("netns"), len(HOSTS), NICS=2, LEAVES=2, RATE=RATE)
    yield lab
    lab.control("down")


def start(lab, nodes, *flags, command="localize"):
    return lab.start(command, "--launcher", "ssh", "--ssh-command", f"'{lab.script}' ssh", "--engine", "host",
                     "--fabric", "socket", "--max-bytes", "1M", *(["--nodes", nodes] if nodes else []), *flags)


def localize(lab, nodes, *flags):
    run = lab.finish(start(lab, nodes, *flags))
    assert run.json.get("localization"), run.stdout
    return run, run.json["localization"]


def faulty(found):
    return [fault["node"] for fault in found["faulty"]]


def nodes_tried(found):
    return {node for trial in found["trials"] for node in trial["nodes"]}


def network_of(pid):
    with contextlib.suppress(OSError):
        return os.readlink(f"/proc/{pid}/ns/net")


def saved(folder):
    """The localization that --out holds so far."""
    path = folder / "result.json"
    return json.loads(path.read_text())["localization"] if path.exists() else {"trials": []}


def test_sound_hosts_are_all_healthy(lab):
    run, found = localize(lab, "host[1-4]")
    assert (run.code, found["healthy"], found["healthy_list"]) == (0, HOSTS[:4], "host[1-4]")
    assert found["complete"] and found["rounds"] == 2


def test_exactly_the_slow_hosts_are_named_with_two_neighbours_among_them(lab):
    rates = {3: SLOW, 4: SLOW, 8: 2 * SLOW}
    for host, rate in rates.items():
        lab.control("slow", host, rate)
    run, found = localize(lab, "host[1-9]")
    assert (run.code, sorted(faulty(found)), found["undecided"]) == (1, ["host3", "host4", "host8"], [])
    assert found["healthy_list"] == "host[1-2,5-7,9]" and found["rounds"] <= 4
    for fault in found["faulty"]:
        assert len(set(fault["failed_with"]) & set(found["healthy"])) >= 2


def test_the_slow_nic_of_two_is_named_and_only_traffic_through_it_clears_it(lab, tmp_path):
    lab.control("slow", 2, SLOW, 1)
    run, found = localize(lab, "host[1-5]", "--nics", "eth0,eth1", "--out", tmp_path)
    assert (run.code, [(fault["node"], fault["nic"]) for fault in found["faulty"]]) == (1, [("host2", "eth1")])
    (fault,) = found["faulty"]
    assert [(rail["nic"], rail["slow"]) for rail in fault["rails"]] == [("eth0", False), ("eth1", True)]
    assert "eth1" in "\n".join(fault["ticket"])

    # Each retest replaces the result, so the second must not take the first one's NICs for those that found the fault.
    retest = ["--from", tmp_path, "--out", tmp_path]
    run, found = localize(lab, "host[1-4]", *retest, "--nics", "eth0")
    assert (run.code, faulty(found)) == (1, ["host2"]) and "eth1" in run.finding("localize.not-cleared")["message"]
    lab.control("heal")
    run, found = localize(lab, "host[1-4]", *retest)
    assert (run.code, found["healthy_list"], found["method"]["nics"]) == (0, "host[1-5]", ["eth0", "eth1"])


def test_wrong_sums_in_the_first_round_leave_the_pair_undecided_until_it_passes_a_soak(lab, tmp_path):
    lab.control("corrupt", 3, 4)
    process = start(lab, "host[1-6]", "--out", tmp_path)
    wait_until(lambda: saved(tmp_path)["trials"])
    lab.control("heal", 3)
    run = lab.finish(process)
    found = run.json["localization"]
    assert [(trial["round"], trial["nodes"]) for trial in found["trials"] if trial["ending"] == "failed"] == [
        (1, ["host3", "host4"])]
    assert (run.code, found["undecided"], faulty(found)) == (3, ["host3", "host4"], []) and "data.wrong" in run.ids()
    assert (tmp_path / "healthy.txt").read_text().split() == ["host1", "host2", "host5", "host6"]
    doubt = run.finding("localize.undecided")
    assert "in round 1" in doubt["message"] and "--soak" in doubt["remedy"]

    run, found = localize(lab, "host[1-4]", "--from", tmp_path, "--soak", "1s")
    assert (run.code, found["healthy_list"]) == (0, "host[1-6]")


@pytest.mark.parametrize("number, finding", [(signal.SIGKILL, "rank.died"), (signal.SIGSTOP, "rank.hang")])
def test_a_rank_that_is_killed_or_frozen_once_leaves_its_host_undecided(lab, number, finding):
    network = lab.control("exec", "ip", "netns", "exec", "host3", "readlink", "/proc/self/ns/net").strip()
    process = start(lab, "host[1-4]", "--hang-timeout", "5s")
    (rank,) = wait_until(lambda: [pid for pid in process.ranks() if network_of(pid) == network])
    os.kill(rank, number)
    run = lab.finish(process)
    found = run.json["localization"]
    assert (run.code, found["undecided"], found["healthy_list"]) == (3, ["host3"], "host[1-2,4]")
    assert run.finding(finding)["node"] == "host3"


@pytest.mark.parametrize("command, flags", [("run", []), ("run", ["--dry-run"]), ("localize", []),
                                            ("sweep", ["--env", "FI_TCP_NODELAY=0,1"])])
def test_a_name_and_an_address_of_one_host_are_refused(lab, command, flags):
    run = lab.finish(start(lab, "host1,host2,10.81.0.1", *flags, command=command))
    assert (run.code, run.ids(), run.finding("input.nodes")["node"]) == (4, ["input.nodes"], None)
    assert run.finding("input.nodes")["message"].startswith("host1 and 10.81.0.1 are the same machine.")


def test_a_slow_link_between_the_bridges_is_blamed_and_no_host(lab, tmp_path):
    (tmp_path / "topology.conf").write_text(TOPOLOGY)
    lab.control("uplink", SLOW)
    run, found = localize(lab, "host[1-9]", "--topology", tmp_path / "topology.conf")
    assert (run.code, faulty(found), found["healthy"]) == (1, [], HOSTS)
    (link,) = found["switches"]
    assert (link["place"], link["certain"]) == ("uplink", True) and {"left", "right"} <= set(link["switches"])


def test_without_a_topology_that_link_is_still_no_hosts_fault(lab):
    lab.control("uplink", SLOW)
    run, found = localize(lab, "host[1-9]")
    assert (run.code, faulty(found)) == (1, []) and "--topology" in run.finding("localize.groups")["remedy"]
    assert (found["healthy"], len(found["groups"]), sum(found["groups"], []), found["paths"]) == (HOSTS, 2, HOSTS, [])


def test_the_search_goes_on_without_a_host_that_does_not_answer(lab):
    run, found = localize(lab, "host10,host[1-4]")
    assert (run.code, found["healthy"], found["undecided"]) == (3, HOSTS[:4], ["host10"])
    assert "host10" not in nodes_tried(found) and "No route to host" in found["doubts"][0]["reason"]


def test_of_two_hosts_it_cannot_tell_which_is_slow(lab):
    lab.control("slow", 2, SLOW)
    run, found = localize(lab, "host[1-2]", "--min-busbw", RATE / 2 / 8000)
    assert (faulty(found), found["healthy"], found["undecided"]) == ([], [], HOSTS[:2]) and run.code in (1, 3)
    assert all(doubt["reason"] and doubt["next_test"] for doubt in found["doubts"]) and len(found["doubts"]) == 2


def test_a_fleet_that_is_all_below_its_floor_fails_and_no_host_is_blamed(lab):
    run, found = localize(lab, "host[1-4]", "--min-busbw", 2 * RATE / 8000)
    assert (run.code, faulty(found), found["healthy"]) == (1, [], [])


def test_an_interrupted_search_keeps_its_finished_rounds(lab, tmp_path):
    lab.control("slow", 2, SLOW // 2)
    process = start(lab, "host[1-6]", "--out", tmp_path)
    first = wait_until(lambda: saved(tmp_path)["trials"])
    os.kill(process.core(), signal.SIGINT)
    run = lab.finish(process)
    kept = saved(tmp_path)
    assert (run.code, kept["complete"], "run.interrupted" in run.ids()) == (3, False, True)
    assert kept["trials"][:len(first)] == first and {trial["ending"] for trial in first} == {"measured"}


def test_after_a_repair_the_faulty_host_is_tested_again_and_not_the_whole_fleet(lab, tmp_path):
    lab.control("slow", 2, SLOW)
    before, found = localize(lab, "host[1-9]")
    assert faulty(found) == ["host2"]
    (tmp_path / "before.json").write_text(before.stdout)
    lab.control("heal", 2)
    run, found = localize(lab, None, "--from", tmp_path / "before.json")
    assert (run.code, found["healthy_list"]) == (0, "host[1-9]")
    assert "host2" in nodes_tried(found) and found["carried_over"]
    assert not nodes_tried(found) & set(found["carried_over"])


def test_a_soak_sees_a_link_flap(lab, tmp_path):
    process = start(lab, "host[1-4]", "--soak", "6s", "--out", tmp_path)
    wait_until(lambda: len(saved(tmp_path).get("healthy", [])) == 4)
    for _ in range(2):
        lab.control("flap", 3)
        time.sleep(0.5)
    run = lab.finish(process)
    found = run.json["localization"]
    flaps = {node["node"]: sum(flap["count"] for flap in node["flaps"]) for node in found["soak"]["nodes"]}
    assert flaps == {"host1": 0, "host2": 0, "host3": 2, "host4": 0}
    assert run.code in (1, 3) and "host3" not in found["healthy"] and set(faulty(found)) <= {"host3"}
    assert all(node["min_gbs"] <= node["median_gbs"] <= node["max_gbs"] for node in found["soak"]["nodes"])
