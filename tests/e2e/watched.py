"""A made-up node whose links can be made to fail between readings."""
import json
import shutil
import subprocess

import pytest

from harness import PROGRAM, Outcome, clean_env
from nodes import Node

# The counters of an mlx5 port that matter here, by the folder that has them.
COUNTERS = {"counters": ["link_downed", "link_error_recovery", "symbol_error", "port_rcv_errors", "port_xmit_discards",
                         "local_link_integrity_errors", "excessive_buffer_overrun_errors", "port_xmit_data"],
            "hw_counters": ["packet_seq_err", "out_of_sequence", "local_ack_timeout_err", "roce_adp_retrans",
                            "np_cnp_sent", "rx_prio3_pause"]}


def mlxlink(serial="SN-1", status=None, width="4x", bins=None, trouble=None, module=None, **signal):
    """What `mlxlink --json` prints for a healthy link. `signal` and `module` replace fields, with _ for a space."""
    counters = {"Time Since Last Clear [Min]": "900.5", "Raw Physical BER": "4E-10",
                "Effective Physical BER": "15E-255", "Effective Physical Errors": "0",
                "Raw Physical Errors Per Lane": {"values": ["7", "9", "8", "6"]}}
    optics = {"Vendor Name": "ACME", "Vendor Part Number": "OSFP-1", "Vendor Serial Number": serial,
              "Temperature [C]": "55 [-10..80]", "Voltage [mV]": "3250.1 [2970..3630]",
              "Bias Current [mA]": "8.1,8.2,8.3,8.4 [5..11]", "Rx Power Current [dBm]": "1.5,1.25,0.5,1 [-8.4..6]",
              "Tx Power Current [dBm]": "2,1,2,1 [-6..6]"}
    histogram = {f"Bin {index}": {"values": [f"[{index}]", str((bins or {}).get(index, 10 ** max(0, 12 - 3 * index)))]}
                 for index in range(16)}
    sections = {"Operational Info": {"State": "Active", "Width": width}, "Module Info": optics | (module or {}),
                "Troubleshooting Info": trouble or {"Status Opcode": "0", "Recommendation": "No issue was observed"},
                "Physical Counters and BER Info": counters | {key.replace("_", " "): signal[key] for key in signal}}
    if status is None:
        sections["Histogram of FEC Errors"] = histogram | {"Header": {"values": ["Range", "Occurrences"]}}
    return json.dumps({"result": {"output": sections}, "status": status or {"code": 0, "message": "success"}}, indent=1)


class Watched:
    def __init__(self, folder, gpus=2, nics=4, link_layer="InfiniBand", gbps=400, host="gpu01"):
        self.folder, self.state = folder, folder / "state/watch.json"
        self.node = Node(folder / host, host)
        self.root = self.node.root
        self.cards = self.node.compute_nics("mlx5_", link_layer, nics, self.node.add_gpus(gpus), gbps=gbps)
        self.node.management_nic()
        self.node.show_health()
        for nic in range(nics):
            self.count(nic, **dict.fromkeys(sum(COUNTERS.values(), []), 0))
        self.boot("first")
        self.log()

    def port(self, nic):
        return self.root / f"sys/class/infiniband/mlx5_{nic}/ports/1"

    def count(self, nic, **values):
        for name, value in values.items():
            folder = "counters" if name in COUNTERS["counters"] else "hw_counters"
            self.node.write(self.port(nic) / folder, {name: value})

    def cut(self, nic):
        self.node.write(self.port(nic), {"state": "1: DOWN", "phys_state": "2: Polling"})

    def cable(self, nic, output=None, **fields):
        self.node.write(self.root, {f"commands/mlxlink-{self.cards[nic].name}": output or mlxlink(**fields)})

    def boot(self, name):
        self.node.write(self.root, {"proc/sys/kernel/random/boot_id": name})
        self.lines = []

    def log(self, *lines):
        self.lines += lines
        self.node.write(self.root, {"commands/dmesg": "\n".join(["[    0.000000] Linux version 6.8.0", *self.lines])})

    def unplug(self, function):
        shutil.rmtree(function)
        for link in list(self.root.glob("sys/class/*/*")) + list(self.root.glob("sys/bus/pci/devices/*")):
            if not link.exists():
                link.unlink()

    def wait(self, seconds):
        """Moves all that the state file remembers into the past."""
        def older(record):
            return record | {"at": record["at"] - seconds} if "at" in record else record
        self.state.write_text(json.dumps(json.loads(self.state.read_text(), object_hook=older)))

    def words(self, verb="watch"):
        return [verb, "--root", self.root, "--state", self.state]

    def live(self, *arguments, tools=None, env=None):
        """Runs the program with this tree as the machine's /sys and /dev, and with these scripts on PATH."""
        if subprocess.run(["unshare", "-Urm", "true"]).returncode != 0:
            pytest.skip("this kernel allows no user namespaces")
        for name, script in (tools or {}).items():
            self.node.write(self.folder / "bin", {name: f"#!/bin/sh\n{script}"})
            (self.folder / "bin" / name).chmod(0o755)
        script = 'mount --bind "$0/sys" /sys && mount --bind "$0/dev" /dev && PATH="$0/../bin:$PATH" exec "$@"'
        done = subprocess.run(["unshare", "-Urm", "sh", "-c", script, self.root, PROGRAM, *map(str, arguments),
                               "--format", "json"], env=clean_env(env), capture_output=True, text=True, timeout=60)
        return Outcome(done.returncode, done.stdout, done.stderr, json.loads(done.stdout))


def faults(run):
    """The errors and warnings, as (id, device, severity)."""
    return [(one["id"], one["device"], one["severity"]) for one in run.json["findings"] if one["severity"] != "info"]


@pytest.fixture
def watched(tmp_path):
    return Watched(tmp_path)


@pytest.fixture
def watch(fabricgate, watched):
    """Makes a reading of `watched`. The first has already been made."""
    def run(*flags, **options):
        return fabricgate(*watched.words(), *flags, **options)
    first = run()
    assert (first.code, first.ids()) == (0, ["watch.first-reading"])
    return run
