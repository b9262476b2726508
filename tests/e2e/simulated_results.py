"""Made-up results of fleets too large to stage. Each is marked as staged."""
import random

GIB = 1 << 30


def name(number):
    return f"sim{number:03}"


def finding(kind, message, node=None, device=None, severity="error", **more):
    return {"id": kind, "severity": severity, "node": node, "device": device, "message": message} | more


def result(verdict, checks, findings, *command):
    return {"schema": "fabricgate.result/1", "verdict": verdict, "staged": True, "checks": checks, "findings": findings,
            "provenance": {"version": "0.1.0", "command": ["fabricgate", *command], "env": {"NCCL_IB_TC": "106"},
                           "host": "simulated", "started": "2026-01-31T09:30:00Z", "seconds": 94.2}}


def check(nodes, rails, busbw=371.0, verdict="pass", first=1):
    noise = random.Random(nodes)
    names, nics = [name(first + index) for index in range(nodes)], [f"mlx5_{rail}" for rail in range(rails)]
    sizes = [GIB << 4 >> shift for shift in range(14, -1, -1)]

    def at(size, peak):
        return peak * size / (size + (48 << 20))
    return {
        "name": "nccl-all-reduce-bw-net", "verdict": verdict, "fabric": "roce", "engine": "nccl", "staged": True,
        "collective": "all_reduce", "ranks": nodes * 8, "hosts": nodes, "completed": True, "library": "NCCL 2.27.7",
        "transport": {"observed": "roce", "proof": "proven", "counter_proof": "proven", "gdr": "on", "gdr_share": 1},
        "bytes": sizes[-1], "gated_bytes": sizes[-1], "busbw_gbs": at(sizes[-1], busbw), "line_rate_gbs": 400,
        "floor_gbs": 320, "floor": {"gbs": 320, "origin": "derived", "arithmetic": "80% of 400 GB/s"},
        "setup": {"GPU": "simulated", "NIC firmware": "28.43.1014"},
        "rows": [{"bytes": size, "time_us": size / at(size, busbw) / 500, "algbw_gbs": at(size, busbw) / 2,
                  "busbw_gbs": at(size, busbw), "wrong": 0} for size in sizes],
        "baseline": [{"bytes": size, "busbw_gbs": at(size, 372), "lowest_gbs": at(size, 350)} for size in sizes],
        "nodes": [{"name": node, "nics": nics, "env": {"NCCL_IB_HCA": "=" + ",".join(nics)}, "least_sent_bytes": 10**11,
                   "traffic": [{"name": nic, "sent_bytes": int(noise.gauss(2e11, 3e9) / rails)} for nic in nics]}
                  for node in names],
        "matrices": [{"nodes": names, "gpus": [f"GPU {gpu}" for gpu in range(8)], "nics": nics,
                      "paths": [["PIX" if gpu == rail * 8 // rails else "PHB" if gpu // 4 == rail * 2 // rails
                                 else "SYS" for rail in range(rails)] for gpu in range(8)]}]}


def run(nodes=512, rails=8):
    """The last node has a link that flaps, the one before a NIC that sends little, and the second no counters."""
    one = check(nodes, rails, 236, "fail")
    one["nodes"][-1]["traffic"][5]["sent_bytes"] = int(0.6 * 2e11 / rails)
    one["nodes"][-2]["traffic"][2]["sent_bytes"] = int(0.2 * 2e11 / rails)
    for nic in one["nodes"][1]["traffic"]:
        nic["sent_bytes"] = None
    one["transport"]["counter_proof"] = None
    return result("fail", [one], [
        finding("speed.below-floor", "235.3 GB/s at 16 GiB is below the floor of 320 GB/s", check=0,
                remedy="Find the slow node with `fabricgate localize`."),
        finding("counters.link-flap", "during the run, link_downed rose by 3", name(nodes), "mlx5_5", check=0,
                remedy="Reseat or replace its cable and optics.", consequences=["rank 5 retried a send"],
                evidence=[{"file": "rank-5.log", "line": 212, "text": "NET/IB : mlx5_5:1 Got async event"}]),
        finding("counters.lopsided", "it sent a fifth of what the node's other NICs sent", name(nodes - 1), "mlx5_2",
                "warning", check=0, remedy="Check NCCL_IB_HCA.")], "run", "--nodes", f"sim[001-{nodes:03}]")


def search(nodes=512, rails=8):
    """The last node has a slow NIC, the one before is undecided, and the first was the partner of both."""
    names = [name(number + 1) for number in range(nodes)]
    healthy, undecided, faulty = names[:-2], names[-2], names[-1]
    trials = [{"round": 1, "purpose": "node", "nodes": healthy[index:index + 2], "ending": "measured",
               "busbw_gbs": 366 + index % 9} for index in range(0, len(healthy), 2)]
    trials += [{"round": 2, "purpose": "node", "nodes": [names[0], faulty], "ending": "measured", "busbw_gbs": 120},
               {"round": 3, "purpose": "rail", "rail": 3, "nodes": [names[0], faulty], "ending": "measured",
                "busbw_gbs": 12}]
    fault = {"node": faulty, "nic": "mlx5_3", "part": "nic", "busbw_gbs": 120, "ticket": ["NIC mlx5_3 is slow."],
             "rails": [{"nic": f"mlx5_{rail}", "busbw_gbs": 12 if rail == 3 else 47, "healthy_gbs": 48,
                        "slow": rail == 3} for rail in range(rails)]}
    soaked = [{"node": node, "trials": 20, "min_gbs": 360, "median_gbs": 369, "max_gbs": 374, "flaps": []}
              for node in healthy]
    return result("fail", [check(2, rails, verdict="fail")],
                  [finding("localize.node", "it fails with 2 healthy partners", faulty, "mlx5_3")], "localize") | {
        "localization": {
            "rounds": 3, "complete": True, "healthy": healthy, "healthy_list": f"sim[001-{nodes - 2:03}]",
            "faulty": [fault], "undecided": [undecided], "typical_gbs": 370, "slow_below_gbs": 333, "trials": trials,
            "doubts": [{"node": undecided, "reason": "it was lost", "next_test": "Test it again."}],
            "switches": [{"place": "uplink", "certain": False, "switches": ["leaf7", "spine2"],
                          "ticket": ["Pairs across it were slow once."]}],
            "commands": [f"kubectl cordon {faulty}"], "soak": {"seconds": 600, "rounds": 20, "nodes": soaked}}}


def crowd(nodes=512):
    """A check for each node, of which every tenth fails, and sixteen findings on each."""
    checks = [check(1, 8, *((200, "fail") if number % 10 == 0 else (371, "pass")), first=number)
              for number in range(1, nodes + 1)]
    findings = []
    for number in range(1, nodes + 1):
        for rail in range(8):
            where = {"node": name(number), "device": f"mlx5_{rail}", "severity": "warning", "check": number - 1}
            findings += [finding("counters.loss", f"out_of_sequence rose by {number * 8 + rail}", **where),
                         finding("nic.setting", "mtu is 1500", **where)]
    return result("fail", checks, findings, "run")


def many_findings(count):
    """Each has its own message, so none are merged."""
    findings = [finding("counters.loss", f"out_of_sequence rose by {index}", name(index // 8), f"mlx5_{index % 8}",
                        check=0, remedy="Check the PFC settings of its switch port.") for index in range(count)]
    return result("fail", [check(2, 8, verdict="fail")], findings, "run")


def many_checks(count):
    """Each check has a finding, and as many findings belong to no check."""
    checks = [check(1, 8, 200, "fail", first=number) for number in range(count)]
    findings = [finding("nic.setting", f"mtu is {1500 + number}", name(number), "mlx5_0", check=owner)
                for number in range(count) for owner in (number, None)]
    return result("fail", checks, findings, "run")


def many_trials(count):
    """A search in which half of the nodes are undecided, each for its own reason."""
    found = search(2 * count)
    undecided = [name(2 * count + 1 + index) for index in range(2 * count)]
    found["localization"]["undecided"] += undecided
    found["localization"]["doubts"] += [{"node": node, "reason": f"{node} was lost", "next_test": "Test it again."}
                                        for node in undecided]
    return found


LONG_LISTS = {"findings": many_findings, "nodes": run, "checks": many_checks, "trials": many_trials}
