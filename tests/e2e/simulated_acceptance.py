"""Made-up results of `accept`, for clusters too large to stage. Each is marked as staged."""
import math
import random
import statistics

import simulated_results as simulated
from simulated_results import GIB, finding, name

RAILS = 8
FIRST, RETEST = "2026-01-31T09:30:00Z", "2026-02-02T14:05:00Z"
STAGES = {
    "inventory": "each node's hardware and settings, against `expect`, its platform and the other nodes",
    "alone": "an all-reduce inside each node, over NVLink or PCIe",
    "loopback": "an all-reduce inside each node, forced through its own NICs",
    "pairs": "an all-reduce between pairs of nodes, on all their NICs",
    "rails": "pairs of nodes on each of the 8 rails by itself",
    "latency": "the time of a small all-reduce between pairs of nodes",
    "leaves": "each uplink, and the nodes under each leaf together",
    "scale": "all-reduce, all-gather and all-to-all, on groups that double from 2 nodes to the whole cluster",
    "soak": "pairs with changing partners for 10 min"}
USUAL = {"alone": 478, "loopback": 46, "pairs": 370, "rails": 48, "latency": 21, "leaves": 366, "soak": 369}
# For each collective: its busbw on two nodes, what remains of that at each doubling, and its limit.
COLLECTIVES = {"all_reduce": (370, 0.991, 320), "all_gather": (352, 0.98, 260), "alltoall": (88, 0.9, 28)}
RESEAT = "Reseat or swap the NIC's cable and optics. If that does not help, try another switch port or NIC."
# The stage that finds the fault, the node's figure there, and the repair's part, cause and action.
FAULTS = {
    "slow": ("pairs", 121, "NIC {}", "{} runs at PCIe x8 instead of x16", "Reseat the card, or move it to a x16 slot."),
    "flap": ("soak", 368, "NIC {}", "the link of {} went down 4 times", RESEAT),
    "mtu": ("inventory", None, "NIC {}", "the MTU of {} is 1500, and 9000 on the other nodes",
            "Set the interface's MTU to 9000, as on the other nodes."),
    "nvlink": ("alone", 212, "GPUs or NVLink", "a fault in the node's GPUs or NVLink",
               "Check dmesg, throttling and stray processes, and run the vendor's diagnostics.")}
THREE_FAULTS = {3: "slow", 7: "flap", 12: "mtu"}
# The keys whose values are words of the format, and not free text.
FIXED_WORDS = "schema verdict decision severity engine proof counter_proof origin purpose ending part place".split()


def dozens_of_faults(nodes, count):
    chosen = sorted(random.Random(count).sample(range(1, nodes + 1), count))
    return {number: list(FAULTS)[index % len(FAULTS)] for index, number in enumerate(chosen)}


def faulty_node(number, kind):
    _, gbs, *texts = FAULTS[kind]
    node, nic = name(number), f"mlx5_{number % RAILS}"
    part, cause, action = (text.format(nic) for text in texts)
    return {"node": node, "nic": nic if nic in part else None, "part": "nic" if nic in part else "inside",
            "busbw_gbs": gbs, "repair": {"part": part, "cause": cause, "action": action},
            "ticket": [f"Part: {node}, {part}.", f"Action: {action}",
                       f"Node serial number SN{number:07}; NIC serial number MT24{number:05}X; cabled to leaf1 swp3.",
                       f"{node} failed with 2 healthy partners. Likely cause: {cause}.",
                       "Method: busbw of an all-reduce of 16 GiB over roce, by fabricgate 0.1.0, on staged nodes."]}


def inventory(number):
    return {"name": name(number), "product": "Simulated G8", "serial": f"SN{number:07}", "gpus": 8,
            "gpu_model": "NVIDIA H200", "versions": {"NCCL": "2.27.7", "driver": "570.124.06", "kernel": "6.8.0"},
            "nics": [{"name": f"mlx5_{rail}", "model": "ConnectX-7", "rate_gbps": 400, "pcie": "Gen5 x16",
                      "firmware": "28.41.1000" if number == 9 else "28.43.1014", "settings": {"MTU": "9000"},
                      "guid": f"a088:c203:{number:04x}:{rail:04x}"} for rail in range(RAILS)]}


class Run:
    """Plays the stages on the nodes. A faulty node drops out at the stage that finds its fault."""

    def __init__(self, nodes, faults):
        self.noise = random.Random(nodes)
        self.faults = {name(number): FAULTS[kind] for number, kind in faults.items()}
        self.results = {name(number + 1): [] for number in range(nodes)}
        self.remaining = list(self.results)
        self.stages, self.measurements, self.trials = [], [], []

    def about(self, usual):
        return round(self.noise.gauss(usual, usual / 150), 1)

    def measure(self, stage, figures, nodes, limit, basis, collective="all_reduce", **more):
        passed = max(figures) <= limit if stage == "latency" else min(figures) >= limit
        self.measurements.append({
            "stage": stage, "collective": collective, "nodes": nodes, "groups": len(figures), "bytes": 16 * GIB,
            "min": min(figures), "median": statistics.median(figures), "max": max(figures), "limit": limit,
            "limit_basis": basis, "verdict": "pass" if passed else "fail"} | more)

    def pair_up(self, stage, rounds, figures):
        for _ in range(rounds):
            order = self.noise.sample(self.remaining, len(self.remaining))
            self.trials += [{"purpose": "soak" if stage == "soak" else "node", "stage": stage, "nodes": list(pair),
                             "ending": "measured", "busbw_gbs": min(figures[node] for node in pair)}
                            for pair in zip(order[::2], order[1::2])]

    def scale(self):
        """Gives the figure of the largest all-reduce."""
        whole = len(self.remaining)
        for nodes in [size for size in (2 ** power for power in range(1, 16)) if 2 * size <= whole] + [whole]:
            for collective, (gbs, kept, limit) in reversed(COLLECTIVES.items()):
                figures = [self.about(gbs * kept ** math.log2(nodes / 2)) for _ in range(whole // nodes)]
                if (collective, nodes) != ("all_reduce", 2):
                    self.measure("scale", figures, nodes, limit, "derived from 8 NICs of 400 Gb/s", collective)
        self.measurements.sort(key=lambda test: (list(STAGES).index(test["stage"]),
                                                 list(COLLECTIVES).index(test["collective"])))
        return figures[0]

    def add_figures(self, stage, figures):
        values = list(figures.values())
        if stage == "latency":
            self.measure(stage, values[::2], 2, 30, "stated in the recipe", unit="us", bytes=8)
        elif stage == "rails":
            for rail in range(RAILS):
                self.measure(stage, [self.about(48) for _ in values[::2]], 2, 43.2, "90% of a typical pair", rail=rail)
        elif stage == "leaves":
            self.measure(stage, values[::8], 2, 333, "90% of a typical pair")
            self.measure(stage, values[::8], 8, 320, "derived from 8 NICs of 400 Gb/s")
        elif stage in ("alone", "loopback"):
            self.measure(stage, values, 1, round(0.9 * USUAL[stage], 1), "90% of a typical node")
        elif stage in ("pairs", "soak"):
            self.measure(stage, values[::2], 2, 333, "90% of a typical pair")
            self.pair_up(stage, 2 if stage == "pairs" else 4, figures)

    def play(self, stage):
        failed = [node for node in self.remaining if self.faults.get(node, [None])[0] == stage]
        whole = self.scale() if stage == "scale" else None
        figures = {node: self.faults[node][1] if node in failed else self.about(USUAL[stage]) if stage in USUAL
                   else whole for node in self.remaining}
        self.add_figures(stage, figures)
        for node, figure in figures.items():
            self.results[node].append({"stage": stage, "verdict": "fail" if node in failed else "pass",
                                       "latency_us" if stage == "latency" else "busbw_gbs": figure})
        self.remaining = [node for node in self.remaining if node not in failed]
        self.stages.append({
            "name": stage, "tests": STAGES[stage], "verdict": "fail" if failed else "pass", "finished": True,
            "seconds": {"inventory": 4, "rails": 250, "scale": 310, "soak": 600}.get(stage, 41),
            "summary": f"{len(self.remaining)} nodes passed" + f"; {len(failed)} failed" * bool(failed)})


def accept(nodes=16, faults=None, stop_before=None):
    """`faults` has a kind of fault for some node numbers. `stop_before` interrupts the run at that stage."""
    run, order = Run(nodes, faults or {}), list(STAGES)
    for stage in order[:order.index(stop_before) if stop_before else None]:
        run.play(stage)
    run.stages += [{"name": stage, "tests": STAGES[stage]} for stage in order[len(run.stages):]]
    faulty = [faulty_node(number, kind) for number, kind in (faults or {}).items() if name(number) not in run.remaining]
    rest = "undecided" if stop_before else "accepted"
    decision = "rejected" if faulty else rest
    doubt = {"reason": "the run stopped before the node had passed every stage",
             "next_test": "Continue with --from and this result."}
    findings = [finding("accept.rejected", fault["repair"]["cause"], fault["node"], fault["nic"],
                        remedy=fault["repair"]["action"]) for fault in faulty]
    findings.append(finding("nic.firmware", "its NICs' firmware is 28.41.1000, and 28.43.1014 on most nodes", name(9),
                            severity="warning", remedy="Update the firmware."))
    verdict = {"accepted": "pass", "undecided": "inconclusive", "rejected": "fail"}[decision]
    return simulated.result(verdict, [simulated.check(2, RAILS)], findings, "accept", "--out", "acceptance") | {
        "localization": {
            "complete": not stop_before, "faulty": faulty, "undecided" if stop_before else "healthy": run.remaining,
            "doubts": [{"node": node} | doubt for node in run.remaining if stop_before],
            "typical_gbs": 370, "slow_below_gbs": 333, "trials": run.trials,
            "method": {"check": "nccl-all-reduce-bw-net"}, "pairs_possible": nodes * (nodes - 1) // 2,
            "pairs_tried": len({frozenset(trial["nodes"]) for trial in run.trials}),
            "commands": [f"scontrol update NodeName={fault['node']} State=DRAIN" for fault in faulty]},
        "acceptance": {
            "decision": decision, "cluster": f"aurora-{nodes}", "complete": not stop_before, "stages": run.stages,
            "criteria": {"GPUs on each node": "8", "network on each node": "3200 Gb/s", "latency at most": "30 us"},
            "skipped": [{"name": "cliques", "reason": "no two nodes were found in one NVLink clique"}],
            "nodes": [{"name": node, "decision": rest, "stages": stages} if node in run.remaining else
                      {"name": node, "decision": "rejected", "stages": stages, "failed_stage": stages[-1]["stage"]}
                      for node, stages in run.results.items()],
            "measurements": run.measurements, "inventory": [inventory(number + 1) for number in range(nodes)],
            "attempts": [{"started": FIRST, "seconds": sum(stage.get("seconds", 0) for stage in run.stages),
                          "kind": "first", "complete": not stop_before, "decision": decision}],
            "history": [{"node": fault["node"], "stage": run.faults[fault["node"]][0], "found": FIRST,
                         "part": fault["repair"]["part"], "reason": fault["repair"]["cause"]} for fault in faulty]}}


def repaired(nodes=16, faults=None):
    """A retest that accepts the cluster."""
    before, result = accept(nodes, faults or THREE_FAULTS)["acceptance"], accept(nodes)
    retest = result["acceptance"]["attempts"][0] | {"started": RETEST, "kind": "retest"}
    result["provenance"]["started"] = RETEST
    result["acceptance"] |= {"attempts": before["attempts"] + [retest], "baseline_file": "acceptance/baseline.json",
                             "history": [entry | {"cleared": "2026-02-02T14:28:00Z"} for entry in before["history"]]}
    return result


def with_network_faults(result):
    """Adds a slow uplink, a bad path, and an all-to-all that is too slow on the whole cluster."""
    acceptance, slow = result["acceptance"], "the all-to-all on the whole cluster reached 19 GB/s"
    result["localization"] |= {"paths": [{"nodes": [name(1), name(2)], "busbw_gbs": 90}], "switches": [{
        "place": "uplink", "switches": ["leaf2", "spine1"],
        "ticket": ["Part: the uplink from leaf2 to spine1.", "Action: Check the uplink's cables and optics.",
                   "Evidence: pairs across it reach 180 GB/s instead of 370."]}]}
    result["localization"]["trials"].append({"stage": "leaves", "nodes": [name(1), name(2)], "ending": "failed"})
    result["findings"].insert(0, finding("speed.below-floor", slow, remedy="Check the spines' load balancing."))
    [*_, last] = (test for test in acceptance["measurements"] if test["collective"] == "alltoall")
    last |= {"min": 19, "median": 19, "max": 19, "verdict": "fail"}
    for stage in acceptance["stages"]:
        if stage["name"] in ("leaves", "scale"):
            stage["verdict"] = "fail"
    acceptance["decision"] = acceptance["attempts"][-1]["decision"] = "rejected"
    return result | {"verdict": "fail"}


def plan(nodes=16):
    result = accept(nodes, stop_before="inventory") | {"dry_run": True, "checks": [], "findings": []}
    result["localization"] = {"dry_run": True}
    result["acceptance"] |= {"dry_run": True, "attempts": [], "inventory": []}
    for stage in result["acceptance"]["stages"]:
        stage |= {"expected_rounds": 2, "expected_seconds": 600 if stage["name"] == "soak" else 30}
    return result


def fleet(nodes=17):
    """A search of every pair. The odd and the even nodes form two groups, and a second check has one bad path."""
    names = [name(number + 1) for number in range(nodes)]
    pairs = [(one, other) for other in range(nodes) for one in range(other)]
    trials = [{"nodes": [names[one], names[other]], "ending": "measured", "check": check, "busbw_gbs": gbs}
              for one, other in pairs for check, gbs in ((None, 140 if (one + other) % 2 else 370),
                                                         ("one-gpu", 9 if (one, other) == (1, 4) else 24))]
    return simulated.result("fail", [], [], "localize") | {"localization": {
        "complete": True, "healthy": names, "groups": [names[::2], names[1::2]], "typical_gbs": 370, "trials": trials}}


def with_text(value, text, key=""):
    """Adds the text to every string that a user, a node or a log could have supplied."""
    if isinstance(value, dict):
        return {label + text * (key in ("criteria", "env", "setup", "versions")): with_text(inner, text, label)
                for label, inner in value.items()}
    if isinstance(value, list):
        return [with_text(inner, text, key) for inner in value]
    is_free = isinstance(value, str) and (key not in FIXED_WORDS or key == "part" and " " in value)
    return value + text if is_free and (key, value) != ("stage", "scale") else value
