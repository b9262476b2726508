"""Real verbs, sysfs and counters, on Soft-RoCE in QEMU guests."""
import json
import os
import platform
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest

from harness import BUILD, COLLECTIVES, FAULTY_LIBFABRIC, Outcome, clean_env, wait_until

SCRIPT = Path(__file__).parent / "rxe-vm.sh"
pytestmark = pytest.mark.skipif(os.geteuid() != 0 or platform.machine() != "x86_64", reason="needs root on x86-64")

# Each guest offers a shell on its control link, which stands in for ssh.
ACROSS = r"""
/run/busybox nc -ll -p 2222 -e /bin/sh &
cat >/run/ssh <<'SSH'
#!/bin/bash
exec 3<&0
exec /run/busybox nc "10.76.0.${1#node}" 2222 < <(printf '%s\n' "exec $2"; exec cat <&3)
SSH
chmod +x /run/ssh
barrier ready
alone() {
  name=$1; shift
  "$PROGRAM" run --fabric roce --engine host --format json "$@" >"$name.json"
  echo $? >"$name.code"
}
run() { alone "$@" --launcher ssh --ssh-command /run/ssh --nodes node1,node2; }
all=(--collective all_reduce,all_gather,reduce_scatter,alltoall,sendrecv
  --min-bytes 240K --max-bytes 240K --iterations 2)
sent() { cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts; }
if [ "$NODE" = 2 ]; then
  alone ranks-3 "${all[@]}" --ranks-per-node 3
  alone swapped "${all[@]}" --env LD_LIBRARY_PATH=/mnt/faulty --env LIBFABRIC_FAULT=swap
else
  alone ranks-5 "${all[@]}" --ranks-per-node 5
fi
barrier alone
# The link to cut is the first guest's: its QEMU would block on sending to a peer that has stopped reading.
if [ "$NODE" = 2 ]; then
  run ranks-2 "${all[@]}" --lanes 2
  run healthy --min-bytes 256K --max-bytes 1M
  tc qdisc add dev eth0 root netem loss 1%
  run lossy --min-bytes 1M --max-bytes 1M --iterations 2
  tc qdisc del dev eth0 root
  barrier cut
  run cut --min-bytes 1M --max-bytes 1M --iterations 100000 --hang-timeout 10s --timeout 120s
else
  barrier cut
  before=$(sent)
  until [ "$(sent)" -gt $((before + 500)) ]; do sleep 0.5; done
  ip link set eth0 down
fi
barrier done
"""

TOPOLOGY = r"""
save() { name=$1; shift; "$PROGRAM" "$@" --format json >"$name.json"; echo $? >"$name.code"; }
save topo topo --gpus "$(lspci -Dn -d 1b36:0005 | cut -d' ' -f1 | paste -sd,)"
save plain doctor --fabric roce
setpci -s 40:00.0 ECAP_ACS+6.w=001d
save acs doctor --fabric roce
watch() { save "$1" watch --fabric roce --state /run/state.json --textfile "/mnt/$1.prom"; }
flap() {
  ip link set eth0 down
  ip link set eth0 up
  until grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state; do sleep 0.2; done
}
watch quiet
save detected watch --state /run/detected.json
flap
watch flapped
save detected watch --state /run/detected.json
flap; flap
echo 'NVRM: Xid (PCI:0000:04:00): 74, pid=1, name=a, NVLink: fatal error detected on link 2' >/dev/kmsg
watch flapping
watch settled
"""


def boot(folder, guests, job, **env):
    # A guest covers some of the host's folders with its own, but always sees this one.
    for part in ("bin", "lib", "share"):
        shutil.copytree(BUILD / part, folder / part)
    shutil.copytree(FAULTY_LIBFABRIC, folder / "faulty")
    (folder / "job").write_text(f"PROGRAM=/mnt/bin/fabricgate\n{job}")
    subprocess.run([SCRIPT, "prepare"], env=clean_env(), check=True)
    command = [SCRIPT, "run", str(guests), folder / "job", folder]
    subprocess.run(command, env=clean_env({"LIMIT": 900, **env}), check=True)
    return {path.stem: Outcome(int(path.with_suffix(".code").read_text()), "", "", json.loads(path.read_text()))
            for path in folder.glob("*.json")}


@pytest.fixture(scope="module")
def across(tmp_path_factory):
    return boot(tmp_path_factory.mktemp("across"), 2, ACROSS)


@pytest.fixture(scope="module")
def switched_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("switched")


@pytest.fixture(scope="module")
def switched(switched_folder):
    return boot(switched_folder, 1, TOPOLOGY, TOPO=1)


def test_the_run_passes_with_its_counter_proof(across):
    run = across["healthy"]
    transport = run.check["transport"]
    assert (run.code, transport["observed"], transport["proof"], transport["counter_proof"]) == (
        0, "roce", "proven", "proven")
    for node in run.check["nodes"]:
        assert node["nics"] == ["rxe0"] and node["traffic"][0]["sent_bytes"] >= node["least_sent_bytes"] > 0


@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_every_collective_passes(across, ranks):
    run = across[f"ranks-{ranks}"]
    assert (run.code, [check["collective"] for check in run.json["checks"]]) == (0, COLLECTIVES), run.json["findings"]
    for check in run.json["checks"]:
        transport = check["transport"]
        assert (check["ranks"], transport["observed"], transport["proof"]) == (ranks, "roce", "proven")
        # Only the two ranks are on different guests, so only their traffic is counted.
        assert transport["counter_proof"] == ("proven" if ranks == 2 else None)


def test_a_swapped_block_fails_every_collective(across):
    assert (across["swapped"].code, across["swapped"].ids("error")) == (1, ["data.wrong"] * len(COLLECTIVES))


def test_loss_names_the_nic_and_the_counter(across):
    findings = [one for one in across["lossy"].json["findings"] if one["id"] == "counters.retransmission"]
    assert any((one["node"], one["device"]) == ("node2", "rxe0") and "rcvd_seq_err" in one["message"]
               for one in findings)


def test_a_link_that_goes_down_fails_the_run_and_names_the_port(across):
    run = across["cut"]
    assert (run.code, run.finding("port.down")["node"], run.finding("port.down")["device"]) == (1, "node1", "rxe0")
    assert "run.timeout" not in run.ids()
    assert "node2" not in [one["node"] for one in run.json["findings"] if one["severity"] == "error"]


def test_a_real_pcie_tree_gives_each_kind_of_path(switched):
    assert sorted(pair["path"] for pair in switched["topo"].json["pairs"]) == ["PHB", "PIX", "PXB", "SYS"]


def test_doctor_sees_acs_when_it_is_turned_on(switched):
    assert "pcie.acs" not in switched["plain"].ids()
    assert "0000:40:00.0" in switched["acs"].finding("pcie.acs")["message"]


def test_a_link_that_flaps_while_idle_is_named_by_the_next_watch(switched):
    runs = [switched[name] for name in ("quiet", "flapped", "flapping", "settled")]
    assert [(run.code, run.ids("error"), run.ids("warning")) for run in runs] == [
        (0, [], []), (0, [], ["link.flap"]), (1, ["link.flap", "kernel.xid"], []), (0, [], [])]
    flap = switched["flapped"].finding("link.flap")
    assert (flap["node"], flap["device"]) == ("node1", "rxe0") and "rxe0 went down 1 time" in flap["message"]
    # Detection chooses Soft-RoCE only if it is named, and otherwise watches the interface under it.
    assert switched["detected"].finding("link.flap")["device"] == "eth0"


def test_node_exporter_serves_the_metrics(switched, switched_folder, tmp_path):
    shutil.copy(switched_folder / "flapping.prom", tmp_path)
    subprocess.run([BUILD / "bin/fabricgate", "run", "--engine", "host", "--fabric", "socket", "--nics", "lo",
                    "--max-bytes", "4K", "--textfile", tmp_path / "run.prom"], env=clean_env(), check=True)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]

    def scrape():
        try:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return opener.open(f"http://127.0.0.1:{port}/metrics", timeout=10).read().decode().splitlines()
        except OSError:
            return None
    with subprocess.Popen(["prometheus-node-exporter", f"--web.listen-address=127.0.0.1:{port}",
                           "--collector.disable-defaults", "--collector.textfile",
                           f"--collector.textfile.directory={tmp_path}"]) as exporter:
        try:
            served = wait_until(scrape)
        finally:
            exporter.kill()
    assert {"node_textfile_scrape_error 0", 'fabricgate_verdict{command="run",verdict="pass"} 1',
            'fabricgate_link_events_total{command="watch",kind="flap",link="rxe0",nic="rxe0",node="node1"} 3'
            } <= set(served)
    written = [line for path in tmp_path.glob("*.prom") for line in path.read_text().splitlines() if line[0] != "#"]
    assert len([line for line in served if line.startswith("fabricgate_")]) == len(written)
